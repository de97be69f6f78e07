"""Passing attributes between the occurrences of a word, or of a name, in one document."""

import numpy as np
from scipy.sparse import csr_array

from nerbench.arrays import Flags, Integers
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
    own = csr_array((np.ones(len(found.rows)), (found.rows, found.numbers)), shape=(size, width))
    cells, first, counts = np.unique(
        groups[found.rows] * width + found.numbers, return_index=True, return_counts=True
    )
    order = np.lexsort((first, -counts, cells // width))
    group, number = np.divmod(cells[order], width)
    kept = np.arange(len(group)) - np.searchsorted(group, group) < MAX_SHARED
    totals = csr_array((counts[order][kept], (group[kept], number[kept])), shape=(size, width))
    rows = np.flatnonzero(wanted)
    others = (totals[groups[rows]] - own[rows]).tocoo()
    present = others.data > 0
    rows, speaks = rows[others.row[present]], np.diff(own.indptr) > 0
    voices = np.bincount(groups, speaks, minlength=size)[groups[rows]] - speaks[rows]
    values = (others.data[present] / voices) ** power
    return Attributes(rows, others.col[present].astype(np.int64), found.names, values)
