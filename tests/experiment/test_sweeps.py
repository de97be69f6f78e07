import os
import signal
from pathlib import Path

import psutil
import pytest

from nerbench.experiment.results import load_runs, varied

pytestmark = pytest.mark.slow

SWEEP = "-m model=lookup model.memory=0.5 seed=0,1,2,3"


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def stalled(start, wait_for, tmp_path):
    """Start the sweep, and wait until it is training with `seed`. Gives it and its worker's id."""

    def begin(seed):
        flag = tmp_path / f"stalled-{seed}"
        process = start(SWEEP, LOOKUP_STALLS_AT_SEED=str(seed), LOOKUP_STALLED=str(flag))
        return process, int(wait_for(lambda: flag.exists() and flag.read_text()))

    return begin


def test_a_sweep_does_only_what_is_missing_unless_forced(nerbench, folder, statuses):
    nerbench("model=lookup seed=1")
    said = nerbench("sweep=forgetting")  # Without -m.
    assert "3 finished, 1 already logged, 0 failed" in said
    runs = load_runs("forgetting")
    assert (len(runs), len(statuses()), varied(runs)) == (4, 4, ["model.memory", "seed"])
    assert all(run.id[:8] in said for run in runs)
    assert "2 finished, 0 already" in nerbench("sweep=forgetting seed=0 force=true")
    assert (len(load_runs()), len(statuses())) == (4, 6)
    assert sorted(path.name for path in folder.iterdir()) == ["mlartifacts", "mlflow.db"]


def test_no_kind_of_failure_stops_the_other_jobs(nerbench, statuses):
    said = nerbench("-m model=lookup model.fault=raise,kill,exit,none", status=1)
    assert "error: lookup,fault=raise: ZeroDivisionError: a planted fault" in said
    assert "error: lookup,fault=kill: its process died" in said
    assert "error: lookup,fault=exit: the model called sys.exit(0)" in said
    assert "a planted fault" in Path(said.split("traceback is in ")[1].split(".\n")[0]).read_text()
    assert [run.name for run in load_runs()] == ["lookup,fault=none"]
    assert statuses() == ["FAILED", "FAILED", "FINISHED", "KILLED"]


def test_a_seed_gives_the_same_result_wherever_its_job_falls(nerbench, folder, monkeypatch):
    common = "data.fraction=0.2 model.max_iterations=5"
    nerbench(f"-m {common} seed=0,1 model.trainer=native,ap,l2sgd")
    swept = load_runs()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", str(folder / "alone"))
    for run in reversed(swept):
        seed, trainer = run.settings["seed"], run.settings["model.trainer"]
        nerbench(f"{common} seed={seed} model.trainer={trainer}")
        assert load_runs()[-1].predicted() == run.predicted()
    assert swept[1].predicted() != swept[4].predicted()


def test_a_sweep_that_is_stopped_again_and_again_ends_as_an_undisturbed_one(
    nerbench, start, stalled, wait_for, statuses, folder, tmp_path, monkeypatch
):
    for seed in range(4):
        nerbench(f"model=lookup model.memory=0.5 seed={seed}")
    undisturbed = [run.metrics["test/f1"] for run in load_runs()]
    (tmp_path / "disturbed").mkdir()
    monkeypatch.chdir(tmp_path / "disturbed")

    cache = tmp_path / "cache"
    process = start(SWEEP, NERBENCH_CACHE=str(cache))
    wait_for(lambda: list(cache.glob(".*/mlflow.db")))  # The store is half made.
    process.kill()
    process.communicate()
    monkeypatch.setenv("NERBENCH_CACHE", str(cache))

    for seed, stop in enumerate([signal.SIGKILL, signal.SIGTERM, signal.SIGINT], 1):
        process, worker = stalled(seed)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[0]
        assert process.returncode != 0
        wait_for(lambda: has_ended(worker))  # noqa: B023
        assert len(load_runs()) == seed

    assert "1 finished, 3 already logged" in nerbench(SWEEP)
    assert [run.metrics["test/f1"] for run in load_runs()] == undisturbed
    assert statuses() == ["FINISHED"] * 4 + ["KILLED"] * 3
    assert sorted(path.name for path in Path().iterdir()) == ["mlartifacts", "mlflow.db"]


def test_rival_sweeps_on_an_empty_folder_leave_one_run_for_each_job(start, statuses):
    for process in [start(SWEEP) for _ in range(4)]:
        said = process.communicate()[0]
        assert process.returncode == 0, said
    assert statuses().count("FINISHED") == len(load_runs()) == 4


def test_joblib_shares_the_cores_among_its_workers(nerbench, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    nerbench(f"{SWEEP} hydra/launcher=joblib hydra.launcher.n_jobs=2")
    threads = [run.metrics["threads"] for run in load_runs()]
    assert len(threads) == 4
    assert 1 <= max(threads) <= max(os.cpu_count() // 2, 1)
