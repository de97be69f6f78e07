"""Print a Markdown table of the benchmarks named, as MODULE or MODULE.FUNCTION."""

import argparse
import pkgutil
import tempfile
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Measure, Row

Benchmark = Callable[[Path], Iterable[Row]]

HEADER = ("Job", "nerbench", "Peer", "Peer's cost", "Ratio", "Target", "Note")


def find(name: str) -> list[Benchmark]:
    """One function, or all of a module's `BENCHMARKS`."""
    module_name, _, function = name.partition(".")
    module = import_module(f"benchmarks.{module_name}")
    return [getattr(module, function)] if function else getattr(module, "BENCHMARKS", [])


def describe(measure: Measure | None) -> str:
    """Time, with memory and F1 where they were measured."""
    if measure is None:
        return ""
    seconds = measure.seconds
    parts = [f"{seconds * 1000:.3g} ms" if seconds < 0.9 else f"{seconds:.3g} s"]
    if measure.megabytes is not None:
        parts.append(f"{measure.megabytes:,.0f} MB")
    if measure.f1 is not None:
        parts.append(f"F1 {100 * measure.f1:.2f}")
    return ", ".join(parts)


def cells(row: Row) -> list[str]:
    """The row under `HEADER`."""
    ratio = target = ""
    if row.peer:
        speedup = row.peer.seconds / row.ours.seconds
        ratio = f"{speedup:,.{1 if speedup > 2 else 2}f}x"
        if row.target:
            target = f"{row.target:g}x, {'met' if speedup >= row.target else 'missed'}"
    return [row.job, describe(row.ours), row.peer_name, describe(row.peer), ratio, target, row.note]


def show(values: Iterable[str]) -> None:
    """Print one line of the table at once, since the next may take minutes."""
    print(f"| {' | '.join(values)} |", flush=True)


def main() -> None:
    """Run the benchmarks, each with an empty folder to work in."""
    modules = [m.name for m in pkgutil.iter_modules([str(Path(__file__).parent)])]
    modules = [name for name in modules if name not in ("__main__", "harness")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", default=modules, help=f"of: {', '.join(modules)}")
    names = parser.parse_args().names
    show(HEADER)
    show("---" for _ in HEADER)
    for name in names:
        for benchmark in find(name):
            with tempfile.TemporaryDirectory() as folder:
                for row in benchmark(Path(folder)):
                    show(cells(row))


if __name__ == "__main__":
    main()
