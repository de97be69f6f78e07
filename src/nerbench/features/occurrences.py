"""Passing attributes between the occurrences of a word, or of a name, in one document."""

import numpy as np

from nerbench.arrays import Flags, Integers, bounds_of, select_runs
from nerbench.features.attributes import Attributes
from nerbench.features.batch import Batch, once_a_batch
from nerbench.features.views import view

#: A word passes on only its commonest attributes, so that cost is linear in a document's length.
MAX_SHARED = 24


@once_a_batch
def word_groups(batch: Batch) -> Integers:
    """A number for each token, the same for the same word, in any case, in one document."""
    words, numbers = view(batch, "word")
    return np.unique(batch.context_ids * len(words) + numbers, return_inverse=True)[1]


def of_others(found: Attributes, groups: Integers, wanted: Flags, power: float = 1) -> Attributes:
    """For each `wanted` row, the attributes of the other rows in its group.

    An attribute's value is the share of those rows that have it, to a `power`, among the rows
    that have any.
    """
    size, width = len(groups), max(len(found.names), 1)
    cells, first, counts = np.unique(
        groups[found.rows] * width + found.numbers, return_index=True, return_counts=True
    )
    order = np.lexsort((first, -counts, cells // width))
    group, number = np.divmod(cells[order], width)
    kept = np.arange(len(group)) - np.searchsorted(group, group) < MAX_SHARED
    group, number, total = group[kept], number[kept], counts[order][kept]

    rows = np.flatnonzero(wanted)
    chosen, bounds = select_runs(bounds_of(np.bincount(group, minlength=size)), groups[rows])
    rows, number = np.repeat(rows, np.diff(bounds)), number[chosen]
    own, asked = np.sort(found.rows * width + found.numbers), rows * width + number
    others = total[chosen] - (own.searchsorted(asked, "right") - own.searchsorted(asked))
    rows, number, others = rows[others > 0], number[others > 0], others[others > 0]

    speaks = np.bincount(found.rows, minlength=size) > 0
    voices = np.bincount(groups, speaks, minlength=size)[groups[rows]] - speaks[rows]
    return Attributes(rows, number, found.names, (others / voices) ** power)
