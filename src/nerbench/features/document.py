"""What the rest of its document says about a capitalised token."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from nerbench.features.attributes import Attributes
from nerbench.features.batch import Batch
from nerbench.features.feature import TokenFeature
from nerbench.features.gazetteers import distinct, matches
from nerbench.features.occurrences import of_others, word_groups
from nerbench.features.spans import PLACES, members
from nerbench.features.views import ViewsFeature, capitalised, combined, parse_views, view
from nerbench.knowledge.base import KnowledgeBase
from nerbench.resources.vectors import WordVectors


class OtherOccurrences(ViewsFeature):
    """Views of the places where the document has the word again, capitalised."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        capitals, groups, parts = capitalised(batch), word_groups(batch), []
        tokens = np.flatnonzero(capitals & (np.bincount(groups, capitals)[groups] > 1))
        for written in self.of:
            views = [view(batch, *part) for part in parse_views(written)]
            heading = f"elsewhere in the document, {written} ="
            found = Attributes(tokens, *combined(heading, [(v, n[tokens]) for v, n in views]))
            parts.append(of_others(found, groups, capitals, power=0.5))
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
    """The document's topic: the direction of its longer words in the narrowest file of vectors."""

    needs = "vectors"
    category = "distributional"

    scale: float = 1.0

    def extract(self, batch: Batch, resource: WordVectors) -> Attributes:
        table = min(resource.tables, key=lambda table: table.matrix.shape[1])
        rows = table.rows(batch.words)
        topical = np.array([len(word) > 3 and word.isalpha() for word in batch.words], np.bool_)
        weights = (topical & (rows >= 0)).astype(np.float32)[batch.word_ids]
        shape = len(batch.context_bounds) - 1, len(batch.words)
        sums = csr_array((weights, (batch.context_ids, batch.word_ids)), shape) @ table.matrix[rows]
        topics = sums * self.scale / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-9)
        dense, none = topics[batch.context_ids] * capitalised(batch)[:, None], np.zeros(0, np.int64)
        return Attributes(none, none, [], dense=dense)
