"""The design matrix of a CRF, factored so that nothing is stored twice.

A token's attributes are those of the tokens in a window around it, and tokens of one word type
share theirs. So a block keeps a table with a row for each kind of token, and each token's row.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nerbench.corpus.encodings import Integers
from nerbench.crf.simd import Floats

Indices = NDArray[np.int32]


class Entries(NamedTuple):
    """A sparse (rows, attributes) matrix, stored by attribute and without its empty columns."""

    attributes: Indices  # (present,), ascending
    bounds: Integers  # (present + 1,), into rows and values
    rows: Indices
    values: Floats

    @classmethod
    def of(cls, rows: Integers, attributes: Integers, values: Floats) -> Self:
        """The matrix with these cells, given in any order."""
        keys = attributes.astype(np.int64) << 32 | np.arange(len(rows))
        keys.sort()
        order, ordered = keys & 0xFFFFFFFF, (keys >> 32).astype(np.int32)
        starts = np.flatnonzero(np.diff(ordered, prepend=-1))
        bounds = np.append(starts, len(rows))
        return cls(ordered[starts], bounds, rows.astype(np.int32)[order], values[order])

    def renumber(self, new_rows: Indices) -> Self:
        """The matrix with row `r` as `new_rows[r]`, or without it where that is negative."""
        rows = new_rows[self.rows]
        kept = np.flatnonzero(rows >= 0)
        cuts = np.searchsorted(kept, self.bounds)
        present = np.diff(cuts) > 0
        bounds = np.append(cuts[:-1][present], len(kept))
        return type(self)(self.attributes[present], bounds, rows[kept], self.values[kept])


@dataclass(frozen=True)
class Block:
    """Attributes that share a window. Each has weights of its own at each offset."""

    window: tuple[int, ...]
    rows: Indices  # (tokens,)
    entries: Entries
    #: How many sparse attributes there are, counting those without entries here.
    attribute_count: int
    dense: Floats  # (rows, dimensions), which may be 0

    def select(self, tokens: Integers) -> Self:
        """The block for these tokens, with only the rows that they use."""
        used = np.zeros(len(self.dense), dtype=np.bool_)
        rows = self.rows[tokens]
        used[rows] = True
        new_rows = np.where(used, np.cumsum(used, dtype=np.int32) - 1, -1)
        entries = self.entries.renumber(new_rows)
        return type(self)(
            self.window, new_rows[rows], entries, self.attribute_count, self.dense[used]
        )


@dataclass(frozen=True)
class Design:
    """Every attribute of the joined tokens of some sentences."""

    bounds: Integers
    blocks: tuple[Block, ...]

    def __len__(self) -> int:
        return int(self.bounds[-1])

    def __add__(self, other: "Design") -> "Design":
        """The same sentences with the attributes of both."""
        return Design(self.bounds, self.blocks + other.blocks)

    def tokens(self, sentences: Integers) -> Integers:
        """The tokens of the sentences with these numbers, in that order."""
        lengths = np.diff(self.bounds)[sentences]
        shifts = self.bounds[sentences + 1] - np.cumsum(lengths)
        return np.arange(lengths.sum()) + np.repeat(shifts, lengths)

    def select(self, sentences: Integers) -> "Design":
        """Some of the sentences. Attributes keep their numbers, so weights suit any selection."""
        tokens = self.tokens(sentences)
        bounds = np.cumulative_sum(np.diff(self.bounds)[sentences], include_initial=True)
        return Design(bounds, tuple(block.select(tokens) for block in self.blocks))


def neighbours(bounds: Integers, offset: int) -> Integers:
    """For each token, the one `offset` places to its right, or -1 if its sentence has none."""
    found = np.arange(offset, bounds[-1] + offset)
    if offset:
        edges = np.repeat(bounds[1:] if offset > 0 else bounds[:-1], np.diff(bounds))
        found[found >= edges if offset > 0 else found < edges] = -1
    return found
