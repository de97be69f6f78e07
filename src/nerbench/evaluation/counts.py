"""Precision, recall and F1, as functions of three counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nerbench.arrays import Doubles


@dataclass(frozen=True, slots=True)
class Counts:
    """Mentions found, invented and missed. Only SemEval's partial measure has halves."""

    correct: float = 0
    spurious: float = 0
    missed: float = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.correct + other.correct, self.spurious + other.spurious, self.missed + other.missed
        )

    @property
    def gold(self) -> int:
        """The number of gold mentions."""
        return round(self.correct + self.missed)

    @property
    def predicted(self) -> int:
        """The number of predicted mentions."""
        return round(self.correct + self.spurious)

    @property
    def precision(self) -> float:
        """The share of predictions that are right, and 0 if there are none."""
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        """The share of gold mentions that were found, and 0 if there are none."""
        return self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return float(f1_of(np.array([self.correct, self.spurious, self.missed])))

    def as_dict(self) -> dict[str, float]:
        """The scores, and the counts behind them."""
        keys = ("precision", "recall", "f1", "correct", "predicted", "gold")
        return {key: getattr(self, key) for key in keys}


def f1_of(counts: NDArray[np.number]) -> Doubles:
    """F1 of each row of correct, spurious and missed: (..., 3) -> (...)."""
    correct, spurious, missed = np.moveaxis(counts.astype(np.float64), -1, 0)
    return np.asarray(2 * correct / np.maximum(2 * correct + spurious + missed, 1))
