"""Writing CoNLL columns. `columns` reads them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from nerbench.corpus.documents import Document, Sentence, sentence_bounds, sentences_of
from nerbench.corpus.encodings import Encoding, LabelSet, flatten
from nerbench.corpus.formats.grid import DOCUMENT_MARKER
from nerbench.storage import atomic_text

_BREAK = re.compile("[\t\r\n]")


def write_conll(
    path: Path,
    documents: Sequence[Document],
    encoding: Encoding = Encoding.BIO,
    predicted: Sequence[Document] | None = None,
    separator: str | None = None,
) -> None:
    """Write token, POS if there is one, and label; or token, gold and `predicted` label."""
    with atomic_text(path) as file:
        file.writelines(conll_blocks(documents, encoding, predicted, separator))


def conll_blocks(
    documents: Sequence[Document],
    encoding: Encoding = Encoding.BIO,
    predicted: Sequence[Document] | None = None,
    separator: str | None = None,
) -> Iterator[str]:
    """The text of each sentence and document marker, with its blank line.

    Columns are divided by a space, as conlleval expects, unless a cell is empty or holds one.
    """
    sentences = sentences_of(documents)
    columns = [list(chain.from_iterable(sentence.tokens for sentence in sentences))]
    tagged = predicted is None and {"pos" in s.properties for s in sentences} == {True}
    if tagged:
        columns.append(list(chain.from_iterable(s.properties["pos"] for s in sentences)))
    columns.append(_labels(sentences, encoding))
    if predicted is not None:
        columns.append(_labels(sentences_of(predicted), encoding))
    cells = set().union(*columns)
    if any(map(_BREAK.search, cells)):
        columns = [[_BREAK.sub(" ", cell) for cell in column] for column in columns]
    gap = separator or (" " if all(cell.split() == [cell] for cell in cells) else "\t")
    rows = list(map(gap.join, zip(*columns, strict=True)))
    marker = gap.join([DOCUMENT_MARKER, *["-X-"] * tagged, *"O" * (len(columns) - 1 - tagged)])
    start = 0
    for document in documents:
        if document.segmented:
            yield f"{marker}\n\n"
        for sentence in (sentence for sentence in document.sentences if sentence.tokens):
            yield "\n".join(rows[start : (start := start + len(sentence.tokens))]) + "\n\n"


def conll_losses(documents: Sequence[Document], encoding: Encoding) -> Counter[str]:
    """What writing the documents in this encoding would not keep, by description."""
    sentences = sentences_of(documents)
    crowded = [sentence for sentence in sentences if len(sentence.mentions) > 1]
    labels = LabelSet.of(crowded, encoding)
    decoded = labels.decode(labels.encode(crowded), sentence_bounds(crowded))
    changed = [(s, kept) for s, kept in zip(crowded, decoded, strict=True) if s.mentions != kept]
    flat = [(flatten(sentence.mentions), sentence, kept) for sentence, kept in changed]
    broken = (s.tokens for s in sentences if _BREAK.search("".join(s.tokens)))
    losses = {
        "nested or overlapping mentions left out": (len(s.mentions) - len(f) for f, s, _ in flat),
        "adjacent mentions run together": (len(set(f) - set(kept)) for f, _, kept in flat),
        "mentions that tokens cannot express left out": (len(s.unaligned) for s in sentences),
        "empty sentences left out": (1 for sentence in sentences if not sentence.tokens),
        "tokens with a tab or line break, written as a space": (
            1 for token in chain.from_iterable(broken) if _BREAK.search(token)
        ),
    }
    return +Counter({description: sum(counts) for description, counts in losses.items()})


def _labels(sentences: Sequence[Sentence], encoding: Encoding) -> list[str]:
    labels = LabelSet.of(sentences, encoding)
    return list(map(labels.names.__getitem__, labels.encode(sentences).tolist()))
