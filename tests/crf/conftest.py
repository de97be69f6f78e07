import numpy as np
import pytest

from nerbench.crf.design import Block, Design, Entries


class Problem:
    """A random design and labels, with the design also spelt out as a plain matrix."""

    def __init__(self, seed, sentences=12, labels=4, windows=((-2, 0, 1), (0,))):
        random = np.random.default_rng(seed)
        lengths = random.integers(0, 7, sentences)
        lengths[0] = 4
        bounds = np.cumsum([0, *lengths])
        self.gold = random.choice(np.arange(labels) * 2, bounds[-1])  # Odd labels are never seen.
        self.tables, blocks = [], []
        for number, window in enumerate(windows):
            table = random.normal(size=(9, 14)).astype(np.float32) * (random.random((9, 14)) < 0.3)
            dense = random.normal(size=(9, 0 if number else 3)).astype(np.float32)
            cells = np.nonzero(table)
            rows = random.integers(0, 9, bounds[-1], dtype=np.int32)
            blocks.append(Block(window, rows, Entries.of(*cells, table[cells]), 14, dense))
            self.tables.append(np.hstack([table, dense]))
        self.design = Design(bounds, tuple(blocks))

    def emissions(self, weights):
        """Scores for the labels seen, one token, offset and attribute at a time."""
        design, seen = self.design, len(weights.labels)
        sentence = np.repeat(np.arange(len(design.bounds) - 1), np.diff(design.bounds))
        scores = np.zeros((len(design), seen))
        for block, table, learnt in zip(design.blocks, self.tables, weights.blocks, strict=True):
            matrix = np.zeros((14, learnt.dense.shape[1]))
            matrix.flat[learnt.cells] = learnt.values
            matrix = np.vstack([matrix, learnt.dense])
            for t in range(len(design)):
                for k, offset in enumerate(block.window):
                    if 0 <= t + offset < len(design) and sentence[t + offset] == sentence[t]:
                        row = table[block.rows[t + offset]]
                        scores[t] += row @ matrix[:, k * seen : (k + 1) * seen]
        return scores

    def loss(self, weights):
        """The negative log-likelihood, in double precision."""
        gold, loss = np.searchsorted(weights.labels, self.gold), 0.0
        cuts, transitions = self.design.bounds[1:-1], weights.transitions.astype(float)
        for scores, path in zip(
            np.split(self.emissions(weights), cuts), np.split(gold, cuts), strict=True
        ):
            if len(path):
                total = scores[0]
                for row in scores[1:]:
                    total = np.logaddexp.reduce(total[:, None] + transitions) + row
                loss += np.logaddexp.reduce(total) - scores[np.arange(len(path)), path].sum()
                loss -= transitions[path[:-1], path[1:]].sum()
        return loss

    def objective(self, weights, c1, c2):
        vector = np.concatenate([array.ravel() for array in weights.arrays], dtype=float)
        return self.loss(weights) + c1 * np.abs(vector).sum() + c2 * vector @ vector


@pytest.fixture(scope="session")
def problem():
    return Problem
