"""Seeded splits and folds that give each part its share of every type."""

from collections.abc import Hashable, Sequence

import numpy as np

from nerbench.arrays import Doubles, Integers
from nerbench.corpus.sampling import Units
from nerbench.errors import NerbenchError


def balanced_parts(units: Units, shares: Sequence[float], seed: int) -> Integers:
    """The part that each unit falls in. No part is empty.

    Units come in random order, and each joins the part that is furthest behind in what the
    unit holds. A rare type weighs as much as a common one, so it is spread first.
    """
    if len(units) < len(shares):
        raise NerbenchError(
            f"the training data cannot be cut into {len(shares)} parts: "
            f"it has too few {units.name} ({len(units)}).\n"
            "Add data, use fewer folds, or give the splits as data.dev and data.test."
        )
    holdings, quotas = _holdings(units), np.array(shares)
    filled = np.zeros((len(shares), holdings.shape[1]))
    parts = np.zeros(len(units), dtype=np.int64)
    order = np.random.default_rng(seed).permutation(len(units))
    for unit in order.tolist():
        held = holdings[unit]
        # Counting half of the unit, as Sainte-Laguë's rule does, favours no size of part.
        parts[unit] = part = ((filled + held / 2) @ held / quotas).argmin()
        filled[part] += held
    for empty in np.setdiff1d(np.arange(len(shares)), parts):
        largest = np.bincount(parts).argmax()
        parts[order[parts[order] == largest][-1]] = empty
    return parts


def _holdings(units: Units) -> Doubles:
    """Each unit's share of the units, and of each type's mentions and sub-corpus's tokens."""
    columns: dict[Hashable, int] = {}
    cells = [(unit, columns.setdefault("units", 0), 1) for unit in range(len(units))]
    sentences = ((d.part, sentence) for d in units.documents for sentence in d.sentences)
    for unit, (part, sentence) in zip(units.of_sentence.tolist(), sentences, strict=True):
        amounts = [(("tokens", part), len(sentence.tokens))]
        amounts += [(("type", mention.type), 1) for mention in sentence.mentions]
        cells += [(unit, columns.setdefault(key, len(columns)), n) for key, n in amounts]
    rows, numbers, sizes = np.array(cells).T
    counts = np.zeros((len(units), len(columns)))
    np.add.at(counts, (rows, numbers), sizes)
    shares: Doubles = counts / np.maximum(counts.sum(axis=0), 1)
    return shares
