"""The values of `kb`: known names and paths, in any mix, as one cached knowledge base."""

import os
import shutil
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nerbench.errors import InputError, NerbenchError
from nerbench.knowledge import recipes
from nerbench.knowledge.base import MANIFEST, VERSION, KnowledgeBase
from nerbench.knowledge.building import build
from nerbench.knowledge.facts import Reader
from nerbench.knowledge.readers import builtin, english
from nerbench.knowledge.readers.built import read_built
from nerbench.knowledge.readers.languages import language_code
from nerbench.knowledge.readers.own import read_own
from nerbench.storage import content_key, derived, digest

KNOWN = ("builtin", "english")


class Part(NamedTuple):
    """A source, and all that its facts depend on."""

    reader: Reader
    identity: object


def open_knowledge(specs: str | Path | Sequence[str | Path], language: str = "en") -> KnowledgeBase:
    """The base that joins `specs`, which is built on first use.

    Each is `builtin`, `english`, a built base, or a file or folder of name lists or entities.
    """
    listed = [specs] if isinstance(specs, str | Path) else list(specs)
    if not listed:
        raise NerbenchError("kb names no source.\nUse kb=builtin, or give your own lists.")
    if len(listed) == 1 and listed[0] not in KNOWN and is_built(Path(listed[0]).expanduser()):
        return _adopt(KnowledgeBase(Path(listed[0]).expanduser()))
    language = language_code(language)
    parts = parts_of(listed, language)

    def fill(folder: Path) -> None:
        print(f"Building the knowledge base {', '.join(map(str, listed))}", file=sys.stderr)
        build(folder, [part.reader for part in parts], language)
        if "english" in listed:
            for source, terms in recipes.recipe("english")["terms"].items():
                print(f"Terms of {source}: {terms}", file=sys.stderr)

    key = content_key(VERSION, language, [part.identity for part in parts])
    return KnowledgeBase(derived("kb", key, fill))


def parts_of(specs: Sequence[str | Path], language: str, charset: str = "utf-8") -> list[Part]:
    """The sources that `specs` name, each once."""
    parts = []
    if any(spec in KNOWN for spec in specs):
        parts.append(Part(partial(builtin.read_builtin, language), builtin.identity(language)))
    for spec in dict.fromkeys(specs):
        path = Path(spec).expanduser()
        if spec == "english":
            parts.append(Part(english.read_english, english.identity()))
        elif spec == "builtin":
            continue
        elif not path.exists() or not spec:
            remedy = f"A knowledge base is {', '.join(KNOWN)}, or the path of lists or a built one."
            raise InputError(spec, "there is no such file or folder.", remedy=remedy)
        elif is_built(path):
            parts.append(Part(partial(read_built, path), KnowledgeBase(path).contents))
        else:  # A single file's name is its gazetteer's.
            identity = path.is_file() and path.name, digest(path)
            parts.append(Part(partial(read_own, path, charset), identity))
    return parts


def is_built(path: Path) -> bool:
    """Whether `path` is a folder that `nerbench kb build` made."""
    return (path / MANIFEST).is_file()


def _adopt(kb: KnowledgeBase) -> KnowledgeBase:
    """The same base in the cache, where a later build in its folder cannot change it."""

    def fill(folder: Path) -> None:
        for file in filter(Path.is_file, kb.folder.iterdir()):
            try:
                os.link(file, folder / file.name)
            except OSError:  # Another file system.
                shutil.copyfile(file, folder / file.name)

    return KnowledgeBase(derived("kb", content_key(kb.contents), fill))
