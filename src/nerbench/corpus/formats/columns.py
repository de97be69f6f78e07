"""Files with a token on each line: CoNLL and its kin, and tables saved from a spreadsheet."""

import re
from dataclasses import dataclass
from itertools import pairwise, repeat

import numpy as np

from nerbench.corpus.documents import Document, Mention, Sentence
from nerbench.corpus.encodings import Flags, Integers
from nerbench.corpus.formats.layout import Layout, find_header, find_layout
from nerbench.corpus.formats.reading import Place, Reading, ReadOptions
from nerbench.corpus.formats.separators import tables
from nerbench.corpus.formats.sources import Source
from nerbench.corpus.formats.table import Table
from nerbench.corpus.labels import looks_like_label
from nerbench.errors import InputError

DOCUMENT_MARKER = "-DOCSTART-"
_NEW_DOCUMENT = re.compile(r"#\s*newdoc(?:\s+id\s*=\s*(.*))?")


@dataclass(frozen=True)
class _Grid:
    """A table, sorted into tokens and the lines around them."""

    rows: Table
    layout: Layout
    #: The line of each document marker, and the name that it gives.
    markers: dict[int, str | None]
    separator: str
    width: int
    titles: int
    comments: int


def read_columns(source: Source, text: str, *readings: Reading) -> None:
    """Read a column file. Given two readings, fill them with gold and predicted mentions."""
    grid = _parse(source.path, text, readings[0].options, pair=len(readings) == 2)
    if grid is None:
        return
    rows, layout = grid.rows, grid.layout
    bounds, cuts, names, ids = _divide(grid)
    spans = [slice(*span) for span in pairwise(bounds.tolist())]
    words = tuple(rows.column(layout.token))
    tokens = [words[span] for span in spans]
    tags = () if layout.pos is None else tuple(rows.column(layout.pos))
    properties = [{"pos": tags[span]} if tags else {} for span in spans]
    lines = rows.lines[bounds[:-1]].tolist()
    levels = [layout.labels] if len(readings) == 1 else [(column,) for column in layout.labels]
    for reading, columns in zip(readings, levels, strict=True):
        mentions = _mentions(rows, columns if reading.options.labelled else (), bounds, reading)
        unset = (repeat(None), repeat(()), repeat(None))
        sentences = tuple(map(Sentence, tokens, mentions, properties, *unset, ids))
        stem = source.stem
        segmented = bool(grid.markers) or layout.document is not None
        for number, (first, last) in enumerate(pairwise(cuts)):
            name = names[number] or (f"{stem}-{number + 1}" if segmented else stem)
            document = Document(name, sentences[first:last], segmented=segmented)
            reading.add(document, Place(source.path), lines[first:last])
        _describe(grid, columns, reading)
        reading.note("empty tokens kept", words.count(""))


def _parse(path: str, text: str, options: ReadOptions, *, pair: bool) -> _Grid | None:
    """The first way of cutting the text that gives regular columns; None if it has no tokens."""
    errors = []
    for separator, table in tables(path, text, options.separator):
        try:
            return _sort_rows(table, separator, options, pair=pair)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _sort_rows(table: Table, separator: str, options: ReadOptions, *, pair: bool) -> _Grid | None:
    top = find_header(table, options)
    header = [] if top is None else table.row(top)
    table = table if top is None else table[top + 1 :]
    marks = table.opens_with(DOCUMENT_MARKER) | table.opens_with(DOCUMENT_MARKER, 1)
    markers: dict[int, str | None] = dict.fromkeys(table.lines[marks].tolist())
    table = table[~marks]
    if not len(table):
        return None
    hashed = table.opens_with("#")
    plain = table if hashed.all() else table[~hashed]
    width = len(header) or plain.usual_width()
    regular = plain if header else plain[plain.widths == width]
    layout = find_layout(regular, width, header, options, pair=pair)
    _check_labels(regular, layout, options, pair=pair)
    hashed[hashed] = ~_are_tokens(table[hashed], regular, layout, width)
    comments, rows = table[hashed], table[~hashed]
    for index, line in enumerate(comments.lines.tolist()):
        if match := _NEW_DOCUMENT.fullmatch(" ".join(comments.row(index))):
            markers[line] = match[1]
    uneven = np.flatnonzero(rows.widths > width if header else rows.widths != width)
    if len(uneven):
        raise _ragged(rows[uneven[:1]], width, separator)
    markers = dict(sorted(markers.items()))
    return (
        _Grid(rows, layout, markers, separator, width, top or 0, len(comments))
        if len(rows)
        else None
    )


