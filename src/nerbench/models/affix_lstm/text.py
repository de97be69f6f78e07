"""Sentences as the network reads them: arrays in which each distinct word appears once."""

from typing import NamedTuple

import numpy as np

from nerbench.arrays import Floats, Integers, select_runs


class Words(NamedTuple):
    """What the network knows of some distinct words."""

    #: Each word's row in each embedding table, by the table's name. Row 0 is for the unknown.
    rows: dict[str, Integers]
    characters: Integers  # Of all the words, joined.
    bounds: Integers
    vectors: Floats  # (words, dimension), zero where a word has no pretrained vector

    def select(self, chosen: Integers) -> "Words":
        """The words with these numbers."""
        indices, bounds = select_runs(self.bounds, chosen)
        rows = {name: rows[chosen] for name, rows in self.rows.items()}
        return Words(rows, self.characters[indices], bounds, self.vectors[chosen])


class Text(NamedTuple):
    """Sentences, joined. Each token is the number of one of `words`."""

    words: Words
    tokens: Integers
    bounds: Integers

    def select(self, sentences: Integers) -> tuple["Text", Integers]:
        """These sentences with only the words that they use, and where their tokens were."""
        indices, bounds = select_runs(self.bounds, sentences)
        used, tokens = np.unique(self.tokens[indices], return_inverse=True)
        return Text(self.words.select(used), tokens, bounds), indices
