"""Name-based knowledge: what a mere list of names says about words and parts of speech."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nerbench.features.attributes import Attributes
from nerbench.features.batch import Batch
from nerbench.features.feature import TokenFeature, WordFeature
from nerbench.features.gazetteers import word_statistics
from nerbench.features.spans import PLACES, members
from nerbench.features.views import view
from nerbench.knowledge.base import KnowledgeBase

PATTERN_COUNT, SAMPLED_NAMES = 100, 20_000


class NameFrequency(WordFeature):
    """The word's share of all words in names, by its order of magnitude.

    The share itself is so small that the penalty on weights would mute it.
    """

    needs = "kb"
    category = "name"

    def extract(self, words: Sequence[str], resource: KnowledgeBase) -> Attributes:
        frequency = word_statistics(tuple(words), resource).frequency
        rows = np.flatnonzero(frequency)
        orders = np.round(-np.log10(frequency[rows])).astype(np.int64)
        names = [f"about 1 in {10**n:,} words of names" for n in range(orders.max(initial=0) + 1)]
        return Attributes(rows, orders, names)


@dataclass(frozen=True)
class PosPatterns(TokenFeature):
    """The token is in a longest match of a POS sequence that is common among names."""

    needs = "kb"
    category = "name"

    #: Such as "NNP IN NNP". Without these, training takes those of the base's names.
    patterns: Sequence[str] = ()

    @classmethod
    def common_in(
        cls, kb: KnowledgeBase, tag: Callable[[list[list[str]]], Iterable[Sequence[str]]]
    ) -> Self:
        """The feature for the commonest patterns in a sample of the base's names."""
        counts = Counter(" ".join(tags) for tags in tag(kb.sample_names(SAMPLED_NAMES)) if tags)
        return cls([pattern for pattern, _ in counts.most_common(PATTERN_COUNT)])

    @property
    def columns(self) -> tuple[str, ...]:
        return ("pos",)

    def extract(self, batch: Batch, resource: KnowledgeBase) -> Attributes:
        patterns = sorted((pattern.split() for pattern in self.patterns), key=len)
        ahead = [view(batch, "pos", k)[1] for k in range(max(map(len, patterns), default=0))]
        numbers = {tag: number for number, tag in enumerate(view(batch, "pos")[0])}
        lengths = np.zeros(len(batch), dtype=np.int64)
        for pattern in patterns:
            starts = np.flatnonzero(ahead[0] == numbers.get(pattern[0], -1))
            for tag, tags in zip(pattern[1:], ahead[1:], strict=False):
                starts = starts[tags[starts] == numbers.get(tag, -1)]
            lengths[starts] = len(pattern)
        ends = np.arange(len(batch)) + lengths
        starts = np.flatnonzero(
            (lengths > 0) & (np.diff(np.maximum.accumulate(ends), prepend=0) > 0)
        )
        tokens, _, places = members(starts, ends[starts])
        return Attributes(tokens, places, [f"{p} of a POS pattern of names" for p in PLACES])
