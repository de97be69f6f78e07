"""Recognising the format of a file from how it starts."""

import re
from typing import Any

from nerbench.corpus.formats.exports import SPAN_KEYS
from nerbench.corpus.formats.huggingface import TOKEN_KEYS
from nerbench.corpus.formats.reading import Place
from nerbench.corpus.formats.records import first_key, parse_records
from nerbench.corpus.formats.sources import Source

_HEAD = 2**14
_JSON = re.compile(
    r"""(?:(?:\# |//|```).*\n\s*){0,9}  # Not JSON, but the JSON parser says so best.
    (?: (?:\[\s*)? \{\s*["']\w.*?["']\s*:  # An object, perhaps in an array.
      | \[\s*\[\s*" | \[\s*".*"\s*,\s*\{  # spaCy's pairs.
      | \[\s*\]\s*\Z
    )""",
    re.VERBOSE,
)
_OPENINGS = {
    "conll2012": r"#begin document|\S+\s+\d+\s+0\s+\S+\s+\S+\s+\(TOP",
    "ontonotes": r"<DOC\s+DOCNO\s*=",
    "drugner": r"<\?xml\s|<!DOCTYPE\s|<document(\s+\w+=|>\s*<)",
    "muc": r"(?i:<DOC>\s*<)|(?s:.*?<(ENAMEX|TIMEX|NUMEX)\s+TYPE\s*=)",
}


def recognise(source: Source, text: str, *, labelled: bool) -> str:
    """The name of the text's format. What is no other is taken for columns."""
    head = text[:_HEAD].lstrip()
    if not _JSON.match(head):
        return next((name for name, start in _OPENINGS.items() if re.match(start, head)), "conll")
    # Tools leave out the list of mentions where it is empty, so the first record may not tell.
    lacking = []
    for record in parse_records(source, text):
        if found := _shape(record.value):
            return found
        lacking.append(first_key(record.value, SPAN_KEYS) is None)
    if labelled and lacking and all(lacking):
        raise Place(source.path).error(
            "no record in this JSON has annotations of a known shape.",
            f'Records need "text" with one of {", ".join(SPAN_KEYS)}; or "tokens" with "ner_tags".',
        )
    return "spacy"


def _shape(record: Any) -> str | None:
    if not isinstance(record, dict):
        return "spacy"
    if "sentences" in record:
        return "jsonl"
    if isinstance(record.get("data"), dict):
        return "labelstudio"
    tokens = _first(record, TOKEN_KEYS)
    if {"answer", "_input_hash"} & record.keys() or isinstance(tokens, dict):
        return "prodigy"
    span = _first(record, SPAN_KEYS)
    if isinstance(tokens, str) and not ("text" in record and isinstance(span, list | dict)):
        return "huggingface"
    if isinstance(span, dict):
        return "doccano" if "start_offset" in span else "spacy"
    if span is not None:
        return "doccano" if first_key(record, SPAN_KEYS) in ("label", "labels") else "spacy"
    return None


def _first(record: dict[str, Any], keys: tuple[str, ...]) -> Any:
    """The first item of the list under any of the keys."""
    values = record[key] if (key := first_key(record, keys)) else None
    return values[0] if values and isinstance(values, list) else None
