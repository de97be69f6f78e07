"""Watching and cancelling a sweep's Slurm jobs, which outlive the launcher that submitted them."""

import math
import subprocess
import time
from pathlib import Path

from omegaconf import DictConfig

SECONDS_BETWEEN_QUERIES = 5


def is_slurm(hydra: DictConfig) -> bool:
    """Whether the launcher in Hydra's settings submits to Slurm."""
    return str(hydra.launcher._target_).endswith(".SlurmLauncher")


class SlurmJobs:
    """The job arrays whose logs submitit keeps under `folder`, a subfolder for each job."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._asked_at, self._gone = -math.inf, False

    def ids(self) -> set[str]:
        """The arrays that have been submitted."""
        return {path.name.partition("_")[0] for path in self.folder.glob("[0-9]*/")}

    def gone(self) -> bool:
        """Whether jobs were submitted and the queue now holds none of them.

        Without Slurm's accounting, submitit would wait for ever for a job that was killed.
        """
        if time.monotonic() - self._asked_at > SECONDS_BETWEEN_QUERIES and (ids := self.ids()):
            self._asked_at = time.monotonic()
            command = ["squeue", "--me", "--noheader", "--format=%F"]
            queue = subprocess.run(command, capture_output=True, text=True, check=False)
            self._gone = queue.returncode == 0 and ids.isdisjoint(queue.stdout.split())
        return self._gone

    def cancel(self) -> None:
        """Stop whichever of the jobs are waiting or running."""
        if (ids := self.ids()) and not self._gone:
            subprocess.run(["scancel", "--quiet", *sorted(ids)], check=False)
