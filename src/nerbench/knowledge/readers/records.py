"""Entities as the rows of a CSV file or the objects of a JSON one."""

import csv
import io
import json
import math
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from nerbench.errors import InputError

_SPELLINGS = {
    "name": "name names entity entityname title term",
    "type": "type entitytype class category",
    "aliases": "aliases alias synonyms synonym",
    "id": "id entityid identifier",
    "popularity": "popularity count frequency",
    "links": "links link related",
}
_FIELDS = {word: field for field, words in _SPELLINGS.items() for word in words.split()}
_REMEDY = "An entity has a name, and may have: type, aliases, id, popularity, links."
#: Rows of titles and notes that may stand above the header.
_MAX_PREAMBLE = 20


class Record(NamedTuple):
    """An entity. Fields that the file lacks are empty."""

    name: str
    type: str
    aliases: list[str]
    id: str
    popularity: float
    links: list[str]


def table_records(path: str, text: str) -> Iterator[Record]:
    """The rows under the header, whichever of the usual separators divides them."""
    separator, header_line, header = _find_header(path, text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if line > header_line and "".join(cells).strip() and cells != header:
                if "".join(cells[len(header) :]).strip():
                    cause = f"the row has {len(cells)} cells, but the header has {len(header)}."
                    remedy = "Put quotation marks around a cell that holds the separator."
                    raise InputError(path, cause, line=line, remedy=remedy)
                yield _record(dict(zip(header, cells, strict=False)), path, line)
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = "Close the quotation marks, and double any that belong to a name."
        raise InputError(path, f"not valid CSV: {error}.", line=line, remedy=remedy) from None


def _find_header(path: str, text: str) -> tuple[str, int, list[str]]:
    lines = enumerate(islice(io.StringIO(text[: 2**16]), _MAX_PREAMBLE), 1)
    rows = [
        (separator, number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in lines
        for separator in ",;\t|"
    ]
    headers = [row for row in rows if "name" in map(_field, row[2])]
    if not headers:
        remedy = f"{_REMEDY} A plain list of names goes in a .txt file."
        raise InputError(path, 'no column is headed "name".', remedy=remedy)
    return max(
        headers, key=lambda row: (len({*map(_field, row[2])} - {None}), -row[1], len(row[2]))
    )


def json_records(path: str, text: str) -> Iterator[Record]:
    """One object on each line, or an array of objects."""
    whole = text.lstrip().startswith("[")
    for line, part in enumerate([text] if whole else text.split("\n"), 1):
        try:
            values = json.loads(part) if whole else [json.loads(part)] if part.strip() else []
        except (ValueError, RecursionError) as error:
            place = line + getattr(error, "lineno", 1) - 1
            remedy = "Put one JSON object on each line."
            raise InputError(path, "not valid JSON.", line=place, remedy=remedy) from None
        for value in values:
            yield _record(value if isinstance(value, dict) else {}, path, None if whole else line)


@lru_cache(maxsize=256)
def _field(heading: str) -> str | None:
    return _FIELDS.get(re.sub(r"[\W_]", "", heading.lower()))


def _record(row: Mapping[str, Any], path: str, line: int | None) -> Record:
    fields: dict[str | None, Any] = {_field(key): value for key, value in row.items()}
    fields |= {key.lower(): value for key, value in row.items() if key.lower() in _SPELLINGS}

    def text(field: str, value: Any) -> str:
        if isinstance(value, list | dict):
            raise InputError(path, f'"{field}" must be text.', line=line, remedy=_REMEDY)
        return "" if value is None else str(value).strip()

    def texts(field: str) -> list[str]:
        value = fields.get(field)
        parts = value if isinstance(value, list) else re.split(r"[|;\n]", text(field, value))
        return [stripped for part in parts if (stripped := text(field, part))]

    name, kind, key, stated = (text(f, fields.get(f)) for f in ("name", "type", "id", "popularity"))
    if not name:
        raise InputError(path, "this entity has no name.", line=line, remedy=_REMEDY)
    try:
        popularity = float(stated or 0)
    except ValueError:
        popularity = math.nan
    if not 0 <= popularity < 1e30:
        cause = f'the popularity "{stated}" is not a number of zero or more.'
        raise InputError(path, cause, line=line, remedy="Write it as 1250 or 0.5.")
    return Record(name, kind, texts("aliases"), key, popularity, texts("links"))
