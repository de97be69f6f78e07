"""Dividing tokens into sentences."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from icu4py.breakers import SentenceBreaker

#: Text without punctuation is cut into sentences of at most this many tokens.
MAX_TOKENS = 250
#: The lengths of a line that was probably wrapped to fit a page.
_WRAPPED = range(40, 121)
_LINE_END = re.compile(r"(?:\r\n|\r(?!\n)|\n)[ \t]*")
_PARAGRAPH_END = re.compile("[\r\n\x85\u2028\u2029]")


def sentence_starts(
    text: str,
    tokens: Sequence[str],
    offsets: Sequence[tuple[int, int]],
    language: str,
    openers: frozenset[str],
) -> Iterator[int]:
    """The number of each sentence's first token, and then the number of tokens."""
    if "\n" in text or "\r" in text:
        text = _unwrapped(text)

    def is_break(token: int) -> bool:
        before, after = tokens[token - 1], tokens[token]
        if _PARAGRAPH_END.search(text, offsets[token - 1][1], offsets[token][0]):
            return True
        abbreviated = before.endswith(".") and before[0] != "."
        return after in openers if abbreviated else not after[0].islower()

    places = accumulate(map(len, SentenceBreaker(text, language)))
    following = ((bisect_left(offsets, (place,)), place) for place in places)
    between = {token for token, place in following if offsets[token - 1][1] <= place}
    proposed = sorted(between - {0, len(tokens)})
    for start, end in pairwise([0, *filter(is_break, proposed), len(tokens)]):
        while end - start > MAX_TOKENS:
            yield start
            start = _best_cut(tokens, start + MAX_TOKENS // 2, start + MAX_TOKENS)
        yield start
    yield len(tokens)


def _unwrapped(text: str) -> str:
    """The text, with spaces for the line ends that only wrap a paragraph."""
    line_start = 0

    def replacement(match: re.Match[str]) -> str:
        nonlocal line_start
        length, line_start = match.start() - line_start, match.end()
        following = text[match.end() : match.end() + 1]
        wraps = length in _WRAPPED or following.islower() or text[match.start() - 1] == ","
        return " " * len(match[0]) if wraps and length and following.strip() else match[0]

    return _LINE_END.sub(replacement, text)


def _best_cut(tokens: Sequence[str], first: int, last: int) -> int:
    """The place in a range that is least likely to be inside a name."""

    def merit(at: int) -> tuple[bool, bool, int]:
        return tokens[at - 1] in ".;!?", tokens[at - 1].islower() and tokens[at].islower(), at

    return max(range(first, last + 1), key=merit)
