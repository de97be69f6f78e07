"""Recognising the format of a file, and handing it to its reader."""

from os import PathLike
from pathlib import Path

from nerbench.corpus.formats.columns import read_columns
from nerbench.corpus.formats.jsonl import read_jsonl
from nerbench.corpus.formats.reading import Reading, ReadOptions
from nerbench.corpus.formats.records import parse_records
from nerbench.corpus.formats.sources import sources_of

FORMATS = ("conll", "jsonl")


def read(path: str | PathLike[str], options: ReadOptions | None = None) -> Reading:
    reading = Reading(options or ReadOptions())
    for source in sources_of(Path(path), reading.options.members):
        text = source.text(reading.options.charset)
        reading.how["format"] = "jsonl" if text.startswith('{"') else "conll"
        if text.startswith('{"'):
            read_jsonl(parse_records(source.path, text), reading)
        else:
            read_columns(source, text, reading)
    return reading


def read_pair(
    path: str | PathLike[str], options: ReadOptions | None = None
) -> tuple[Reading, Reading]:
    options = options or ReadOptions()
    gold, predicted = Reading(options), Reading(options)
    for source in sources_of(Path(path), options.members):
        read_columns(source, source.text(options.charset), gold, predicted)
    return gold, predicted
