"""Minimise f(w) + c1 |w| + c2 |w|^2 by OWL-QN (Andrew and Gao, 2007), or by L-BFGS if c1 is 0.

The search direction is a mixture of the remembered vectors, so the two-loop recursion needs only
their dot products. An iteration then reads each long vector twice.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nerbench.arrays import Doubles, Floats
from nerbench.crf.owlqn_steps import STRETCH, advance, remember
from nerbench.crf.simd import aligned_zeros
from nerbench.crf.threads import Team
from nerbench.errors import NerbenchError

#: CRFsuite's settings: remembered steps, halvings of a step, and its least share of the decrease
#: that the slope promises.
MEMORIES, HALVINGS, SUFFICIENT = 6, 20, 1e-4
#: Stop once the loss falls by less than this share over this many iterations.
TOLERANCE, PERIOD = 1e-5, 10
#: Fewer weights than this are not worth waking a thread for.
THREAD_WEIGHTS = 50_000

_DIVERGED = (
    "training broke down: no step lowers the loss, or it is not finite.\n"
    "Scale real-valued features and vectors so that their values are near 1."
)


class Owlqn:
    """`function(w, gradients)` returns f, and writes a part of its gradient for each thread."""

    def __init__(
        self,
        function: Callable[[Floats, Floats], float],
        size: int,
        c1: float,
        c2: float,
        team: Team,
    ) -> None:
        self.function, self.c1, self.c2, self.team = function, float(c1), float(c2), team
        stretches = -(-size // STRETCH) | 1  # An odd number keeps rows in different cache sets.
        parts = min(team.size, size // THREAD_WEIGHTS + 1)
        self.cuts = [STRETCH * (stretches * part // parts) for part in range(parts + 1)]
        #: The weights so far, and zeros beyond `size`. Set them to start from elsewhere than 0.
        self.point = aligned_zeros(self.cuts[-1])
        self.trial, self.gradient = aligned_zeros(2, self.cuts[-1])
        self.gradients = aligned_zeros(team.size, self.cuts[-1])
        self.history = aligned_zeros(2 * MEMORIES + 1, self.cuts[-1])
        self.dots = np.zeros((2 * MEMORIES + 1, 2 * MEMORIES + 1))
        self.slots: list[int] = []  # Those of `history` that are in use, the oldest first.

    def iterations(self) -> Iterator[float]:
        """Improve `point` until it has converged, yielding the penalised loss after each step."""
        losses = [self._try(np.zeros(len(self.history)))[0]]
        self._accept()
        self.slots.clear()
        while self.dots[-1, -1] != 0:
            if not np.isfinite(losses[-1] + self.dots[-1, -1]):
                raise NerbenchError(_DIVERGED)
            mixture = self._direction()
            for halving in range(HALVINGS):
                loss, slope = self._try(mixture / 2**halving)
                if loss < losses[-1] + SUFFICIENT * slope:
                    break
            else:
                if loss <= losses[-1] * 1.001 + 0.001:  # Rounding hides any further gain.
                    return
                raise NerbenchError(_DIVERGED)
            self._accept()
            losses.append(loss)
            yield loss
            if len(losses) > PERIOD and losses[-1 - PERIOD] - loss < TOLERANCE * abs(loss):
                return

    def _in_parts(self, work: Callable[..., Any]) -> Doubles:
        found = self.team.run(lambda i: work(self.cuts[i], self.cuts[i + 1]), len(self.cuts) - 1)
        total: Doubles = np.sum(found, axis=0)
        return total

    def _try(self, mixture: Doubles) -> tuple[float, float]:
        """The loss after a move, and the change that the pseudo-gradient promises for it."""
        vectors = self.history, mixture.astype(np.float32), self.point, self.trial
        l1, l2, slope = self._in_parts(lambda *part: advance(*part, *vectors, self.c1 > 0))
        return float(self.function(self.trial, self.gradients) + self.c1 * l1 + self.c2 * l2), slope

    def _accept(self) -> None:
        free = [slot for slot in range(MEMORIES) if slot not in self.slots]
        slot = free[0] if free else self.slots.pop(0)
        vectors = self.point, self.trial, self.gradient, self.gradients

        def record(start: int, end: int) -> Doubles:
            dots = np.zeros((2, len(self.history)))
            remember(start, end, self.history, slot, *vectors, self.c1, self.c2, dots)
            return dots

        self.dots[[MEMORIES + slot, -1]] = dots = self._in_parts(record)
        self.dots[:, [MEMORIES + slot, -1]] = dots.T
        if self.dots[slot, MEMORIES + slot] > 0:
            self.slots.append(slot)
        self.point, self.trial = self.trial, self.point

    def _direction(self) -> Doubles:
        """The two-loop recursion on the mixture. It needs no product of two steps."""
        dots, mixture = self.dots, np.zeros(len(self.history))
        mixture[-1] = -1
        if not self.slots:
            return mixture / float(np.sqrt(dots[-1, -1]))
        alphas = {}
        for s in reversed(self.slots):
            alphas[s] = dots[s] @ mixture / dots[s, MEMORIES + s]
            mixture[MEMORIES + s] -= alphas[s]
        y = MEMORIES + self.slots[-1]
        mixture *= dots[y - MEMORIES, y] / dots[y, y]
        for s in self.slots:
            mixture[s] += alphas[s] - dots[MEMORIES + s] @ mixture / dots[s, MEMORIES + s]
        return mixture
