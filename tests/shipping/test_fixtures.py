"""What any release has stored, every later one opens. tests/fixtures/make.py makes the files."""

import json
import shutil
from pathlib import Path

import pytest

from nerbench import load, score
from nerbench.experiment.results import find_run

RELEASES = sorted((Path(__file__).parent.parent / "fixtures").glob("*/expected.json"))
pytestmark = pytest.mark.parametrize("record", RELEASES, ids=lambda file: file.parent.name)
assert RELEASES
SYSTEMS = ["feature_crf", "knowledge_crf", "affix_lstm"]


def assert_tags_as_it_did(folder, record, system):
    expected = json.loads(record.read_text())
    mentions = expected["systems"][system]["mentions"]
    found = load(folder).tag(expected["text"])
    assert [list(mention[:4]) for mention in found] == [mention[:4] for mention in mentions]
    assert [m.confidence for m in found] == pytest.approx([m[4] for m in mentions], abs=1e-3)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_stored_model_tags_as_it_did(record, system):
    assert_tags_as_it_did(record.parent / system, record, system)


def test_a_stored_run_keeps_its_scores_predictions_and_model(
    record, nerbench, tmp_path, monkeypatch
):
    shutil.unpack_archive(record.parent / "store.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    for system, expected in json.loads(record.read_text())["systems"].items():
        run = find_run(system)
        assert run.metrics["test/f1"] == expected["f1"] == score(run.gold(), run.predicted()).f1
        nerbench("export", run.id, system)
        assert_tags_as_it_did(tmp_path / system, record, system)
