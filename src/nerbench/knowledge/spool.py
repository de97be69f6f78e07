"""Batches kept on disk, so that a build can pass over them again without holding them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nerbench.knowledge.facts import Batch
from nerbench.knowledge.tables import Array


class Spool:
    """A folder of batches, read back a few columns at a time."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._files: list[Path] = []

    def add(self, batch: Batch) -> None:
        """Store a batch."""
        self._files.append(self._folder / f"{len(self._files)}.npz")
        np.savez(self._files[-1], allow_pickle=False, **batch)

    def read(self, *columns: str) -> Iterator[list[Array]]:
        """These columns of each batch, in the order of storing."""
        for file in self._files:
            with np.load(file) as batch:
                yield [batch[column] for column in columns]

    def joined(self, column: str) -> Array:
        """One column of all batches."""
        return np.concatenate([values for (values,) in self.read(column)])
