"""Entity-based knowledge: the names of the entities that the first pass's mentions link to."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from nerbench.arrays import numbered
from nerbench.features.attributes import Attributes
from nerbench.features.batch import Batch, once_a_batch
from nerbench.features.second_pass import FirstPass, SecondPassFeature
from nerbench.features.spans import PLACES
from nerbench.knowledge.base import KnowledgeBase
from nerbench.knowledge.linker import AliasWord, Linker
from nerbench.knowledge.names import POSITIONS, forms_of

_linker = lru_cache(maxsize=1)(Linker)  # A linker remembers the names that it has looked up.


@once_a_batch
def _forms(batch: Batch) -> list[str]:
    return forms_of(batch.words)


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
        """Which entity, and which mention of it, gave a token the attribute `name`."""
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
        first = FirstPass.of(batch)
        start, end = batch.context_bounds[context : context + 2].tolist()
        chosen = slice(*np.searchsorted(first.spans.starts, [start, end]))
        starts, ends, types = (part[chosen].tolist() for part in first.spans)
        mentions = list(zip(first.names[chosen], map(first.types.__getitem__, types), strict=True))
        linker = _linker(kb)
        gazetteer = linker.gazetteer(linker.link(mentions))
        words, forms = batch.word_ids[start:end].tolist(), _forms(batch)
        aliases = {word: gazetteer.lookup(forms[word]) for word in set(words)}
        for token, word in enumerate(words, start):
            for alias in aliases[word]:
                for mention in alias.mentions[:2]:  # At most one of them is the token's own.
                    if not starts[mention] <= token < ends[mention]:
                        yield token, alias, starts[mention]
                        break
