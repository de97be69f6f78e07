"""Predicted mentions in compact form, without the text, which runs share."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nerbench.corpus.documents import Document, Mention, sentences_of, with_sentences


class MentionTable(NamedTuple):
    """A row for each mention, in order of sentences, which count through the whole split."""

    sentence: NDArray[np.int32]
    start: NDArray[np.int32]
    end: NDArray[np.int32]
    type: NDArray[np.str_]

    @classmethod
    def of(cls, documents: Sequence[Document]) -> Self:
        """The mentions of the documents."""
        rows = [(n, m) for n, s in enumerate(sentences_of(documents)) for m in s.mentions]
        spans = np.array([(n, m.start, m.end) for n, m in rows], dtype=np.int32).reshape(-1, 3)
        return cls(*spans.T, np.array([m.type for _, m in rows], dtype=np.str_))  # type: ignore[call-arg]

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        with np.load(path, allow_pickle=False) as arrays:
            return cls(*(arrays[name] for name in cls._fields))

    def save(self, path: Path) -> None:
        """Write the columns to an .npz file."""
        np.savez_compressed(path, **self._asdict())

    def onto(self, documents: Sequence[Document]) -> list[Document]:
        """The documents with these mentions in place of their own."""
        sentences = sentences_of(documents)
        mentions = tuple(map(Mention, self.start.tolist(), self.end.tolist(), self.type.tolist()))
        cuts = np.searchsorted(self.sentence, np.arange(len(sentences) + 1)).tolist()
        tagged = (s.with_mentions(mentions[cuts[n] : cuts[n + 1]]) for n, s in enumerate(sentences))
        return with_sentences(documents, tagged)
