"""Figures and lists as a reader sees them."""

from collections.abc import Sequence

MINUS, TIE = "\N{MINUS SIGN}", "\N{NO-BREAK SPACE}"
MOST_LISTED = 3


def percent(share: float, *, signed: bool = False) -> str:
    """A score from 0 to 1, in percent and without the unit."""
    return f"{100 * share:{'+' * signed}z.2f}".replace("-", MINUS)


def interval(low: float, high: float, *, signed: bool = False) -> str:
    """The two ends of an interval, in percent."""
    return f"{percent(low, signed=signed)} to {percent(high, signed=signed)}"


def p_value(p: float) -> str:
    """A p-value, cut short rather than rounded, so that 0.0496 does not read as 0.050."""
    return "< 0.001" if p < 0.001 else f"{int(round(p * 1000, 6)) / 1000:.3f}"


def p_clause(p: float) -> str:
    """Such as "p = 0.031" or "p < 0.001"."""
    return f"p {'= ' * (p >= 0.001)}{p_value(p)}".replace(" ", TIE)


def plain(text: str) -> str:
    """The text without our typographic signs, for a terminal or a log."""
    return text.replace(MINUS, "-").replace(TIE, " ")


def amount(value: float) -> str:
    """A positive quantity, to three figures or to the unit."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def counted(number: float, noun: str) -> str:
    """Such as "1 seed" or "1,200 seeds", given the plural."""
    return f"{number:,.0f} {noun.removesuffix('s') if round(number) == 1 else noun}"


def listed(names: Sequence[str]) -> str:
    """Such as "a, b and c", or "a, b and 5 others"."""
    if len(names) > MOST_LISTED:
        names = [*names[: MOST_LISTED - 1], f"{len(names) - MOST_LISTED + 1} others"]
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def mention_text(words: str, type_name: str) -> str:
    """Such as "Lima (LOC)", or nothing for the absent side of an error."""
    return f"{words} ({type_name or 'untyped'})" if words or type_name else ""
