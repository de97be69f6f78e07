"""Measure nerbench and a peer in one run, each in a process of its own."""

import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Measure:
    """What one job cost and, where it tags, how well it did."""

    seconds: float
    f1: float | None = None
    megabytes: float | None = None


@dataclass(frozen=True)
class Row:
    """One line of the table. The ratio is the peer's time over ours."""

    job: str
    ours: Measure
    peer: Measure | None = None
    peer_name: str = ""
    #: The ratio to reach.
    target: float | None = None
    note: str = ""


def timed(job: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The least wall time of some calls, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def isolated(job: Callable[..., Measure], *arguments: Any) -> Measure:
    """Call a module-level function in a fresh process, and add that process's peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_with_peak_memory, job, *arguments).result()


def _with_peak_memory(job: Callable[..., Measure], *arguments: Any) -> Measure:
    measure = job(*arguments)
    return replace(measure, megabytes=_megabytes(resource.getrusage(resource.RUSAGE_SELF)))


def command(arguments: Sequence[str | Path], cwd: Path | None = None) -> Measure:
    """Time a whole process of this environment, such as `["nerbench", "score", ...]`."""
    # A child inherits its parent's peak memory, so it is started from a small one.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_run, list(arguments), cwd).result()


def _run(arguments: list[str | Path], cwd: Path | None) -> Measure:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path}
    seconds, _ = timed(
        lambda: subprocess.run(
            arguments, cwd=cwd, env=environment, stdout=subprocess.DEVNULL, check=True
        )
    )
    return Measure(seconds, megabytes=_megabytes(resource.getrusage(resource.RUSAGE_CHILDREN)))


def _megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
