"""Whole commands on small inputs, where start-up is most of the time."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, command

COMMANDS = (
    "--help",
    "inspect sample",
    "inspect conll2003",
    "model=feature_crf name=crf",
    "export crf model",
    "tag model text.txt",
    "explain model 'Ada Quill flew to Lima.'",
    "evaluate model sample",
)


def start_up(folder: Path) -> Iterator[Row]:
    """Each in turn in one folder, with the kernels compiled and the store made."""
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    (folder / "text.txt").write_text("Ada Quill flew to Lima.", encoding="utf-8")
    command(["nerbench", "name=first"], folder)
    for line in COMMANDS:
        yield Row(f"`nerbench {line}`", command(["nerbench", *shlex.split(line)], folder))


BENCHMARKS = [start_up]
