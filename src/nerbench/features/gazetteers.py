"""Knowledge-base features: typed gazetteers, and the probabilities of Equations 1 and 2."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nerbench.arrays import Integers, numbered
from nerbench.features.attributes import Attributes
from nerbench.features.batch import Batch, once_a_batch
from nerbench.features.feature import TokenFeature, WordFeature
from nerbench.features.spans import PLACES, members
from nerbench.features.spelling import have_capital
from nerbench.features.views import capitalised
from nerbench.knowledge.base import KnowledgeBase, WordStatistics
from nerbench.knowledge.matching import Matches, find_matches
from nerbench.knowledge.tables import Array

CASES = ("", " in other capitals", " but for its case")


@once_a_batch
def matches(batch: Batch, kb: KnowledgeBase) -> Matches:
    """The longest match from each start in each gazetteer."""
    return find_matches(kb, batch.tokens, batch.bounds)


@lru_cache(maxsize=1)
def word_statistics(words: tuple[str, ...], kb: KnowledgeBase) -> WordStatistics:
    """The statistics that several features ask for in turn. They must not change them."""
    return kb.word_statistics(words)


def distinct(tokens: Integers, numbers: Integers, names: Sequence[str]) -> Attributes:
    """The attributes, each at most once a token."""
    cells = np.sort(tokens * len(names) + numbers)
    return Attributes(*np.divmod(cells[np.diff(cells, prepend=-1) > 0], max(len(names), 1)), names)


@dataclass(frozen=True)
class GazetteerMatch(TokenFeature):
    """The token's place in a name of each gazetteer, and how well the case agrees."""

    needs = "kb"
    category = "kb"

    #: Whether to leave out the matches that lie within a longer one.
    outermost: bool = False
    #: Whether to pool the gazetteers of each type.
    by_type: bool = False

    def extract(self, batch: Batch, resource: KnowledgeBase) -> Attributes:
        start, end, gazetteer, exact = matches(batch, resource)
        capitals = capitalised(batch)
        case = np.where(exact, 0, np.where(capitals[start] & capitals[end - 1], 1, 2))
        kept = np.ones(len(start), dtype=np.bool_)
        if self.outermost:
            reach = np.zeros(len(batch) + 1, dtype=np.int64)  # Of the matches that start before.
            np.maximum.at(reach, start[case < 2] + 1, end[case < 2])
            reach = np.maximum.accumulate(reach)
            kept = (end > reach[start]) & (end >= reach[start + 1])
        lists, number = numbered(
            f"in a gazetteer of {kind}" if self.by_type and kind else f"in gazetteer {name}"
            for name, kind in resource.gazetteers
        )
        tokens, spans, places = members(start[kept], end[kept])
        kinds = (number[gazetteer] * len(CASES) + case)[kept]
        longest = ", no longer name around it" if self.outermost else ""
        names = [f"{g}{c} ({p}{longest})" for g in lists for c in CASES for p in PLACES]
        return distinct(tokens, kinds[spans] * len(PLACES) + places, names)


class LinkProbability(WordFeature):
    """Equation 1: of the Wikipedia pages with the word, the share that link it."""

    needs = "kb"
    category = "kb"

    def lack_in(self, resource: KnowledgeBase) -> str | None:
        lack = "no source of the knowledge base has link statistics"
        return None if resource.has_link_probability else lack

    def extract(self, words: Sequence[str], resource: KnowledgeBase) -> Attributes:
        probability = word_statistics(tuple(words), resource).link_probability
        values = np.zeros(len(words)) if probability is None else probability
        return Attributes.reals(values, ["probability of being linked in Wikipedia"])


@dataclass(frozen=True)
class TypeProbability(WordFeature):
    """Equation 2: P(type | word) over the words of all names, or a flag for a word in none."""

    needs = "kb"
    category = "kb"

    #: Added to the word's count, so that a word in few names says less.
    smoothing: float = 0.0
    #: Whether words with and without a capital get weights of their own.
    by_case: bool = False

    def extract(self, words: Sequence[str], resource: KnowledgeBase) -> Attributes:
        statistics = word_statistics(tuple(words), resource)
        total, (values, names) = statistics.total, self._shares(statistics, resource.types)
        values = values * (total / np.maximum(total + self.smoothing, 1))[:, None]
        values, names = np.column_stack([values, total == 0]), [*names, "in no known name"]
        if self.by_case:
            capital = have_capital(words)[:, None]
            values = np.hstack([values * capital, values * ~capital])
            names += [f"{name}, without a capital" for name in names]
        return Attributes.reals(values, names)

    def _shares(self, found: WordStatistics, types: Sequence[str]) -> tuple[Array, list[str]]:
        return found.type_probability, [f"P({kind} | word)" for kind in types]


class TypePosition(TypeProbability):
    """The same for each type and position in a name: 4n values."""

    def _shares(self, found: WordStatistics, types: Sequence[str]) -> tuple[Array, list[str]]:
        names = [f"P({kind}, {place} | word)" for kind in types for place in PLACES]
        return found.position_probability.reshape(len(found.total), len(names)), names


class GazetteerWords(WordFeature):
    """How many names of each gazetteer hold a capitalised word, on a scale of logarithms."""

    needs = "kb"
    category = "kb"

    def extract(self, words: Sequence[str], resource: KnowledgeBase) -> Attributes:
        counts = word_statistics(tuple(words), resource).gazetteers * have_capital(words)[:, None]
        names = [f"a word of names in gazetteer {name}" for name, _ in resource.gazetteers]
        return Attributes.reals(np.log1p(counts) / 4, names)
