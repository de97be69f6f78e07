"""Figures as the cells of tables. Scores are in percent."""

from math import isnan

from nerbench import wording
from nerbench.report.ranking import ALPHA, Comparison
from nerbench.report.table import Cell

_STAR_LEVELS = (ALPHA, 0.01, 0.001)
STARS = ", ".join(
    wording.TIE.join(["*" * n, "p", "<", str(level)]) for n, level in enumerate(_STAR_LEVELS, 1)
)


def score(share: float, *, signed: bool = False, mark: str = "", strong: bool = False) -> Cell:
    """A score or a difference of scores. NaN leaves the cell empty."""
    if isnan(share):
        return Cell()
    return Cell(wording.percent(share, signed=signed), (round(100 * share, 4),), mark, strong)


def interval(low: float, high: float, *, signed: bool = False) -> Cell:
    """The ends of an interval."""
    ends = (round(100 * low, 4), round(100 * high, 4))
    return Cell(wording.interval(low, high, signed=signed), ends)


def count(number: float, shade: float = 0) -> Cell:
    """A count, or a mean of counts, which is shown to the unit."""
    return Cell(f"{number:,.0f}", (round(number, 2),), shade=shade)


def amount(value: float) -> Cell:
    """A time or other positive quantity."""
    return Cell(wording.amount(value), (float(f"{value:.5g}"),))


def stars(test: Comparison | None) -> str:
    """The mark of a significant difference."""
    return "*" * sum(test.p_holm < level for level in _STAR_LEVELS) if test else ""


def against_leader(test: Comparison | None) -> list[Cell]:
    """A system's F1 less the leader's, the interval of that, and the corrected p-value."""
    if test is None:
        return [Cell()] * 3
    gap = test.difference
    return [
        score(-gap.value, signed=True),
        interval(-gap.high, -gap.low, signed=True),
        Cell(wording.p_value(test.p_holm), (round(test.p_holm, 6),)),
    ]
