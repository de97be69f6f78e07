"""SGML with mentions marked in the text, as MUC-7 and OntoNotes have it. It is not XML."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from nerbench.corpus.formats.annotations import Annotation
from nerbench.corpus.formats.reading import Place
from nerbench.corpus.limits import MAX_NESTING

_TAG = re.compile(r"<(/?)([A-Za-z]\w*)((?:\s[^<>]*)?)>")
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_MENTIONS = ("ENAMEX", "TIMEX", "NUMEX")
_IDS = ("DOCID", "DOCNO", "STORYID")


class Marked(NamedTuple):
    """One <DOC>, without its tags."""

    id: str | None
    place: Place
    text: str
    #: Each mention, with the attributes of its tag.
    mentions: list[tuple[Annotation, dict[str, str]]]


def marked_documents(path: str, text: str, unescape: Callable[[str], str]) -> Iterator[Marked]:
    """The documents of a file. Tags other than those of mentions end a paragraph."""
    draft, line, at, inside_id = _Draft(Place(path, 1)), 1, 0, False
    for tag in _TAG.finditer(text):
        piece, closing, name = text[at : tag.start()], bool(tag[1]), tag[2].upper()
        if inside_id:
            draft.id = draft.id or piece.strip()
        else:
            draft.write(unescape(piece))
        place = Place(path, line + piece.count("\n"))
        line, at = line + text.count("\n", at, tag.end()), tag.end()
        attributes = {key.upper(): "".join(value) for key, *value in _ATTRIBUTE.findall(tag[3])}
        inside_id = name in _IDS and not closing
        if name == "DOC":
            yield from draft.finished()
            draft = _Draft(place, attributes.get("DOCNO"))
        elif name not in _MENTIONS:
            draft.write("\n\n")
        elif closing:
            draft.close(name, place)
        else:
            draft.open(name, attributes, place)
    draft.write(unescape(text[at:]))
    yield from draft.finished()


class _Draft:
    def __init__(self, place: Place, name: str | None = None) -> None:
        self.place, self.id = place, name
        self._pieces: list[str] = []
        self._length = 0
        self._open: list[tuple[str, int, dict[str, str], Place]] = []
        self._mentions: list[tuple[Annotation, dict[str, str]]] = []

    def write(self, piece: str) -> None:
        self._pieces.append(piece)
        self._length += len(piece)

    def open(self, name: str, attributes: dict[str, str], place: Place) -> None:
        if len(self._open) >= MAX_NESTING:
            raise place.error(f"mentions are nested beyond the limit of {MAX_NESTING}.")
        self._open.append((name, self._length, attributes, place))

    def close(self, name: str, place: Place) -> None:
        if not self._open or self._open[-1][0] != name:
            raise place.error(f"</{name}> closes no open <{name}>.")
        _, start, attributes, opened = self._open.pop()
        annotation = Annotation(((start, self._length),), attributes.get("TYPE", ""), opened)
        self._mentions.append((annotation, attributes))

    def finished(self) -> Iterator[Marked]:
        if self._open:
            name, _, _, place = self._open[-1]
            raise place.error(f"this <{name}> is never closed.")
        if (text := "".join(self._pieces)).strip():
            yield Marked(self.id, self.place, text, self._mentions)
