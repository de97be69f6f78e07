"""Runs gathered into systems: seeds are replicates, and the folds of a seed are pooled."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np

from nerbench.arrays import Integers
from nerbench.evaluation.alignment import Alignment, Gold
from nerbench.evaluation.counts import Counts
from nerbench.evaluation.significance import Estimate, mean_f1
from nerbench.experiment.keys import Setting

if TYPE_CHECKING:  # Comparing files needs no MLflow.
    from nerbench.experiment.record import Run

SEED, FOLD, SIZE = "seed", "data.fold", "data.fraction"


@dataclass(frozen=True, eq=False)
class Replicate:
    """One seed of a system, on the test split or on each fold. A prediction file has no runs."""

    seed: Hashable
    alignments: tuple[Alignment, ...]
    runs: tuple["Run", ...] = ()

    @cached_property
    def unit_counts(self) -> Integers:
        """Correct, spurious and missed in each test document: (units, 3)."""
        return np.concatenate([alignment.unit_counts() for alignment in self.alignments])

    @property
    def total(self) -> Counts:
        """The counts over all the test data."""
        return Counts(*self.unit_counts.sum(axis=0).tolist())


@dataclass(frozen=True, eq=False)
class System:
    """Replicates that differ in their seed alone, on the same test data."""

    name: str
    replicates: Sequence[Replicate] = field(repr=False)
    settings: Mapping[str, Setting] = field(default_factory=dict, repr=False)

    @property
    def runs(self) -> list["Run"]:
        """The logged runs, of every seed and fold."""
        return [run for replicate in self.replicates for run in replicate.runs]

    @property
    def test_data(self) -> tuple[str, ...]:
        """The hash of the test split, or of each fold."""
        return tuple(run.test_data for run in self.replicates[0].runs)

    @property
    def unit_counts(self) -> dict[Hashable, Integers]:
        """Each seed's counts, as the significance tests take them."""
        return {replicate.seed: replicate.unit_counts for replicate in self.replicates}

    @cached_property
    def f1(self) -> Estimate:
        """The mean test F1, with its interval."""
        return mean_f1(self.unit_counts)

    def mean(self, measure: Callable[[Replicate], float]) -> float:
        """The mean of a measure over the seeds."""
        return fmean(map(measure, self.replicates))

    def metric(self, key: str) -> float:
        """The mean of a logged metric, or NaN unless every run has it."""
        return fmean([run.metrics.get(key, np.nan) for run in self.runs] or [np.nan])


def systems_of(runs: Iterable["Run"]) -> list[System]:
    """A system for each choice of settings and test data, as yet named after its model alone."""
    golds: dict[str, Gold] = {}

    def align(run: "Run") -> Alignment:
        if run.test_data not in golds:
            golds[run.test_data] = Gold(run.gold())
        return golds[run.test_data].align(run.mentions())

    seeds: defaultdict[Hashable, dict[Setting, Replicate]] = defaultdict(dict)
    for folds in _pooled_folds(runs):
        seed = folds[0].settings[SEED]
        key = (frozenset(_settings(folds[0]).items()), tuple(run.test_data for run in folds))
        seeds[key][seed] = Replicate(seed, tuple(map(align, folds)), folds)
    groups = ([group[seed] for seed in sorted(group, key=str)] for group in seeds.values())
    return [
        System(str(first.runs[0].settings["model"]), [first, *rest], _settings(first.runs[0]))
        for first, *rest in groups
    ]


def _settings(run: "Run") -> dict[str, Setting]:
    """Those that make a system what it is. Whether its model was kept changes no result."""
    return {k: v for k, v in run.settings.items() if k not in (SEED, FOLD, "save_model")}


def _pooled_folds(runs: Iterable["Run"]) -> list[tuple["Run", ...]]:
    """The runs that differ in their fold alone. A fold that comes again starts another pool."""
    pools: list[dict[Setting, Run]] = []
    latest: dict[Hashable, dict[Setting, Run]] = {}
    for run in runs:
        key, fold = (frozenset(_settings(run).items()), run.settings[SEED]), run.settings.get(FOLD)
        if key not in latest or fold in latest[key]:
            latest[key] = {}
            pools.append(latest[key])
        latest[key][fold] = run
    return [tuple(pool[fold] for fold in sorted(pool, key=str)) for pool in pools]
