"""Dropout whose masks cost nothing to draw."""

import math

import numpy as np
import torch
from torch import Tensor

#: The number of places in a pool at which a mask may start.
STARTS = 2**18


class Dropout:
    """Masks that are windows, at random places, on a pool of draws that is made once.

    Drawing each mask afresh takes about as long as the LSTM that it feeds.
    """

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self._pools: dict[float, Tensor] = {}

    def __call__(self, values: Tensor, rate: float) -> Tensor:
        """The values with a share `rate` of them zeroed, and the rest scaled to make up."""
        return values * self.mask(values.shape, rate, values.device) if rate else values

    def mask(self, shape: tuple[int, ...], rate: float, device: torch.device) -> Tensor:
        """Independent draws of 0, with probability `rate`, or 1 / (1 - rate)."""
        size = math.prod(shape)
        if len(self._pools.get(rate, ())) < size + STARTS:
            kept = self.random.random(2 * size + STARTS, dtype=np.float32) >= rate
            self._pools[rate] = torch.as_tensor(kept / np.float32(1 - rate), device=device)
        start = int(self.random.integers(STARTS))
        return self._pools[rate][start : start + size].view(shape)
