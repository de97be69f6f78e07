"""The tables of F1 for kinds of mention."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, TypeVar

from nerbench.evaluation.alignment import Alignment
from nerbench.evaluation.breakdowns import by_length, by_novelty, by_part_and_type
from nerbench.evaluation.counts import Counts
from nerbench.evaluation.scores import Scores
from nerbench.report import cells
from nerbench.report.systems import Replicate, System
from nerbench.report.table import Cell, Table

if TYPE_CHECKING:
    from nerbench.experiment.record import Run

Kind = TypeVar("Kind")
Breakdown = Callable[[Alignment, "Run"], Mapping[Kind, Counts]]

UNTYPED = "(untyped)"
_CAPTION = "Means over seeds, on test; differences here are not tested."


def _by_type(alignment: Alignment, _: "Run") -> dict[str, Counts]:
    scores = Scores.of(alignment)
    types = {name or UNTYPED: counts for name, counts in scores.types.items()}
    return types | {"(spans only)": scores.spans}


_BREAKDOWNS: list[tuple[str, str, str, Breakdown[str]]] = [
    ("types", "F1 by type", "The last column ignores types.", _by_type),
    ("parts", "F1 by sub-corpus", "", lambda alignment, _: Scores.of(alignment).parts),
    (
        "novelty",
        "F1 on seen and unseen names",
        "A name is seen if its exact words were a mention in the run's training data.",
        lambda alignment, run: by_novelty(alignment, run.training_names()),
    ),
    ("length", "F1 by mention length", "", lambda alignment, _: by_length(alignment)),
]


def breakdowns(systems: Sequence[System]) -> Iterator[Table]:
    """A table for each way of dividing the mentions, with a row for each system."""
    for name, title, remark, breakdown in _BREAKDOWNS:
        # (systems, seeds, kinds)
        counts = [[_pooled(one, breakdown) for one in system.replicates] for system in systems]
        kinds = list(dict.fromkeys(k for seeds in counts for seed in seeds for k in seed))
        if not kinds:
            continue
        columns = [_column([[seed[kind] for seed in seeds] for seeds in counts]) for kind in kinds]
        rows = [*zip(_names(systems), *columns, strict=True)]
        yield Table(name, title, f"{_CAPTION} {remark}".strip(), ["System", *kinds], rows)


def types_by_part(systems: Sequence[System]) -> Table:
    """F1 by type within each sub-corpus. It has no rows if the corpus has none."""
    counts = [
        [_pooled(one, lambda fold, _: by_part_and_type(fold)) for one in system.replicates]
        for system in systems
    ]
    found = {key for seeds in counts for seed in seeds for key in seed}
    types = sorted({kind for _, kind in found})
    rows: list[Sequence[Cell]] = []
    for part in sorted({part for part, _ in found}):
        columns = [_column([[s[part, kind] for s in seeds] for seeds in counts]) for kind in types]
        rows += [(Cell(part), *row) for row in zip(_names(systems), *columns, strict=True)]
    headings = ["Sub-corpus", "System", *(kind or UNTYPED for kind in types)]
    return Table("part_types", "F1 by sub-corpus and type", _CAPTION, headings, rows)


def _names(systems: Sequence[System]) -> list[Cell]:
    return [*(Cell(system.name) for system in systems), Cell("Gold mentions")]


def _pooled(replicate: Replicate, breakdown: Breakdown[Kind]) -> defaultdict[Kind, Counts]:
    total: defaultdict[Kind, Counts] = defaultdict(Counts)
    for fold in map(breakdown, replicate.alignments, replicate.runs):
        for kind, counts in fold.items():
            total[kind] += counts
    return total


def _column(systems: list[list[Counts]]) -> list[Cell]:
    """Each system's mean F1, the highest in bold, and then the number of gold mentions."""
    gold = fmean(counts.gold for seeds in systems for counts in seeds)
    means = [fmean(counts.f1 for counts in seeds) for seeds in systems]
    best = max(means) if len(set(means)) > 1 else None
    scores = [cells.score(mean, strong=mean == best) if gold else Cell() for mean in means]
    return [*scores, cells.count(gold)]
