"""Features of what a first pass found elsewhere in the document."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nerbench.arrays import Flags, Integers, numbered
from nerbench.corpus.encodings import Spans
from nerbench.features.attributes import Attributes
from nerbench.features.batch import Batch
from nerbench.features.feature import TokenFeature
from nerbench.features.occurrences import of_others, word_groups
from nerbench.features.spans import PLACES, members
from nerbench.features.views import capitalised, combined, view


@dataclass(frozen=True)
class FirstPass:
    """The mentions that the first pass predicted for a batch."""

    spans: Spans
    types: Sequence[str]
    #: The tokens of each mention.
    names: list[tuple[str, ...]]

    @classmethod
    def attach(cls, batch: Batch, spans: Spans, types: Sequence[str]) -> None:
        """Make the predictions known to the features of the second pass."""
        names = [
            batch.tokens[a:b]
            for a, b in zip(spans.starts.tolist(), spans.ends.tolist(), strict=True)
        ]
        batch.shared[cls] = cls(spans, types, names)

    @classmethod
    def of(cls, batch: Batch) -> Self:
        """The predictions that were attached."""
        first: Self = batch.shared[cls]
        return first


class SecondPassFeature(TokenFeature):
    """A feature that reads `FirstPass.of(batch)`. A CRF with any of these runs two passes."""

    category = "entity"


class LabelConsistency(SecondPassFeature):
    """The shares of the labels that the first pass gave the same word, or name, elsewhere."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        first = FirstPass.of(batch)
        starts, ends, types = first.spans
        tokens, spans, places = members(starts, ends)
        groups, capitals = word_groups(batch), capitalised(batch)
        wanted = capitals | np.isin(groups, groups[tokens])
        outside = np.setdiff1d(np.flatnonzero(capitals), tokens)
        parts = []
        for numbers, names in (
            (
                types[spans] * len(PLACES) + places,
                [f"the {p} of a {t}" for t in first.types for p in PLACES],
            ),
            (types[spans], [f"in a {kind}" for kind in first.types]),
        ):
            found = Attributes(
                np.append(tokens, outside),
                np.append(numbers, np.full(len(outside), len(names))),
                [f"the word is elsewhere {name}" for name in (*names, "in no mention")],
            )
            parts.append(of_others(found, groups, wanted))
        texts = (" ".join(name).lower() for name in first.names)
        _, same = numbered(zip(batch.context_ids[starts].tolist(), texts, strict=True))
        by_name = _types_of_others(first, same, same >= 0, "the same name is elsewhere a")
        return Attributes.joined([*parts, by_name])


class NeighbouringMentions(SecondPassFeature):
    """The types of the mentions before and after the token's, with what lies between."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        first = FirstPass.of(batch)
        starts, ends, types = first.spans
        left = np.flatnonzero(np.diff(batch.context_ids[starts]) == 0)
        right = left + 1
        words, numbers = view(batch, "word")
        ways = [
            f'across "{w}"' if w.isalpha() or not any(map(str.isdigit, w)) else "across a number"
            for w in words
        ]
        ways += ["further off", "in another sentence"]
        sentences = np.searchsorted(batch.bounds, starts, side="right")
        between = np.select(
            [sentences[left] != sentences[right], starts[right] - ends[left] == 1],
            [len(words) + 1, numbers[ends[left]]],
            len(words),
        )
        found = Attributes.joined(
            Attributes(own, *combined(heading, [(first.types, types[other]), (ways, between)]))
            for heading, own, other in (
                ("the mention before is a", right, left),
                ("the mention after is a", left, right),
            )
        )
        return _spread(found, first.spans)


class SameColumn(SecondPassFeature):
    """The types of the mentions that stand between the same shapes, as in a table's column."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        first = FirstPass.of(batch)
        starts, ends, _ = first.spans
        shapes, before = view(batch, "shape", -1)
        after, further = (view(batch, "shape", offset)[1][ends - 1] for offset in (1, 2))
        keys = np.column_stack([batch.context_ids[starts], before[starts], after, further])
        _, columns = np.unique(keys, axis=0, return_inverse=True)
        prose = np.array([shape == "a" for shape in shapes])
        wanted = ~prose[before[starts]] & ~prose[after]
        return _types_of_others(first, columns, wanted, "like places in the document hold a")


class Acronyms(SecondPassFeature):
    """The token is made of the initials of a mention in the document."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        first = FirstPass.of(batch)
        contexts = batch.context_ids[first.spans.starts].tolist()
        initials = {
            (context, "".join(word[0] for word in name if word[:1].isupper())): kind
            for context, name, kind in zip(contexts, first.names, first.spans.types, strict=True)
        }
        capitals = np.array([len(w) > 1 and w.isupper() for w in batch.words], dtype=np.bool_)
        tokens = np.flatnonzero(capitals[batch.word_ids])
        keys = zip(batch.context_ids[tokens].tolist(), batch.word_ids[tokens].tolist(), strict=True)
        kinds = np.array([initials.get((c, batch.words[w]), -1) for c, w in keys], dtype=np.int64)
        names = [f"the initials of a {kind} in the document" for kind in first.types]
        return Attributes(tokens[kinds >= 0], kinds[kinds >= 0], names)


def _types_of_others(first: FirstPass, groups: Integers, wanted: Flags, heading: str) -> Attributes:
    """For the tokens of each `wanted` mention, the types of the other mentions in its group."""
    names = [f"{heading} {kind}" for kind in first.types]
    found = Attributes(np.arange(len(groups)), first.spans.types, names)
    return _spread(of_others(found, groups, wanted), first.spans)


def _spread(found: Attributes, spans: Spans) -> Attributes:
    """The attributes of mentions, given to each of their tokens."""
    tokens, cells, _ = members(spans.starts[found.rows], spans.ends[found.rows])
    return Attributes(tokens, found.numbers[cells], found.names, found.all_values[cells])
