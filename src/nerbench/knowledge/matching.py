"""Gazetteer matches in running text.

All starts advance together, one token a step, and the trie is asked once for each distinct
phrase. A start drops out as soon as no name begins with its phrase.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nerbench.arrays import Flags, Integers, numbered
from nerbench.knowledge.base import KnowledgeBase
from nerbench.knowledge.names import FOLDED_LENGTH, case_marks, forms_of, name_key, phrases_of
from nerbench.knowledge.tables import Array, run_starts

#: Tokens such as "." and "-", which a match passes over, allowed in a row.
MAX_SKIPPED = 2
_NO_NAME, _PREFIX = -2, -1


class Matches(NamedTuple):
    """Spans of the joined tokens, in order of `start`. `exact` ones agree in case too."""

    start: Integers
    end: Integers
    gazetteer: Integers
    exact: Flags


def find_matches(kb: KnowledgeBase, tokens: Sequence[str], bounds: Integers) -> Matches:
    """The longest match from each start in each gazetteer, within the sentences of `bounds`.

    Case is ignored, except in a name of fewer than four characters.
    """
    nothing = np.empty(0, dtype=np.int64)
    steps = [Matches(nothing, nothing, nothing, nothing > 0), *_all_matches(kb, tokens, bounds)]
    start, end, gazetteer, exact = map(np.concatenate, zip(*steps, strict=True))
    key = start * len(kb.gazetteers) + gazetteer
    order = np.lexsort((~exact, -end, key))
    best = order[run_starts(key[order])]
    return Matches(start[best], end[best], gazetteer[best], exact[best])


def _all_matches(kb: KnowledgeBase, tokens: Sequence[str], bounds: Array) -> Iterator[Matches]:
    distinct, word = numbered(tokens)
    words = phrases_of(forms_of(distinct))
    spelt = np.flatnonzero(np.array([bool(text) for text in words], dtype=bool)[word])
    sentence = np.searchsorted(bounds, spelt, side="right")
    continued = np.append((np.diff(sentence) == 0) & (np.diff(spelt) <= MAX_SKIPPED + 1), False)

    first = last = np.arange(len(spelt))  # Indices in `spelt`.
    phrases, phrase = words, word[spelt]
    while len(first):
        names = np.array([_name_number(kb, text) for text in phrases])
        hits = np.flatnonzero(names[phrase] >= 0)
        row, gazetteer, case = kb.listed.gather(names[phrase[hits]])
        row = hits[row]
        named = np.flatnonzero(names >= 0)
        marks, folds = np.zeros(len(phrases), np.uint16), np.zeros(len(phrases), bool)
        marks[named] = case_marks(phrases[i] for i in named)
        folds[named] = [len(phrases[i]) >= FOLDED_LENGTH for i in named]
        exact = case == marks[phrase[row]]
        kept = exact | folds[phrase[row]]
        row = row[kept]
        yield Matches(spelt[first[row]], spelt[last[row]] + 1, gazetteer[kept], exact[kept])

        alive = (names[phrase] != _NO_NAME) & continued[last]
        first, last = first[alive], last[alive] + 1
        pairs, phrase = np.unique(
            phrase[alive] * len(words) + word[spelt[last]], return_inverse=True
        )
        heads, tails = (part.tolist() for part in np.divmod(pairs, len(words)))
        phrases = [f"{phrases[i]} {words[j]}" for i, j in zip(heads, tails, strict=True)]


def _name_number(kb: KnowledgeBase, phrase: str) -> int:
    key = name_key(phrase)
    for found, number in kb.names.iteritems(key):  # A key comes before those that extend it.
        return int(number) if len(found) == len(key) else _PREFIX
    return _NO_NAME
