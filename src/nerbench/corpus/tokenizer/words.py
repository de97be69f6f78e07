"""Dividing a run of characters without spaces into tokens."""

import unicodedata
from itertools import accumulate, pairwise

from icu4py.breakers import WordBreaker

from nerbench.corpus.tokenizer.conventions import Conventions

_REMEMBERED_RUNS = 2**16
_REMEMBERED_LENGTH = 32


class Words(dict[str, tuple[str, ...]]):
    """The tokens of any run. Most runs recur, so a bounded number of answers is kept."""

    def __init__(self, language: str, conventions: Conventions) -> None:
        self._language, self._conventions = language, conventions

    def __missing__(self, run: str) -> tuple[str, ...]:
        tokens = (run,) if run.isascii() and run.isalnum() else self._divide(run)
        if len(run) <= _REMEMBERED_LENGTH:
            if len(self) >= _REMEMBERED_RUNS:
                self.clear()
            self[run] = tokens
        return tokens

    def _divide(self, run: str) -> tuple[str, ...]:
        # ICU's own offsets count UTF-16 units, so the segments are measured here.
        ends = set(accumulate(map(len, WordBreaker(run, self._language))))
        if len(ends) == 1 and run.isalpha():
            return (run,)
        shape = run if run.isascii() else "".join(map(_mark_as_letter, run))
        for pattern in self._conventions.whole:
            for match in pattern.finditer(shape):
                ends.difference_update(range(match.start() + 1, match.end()))
        if "@" not in run and "//" not in run:  # Addresses stay whole.
            ends.update(
                at for mark in self._conventions.apart.finditer(shape) for at in mark.span()
            )
        for match in self._conventions.clitics.finditer(shape):
            ends.difference_update(range(*match.span()))
            ends.add(match.start())
        return tuple(run[start:end] for start, end in pairwise(sorted({0, *ends})))


def _mark_as_letter(character: str) -> str:
    """Patterns must take a combining mark for part of its word, which `re` does not."""
    return "a" if unicodedata.category(character).startswith("M") else character
