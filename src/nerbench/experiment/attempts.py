"""The runs that one job may have, after kills or beside a rival sweep, and the one that counts."""

from nerbench.experiment.jobs import Job
from nerbench.experiment.record import Run, Tag, sweep_tag
from nerbench.experiment.store import Store, mlflow


def close_abandoned(store: Store, job: Job) -> None:
    """Mark as killed the job's runs that still read as running. A live one can yet finish."""
    for run in _attempts(store, job, "RUNNING"):
        store.client.set_terminated(run.info.run_id, "KILLED")


def finished_attempts(store: Store, job: Job) -> list[Run]:
    """The job's finished runs, oldest first."""
    return [Run.of(run, store) for run in _attempts(store, job, "FINISHED")]


def adopt(run: Run, job: Job) -> None:
    """Make a run that was logged before a part of the job's sweep."""
    if job.sweep not in run.sweeps:
        for key, name in sweep_tag(job.sweep).items():
            run.store.client.set_tag(run.id, key, name)


def keep_first(store: Store, job: Job) -> Run | None:
    """The job's first finished run. Any others are from sweeps that raced, and are deleted."""
    runs = finished_attempts(store, job)
    for repeat in runs[1:]:
        store.client.delete_run(repeat.id)
    if not runs:  # A rival took ours for abandoned just as it finished, and makes its own.
        return None
    adopt(runs[0], job)
    return runs[0]


def _attempts(store: Store, job: Job, status: str) -> list[mlflow.entities.Run]:
    return list(store.search(f"tags.`{Tag.JOB}` = '{job.id}' AND attributes.status = '{status}'"))
