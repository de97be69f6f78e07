"""Entity-based knowledge: features of what a first pass found elsewhere in the document."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from nerbench.corpus.encodings import Integers, Spans
from nerbench.features.attributes import Attributes
from nerbench.features.batch import Batch, numbered
from nerbench.features.document import of_others, word_groups
from nerbench.features.feature import TokenFeature
from nerbench.features.gazetteers import capitalised
from nerbench.features.local import combined, view
from nerbench.features.spans import PLACES, members
from nerbench.knowledge.base import KnowledgeBase
from nerbench.knowledge.linker import AliasWord, Linker
from nerbench.knowledge.names import POSITIONS

_linker = lru_cache(maxsize=1)(Linker)


@dataclass(frozen=True)
class FirstPass:
    """The mentions that the first pass predicted for a batch, which keeps them in `shared`."""

    spans: Spans
    types: Sequence[str]
    #: The tokens of each mention.
    names: list[tuple[str, ...]]

    @classmethod
    def attach(cls, batch: Batch, spans: Spans, types: Sequence[str]) -> None:
        """Make the predictions known to the features of the second pass."""
        tokens = tuple(map(batch.words.__getitem__, batch.word_ids.tolist()))
        names = [tokens[a:b] for a, b in zip(spans.starts.tolist(), spans.ends.tolist(), strict=True)]
        batch.shared[cls] = cls(spans, types, names)


class SecondPassFeature(TokenFeature):
    """A feature that reads `batch.shared[FirstPass]`. A CRF with any of these runs two passes."""

    category = "entity"


def _alias_name(alias: AliasWord) -> str:
    place = PLACES[POSITIONS.index(alias.position)]
    return f"{place} of a linked {alias.type}{'' if alias.exact else ', in another case'}"


class DocumentGazetteer(SecondPassFeature):
    """The token is a word of a name of an entity that another mention was linked to."""

    needs = "kb"

    def extract(self, batch: Batch, resource: KnowledgeBase) -> Attributes:
        contexts = range(len(batch.context_bounds) - 1)
        cells = dict.fromkeys(
            (token, _alias_name(alias))
            for context in contexts
            for token, alias, _ in self._aliases(batch, resource, context)
        )
        names, numbers = numbered(name for _, name in cells)
        return Attributes(np.array([token for token, _ in cells], dtype=np.int64), numbers, names)

    def evidence(self, batch: Batch, resource: KnowledgeBase, token: int, name: str) -> str:
        context = batch.context_ids[token]
        entity, start = next(
            (alias.entity, start)
            for other, alias, start in self._aliases(batch, resource, context)
            if other == token and _alias_name(alias) == name
        )
        sentence = np.searchsorted(batch.bounds, start, side="right")
        return f"alias of {entity.name}, linked in sentence {sentence} ({name})"

    def _aliases(
        self, batch: Batch, kb: KnowledgeBase, context: int
    ) -> Iterator[tuple[int, AliasWord, int]]:
        """Tokens, the alias words that they are, and where the linked mention starts."""
        first: FirstPass = batch.shared[FirstPass]
        start, end = batch.context_bounds[context : context + 2].tolist()
        chosen = slice(*np.searchsorted(first.spans.starts, [start, end]))
        starts, ends, types = (part[chosen].tolist() for part in first.spans)
        mentions = list(zip(first.names[chosen], map(first.types.__getitem__, types), strict=True))
        linker = _linker(kb)
        gazetteer = linker.gazetteer(linker.link(mentions))
        words = batch.word_ids[start:end].tolist()
        aliases = {word: gazetteer.lookup(batch.words[word]) for word in set(words)}
        for token, word in enumerate(words, start):
            for alias in aliases[word]:
                for mention in alias.mentions[:2]:  # At most one of them is the token's own.
                    if not starts[mention] <= token < ends[mention]:
                        yield token, alias, starts[mention]
                        break


class LabelConsistency(SecondPassFeature):
    """The types that the first pass gave the same word, or the same name, elsewhere."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        first: FirstPass = batch.shared[FirstPass]
        starts, ends, types = first.spans
        tokens, spans, places = members(starts, ends)
        capitals, groups = capitalised(batch), word_groups(batch)
        names = [f"elsewhere the {p} of a {kind}" for kind in first.types for p in PLACES]
        outside = np.setdiff1d(np.flatnonzero(capitals), tokens)
        numbers = np.append(types[spans] * len(PLACES) + places, np.full(len(outside), len(names)))
        found = Attributes(np.append(tokens, outside), numbers, [*names, "elsewhere in no name"])
        by_word = of_others(found, groups, capitals | (np.bincount(groups[tokens], minlength=len(batch))[groups] > 0), 1)
        kinds = np.append(types[spans], np.full(len(outside), len(first.types)))
        found = Attributes(found.rows, kinds, [*(f"elsewhere in a {k}" for k in first.types), "elsewhere O"])
        by_type = of_others(found, groups, capitals, 1)
        contexts = batch.context_ids[starts].tolist()
        _, same = numbered(zip(contexts, (" ".join(n).lower() for n in first.names), strict=True))
        names = [f"the same name is elsewhere a {kind}" for kind in first.types]
        found = Attributes(np.arange(len(starts)), types, names)
        by_name = _spread(of_others(found, same, np.ones(len(starts), np.bool_), 1), first.spans)
        return Attributes.joined([by_word, by_type, by_name])