def _check_labels(rows: Table, layout: Layout, options: ReadOptions, *, pair: bool) -> None:
    place = Place(rows.path, int(rows.lines[0]))
    if pair and (len(layout.labels) < 2 or layout.labels[0] <= layout.token):
        remedy = "Give a gold and a predicted file, or one whose last two columns are both."
        raise place.error("this file does not have two label columns.", remedy)
    if options.labelled and not layout.labels:
        remedy = (
            "Each line needs a token and a label such as B-LOC or O. If the file has them, "
            "set data.label_column or data.separator (--label-column, --separator)."
        )
        raise place.error("this line has no label column.", remedy)


def _are_tokens(hashed: Table, plain: Table, layout: Layout, width: int) -> Flags:
    """Which lines that start with # have the file's columns and a label."""
    if not layout.labels or not len(hashed):
        return np.equal(hashed.widths, width)
    column = layout.labels[-1]
    cells = hashed.column(column)
    doubtful = {cell for cell in cells if not looks_like_label(cell)}
    seen = set(plain.column(column)) if doubtful - {""} else set()
    bare = not any(looks_like_label(label) for label in seen if len(label) > 1)
    labelled = [c not in doubtful or c in seen or (bare and c.isupper()) for c in cells]
    return np.logical_and(labelled, hashed.widths <= width)


def _ragged(row: Table, width: int, separator: str) -> InputError:
    count = int(row.widths[0])
    remedy = "Give every token the same columns."
    if count > width and separator == "space":
        remedy = "If a token holds a space, divide the columns with tabs."
    elif count > width and separator != "tab":
        remedy = f"If a token holds a {separator}, put it in quotation marks."
    cause = f"this line has {count} column{'s' * (count != 1)}, while other lines have {width}."
    return InputError(row.path, cause, line=int(row.lines[0]), remedy=remedy)


def _divide(grid: _Grid) -> tuple[Integers, list[int], list[str | None], list[str | None]]:
    """The rows that bound sentences, the sentences that bound documents, and the names of each."""
    rows, layout = grid.rows, grid.layout
    after = np.searchsorted(rows.lines, list(grid.markers)).tolist()
    names = {0: None} | dict(zip(after, grid.markers.values(), strict=True))
    names.pop(len(rows), None)
    if layout.document is not None:
        names |= _changes(rows.column(layout.document))
    ids = {} if layout.sentence is None else _changes(rows.column(layout.sentence))
    breaks = list(ids) or np.flatnonzero(np.diff(rows.blanks)) + 1
    bounds = np.union1d(breaks, [*names, len(rows)]).astype(np.int64)
    starts = sorted(names)
    cuts = np.searchsorted(bounds, [*starts, len(rows)]).tolist()
    return bounds, cuts, [names[row] for row in starts], list(map(ids.get, bounds[:-1].tolist()))


def _changes(cells: list[str]) -> dict[int, str]:
    """The rows where a column takes a new value. An empty cell continues the one above."""
    filled = [(-1, ""), *((row, cell) for row, cell in enumerate(cells) if cell)]
    return {row: cell for (_, above), (row, cell) in pairwise(filled) if cell != above}


def _mentions(
    rows: Table, columns: tuple[int, ...], bounds: Integers, reading: Reading
) -> list[tuple[Mention, ...]]:
    levels = [reading.decode(rows.column(c), bounds, rows.path, rows.lines) for c in columns]
    if len(levels) < 2:
        return levels[0] if levels else [()] * (len(bounds) - 1)
    merged = [tuple(sorted({*outer, *inner})) for outer, inner in zip(*levels, strict=True)]
    total = sum(len(mentions) for level in levels for mentions in level)
    reading.note("repeated mentions dropped", total - sum(map(len, merged)))
    return merged


def _describe(grid: _Grid, labels: tuple[int, ...], reading: Reading) -> None:
    layout = grid.layout
    roles = {"token": layout.token, "POS": layout.pos}
    roles |= {"sentence": layout.sentence, "document": layout.document}
    roles |= dict(zip(("label", "nested label"), labels, strict=False))
    reading.how["separator"] = grid.separator
    reading.how |= {f"{role} column": str(i + 1) for role, i in roles.items() if i is not None}
    if unused := sorted(set(range(grid.width)) - set(roles.values())):
        reading.how["unused columns"] = ", ".join(str(index + 1) for index in unused)
    reading.note("title lines skipped", grid.titles)
    reading.note("comment lines skipped", grid.comments)
