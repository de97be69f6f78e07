"""The row that names a table's columns, and what its headings mean."""

import re
from collections.abc import Sequence

from nerbench.corpus.formats.reading import ReadOptions
from nerbench.corpus.formats.table import Table
from nerbench.corpus.labels import looks_like_label
from nerbench.errors import InputError

#: Column headings, the likeliest first, without letter case, spaces or punctuation.
_HEADINGS = {
    "token": "tokens? words? (word)?forms? tokentext text",
    "label": (
        "(ner?|bio|iob2?|entity)(tag|label)?s? labels? tags? entitytype class "
        "(gold|true)(tag|label)?s? pred(icted|iction)?(tag|label)?s?"
    ),
    "pos": "[ux]?pos(tag)?s? partofspeech",
    "sentence": "sent(ence)?(id|idx|index|no|nr|num|number)?",
    "document": "(doc|document|article|file)(id|idx|index|no|nr|num|number|name)?",
}
_HEADER_ROWS = 20


def find_header(table: Table, options: ReadOptions) -> int | None:
    """The row that names the columns. Any above it are titles."""
    given = (options.token_column, options.label_column)
    named = {_plain(name) for name in given if isinstance(name, str) and _number(name) is None}
    for index in range(min(len(table), _HEADER_ROWS)):
        cells = table.row(index)[:100]
        if any(map(looks_like_label, cells[1:])) and not any(map(_is_heading, cells[1:])):
            return None
        if cells[0].startswith("#") and len(cells) not in table.widths[index + 1 : index + 2]:
            continue
        roles = [role for role in _HEADINGS if headed(cells, role)]
        if ("token" in roles and len(roles) > 1) or named & set(map(_plain, cells)):
            return index
    return None


def headed(header: Sequence[str], role: str) -> list[int]:
    """The columns whose heading names this role, the likeliest first."""
    names = list(enumerate(map(_plain, header)))
    patterns = _HEADINGS[role].split()
    return [i for pattern in patterns for i, name in names if re.fullmatch(pattern, name)]


def chosen(choice: int | str, role: str, header: Sequence[str], width: int, path: str) -> list[int]:
    """The column that a user names or numbers; none for 0."""
    number, names = _number(choice), list(map(_plain, header))
    if number is None and _plain(str(choice)) in names:
        return [names.index(_plain(str(choice)))]
    if number is None or abs(number) > width:
        remedy = f"The columns are {', '.join(header) or f'1 to {width}'}."
        raise InputError(path, f'there is no column "{choice}" for the {role}.', remedy=remedy)
    return [number - 1 if number > 0 else width + number] if number else []


def _is_heading(cell: str) -> bool:
    return any(headed([cell], role) for role in ("token", "label")) and not looks_like_label(cell)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _number(choice: int | str) -> int | None:
    return int(choice) if re.fullmatch(r"-?\d{1,9}", str(choice)) else None
