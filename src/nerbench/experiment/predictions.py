"""A run's predictions in compact form, without the text, which runs share."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nerbench.corpus.documents import Document, Mention, sentences_of, with_sentences
from nerbench.evaluation.mentions import MentionTable

_SPAN_COLUMNS = ("sentence", "start", "end")


def save_mentions(path: Path, table: MentionTable) -> None:
    """Write predicted mentions to an .npz file."""
    spans = np.array([getattr(table, column) for column in _SPAN_COLUMNS], dtype=np.int32)
    names, numbers = np.unique(table.type, return_inverse=True)
    np.savez_compressed(path, spans=spans, type_names=names, type_numbers=numbers.astype(np.int32))


def load_mentions(path: Path) -> MentionTable:
    """Read what `save_mentions` wrote."""
    with np.load(path, allow_pickle=False) as arrays:
        sentence, start, end = arrays["spans"].astype(np.int64)
        return MentionTable(sentence, start, end, arrays["type_names"][arrays["type_numbers"]])


def tagged_with(table: MentionTable, documents: Sequence[Document]) -> list[Document]:
    """The documents with the table's mentions in place of their own."""
    sentences = sentences_of(documents)
    mentions = tuple(map(Mention, table.start.tolist(), table.end.tolist(), table.type.tolist()))
    cuts = np.searchsorted(table.sentence, np.arange(len(sentences) + 1)).tolist()
    tagged = (s.with_mentions(mentions[cuts[n] : cuts[n + 1]]) for n, s in enumerate(sentences))
    return with_sentences(documents, tagged)
