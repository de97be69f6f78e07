"""Which column of a table holds what: by the user's word, by the header, or by the cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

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
_SAMPLE_ROWS = 2000
_CHUNK_LABEL = re.compile("[BI]-(NP|VP|PP|NC|VC|PC)")


@dataclass(frozen=True)
class Layout:
    """Column numbers, from 0."""

    token: int
    #: One column, or an outer and a nested level, or gold and predicted labels.
    labels: tuple[int, ...]
    pos: int | None
    sentence: int | None
    document: int | None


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
        roles = [role for role in _HEADINGS if _headed(cells, role)]
        if ("token" in roles and len(roles) > 1) or named & set(map(_plain, cells)):
            return index
    return None


def find_layout(
    rows: Table, width: int, header: list[str], options: ReadOptions, *, pair: bool
) -> Layout:
    """The roles of the columns. A `pair` has gold and then predicted labels."""
    sample = [rows[:_SAMPLE_ROWS].column(index) for index in range(min(width, 100))]

    def given(role: str, choice: int | str | None) -> list[int]:
        if choice is None:
            return _headed(header, role)
        return [] if _number(choice) == 0 else [_resolve(choice, role, header, width, rows.path)]

    numbered = not header and _is_numbered(sample, options)
    token = next(iter(given("token", options.token_column)), int(numbered))
    found = [index for index in range(token + 1, len(sample)) if _holds_labels(sample[index])]
    labels = given("label", options.label_column)
    if options.label_column is not None:
        labels = [labels[0] - 1, *labels] if pair and labels else labels
    elif pair:
        labels = sorted(labels if len(labels) == 2 else _without_chunks(found, sample)[-2:])
    elif labels := [index for index in labels if index in found or len(labels) == 1]:
        labels = labels[:1]
    else:
        labels = _choose(found, sample, numbered=numbered)
    if not labels and width > token + 1 and (options.labels or _is_numeric(sample[-1])):
        labels = [width - 1]
    pos = given("pos", options.pos_column)
    if not header and options.pos_column is None:
        between = range(token + 1, min([*labels, len(sample)]))
        pos = [i for i in between if i not in found and _holds_tags(sample[i], sample[token])]
    repeats = numbered and any(a == b for a, b in zip(sample[0], sample[0][1:], strict=False))
    sentence = [0] if repeats and rows.blanks[0] == rows.blanks[-1] else _headed(header, "sentence")
    document = _headed(header, "document")
    return Layout(token, tuple(labels), *(next(iter(c), None) for c in (pos, sentence, document)))


def _choose(found: list[int], sample: list[list[str]], *, numbered: bool) -> list[int]:
    """The last column of labels; but after token numbers, the first, as in Universal NER."""
    found = _without_chunks(found, sample)
    if not numbered:
        return found[-1:]
    return found if found == [2, 3] and len(sample) == 4 else found[:1]  # GermEval's two levels.


def _without_chunks(found: list[int], sample: list[list[str]]) -> list[int]:
    """The columns of labels, less CoNLL-2003's phrases, which never come last."""
    last = len(sample) - 1
    return [i for i in found if i == last or not any(map(_CHUNK_LABEL.fullmatch, set(sample[i])))]


def _is_numbered(sample: list[list[str]], options: ReadOptions) -> bool:
    """Whether the first column numbers the tokens or sentences."""
    if len(sample) < 2 + options.labelled or len(sample[0]) < 2 or _holds_labels(sample[1]):
        return False
    return sample[0][0] in ("0", "1") and _is_numeric(sample[0])


def _is_numeric(cells: list[str]) -> bool:
    return all(cell.isdecimal() or not cell for cell in cells)


def _holds_labels(cells: list[str]) -> bool:
    labels = set(filter(looks_like_label, set(cells)))
    return 5 * sum(cell in labels for cell in cells) >= len(cells) or (
        "O" in labels and len(set(cells)) < 40 and all(map(str.isupper, set(cells)))
    )


def _holds_tags(cells: list[str], tokens: list[str]) -> bool:
    """Whether the cells could be parts of speech, rather than lemmas, offsets or fillers."""
    copies = sum(a.lower() == b.lower() for a, b in zip(cells, tokens, strict=True) if b.isalpha())
    words = sum(map(str.isalpha, tokens))
    return 4 * copies <= words and any(letter.isalpha() for cell in set(cells) for letter in cell)


def _headed(header: Sequence[str], role: str) -> list[int]:
    plain = list(map(_plain, header))
    patterns = _HEADINGS[role].split()
    return [
        i for pattern in patterns for i, name in enumerate(plain) if re.fullmatch(pattern, name)
    ]


def _is_heading(cell: str) -> bool:
    return any(_headed([cell], role) for role in ("token", "label")) and not looks_like_label(cell)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _number(choice: int | str) -> int | None:
    return int(choice) if re.fullmatch(r"-?\d{1,9}", str(choice)) else None


def _resolve(choice: int | str, role: str, header: list[str], width: int, path: str) -> int:
    number, names = _number(choice), list(map(_plain, header))
    if number is None and _plain(str(choice)) in names:
        return names.index(_plain(str(choice)))
    if number is None or abs(number) > width:
        remedy = f"The columns are {', '.join(header) or f'1 to {width}'}."
        raise InputError(path, f'there is no column "{choice}" for the {role}.', remedy=remedy)
    return number - 1 if number > 0 else width + number
