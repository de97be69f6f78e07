"""Features of a token's surroundings in its sentence, which need no outside knowledge."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from nerbench.corpus.encodings import Integers
from nerbench.errors import NerbenchError
from nerbench.features.attributes import Attributes
from nerbench.features.batch import Batch, numbered
from nerbench.features.feature import TokenFeature, WordFeature
from nerbench.features.spelling import shapes

EDGE = "<edge>"

_PART = re.compile(r"(word|shape|suffix|pos)\[([+-]?\d)\]")


def short_shapes(words: Sequence[str]) -> list[str]:
    """The shapes with runs collapsed: "McCoy" is AaAa."""
    distinct, numbers = numbered(shapes(words))
    collapsed = ["".join(run for run, _ in groupby(shape)) for shape in distinct]
    return [collapsed[number] for number in numbers.tolist()]


_VIEWS: dict[str, Callable[[Sequence[str]], list[str]]] = {
    "word": lambda words: [word.lower() for word in words],
    "shape": short_shapes,
    "suffix": lambda words: [word[-3:].lower() for word in words],
}


def view(batch: Batch, name: str, offset: int = 0) -> tuple[list[str], Integers]:
    """The values of a view (word, shape, suffix or pos), and that of each token's neighbour."""
    if (view, name) not in batch.shared:
        if name in _VIEWS:
            values, numbers = numbered(_VIEWS[name](batch.words))
            batch.shared[view, name] = [*values, EDGE], numbers[batch.word_ids]
        else:
            tags, numbers = batch.column(name)
            batch.shared[view, name] = [*map(str, tags), EDGE], numbers
    values, numbers = batch.shared[view, name]
    return values, np.append(numbers, len(values) - 1)[batch.neighbours(offset)]


def parse_views(written: str) -> list[tuple[str, int]]:
    """The views and offsets in a text such as "shape[-1] word[0]"."""
    if not (written.split() and all(map(_PART.fullmatch, written.split()))):
        raise NerbenchError(
            f'"{written}" must list word, shape, suffix or pos with offsets: "shape[-1] word[0]".'
        )
    return [(name, int(offset)) for name, offset in _PART.findall(written)]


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


@dataclass(frozen=True)
class Conjunctions(TokenFeature):
    """Views of several tokens at once, each written like "shape[-1] word[0]"."""

    of: Sequence[str]

    def __post_init__(self) -> None:
        for conjunction in self.of:
            parse_views(conjunction)

    @property
    def columns(self) -> tuple[str, ...]:
        return ("pos",) if any("pos[" in conjunction for conjunction in self.of) else ()

    def extract(self, batch: Batch, resource: None) -> Attributes:
        tokens, parts = np.arange(len(batch)), []
        for conjunction in self.of:
            views = [view(batch, *part) for part in parse_views(conjunction)]
            parts.append(Attributes(tokens, *combined(f"{conjunction} =", views)))
        return Attributes.joined(parts)


def combined(
    heading: str, views: Sequence[tuple[Sequence[str], Integers]]
) -> tuple[Integers, list[str]]:
    """Each row's number among the combinations of values that occur, and their names."""
    numbers, names = np.zeros(1, dtype=np.int64), [heading]
    for values, chosen in views:
        pairs, numbers = np.unique(numbers * len(values) + chosen, return_inverse=True)
        heads, tails = (part.tolist() for part in np.divmod(pairs, max(len(values), 1)))
        names = [f"{names[head]} {values[tail]}" for head, tail in zip(heads, tails, strict=True)]
    return numbers, names
