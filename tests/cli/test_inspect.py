import json

import pytest

from nerbench.cli.main import main

TRAIN = "Ada B-PER\nBo B-PER\nsail O\n\nto O\nOslo I-LOC\n\nEly B-[/b]\n"
TEST = "to O\nOslo B-LOC\n\nAda B-PER\nmet O\nCy B-PER\n"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.conll").write_text(TRAIN)
    (tmp_path / "b.conll").write_text(TEST)
    (tmp_path / "words.vec").write_text("oslo 1 0\nto 0 1\n")
    return ["a.conll", "b.conll"]


@pytest.fixture
def inspected(capsys):
    def run(*arguments):
        assert main(["inspect", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_it_finds_sizes_faults_losses_overlap_and_coverage(files, inspected):
    train, test = inspected(*files, "--vectors", "words.vec")["splits"].values()
    assert [train[key] for key in ("sentences", "tokens", "mentions")] == [3, 6, 4]
    assert train["types"] == {"LOC": 1, "PER": 2, "[/b]": 1}
    assert train["read"]["label encoding"] == "bio"
    assert train["invalid"] == [{"path": "a.conll", "line": 6, "labels": ["I-LOC"]}]
    lost = {encoding: sum(causes.values()) for encoding, causes in train["losses"].items()}
    assert lost == {"io": 2, "iob1": 0, "bio": 0, "bilou": 0}
    assert test["shared"] == {"a.conll": {"sentences": 1, "mentions": 2}}
    assert test["vectors"]["words.vec"] == pytest.approx({"tokens": 0.4, "mention tokens": 1 / 3})


def test_the_table_has_a_column_for_each_file_and_lines_for_faults(files, capsys):
    assert main(["inspect", *files]) == 0
    output = capsys.readouterr().out
    assert ["[/b]", "1", "0"] in [line.split() for line in output.splitlines()]
    assert "a.conll, line 6: invalid sequence I-LOC" in output


def test_a_named_corpus_shows_its_terms_and_the_files_that_are_at_hand(tmp_path, inspected):
    (tmp_path / "deu.testa").write_text("Köln I-LOC\n", encoding="latin-1")
    result = inspected("conll2003_de", "--folder", str(tmp_path))
    assert (result["language"], list(result["splits"])) == ("de", ["dev"])
    assert "research" in result["terms"]
    assert "deu.train" in result["notes"][0]


def test_an_empty_file_is_described_as_empty(tmp_path, inspected):
    (path := tmp_path / "empty.conll").touch()
    assert inspected(str(path))["splits"][str(path)]["tokens"] == 0
    assert main(["inspect", str(path)]) == 0


@pytest.mark.parametrize(
    ("name", "message"),
    [("wnut", 'Did you mean "wnut17"'), ("absent.conll", "no such file"), ("muc7", "LDC2001T02")],
)
def test_what_is_not_there_gets_one_message(name, message, capsys):
    assert main(["inspect", name]) == 1
    assert message in capsys.readouterr().err
