"""Checksums that tell a stored model from a truncated or altered one."""

from collections.abc import Mapping
from pathlib import Path

from nerbench.errors import InputError
from nerbench.storage import digest, sha256

REMEDY = "Copy or export the model again."


def checksums(folder: Path) -> dict[str, str]:
    """The SHA-256 of every file under `folder`, by relative path."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): sha256(file) for file in files}


def verify(folder: Path, expected: Mapping[str, str]) -> None:
    """Refuse a folder in which any of the `expected` files is missing or has changed."""
    for relative, checksum in expected.items():
        file = folder / relative
        if not file.is_file():
            raise InputError(file, "this file of the model is missing.", remedy=REMEDY)
        if _checksum(file) != checksum:
            cause = "the checksum does not match: the file is truncated or altered."
            raise InputError(file, cause, remedy=REMEDY)


def _checksum(file: Path) -> str:
    try:
        return digest(file)
    except OSError:  # A server may have no writable cache in which to remember large files.
        return sha256(file)
