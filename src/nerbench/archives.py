"""What every reader of compressed files and archives needs to know."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nerbench.errors import InputError

#: For each suffix of a compressed file, what opens it.
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
#: What unpacking a damaged file raises. bz2 alone raises a plain OSError instead.
DAMAGE = (
    *(EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError),
    *(zipfile.BadZipFile, tarfile.TarError),
)


def on_disk(path: Path) -> Path:
    """The archive that a path leads through, as `corpus.zip/train` does, or else the path."""
    return next((parent for parent in path.parents if parent.is_file()), path)


def damaged(path: Path, error: Exception) -> InputError:
    """The error for a file that cannot be unpacked."""
    remedy = "Copy or fetch it again: it may be cut short."
    return InputError(path, f"it cannot be unpacked ({error}).", remedy=remedy)