class NeighbouringMentions(SecondPassFeature):
    """The types of the mentions before and after the token's, with what lies between."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        first: FirstPass = batch.shared[FirstPass]
        starts, ends, types = first.spans
        left = np.flatnonzero(np.diff(batch.context_ids[starts]) == 0)
        right = left + 1
        sentences = np.searchsorted(batch.bounds, starts, side="right")
        words, numbers = view(batch, "word")
        shapes, shape_numbers = view(batch, "shape")
        gaps = starts[right] - ends[left]
        between = np.where(gaps == 1, np.where(np.array([w.isalpha() or len(w) == 1 and not w.isdigit() for w in words])[numbers[ends[left]]], numbers[ends[left]] + 4, 3), 0)
        rank = np.arange(len(starts)) - np.searchsorted(sentences, sentences)
        across = sentences[left] != sentences[right]
        between[across] = 1
        ways = ["further off", "in another sentence", "", "across a number", *(f'across "{w}"' for w in words)]
        parts = []
        for heading, own, other in (("before:", right, left), ("after:", left, right)):
            views = [(first.types, types[other]), (ways, between)]
            parts.append(Attributes(own, *combined(f"the mention {heading}", views)))
        # Mentions of one document with the same surroundings, as in a table.
        before, after = view(batch, "shape", -1)[1][starts], view(batch, "shape", 1)[1][ends - 1]
        after2 = view(batch, "shape", 2)[1][ends - 1]
        plain = np.array([s == "a" for s in shapes])
        _, same = numbered(zip(batch.context_ids[starts].tolist(), before.tolist(), after.tolist(), after2.tolist(), strict=True))
        found = Attributes(np.arange(len(starts)), types, [f"like places hold a {k}" for k in first.types])
        parts.append(of_others(found, same, ~plain[before] & ~plain[after], 1))
        return _spread(Attributes.joined(parts), first.spans)


class Acronyms(SecondPassFeature):
    """The token is made of the initials of a mention in the document."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        first: FirstPass = batch.shared[FirstPass]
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


def _spread(found: Attributes, spans: Spans) -> Attributes:
    """The attributes of mentions, given to each of their tokens."""
    tokens, cells, _ = members(spans.starts[found.rows], spans.ends[found.rows])
    return Attributes(tokens, found.numbers[cells], found.names, found.all_values[cells])
