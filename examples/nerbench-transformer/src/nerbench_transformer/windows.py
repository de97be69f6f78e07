"""Sentences as the windows of word pieces that an encoder can take."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from nerbench import Sentence


class Window(NamedTuple):
    """Word pieces, and the words among them that this window answers for."""

    pieces: list[int]
    #: The words' numbers, counted through all the sentences. Each is in exactly one window.
    words: range
    #: Where the first piece of each is in `pieces`.
    firsts: list[int]


def windows(
    sentences: Sequence[Sentence], tokenizer: PreTrainedTokenizerBase, size: int
) -> list[Window]:
    """Windows of at most `size` pieces: one for a sentence that fits, else several that overlap."""
    opening, closing = _markers(tokenizer)
    room = size - len(opening) - len(closing)
    pieces_of = _pieces(sentences, tokenizer, most=room // 2)
    found, origin = [], 0
    for sentence in sentences:
        words = [pieces_of[token] for token in sentence.tokens]
        edges = [0, *accumulate(map(len, words))]
        for seen, own in _ranges(edges, room):
            pieces = [*opening, *chain.from_iterable(words[seen.start : seen.stop]), *closing]
            firsts = [len(opening) + edges[word] - edges[seen.start] for word in own]
            found.append(Window(pieces, range(origin + own.start, origin + own.stop), firsts))
        origin += len(words)
    return found


def _ranges(edges: list[int], room: int) -> Iterator[tuple[range, range]]:
    """The words that each window sees, and those in its middle that it answers for."""
    core, margin = (room, 0) if edges[-1] <= room else (room // 2, room // 4)
    start = 0
    while start < len(edges) - 1:
        stop = bisect_right(edges, edges[start] + core) - 1
        first = bisect_left(edges, edges[start] - margin)
        last = bisect_right(edges, edges[stop] + margin) - 1
        yield range(first, last), range(start, stop)
        start = stop


def _pieces(
    sentences: Sequence[Sentence], tokenizer: PreTrainedTokenizerBase, most: int
) -> dict[str, list[int]]:
    """From 1 to `most` pieces for each distinct word."""
    words = list({token for sentence in sentences for token in sentence.tokens})
    if not words:
        return {}
    encoded = tokenizer(
        [[word] for word in words],
        is_split_into_words=True,
        add_special_tokens=False,
        split_special_tokens=True,  # "[SEP]" in a text is text.
        verbose=False,
    )
    return {
        word: pieces[:most] or [tokenizer.unk_token_id]
        for word, pieces in zip(words, encoded["input_ids"], strict=True)
    }


def _markers(tokenizer: PreTrainedTokenizerBase) -> tuple[list[int], list[int]]:
    """What the encoder expects before and after a text, such as [CLS] and [SEP]."""
    probe = tokenizer("a", return_special_tokens_mask=True)
    pieces, special = probe["input_ids"], probe["special_tokens_mask"]
    return pieces[: special.index(0)], pieces[len(pieces) - special[::-1].index(0) :]
