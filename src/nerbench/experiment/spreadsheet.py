"""CSV files whose text stays text when a spreadsheet opens them."""

import csv
from collections.abc import Iterable
from pathlib import Path

_FORMULA_SIGNS = ("=", "+", "-", "@")


def safe_cell(value: object) -> object:
    """The value, behind an apostrophe if it is text that could be taken for a formula."""
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_SIGNS):
        return f"'{value}"
    return value


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a table in UTF-8, with the byte order mark by which Excel recognises that."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(safe_cell, header))
        writer.writerows(map(safe_cell, row) for row in rows)
