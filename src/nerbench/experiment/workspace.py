"""The folder through which a sweep and its workers talk, whichever launcher lies between them.

N.job holds job N, N.progress says how far a worker has got with it, and N.outcome how it ended.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from nerbench.experiment.jobs import Job
from nerbench.storage import atomic_path

#: What the launching process is to do, and why it could not.
ORDER, FAILURE = "launcher.order", "launcher.failure"

#: The metrics that a sweep's table shows.
HEADLINES = ("dev/f1", "test/precision", "test/recall", "test/f1", "seconds/fit")


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """A job's finished run, or the cause of its failure."""

    run_id: str | None = None
    metrics: Mapping[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: Whether the run was in the store already.
    reused: bool = False
    error: str | None = None


@dataclass(frozen=True)
class Workspace:
    """The working files of one sweep. Each is written whole or not at all."""

    folder: Path

    def put(self, name: str, data: Any) -> None:
        """Write JSON data."""
        with atomic_path(self.folder / name) as draft:
            draft.write_text(json.dumps(data), encoding="ascii")

    def get(self, name: str) -> Any:
        """What `put` wrote, or None."""
        try:
            return json.loads((self.folder / name).read_bytes())
        except FileNotFoundError:
            return None

    def numbers(self, kind: str) -> set[int]:
        """The jobs that have a file of this kind."""
        return {int(file.stem) for file in self.folder.glob(f"[0-9]*.{kind}")}

    def job(self, number: int) -> Job:
        """A job that the sweep has put here."""
        return Job(**self.get(f"{number}.job"))

    def outcome(self, number: int) -> Outcome:
        """How a job has ended."""
        return Outcome(**self.get(f"{number}.outcome"))

    def end(self, number: int, outcome: Outcome) -> None:
        """Say how a job has ended."""
        self.put(f"{number}.outcome", asdict(outcome))
