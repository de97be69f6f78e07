"""The installed plugin, through the command line."""

import json
import shutil
import subprocess
import sys

from nerbench.experiment.results import find_run

SYSTEMS = ["feature_crf", "knowledge_crf", "affix_lstm", "transformer"]


def nerbench(*arguments):
    return subprocess.check_output([sys.executable, "-m", "nerbench", *arguments], text=True)


def test_it_is_offered_in_help_and_completion(monkeypatch):
    assert "transformer" in nerbench("--help")
    monkeypatch.setenv("COMP_LINE", "nerbench model=tr")
    assert nerbench("-sc", "query=bash").split() == ["model=transformer"]


def test_it_joins_a_sweep_and_its_report_and_is_exported(checkpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(checkpoint, "bert")
    (tmp_path / "LOC.txt").write_text("Lima\n")
    small = ["model.checkpoint=bert", "model.max_epochs=5", "model.learning_rate=0.01"]
    small += ["data.fraction=0.2", "kb=LOC.txt"]
    nerbench("-m", f"model={','.join(SYSTEMS)}", *small, "hydra/launcher=joblib")
    nerbench("report", "--out", "report")
    page = (tmp_path / "report" / "index.html").read_text(encoding="utf-8")
    assert [system for system in SYSTEMS if system in page] == SYSTEMS

    nerbench("export", "model=transformer", "model")
    shutil.rmtree("bert")
    f1 = json.loads(nerbench("evaluate", "model", "sample", "--json"))["f1"]
    assert f1 == find_run("model=transformer").metrics["test/f1"] > 0
