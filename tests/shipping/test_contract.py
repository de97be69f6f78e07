"""Every system that we ship passes the suite that plugins pass, at small settings."""

import pickle
import zipfile

import numpy as np
import pytest

from nerbench import FitOptions, preset
from nerbench.testing import TEST, TRAIN, ModelContract

SMALL_LSTM = {"hidden_size": 16, "character_size": 8, "character_hidden_size": 8, "max_epochs": 4}


@pytest.fixture(scope="module")
def small_resources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resources")
    tokens = sorted({token for d in TRAIN for s in d.sentences for token in s.tokens} | {"Tromsø"})
    rng = np.random.default_rng(0)
    rows = [" ".join([word, *map(str, rng.normal(0, 0.5, 24))]) for word in tokens]
    (folder / "vectors.txt").write_text("\n".join(rows), encoding="utf-8")
    rows = [f"{len(word):04b}\t{word}\t1" for word in tokens]
    (folder / "clusters.tsv").write_text("\n".join(rows), encoding="utf-8")
    (folder / "LOC.txt").write_text("Lima\nCape Town\nTromsø\n", encoding="utf-8")
    names = {"vectors": "vectors.txt", "clusters": "clusters.tsv", "kb": "LOC.txt"}
    return {kind: (str(folder / name),) for kind, name in names.items()}


class Preset(ModelContract):
    changes = {}  # noqa: RUF012

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls):
        return preset(cls.name, **cls.changes)

    @pytest.fixture(scope="class")
    @classmethod
    def options(cls, small_resources):
        return FitOptions(threads=1, **small_resources)


class TestFeatureCrf(Preset):
    name = "feature_crf"


class TestKnowledgeCrf(Preset):
    name = "knowledge_crf"


class TestKnowledgeCrfPlus(Preset):
    name = "knowledge_crf_plus"


@pytest.mark.slow
class TestAffixLstm(Preset):
    name, changes = "affix_lstm", SMALL_LSTM | {"learning_rate": 0.02, "averaging": 0.5}


@pytest.mark.slow
class TestAffixLstmPaper(Preset):
    name, changes = (
        "affix_lstm_paper",
        SMALL_LSTM | {"batch_size": 4, "dropout": 0.1, "output_dropout": 0.1},
    )


@pytest.mark.parametrize(
    "write",
    [
        lambda file: pickle.dump({}, file),
        lambda file: np.save(file, np.array([{}])),
        lambda file: np.savez(file, weights=np.array([{}])),
        lambda file: zipfile.ZipFile(file, "w").writestr("model/data.pkl", pickle.dumps({})),
    ],
)
def test_the_suite_fails_a_tagger_that_pickles(name_list, write, tmp_path, monkeypatch):
    def save(self, folder):
        with (folder / "weights").open("wb") as file:
            write(file)

    monkeypatch.setattr(type(name_list), "save", save)
    test = ModelContract().test_a_moved_export_predicts_the_same_and_holds_no_pickle
    with pytest.raises(AssertionError, match="pickle"):
        test(name_list, name_list.predict(TEST, confidence=True), tmp_path, monkeypatch)
