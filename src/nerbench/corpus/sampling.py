"""The units that are sampled, split and resampled, and seeded samples of them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from nerbench.arrays import Flags, Integers
from nerbench.corpus.documents import Document
from nerbench.errors import NerbenchError


class Units:
    """What stays whole: a document, or a sentence where there are no documents to choose from."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = [document for document in documents if document.sentences]
        self._whole = [len(self.documents) > 1 and d.segmented for d in self.documents]
        sizes: list[int] = []
        for document, whole in zip(self.documents, self._whole, strict=True):
            sizes += [len(document.sentences)] if whole else [1] * len(document.sentences)
        self._count = len(sizes)
        #: The number of each sentence's unit.
        self.of_sentence: Integers = np.repeat(np.arange(self._count), sizes)

    def __len__(self) -> int:
        return self._count

    @property
    def name(self) -> str:
        """What the units are, in the plural."""
        return "documents" if any(self._whole) else "sentences"

    def select(self, keep: Flags) -> tuple[Document, ...]:
        """The units that `keep` flags, in the order of the file."""
        flags, chosen = iter(keep.tolist()), []
        for document, whole in zip(self.documents, self._whole, strict=True):
            if whole:
                if next(flags):
                    chosen.append(document)
            elif sentences := tuple(compress(document.sentences, flags)):
                chosen.append(replace(document, sentences=sentences))
        return tuple(chosen)


def joined(*splits: Sequence[Document]) -> tuple[Document, ...]:
    """The splits as one, in which a split that was a single document still goes by sentence."""
    return tuple(
        document if len(split) > 1 else replace(document, segmented=False)
        for split in splits
        for document in split
    )


def sample(count: int, fraction: float, seed: int) -> Flags:
    """Flag a share of `count` units, at least one. The samples of one seed are nested."""
    if seed < 0:
        raise NerbenchError(f"seed is {seed}, but must be 0 or more.")
    return np.random.default_rng(seed).permutation(count) < max(1, round(fraction * count))
