"""Logged runs, for reports, export and notebooks."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from nerbench.errors import NerbenchError
from nerbench.experiment.record import Run, Tag
from nerbench.experiment.selection import distinguishing_keys, select
from nerbench.experiment.store import Store, describe, open_store, store_errors

__all__ = ["Run", "find_run", "finished_runs", "frame", "load_runs", "select", "varied"]


def finished_runs(store: Store) -> list[Run]:
    """Every finished run, repeated ones too, oldest first."""
    with store_errors(store.uri):
        found = store.search(f"attributes.status = 'FINISHED' AND tags.`{Tag.VERSION}` != ''")
        return [Run.of(logged, store) for logged in found]


def load_runs(*selectors: str, store: Store | str | Path | None = None) -> list[Run]:
    """The finished runs that `select` keeps, from a results folder, database or server."""
    opened = store if isinstance(store, Store) else open_store(store)
    runs = finished_runs(opened)
    if not runs:
        raise NerbenchError(f'no run has finished at {describe(opened.uri)}.\nTry "nerbench".')
    return select(runs, *selectors)


def find_run(selector: str, store: Store | str | Path | None = None) -> Run:
    """The one run that an id, a name or some filters stand for."""
    runs = load_runs(selector, store=store)
    if len(runs) > 1:
        latest = "".join(f"\n  {run.id}  {run.name}" for run in runs[-10:])
        raise NerbenchError(f'"{selector}" matches {len(runs)} runs.\nName one by its id:{latest}')
    return runs[0]


def varied(runs: Sequence[Run]) -> list[str]:
    """The settings that tell the runs apart, without those that merely follow from others."""
    chosen = {key for run in runs for key in run.chosen}
    return distinguishing_keys([run.settings for run in runs], chosen)


def frame(runs: Sequence[Run]) -> pd.DataFrame:
    """A row for each run, indexed by its id, with a column for each setting and metric."""
    rows = [
        {
            **run.settings,
            "name": run.name,
            "sweep": ",".join(run.sweeps) or None,
            "test_data": run.test_data,
            "dev_data": run.dev_data,
            "started": run.started,
            **run.metrics,
        }
        for run in runs
    ]
    return pd.DataFrame(rows, index=pd.Index([run.id for run in runs], name="id"))
