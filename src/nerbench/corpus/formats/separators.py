"""Which character divides the columns of a file, and whether cells are quoted."""

import re
from collections.abc import Iterator
from itertools import islice

from nerbench.corpus.formats.table import Table
from nerbench.corpus.labels import looks_like_label
from nerbench.errors import unknown_choice

SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_SAMPLE_LINES = 500


def tables(path: str, text: str, separator: str | None) -> Iterator[tuple[str, Table]]:
    """The ways to cut the text into cells, likeliest first, each with its separator's name."""
    if re.match("sep=.\n", text):  # Excel's hint.
        text = text[5:]
    lines = _sample(text)
    name = _recognise(lines) if separator is None else _named(separator)
    if name == "space":
        yield name, Table.split(path, text, None)
        yield name, Table.split(path, text, " ")  # A line that opens with one has an empty token.
    elif name != "tab" or _is_quoted(text):
        yield name, Table.split_quoted(path, text, SEPARATORS[name])
    else:
        yield name, Table.split(path, text, "\t")
        if separator is None:
            yield "space", Table.split(path, text, None)  # Tabs that align, or mixed with spaces.


def _named(separator: str) -> str:
    names = {character: name for name, character in SEPARATORS.items()} | {"\\t": "tab"}
    name = names.get(separator, separator.lower())
    if name not in SEPARATORS:
        raise unknown_choice("separator", separator, SEPARATORS)
    return name


def _sample(text: str) -> list[str]:
    """The first lines that hold more than separators, but for comments."""
    found = (match[0] for match in re.finditer(".+", text))
    lines = list(islice((line for line in found if line.strip(" \t,;|")), _SAMPLE_LINES))
    return [line for line in lines if not line.startswith(("#", "-DOCSTART-"))] or lines


def _recognise(lines: list[str]) -> str:
    def merit(name: str) -> tuple[int, bool]:
        rows = [line.rstrip(" \t").split(SEPARATORS[name])[1:20] for line in lines]
        labelled = sum(any(looks_like_label(cell.strip(' "')) for cell in row) for row in rows)
        divided = 2 * sum(map(bool, rows)) >= len(rows)
        return (labelled if divided else 0), divided

    best = max(SEPARATORS, key=merit)
    return best if merit(best)[1] and not (best == "tab" and _is_pasted(lines)) else "space"


def _is_pasted(lines: list[str]) -> bool:
    """Whether `paste` put tabs between files whose own columns are divided by spaces."""
    firsts = [line.partition("\t")[0].split() for line in lines]
    if min(map(len, firsts), default=0) < 2:
        return False
    varied = len({cells[0] for cells in firsts}) > 9
    return varied or all(looks_like_label(cells[-1]) for cells in firsts)


def _is_quoted(text: str) -> bool:
    """Whether a spreadsheet saved these tab-separated cells, rather than a corpus's makers."""
    if '"' not in text:
        return False
    cells = set(re.findall(r'(?<![^\t\n])"[^\t\n]*', text))
    well_formed = all(re.fullmatch(r'"(?:[^"]|"")*"', cell) for cell in cells)
    return well_formed and any('""' in c[1:-1] or c in ('"O"', '","', '";"') for c in cells)
