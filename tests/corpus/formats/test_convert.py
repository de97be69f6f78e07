import subprocess
import sys
import zipfile

import pytest

from nerbench.cli.main import main
from nerbench.corpus.formats import conll

BIO = "Port B-LOC\nSaid I-LOC\nwon O\n\n"
XML = """<document id="d"><sentence id="s0" text="Rest."/><sentence id="s1" text=""/>
<sentence id="s2" text=" Take zorin, or a and b salts.">
<entity charOffset="6-10" type="drug"/><entity charOffset="16-16;24-28" type="group"/>
</sentence></document>"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.conll").write_text(BIO)
    (tmp_path / "in.xml").write_text(XML)
    return tmp_path


def convert(line):
    return main(["convert", *line.split()])


def test_a_corpus_survives_a_trip_through_jsonl_and_bilou(folder):
    assert convert("in.conll a.jsonl") == convert("a.jsonl b.tsv --encoding BIOES") == 0
    assert (folder / "b.tsv").read_text() == "Port\tB-LOC\nSaid\tL-LOC\nwon\tO\n\n"
    assert convert("b.tsv new/c.txt") == 0
    assert (folder / "new" / "c.txt").read_text() == BIO


def test_what_is_lost_is_reported(capsys):
    assert convert("in.xml out.conll") == 0
    assert "mentions that tokens cannot express left out: 1" in capsys.readouterr().out


def test_a_submission_counts_inclusively_from_the_start_of_each_sentence(folder, capsys):
    assert convert("in.xml a.jsonl") == convert("a.jsonl a.txt --to drugner") == 0
    assert (folder / "a.txt").read_text() == "s2|6-10|zorin|drug\ns2|16-16;24-28|a salts|group\n"
    assert convert("in.xml b.conll") == convert("b.conll b.txt --to drugner --text in.xml") == 0
    assert (folder / "b.txt").read_text() == "s2|6-10|zorin|drug\n"
    assert convert("in.conll c.txt --to drugner --text in.xml") == 1
    assert "in.conll, line 1: the tokens differ" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("in.conll ./in.conll", "never overwritten"),
        ("in.conll link.conll", "never overwritten"),
        ("brat/a.ann brat/a.txt", "never overwritten"),
        ("brat brat/a.txt", "never overwritten"),
        ("in.zip/a.conll in.zip --to conll", "never overwritten"),
        ("in.conll brat", "not a file"),
        ("in.conll out.csv", "does not write .csv"),
        ("in.conll out.jsonl --encoding io", "does not apply"),
        ("in.conll out.txt --to drugner", "needs the sentence ids"),
        ("brat/a.ann out.txt --format conll", "no sentences"),
    ],
)
def test_a_refusal_changes_no_file(folder, capsys, line, cause):
    (folder / "link.conll").hardlink_to("in.conll")
    (folder / "brat").mkdir()
    (folder / "brat" / "a.txt").write_text("Lima")
    (folder / "brat" / "a.ann").touch()
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("a.conll", BIO)

    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = contents()
    assert convert(line) == 1
    assert cause in capsys.readouterr().err
    assert contents() == before


def test_an_interrupted_write_leaves_the_former_file(folder, monkeypatch):
    def blocks(*_):
        yield "half"
        raise KeyboardInterrupt

    monkeypatch.setattr(conll, "conll_blocks", blocks)
    assert convert("in.xml in.conll") != 0
    assert (folder / "in.conll").read_text() == BIO
    assert len(list(folder.iterdir())) == 2


def test_converting_imports_nothing_heavy():
    script = (
        "import sys; from nerbench.cli.main import main\n"
        "assert main(['convert', 'in.xml', 'out.conll']) == 0\n"
        "assert not {'torch', 'mlflow', 'numba', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
