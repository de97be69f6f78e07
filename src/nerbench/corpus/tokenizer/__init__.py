"""The one tokenizer, for corpora of raw text and for the text that a model tags.

ICU finds words and sentences by Unicode's rules, with dictionaries for scripts that have no
spaces. `conventions` then brings them into line with CoNLL-style corpora.
"""

import re
from collections.abc import Sequence
from itertools import chain, pairwise

from nerbench.corpus.documents import Document, Sentence
from nerbench.corpus.tokenizer.conventions import conventions_of
from nerbench.corpus.tokenizer.sentences import sentence_starts
from nerbench.corpus.tokenizer.words import Words

Offsets = Sequence[tuple[int, int]]

#: Controls, invisible separators and halves of characters divide tokens as a space does.
_INVISIBLE = re.compile("[\0-\b\x0e-\x1b\x7f\u200b\u200e\u200f\ufeff\ud800-\udfff]")


class Tokenizer:
    """Divides text into sentences of tokens, each of which is `text[start:end]`."""

    def __init__(self, language: str = "en") -> None:
        self.language = language
        self._code = re.split("[^a-z]", language.lower())[0][:3]
        conventions = conventions_of(self._code)
        self._openers = conventions.openers
        self._words = Words(self._code, conventions)

    def document(self, text: str, id: str = "") -> Document:  # noqa: A002
        """The text as a document, with offsets."""
        return Document(id, self.sentences(text), text)

    def sentences(self, text: str, offsets: Offsets | None = None) -> tuple[Sentence, ...]:
        """The text's sentences. Given `offsets`, those are the tokens."""
        visible = _visible(text)
        if offsets is None:
            tokens, spans = self._tokens(visible, 0)
        else:
            tokens, spans = tuple(text[start:end] for start, end in offsets), tuple(offsets)
        if not tokens:
            return ()
        starts = sentence_starts(visible, tokens, spans, self._code, self._openers)
        return tuple(_sentence(tokens[a:b], spans[a:b]) for a, b in pairwise(starts))

    def sentence(self, text: str, origin: int = 0) -> Sentence:
        """The whole text as one sentence, whose offsets count from `origin`."""
        return _sentence(*self._tokens(_visible(text), origin))

    def _tokens(self, text: str, origin: int) -> tuple[tuple[str, ...], Offsets]:
        tokens = tuple(chain.from_iterable(map(self._words.__getitem__, text.split())))
        find, end = text.find, 0
        offsets = [(start := find(token, end), end := start + len(token)) for token in tokens]
        return tokens, tuple([(a + origin, b + origin) for a, b in offsets] if origin else offsets)


def _visible(text: str) -> str:
    return text if text.isprintable() else _INVISIBLE.sub(" ", text)


def _sentence(tokens: tuple[str, ...], offsets: Offsets) -> Sentence:
    """A letter or number before the last stop is no initial or ordinal: "vitamin C."."""
    last = tokens[-1] if tokens else ""
    if last.endswith(".") and (last[:-1].isdecimal() or (len(last) == 2 and last[0].isalpha())):
        start, end = offsets[-1]
        tokens = (*tokens[:-1], last[:-1], ".")
        offsets = (*offsets[:-1], (start, end - 1), (end - 1, end))
    return Sentence(tokens, offsets=tuple(offsets))
