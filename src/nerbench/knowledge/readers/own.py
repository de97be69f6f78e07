"""A user's own files: lists with a name on each line, and tables of entities."""

import re
from collections.abc import Iterator
from pathlib import Path

from nerbench.corpus.formats.sources import Source, sources_of
from nerbench.errors import InputError
from nerbench.knowledge.entity_types import standard_type
from nerbench.knowledge.facts import BATCH_NAMES, Batch, Facts, Findings, Gazetteer
from nerbench.knowledge.names import MAX_NAME_CHARACTERS
from nerbench.knowledge.readers.records import Record, json_records, table_records
from nerbench.storage import digest

_TABLES = {".csv", ".tsv", ".tab"}
_JSON = {".jsonl", ".ndjson", ".json"}
_UNREAD = {".xml", ".ttl", ".nt", ".xlsx", ".xls", ".ods", ".docx", ".pdf", ".yaml", ".yml"}
_ABOUT = re.compile(r"(?i)(readme|licen[cs]e|notice|copying)(\..*)?|thumbs\.db|desktop\.ini")


def read_own(path: Path, charset: str, findings: Findings) -> Iterator[Batch]:
    """One file, or every file in a folder or archive.

    A file's type is the name of the subfolder that holds it, or else its own name.
    """
    origin = digest(path)  # Ids mean nothing outside the source that they come from.
    sources = [source for source in sources_of(path) if not _ABOUT.fullmatch(source.name.name)]
    if not sources:
        raise InputError(path, "no list of names is here.")
    for source in sources:
        suffix = source.name.suffix.lower()
        if suffix in _UNREAD:
            remedy = (
                "Save it as text with a name on each line, or as CSV or JSONL. "
                "For dumps, see nerbench kb build --help."
            )
            raise InputError(source.path, "this is not a list of names.", remedy=remedy)
        text, stem = source.text(charset), source.name.with_suffix("")
        gazetteer = Gazetteer(stem.as_posix(), standard_type(stem.parts[-2:][0]))
        if suffix in _JSON:
            batches = _entities(json_records(source.path, text), gazetteer, origin, findings)
        elif suffix in _TABLES or re.search(r"\S *\t+ *\S", text):
            batches = _entities(table_records(source.path, text), gazetteer, origin, findings)
        else:
            batches = _names(source, text, findings.declare(gazetteer))
        filled = False
        for facts in batches:
            filled |= bool(facts.names)
            yield facts.batch()
        if not filled:
            raise InputError(source.path, "the file has no names.", remedy="Fill or remove it.")


def _names(source: Source, text: str, declared: str) -> Iterator[Facts]:
    lines = text.split("\n")
    for start in range(0, len(lines), BATCH_NAMES):
        names = [line.strip() for line in lines[start : start + BATCH_NAMES]]
        longest = max(names, key=len)
        if len(longest) > MAX_NAME_CHARACTERS:
            cause = f"a name is longer than the limit of {MAX_NAME_CHARACTERS} characters."
            line = start + names.index(longest) + 1
            raise InputError(source.path, cause, line=line, remedy="Put one name on each line.")
        facts = Facts()
        facts.add_list(declared, (name for name in names if name and not name.startswith("# ")))
        yield facts


def _entities(
    records: Iterator[Record], file: Gazetteer, origin: str, findings: Findings
) -> Iterator[Facts]:
    facts, declared = Facts(), {"": findings.declare(file)}
    for record in records:
        if record.type not in declared:
            kind = standard_type(record.type)
            declared[record.type] = findings.declare(Gazetteer(f"{file.name} ({kind})", kind))
        names, group = [record.name, *record.aliases], declared[record.type]
        entity = origin + (record.id or f"{group}:{record.name}")
        links = [origin + target for target in record.links]
        facts.add_entity(entity, names, [group], record.popularity, links)
        if not record.id:  # Then links give its name.
            facts.redirects.append((origin + record.name, entity))
        if len(facts.names) >= BATCH_NAMES:
            yield facts
            facts = Facts()
    yield facts
