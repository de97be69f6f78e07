"""Features of a token's surroundings in its sentence, which need no outside knowledge."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nerbench.features.attributes import Attributes
from nerbench.features.batch import Batch
from nerbench.features.feature import TokenFeature, WordFeature
from nerbench.features.views import ViewsFeature, combined, parse_views, short_shapes, view

#: A sentence with more tokens, or more words in lower case, is prose and not a row of a table.
ROW_TOKENS, ROW_LOWER_CASE = 40, 2
#: How much of a row's shape is kept on each side of a name.
ROW_REACH = 6


class ShortShape(WordFeature):
    """The word's shape with runs collapsed."""

    def extract(self, words: Sequence[str], resource: None) -> Attributes:
        return Attributes.categories(short_shapes(words))


class SentenceStart(TokenFeature):
    """The token opens its sentence."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        return Attributes.flags(batch.neighbours(-1) < 0)


@dataclass(frozen=True)
class Recurrence(TokenFeature):
    """The same word stands again within `reach` tokens, to the left or to the right."""

    reach: int = 4

    def extract(self, batch: Batch, resource: None) -> Attributes:
        words, parts = np.append(batch.word_ids, -1), []
        for side, sign in (("left", -1), ("right", 1)):
            found = np.zeros(len(batch), dtype=np.bool_)
            for distance in range(1, self.reach + 1):
                found |= words[batch.neighbours(sign * distance)] == batch.word_ids
            parts.append(Attributes.flags(found, f"the word recurs to the {side}"))
        return Attributes.joined(parts)


class Conjunctions(ViewsFeature):
    """Views of several tokens at once."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        tokens, parts = np.arange(len(batch)), []
        for conjunction in self.of:
            views = [view(batch, *part) for part in parse_views(conjunction)]
            parts.append(Attributes(tokens, *combined(f"{conjunction} =", views)))
        return Attributes.joined(parts)


class RowShape(TokenFeature):
    """For capitalised words in a headline or a row of a table: the line's shape around them."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        shapes, numbers = view(batch, "shape")
        initials = "".join([shapes[number][:1] or " " for number in numbers.tolist()])
        tokens: list[int] = []
        names: list[str] = []
        for start, end in pairwise(batch.bounds.tolist()):
            line = initials[start:end]
            if len(line) > ROW_TOKENS or line.count("a") > ROW_LOWER_CASE:
                continue
            for run in re.finditer("A+", line):
                before = re.sub(r"(.)\1+", r"\1", line[: run.start()])[-ROW_REACH:]
                after = re.sub(r"(A|00)\1+", r"\1", line[run.end() :])[:ROW_REACH]
                tokens += range(start + run.start(), start + run.end())
                names += [f"in a line shaped {before}_{after}"] * len(run[0])
        return Attributes(np.array(tokens, dtype=np.int64), np.arange(len(tokens)), names)
