"""Where a prediction's text first departs from the gold's."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple
from unicodedata import normalize

from nerbench.corpus.documents import Document, sentences_of
from nerbench.wording import counted

_composed = partial(normalize, "NFC")


class Mismatch(NamedTuple):
    """A difference, and the number of its sentence, from 0."""

    sentence: int
    cause: str
    remedy: str = "A prediction must keep the gold's tokens and sentence breaks, in their order."


def first_difference(gold: Sequence[Document], predicted: Sequence[Document]) -> Mismatch | None:
    """The first difference in tokens or sentences. Document markers may differ."""
    ours, theirs = ([s.tokens for s in sentences_of(side)] for side in (gold, predicted))
    if ours != theirs:  # An accent may be saved with its letter or after it.
        ours, theirs = ([tuple(map(_composed, s)) for s in side] for side in (ours, theirs))
    if ours == theirs:
        return None
    number = _common_length(ours, theirs)
    causes = []
    if len(ours) != len(theirs):
        causes.append(f"gold has {_size(gold)}, the prediction has {_size(predicted)}")
    if number < min(len(ours), len(theirs)):
        causes.append(f"sentence {number + 1:,} {_token_difference(ours[number], theirs[number])}")
    else:
        extra = " ".join(max(ours, theirs, key=len)[number][:8])
        causes.append(f'sentence {number + 1:,} ("{extra}") is the first that only one has')
    return Mismatch(number, "; ".join(causes) + ".")


def _token_difference(ours: Sequence[str], theirs: Sequence[str]) -> str:
    place, causes = _common_length(ours, theirs), []
    if len(ours) != len(theirs):
        causes.append(f"has {counted(len(ours), 'tokens')} in gold and {len(theirs):,}")
    if place < min(len(ours), len(theirs)):
        causes.append(f'has "{ours[place]}" as token {place + 1:,} in gold and "{theirs[place]}"')
    return ", and ".join(f"{cause} in the prediction" for cause in causes)


def _common_length(ours: Sequence[object], theirs: Sequence[object]) -> int:
    shortest = min(len(ours), len(theirs))
    return next((place for place in range(shortest) if ours[place] != theirs[place]), shortest)


def _size(documents: Sequence[Document]) -> str:
    sentences = counted(len(sentences_of(documents)), "sentences")
    if not any(document.segmented for document in documents):
        return sentences
    return f"{counted(len(documents), 'documents')} ({sentences})"
