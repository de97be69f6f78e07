"""Explanations as terminal tables and as JSON."""

from collections.abc import Sequence
from math import fsum
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from nerbench.corpus.documents import Sentence
from nerbench.explanation.decisions import Decision
from nerbench.explanation.strongest import Strength


def decision_table(sentence: Sentence, decision: Decision, top: int) -> Table:
    """The margin by category, with the `top` reasons of each and the sum of its others."""
    text = " ".join(sentence.tokens[decision.start : decision.end])
    instead = ", ".join(f'"{sentence.text_of(m)}" as {m.type}' for m in decision.instead)
    title = Text.assemble(
        (f'"{text}" is {decision.type or "no mention"}', "bold"),
        f", by a margin of {decision.margin:.2f} over {instead or 'no mention'}",
    )
    table = _table(title, "lead", "token", "reason")
    for category, reasons in decision.by_category().items():
        table.add_row(f"{fsum(r.lead for r in reasons):+.2f}", "", Text(category), style="bold")
        for reason in reasons[:top]:
            table.add_row(f"{reason.lead:+.2f}", Text(reason.token), Text(f"  {reason.text}"))
        if rest := reasons[top:]:
            lead = fsum(reason.lead for reason in rest)
            table.add_row(f"{lead:+.2f}", "", f"  {len(rest)} more", style="dim")
    return table


def decision_record(sentence: Sentence, decision: Decision) -> dict[str, Any]:
    """The decision with every reason."""
    return {
        "start": decision.start,
        "end": decision.end,
        "type": decision.type,
        "text": " ".join(sentence.tokens[decision.start : decision.end]),
        "instead": [mention._asdict() for mention in decision.instead],
        "score": decision.score,
        "runner_up_score": decision.runner_up_score,
        "margin": decision.margin,
        "reasons": [reason._asdict() for reason in decision.reasons],
    }


def strength_table(kind: str, strengths: Sequence[Strength]) -> Table:
    """One type's strongest attributes."""
    table = _table(Text(kind, style="bold"), "over O", "label", "category", "attribute")
    for lead, *texts in strengths:
        table.add_row(f"{lead:+.2f}", *map(Text, texts))
    return table


def _table(title: Text, figure: str, *headings: str) -> Table:
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, min_width=72)
    table.add_column(figure, justify="right", no_wrap=True)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    return table
