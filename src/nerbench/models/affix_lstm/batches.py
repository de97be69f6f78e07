"""The training sentences, dealt into new batches for each epoch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nerbench.arrays import Integers
from nerbench.models.affix_lstm.settings import AffixLstm
from nerbench.models.affix_lstm.text import Text


class Batch(NamedTuple):
    """Some sentences, and the gold label of each token."""

    text: Text
    gold: Integers


@dataclass
class Batches:
    """Random batches. Nothing is padded, so sentences need not be of like length."""

    whole: Batch
    settings: AffixLstm
    random: np.random.Generator

    def __post_init__(self) -> None:
        text, strength = self.whole.text, self.settings.word_dropout
        self.sentences = len(text.bounds) - 1
        counts = np.bincount(text.words.rows["word"][text.tokens])
        self._forgetting = strength / (strength + counts.clip(min=1))  # For each word embedding.

    def __len__(self) -> int:
        full = -(-self.sentences // self.settings.batch_size)
        return min(max(full, self.settings.min_batches), self.sentences)

    def __iter__(self) -> Iterator[Batch]:
        for sentences in np.array_split(self.random.permutation(self.sentences), len(self)):
            text, tokens = self.whole.text.select(sentences)
            # Rare words pass for unknown ones now and then, so that those are learned too.
            rows = text.words.rows["word"]
            rows[self.random.random(len(rows)) < self._forgetting[rows]] = 0
            yield Batch(text, self.whole.gold[tokens])
