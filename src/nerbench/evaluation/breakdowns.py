"""Scores for kinds of mention. Each mention, gold or predicted, is sorted by its own words."""

from collections.abc import Container

import numpy as np

from nerbench.arrays import numbered
from nerbench.evaluation.alignment import Alignment
from nerbench.evaluation.counts import Counts

LENGTHS = ("1 token", "2 tokens", "3 tokens", "4+ tokens")


def by_novelty(alignment: Alignment, training_names: Container[str]) -> dict[str, Counts]:
    """The counts for names that were, and were not, mentions in the training data."""
    gold, predicted = (
        np.array([text not in training_names for text in alignment.gold.texts(table)], np.int64)
        for table in (alignment.gold.mentions, alignment.predicted)
    )
    seen, unseen = alignment.tally(gold, predicted, 2).tolist()
    return {"seen": Counts(*seen), "unseen": Counts(*unseen)}


def by_length(alignment: Alignment) -> dict[str, Counts]:
    """The counts for mentions of each of `LENGTHS`."""
    gold, predicted = (
        (table.end - table.start).clip(1, len(LENGTHS)) - 1
        for table in (alignment.gold.mentions, alignment.predicted)
    )
    rows = alignment.tally(gold, predicted, len(LENGTHS)).tolist()
    return {name: Counts(*row) for name, row in zip(LENGTHS, rows, strict=True)}


def by_part_and_type(alignment: Alignment) -> dict[tuple[str, str], Counts]:
    """The counts for each type within each sub-corpus, if there are any."""
    if (parts := alignment.gold.part_of_sentence) is None:
        return {}
    gold, predicted = (
        list(zip(parts[table.sentence].tolist(), table.type.tolist(), strict=True))
        for table in (alignment.gold.mentions, alignment.predicted)
    )
    keys, numbers = numbered([*gold, *predicted])
    rows = alignment.tally(numbers[: len(gold)], numbers[len(gold) :], len(keys)).tolist()
    return {key: Counts(*row) for key, row in zip(keys, rows, strict=True)}
