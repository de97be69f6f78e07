"""A sweep file, and the combinations of settings that it stands for."""

import math
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from nerbench.errors import NerbenchError
from nerbench.experiment.overrides import Grid

MOST_JOBS = 100_000

#: A value for each of some dotted keys.
Point = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """Every combination of `grid`, in each of the `variants`, with the `fixed` settings."""

    about: str = ""
    fixed: Point = field(default_factory=dict)
    grid: Grid = field(default_factory=dict)
    variants: list[Point] = field(default_factory=list)

    def points(self, overrides: Grid) -> list[Point]:
        """The settings of each job. An override replaces all that the sweep says of its key."""
        grid, variants = self.grid | overrides, self.variants or [{}]
        for key, values in grid.items():
            if not values:
                raise NerbenchError(f"{key} has no values to try.\nGive it at least one.")
        if (size := math.prod(map(len, grid.values())) * len(variants)) > MOST_JOBS:
            raise NerbenchError(f"this is {size:,} jobs.\nA sweep may have {MOST_JOBS:,}.")
        combinations = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
        return [
            self.fixed | point | variant | {key: point[key] for key in overrides}
            for point in combinations
            for variant in variants
        ]
