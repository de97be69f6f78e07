"""The runner-up of a decision: the best path through a sentence on which it goes otherwise."""

from collections.abc import Iterator

import numpy as np

from nerbench.arrays import Flags, Floats, Integers
from nerbench.corpus.encodings import LabelSet
from nerbench.crf.chain import Chain, viterbi
from nerbench.models.decoding import continuations


def runner_up(
    emissions: Floats, chain: Chain, labels: LabelSet, best: Integers, start: int, end: int
) -> Integers | None:
    """The best valid path without what `best` has at `start:end`: one mention, or an O.

    None if the model knows no other label.
    """
    masks = list(_ways_to_differ(labels, best, start, end))
    length, valid = len(best), chain.within(labels.constraints)
    scores = np.tile(emissions, (len(masks), 1, 1))
    for row, mask in zip(scores, masks, strict=True):
        for token, allowed in mask.items():
            row[token, ~allowed] = -np.inf
    bounds = np.arange(len(masks) + 1) * length
    paths = viterbi(scores.reshape(-1, len(labels)), bounds, valid).reshape(-1, length)
    totals = (
        np.take_along_axis(scores, paths[..., None], axis=2).sum(axis=(1, 2), dtype=np.float64)
        + valid.transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1, dtype=np.float64)
        + valid.first[paths[:, 0]]
        + valid.last[paths[:, -1]]
    )
    return paths[totals.argmax()] if np.isfinite(totals.max()) else None


def _ways_to_differ(
    labels: LabelSet, best: Integers, start: int, end: int
) -> Iterator[dict[int, Flags]]:
    """The labels allowed at some tokens, such that each other path obeys one of the rules."""
    numbers, types = np.arange(len(labels)), labels.parts[1]
    if not best[start]:
        yield {start: numbers > 0}
        return
    own, joins = (types == types[best[start]]) & (numbers > 0), continuations(labels)
    for token in range(start, end):
        yield {token: ~own}
    for token in range(max(start, 1), min(end + 1, len(best))):  # Split inside, or grow outside.
        for label in numbers[own]:
            yield {token - 1: numbers == label, token: joins[label] != (start < token < end)}
