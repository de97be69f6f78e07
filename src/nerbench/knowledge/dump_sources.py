"""Each kind of dump as a source for a build."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from rich.progress import Progress

from nerbench.errors import InputError
from nerbench.knowledge.facts import Batch, Findings, Reader
from nerbench.knowledge.readers.dumps import Block, parse_dump
from nerbench.knowledge.readers.geonames import parse_geonames
from nerbench.knowledge.readers.wikidata import parse_wikidata
from nerbench.knowledge.readers.wikipedia import PAGE_END, parse_wikipedia
from nerbench.knowledge.readers.yago import parse_yago
from nerbench.knowledge.type_mapping import TypeMapping

_TERMS = {
    "wikidata": {"Wikidata": "CC0"},
    "yago": {"YAGO": "CC BY 3.0 (YAGO 3) or CC BY-SA 3.0 (YAGO 4.5)"},
    "wikipedia": {"Wikipedia": "CC BY-SA 4.0"},
    "geonames": {"GeoNames": "CC BY 4.0"},
}


def dump_reader(
    kind: str, path: Path, language: str, mapping: TypeMapping, jobs: int, progress: Progress
) -> Reader:
    """The reader of a dump of one of the DUMP_KINDS: a file, a zip archive or a folder."""
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    parsers: dict[str, Callable[[Block], Batch]] = {
        "wikidata": partial(parse_wikidata, language),
        "yago": partial(parse_yago, language),
        "wikipedia": partial(parse_wikipedia, language, mapping.named_in(kind)),
        "geonames": partial(parse_geonames, language),
    }

    def read(findings: Findings) -> Iterator[Batch]:
        findings.classes |= mapping.classes
        findings.terms |= _TERMS[kind]
        ending = PAGE_END if kind == "wikipedia" else b"\n"
        return parse_dump(path, parsers[kind], ending, jobs, progress)

    return read
