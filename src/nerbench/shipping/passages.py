"""Raw text from a stream, in batches of bounded size, with every character left as it is."""

import codecs
import re
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from typing import NamedTuple

from nerbench.errors import InputError, unknown_charset

#: A document of more characters, which is a long book, is tagged in passages of at most this many.
LONGEST_PASSAGE = 1_000_000
READ_BYTES = 2**17

# A carriage return at the end of what has arrived may be the first half of CRLF.
_LINE_END = re.compile(r"\r?\n|\r(?!\Z)")


class Passage(NamedTuple):
    """A document or, if it is very long, a part of one."""

    text: str
    ends_document: bool = True


def read_text(stream: BufferedIOBase, name: str, charset: str) -> Iterator[str]:
    """The text as it arrives: large pieces from a file, and each line at once from a keyboard."""
    try:
        "a".encode(charset)  # This also refuses codecs that are not for text, such as hex.
        decoder = codecs.getincrementaldecoder(charset)()
    except LookupError:
        raise unknown_charset(charset) from None
    line = 1
    try:
        while data := stream.read1(READ_BYTES):
            text = decoder.decode(data)
            line += text.count("\n")
            yield text
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        remedy = "Name its character set with --charset, such as cp1252 or utf-16."
        raise InputError(name, f"the text is not {charset}.", line=line, remedy=remedy) from None


def passages(pieces: Iterable[str], *, lines: bool) -> Iterator[list[Passage]]:
    """The passages that each piece completes. The text is one document, or one a line."""
    pending = ""
    for piece in pieces:
        pending += piece
        batch: list[Passage] = []
        if lines:
            *complete, pending = _LINE_END.split(pending)
            for line in complete:
                parts, rest = _cut(line)
                batch += [*parts, Passage(rest)]
        parts, pending = _cut(pending)
        if batch or parts:
            yield batch + parts
    if pending or not lines:
        yield [Passage(pending.removesuffix("\r") if lines else pending)]


def _cut(text: str) -> tuple[list[Passage], str]:
    """Passages off the front of a text that is too long, at the best breaks, and the rest."""
    parts = []
    while len(text) > LONGEST_PASSAGE:
        end = LONGEST_PASSAGE
        for gap in ("\n\n", "\n\r\n", ".\n", ".\r\n", "\n", ". ", " "):
            if (start := text.rfind(gap, LONGEST_PASSAGE // 2, LONGEST_PASSAGE)) >= 0:
                end = start + len(gap)
                break
        parts.append(Passage(text[:end], ends_document=False))
        text = text[end:]
    return parts, text
