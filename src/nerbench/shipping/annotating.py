"""Documents from texts and character offsets that are already in memory."""

from collections.abc import Iterable
from functools import lru_cache

from nerbench.corpus.documents import Document
from nerbench.corpus.formats import Place, Reading, ReadOptions
from nerbench.corpus.formats.annotations import Annotation, annotated
from nerbench.corpus.tokenizer import Tokenizer

_tokenizer = lru_cache(maxsize=8)(Tokenizer)


def annotate(
    text: str, mentions: Iterable[tuple[int, int, str]] = (), *, language: str = "en"
) -> Document:
    """The text, tokenised, with mentions given as start, end (exclusive) and type.

    One that ends inside a token or crosses sentences goes to its sentence's `unaligned`:
    it is not trained on, and counts as missed.
    """
    place = Place(f"the text {text[:30]!r}")
    annotations = [Annotation(((start, end),), name, place) for start, end, name in mentions]
    reading = Reading(ReadOptions(language=language))
    return annotated(_tokenizer(language).document(text), annotations, reading)
