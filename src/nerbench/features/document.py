"""What the rest of its document says about a capitalised token."""

import re
from collections.abc import Sequence
from itertools import pairwise
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from nerbench.corpus.encodings import Flags, Integers
from nerbench.features.attributes import Attributes
from nerbench.features.batch import Batch
from nerbench.features.feature import TokenFeature
from nerbench.features.gazetteers import capitalised, distinct, matches
from nerbench.features.local import combined, parse_views, view
from nerbench.features.spans import PLACES, members
from nerbench.knowledge.base import KnowledgeBase

#: A word passes on only its commonest attributes, so that cost is linear in a document's length.
MAX_SHARED = 24


def word_groups(batch: Batch) -> Integers:
    """A number for each token, the same for the same word, in any case, in one document."""
    if word_groups not in batch.shared:
        words, numbers = view(batch, "word")
        keys = batch.context_ids * len(words) + numbers
        batch.shared[word_groups] = np.unique(keys, return_inverse=True)[1]
    groups: Integers = batch.shared[word_groups]
    return groups


def of_others(found: Attributes, groups: Integers, wanted: Flags, power: float = 0.5) -> Attributes:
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


@dataclass(frozen=True)
class OtherOccurrences(TokenFeature):
    """Views, like "word[-1]", of the places where the document has the word again, capitalised."""

    of: Sequence[str]
    power: float = 0.5

    def __post_init__(self) -> None:
        parse_views(" ".join(self.of))

    @property
    def columns(self) -> tuple[str, ...]:
        return ("pos",) if "pos[" in " ".join(self.of) else ()

    def extract(self, batch: Batch, resource: None) -> Attributes:
        capitals, groups, parts = capitalised(batch), word_groups(batch), []
        tokens = np.flatnonzero(capitals & (np.bincount(groups, capitals)[groups] > 1))
        for written in self.of:
            views = [view(batch, *part) for part in parse_views(written)]
            heading = f"elsewhere in the document, {written} ="
            found = Attributes(tokens, *combined(heading, [(v, n[tokens]) for v, n in views]))
            parts.append(of_others(found, groups, capitals, self.power))
        return Attributes.joined(parts)


class DocumentCase(TokenFeature):
    """How the document writes the word elsewhere, away from the start of a sentence."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        cases = np.array([w[:1].isupper() + w.isupper() for w in batch.words], dtype=np.int64)
        cases, inside = cases[batch.word_ids], batch.neighbours(-1) >= 0
        groups = word_groups(batch)
        seen = np.zeros(len(batch), dtype=np.int64)
        for case in range(3):
            votes = (cases == case) & inside
            seen |= (np.bincount(groups, votes)[groups] > votes) << case
        tokens = np.flatnonzero((cases > 0) | (seen > 1))
        ways = ("in lower case", "capitalised", "in capitals")
        elsewhere = [
            " and ".join(way for bit, way in enumerate(ways) if bits >> bit & 1) or "not at all"
            for bits in range(8)
        ]
        views = [
            (ways, cases[tokens]),
            (("at a sentence's start, and", "here, and"), inside[tokens].astype(np.int64)),
            ([f"{way} elsewhere" for way in elsewhere], seen[tokens]),
        ]
        return Attributes(tokens, *combined("written", views))


class FirstWord(TokenFeature):
    """The first word of the document, which often gives its topic."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        words, numbers = view(batch, "word")
        tokens = np.flatnonzero(capitalised(batch))
        firsts = numbers[batch.context_bounds[batch.context_ids[tokens]]]
        return Attributes(tokens, *combined("the document opens with", [(words, firsts)]))


class SentenceShape(TokenFeature):
    """The token's place in a short line, such as a row of a table, and the shape of that line."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        shapes, numbers = view(batch, "shape")
        kinds = [shape[:1] if shape[:1] != "A" else "A" for shape in shapes]
        letters = [kinds[number] or " " for number in numbers.tolist()]
        rows, names = [], []
        for start, end in pairwise(batch.bounds.tolist()):
            line = "".join(letters[start:end])
            if "a" in line and line.count("a") > 2 or end - start > 40:
                continue
            for run in re.finditer("A+", line):
                before = re.sub(r"(.)\1+", r"\1", line[: run.start()])[-6:]
                after = re.sub(r"(A|00)\1+", r"\1", line[run.end() :])[:6]
                rows += range(start + run.start(), start + run.end())
                names += [f"in a line shaped {before}_{after}"] * len(run[0])
        return Attributes(np.array(rows, dtype=np.int64), np.arange(len(rows)), names)


class LongerNames(TokenFeature):
    """The gazetteers of the longer names that hold the word elsewhere in the document."""

    needs = "kb"
    category = "kb"

    def extract(self, batch: Batch, resource: KnowledgeBase) -> Attributes:
        start, end, gazetteer, _ = matches(batch, resource)
        capitals = capitalised(batch)
        longer = (end - start > 1) & capitals[start] & capitals[end - 1]
        tokens, spans, places = members(start[longer], end[longer])
        names = [
            f"elsewhere the {place} of a name in gazetteer {name}"
            for name, _ in resource.gazetteers
            for place in PLACES
        ]
        found = distinct(tokens, gazetteer[longer][spans] * len(PLACES) + places, names)
        return replace(of_others(found, word_groups(batch), capitals), values=None)


@dataclass(frozen=True)
class DocumentVector(TokenFeature):
    needs = "vectors"
    category = "distributional"
    scale: float = 1.0
    level: str = "document"

    def extract(self, batch: Batch, resource) -> Attributes:
        table = min(resource.tables, key=lambda t: t.matrix.shape[1])
        rows = table.rows(batch.words)
        v = table.matrix[rows] * ((rows >= 0) & np.array([w.isalpha() and len(w) > 3 for w in batch.words]))[:, None]
        ids = batch.context_ids if self.level == "document" else np.repeat(np.arange(len(batch.bounds) - 1), np.diff(batch.bounds))
        m = csr_array((np.ones(len(batch), np.float32), (ids, batch.word_ids))) @ v
        m /= np.linalg.norm(m, axis=1, keepdims=True) + 1e-9
        e = np.zeros(0, np.int64)
        return Attributes(e, e, [], dense=m[ids] * (capitalised(batch)[:, None] * np.float32(self.scale)))
