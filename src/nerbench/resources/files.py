"""Finding and opening the files that resources come in, compressed or not."""

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from nerbench.archives import DAMAGE, OPENERS, damaged, on_disk
from nerbench.errors import InputError, unknown_choice
from nerbench.storage import content_key, data_folder, digest

MAX_LINE_BYTES = 2**20
#: Four times the largest fastText or GloVe file.
MAX_UNPACKED_BYTES = 24 * 2**30


def locate(spec: str, kind: str, other_names: Iterable[str]) -> Path:
    """The path that `spec` gives, or the file of that name in the data folder's `kind/`.

    A file inside a zip archive is `ARCHIVE.zip/FILE`.
    """
    path = Path(spec).expanduser()
    outer = on_disk(path)
    if path.exists() or (outer.suffix.lower() == ".zip" and outer.is_file()):
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(path, f"no such file of {kind}.")
    at_hand = sorted((data_folder() / kind).glob("*.*"), reverse=True)
    named = {file.name.partition(".")[0]: file for file in at_hand if file.name[0] != "."}
    if spec not in named:
        raise unknown_choice(kind, spec, [*named, *other_names])
    return named[spec]


def file_key(path: Path) -> str:
    """Identifies the contents of a file, which may be inside an archive."""
    outer = on_disk(path)
    return content_key(digest(outer), path.relative_to(outer).as_posix())


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[IO[bytes], str]]:
    """The bytes of a file, decompressed as its suffix says, and its name without that suffix."""
    outer = on_disk(path)
    try:
        with ExitStack() as stack:
            if outer.suffix.lower() == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(outer))
                name = _member(archive, outer, path)
                yield stack.enter_context(archive.open(name)), name
            elif decompress := OPENERS.get(path.suffix.lower()):
                yield stack.enter_context(decompress(path)), path.stem
            else:
                yield stack.enter_context(path.open("rb")), path.name
    except DAMAGE as error:
        raise damaged(path, error) from None


def _member(archive: zipfile.ZipFile, outer: Path, path: Path) -> str:
    names = [n for n in archive.namelist() if not n.endswith("/") and not n.startswith("__MACOSX")]
    chosen = names if path == outer else [n for n in names if outer / n == path]
    if len(chosen) != 1:
        remedy = f"Name one of its files as {outer}/FILE: {', '.join(names[:10])}."
        raise InputError(path, "this is not a single file of the archive.", remedy=remedy)
    if archive.getinfo(chosen[0]).file_size > MAX_UNPACKED_BYTES:
        raise _too_large(path)
    return chosen[0]


def text_lines(path: Path, file: IO[bytes]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, numbered from 1 and without trailing white space."""
    size = 0
    for number, raw in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), start=1):
        size += len(raw)
        if size > MAX_UNPACKED_BYTES:
            raise _too_large(path)
        if number == 1 and b"\r" in raw.strip():
            remedy = "Save the file with Unix or Windows line endings."
            raise InputError(path, "its lines end in a lone carriage return.", remedy=remedy)
        if len(raw) == MAX_LINE_BYTES:
            cause = f"the line is longer than the limit of {MAX_LINE_BYTES:,} bytes."
            raise InputError(path, cause, line=number)
        try:
            line = raw.rstrip().decode("utf-8-sig" if number == 1 else "utf-8")
        except UnicodeDecodeError:
            remedy = "Save the file as UTF-8. Binary word2vec files need the suffix .bin."
            raise InputError(path, "not valid UTF-8.", line=number, remedy=remedy) from None
        if line:
            yield number, line


def _too_large(path: Path) -> InputError:
    return InputError(path, f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB.")
