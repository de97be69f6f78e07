"""OntoNotes, as its own .name files and as the columns of CoNLL-2012."""

import re
from collections.abc import Iterator
from itertools import groupby

from nerbench.corpus.documents import Document, Mention, Sentence
from nerbench.corpus.formats.annotations import Annotation, annotated, spaced_lines
from nerbench.corpus.formats.markup import marked_documents
from nerbench.corpus.formats.reading import Place, Reading
from nerbench.corpus.formats.sources import Source
from nerbench.corpus.limits import MAX_NESTING

_ESCAPES = dict(
    zip(("LRB", "RRB", "LSB", "RSB", "LCB", "RCB", "LAB", "RAB", "AMP"), "()[]{}<>&", strict=True)
)
#: Transcripts of speech also put a slash before the punctuation that ends an utterance.
_ESCAPE = re.compile(rf"-({'|'.join(_ESCAPES)})-|(?<!\S)/([.?-])(?!\S)")
_GENRE = re.compile(r"(bc|bn|mz|nw|pt|tc|wb)/")
_BEGIN = re.compile(r"#begin document\s*\(?([^)]*)\)?(?:; part (\d+))?.*")
_BRACKETS = re.compile(r"((?:\([^()*]+)*)\*?(\)*)")
_WORD, _POS, _NAMES = 3, 4, 10

_Row = tuple[int, list[str]]


def read_names(source: Source, text: str, reading: Reading) -> None:
    """Read a .name file, which has a tokenised sentence on each line."""
    for number, marked in enumerate(marked_documents(source.path, text, _unescape), 1):
        name = marked.id or f"{source.stem}-{number}"
        sentences = tuple(line for line in spaced_lines(marked.text) if line.tokens)
        document = Document(name, sentences, marked.text, _genre(name))
        annotations = [_narrowed(*mention) for mention in marked.mentions]
        reading.add(annotated(document, annotations, reading), marked.place)


def _narrowed(annotation: Annotation, attributes: dict[str, str]) -> Annotation:
    """S_OFF and E_OFF count the characters at each end that are not part of the name."""
    ((start, end),) = annotation.fragments
    before, after = attributes.get("S_OFF", "0"), attributes.get("E_OFF", "0")
    if not re.fullmatch(r"\d{1,9} \d{1,9}", f"{before} {after}"):
        raise annotation.place.error("S_OFF and E_OFF should be whole numbers.")
    first = min(start + int(before), end)
    return annotation._replace(fragments=((first, max(end - int(after), first)),))


def read_conll2012(source: Source, text: str, reading: Reading) -> None:
    """Read each part of a document as a document, with the names in the 11th column."""
    for name, rows in _parts(source, text):
        blocks = [list(block) for filled, block in groupby(rows, lambda r: bool(r[1])) if filled]
        sentences = tuple(_sentence(block, source.path) for block in blocks)
        if words := [token for sentence in sentences for token in sentence.tokens]:
            place = Place(source.path, blocks[0][0][0])
            if set(words) == {"[WORD]"}:
                remedy = "Fill them in from OntoNotes with the shared task's skeleton2conll script."
                raise place.error("this is a skeleton file, without words.", remedy)
            document = Document(name, sentences, part=_genre(name))
            document = document if reading.options.labelled else document.without_mentions()
            reading.add(document, place, [block[0][0] for block in blocks])


def _parts(source: Source, text: str) -> Iterator[tuple[str, list[_Row]]]:
    name = source.stem
    rows: list[_Row] = []
    for number, line in enumerate(text.split("\n"), 1):
        if match := _BEGIN.match(line.lstrip()):
            yield name, rows
            name, rows = "-".join(filter(None, match.groups())), []
        else:
            rows.append((number, [] if line.lstrip().startswith("#") else line.split()))
    yield name, rows


def _sentence(rows: list[_Row], path: str) -> Sentence:
    mentions, opened = set(), []
    for index, (line, cells) in enumerate(rows):
        if len(cells) <= _NAMES:
            cause = f"this line has {len(cells)} columns, and CoNLL-2012 has names in the 11th."
            raise Place(path, line).error(cause)
        if cells[_NAMES] in ("*", "-"):
            continue
        if match := _BRACKETS.fullmatch(cells[_NAMES]):
            opened += [(index, name) for name in match[1].split("(")[1:]]
        if not match or not len(match[2]) <= len(opened) <= MAX_NESTING:
            remedy = f"Names read (GPE), or (ORG* up to *), and nest at most {MAX_NESTING} deep."
            raise Place(path, line).error(f'"{cells[_NAMES][:60]}" is out of place.', remedy)
        for _ in match[2]:
            start, name = opened.pop()
            mentions.add(Mention(start, index + 1, name))
    if opened:
        raise Place(path, rows[opened[-1][0]][0]).error("this name is not closed in its sentence.")
    tokens = tuple(_unescape(" ".join(cells[_WORD] for _, cells in rows)).split(" "))
    tags = tuple(cells[_POS] for _, cells in rows)
    return Sentence(tokens, tuple(sorted(mentions)), {"pos": tags})


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: match[2] or _ESCAPES[match[1]], text)


def _genre(name: str) -> str | None:
    return match[1] if (match := _GENRE.match(name)) else None
