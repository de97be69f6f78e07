"""Which files of a folder or archive are the corpus, and which text goes with which annotations."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from nerbench.corpus.formats.reading import Reading
from nerbench.corpus.formats.sources import Source, file_source
from nerbench.errors import InputError

#: The formats that keep annotations beside a .txt file, and the suffix of those.
STANDOFF = {"brat": ".ann", "i2b2": ".con"}
#: Releases of these hold other layers of annotation too, which are passed over.
_ENDINGS = {"conll2012": "gold_conll", "ontonotes": ".name", "drugner": ".xml"}
_DOCUMENTATION = re.compile(
    r"(readme|licen[cs]e|copying|changelog|citation)(\..*)?|.*\.(md|rst|pdf|dtd|conf|py|sh)"
)


def corpus_files(sources: list[Source], reading: Reading) -> list[Source]:
    """The files that hold documents. A pattern from the user has the last word."""
    if len(sources) == 1 or reading.options.members:
        return sources
    chosen = [s for s in sources if not _DOCUMENTATION.fullmatch(s.name.name.lower())]
    for name, ending in _ENDINGS.items():
        matching = [source for source in chosen if source.name.name.lower().endswith(ending)]
        if matching and reading.options.format in (None, name):
            chosen = matching
            break
    reading.note("other files skipped", len(sources) - len(chosen))
    return chosen


def with_partner(path: Path, sources: list[Source]) -> list[Source]:
    """The sources; and for one file of a standoff pair, the other as well."""
    suffixes = {".txt": list(STANDOFF.values())} | {end: [".txt"] for end in STANDOFF.values()}
    if len(sources) > 1 or sources[0].path != str(path):
        return sources
    folders = {".txt": "txt", ".con": "concept"}  # As i2b2 lays them out.
    partners = (
        folder / f"{path.stem}{suffix}"
        for suffix in suffixes.get(path.suffix.lower(), [])
        for folder in (path.parent, path.absolute().parent.parent / folders.get(suffix, path.name))
    )
    return [*sources, *[file_source(p, p.name) for p in partners if p.is_file()][:1]]


def standoff_pairs(
    sources: list[Source], suffix: str, reading: Reading
) -> Iterator[tuple[Source, Source | None]]:
    """Each text with its annotations: the file of the same name that lies nearest."""
    texts: dict[str, list[Source]] = defaultdict(list)
    for source in sources:
        if source.name.suffix.lower() == ".txt":
            texts[source.name.stem].append(source)
    partners = {}
    for marks in (source for source in sources if source.name.suffix.lower() == suffix):
        if not (candidates := texts.get(marks.name.stem)):
            cause = f"its text, {marks.name.stem}.txt, is missing."
            raise InputError(marks.path, cause, remedy="Keep the two files together.")
        nearest = max(candidates, key=partial(_nearness, marks))
        if nearest.path in partners:
            raise InputError(marks.path, f"its text, {nearest.path}, has other annotations too.")
        partners[nearest.path] = marks
    for text in (source for source in sources if source.name.suffix.lower() == ".txt"):
        if text.path in partners or not reading.options.labelled:
            yield text, partners.get(text.path)
        else:
            reading.note(f"texts without a {suffix} file skipped")


def _nearness(marks: Source, text: Source) -> tuple[int, int]:
    """More folders in common, and then fewer of the text's own."""
    folders = set(text.name.parents)
    return len(folders.intersection(marks.name.parents)), -len(folders)
