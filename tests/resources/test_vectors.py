import gzip
import json
import re
import sqlite3
import zipfile
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerbench.errors import InputError, NerbenchError
from nerbench.resources import files, vectors
from nerbench.resources.vector_formats import read_vectors
from nerbench.resources.vectors import open_vectors

CASES = sorted((Path(__file__).parents[1] / "cases").glob("v_*.vec"))
ROWS = {"cat": [0.5, -1, 0.25], "Málaga": [1.5, 2, -0.75]}
TEXT = "cat 0.5 -1 0.25\nMálaga 1.5 2 -0.75\n"
BINARY = b"2 3\n" + b"".join(f"{w} ".encode() + np.float32(v).tobytes() for w, v in ROWS.items())


def assert_rows(spec, rows=ROWS):
    matrix, found = open_vectors([str(spec)]).lookup(list(rows))
    assert found.all()
    assert matrix.tolist() == list(rows.values())


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path):
    expected = json.loads(path.with_suffix(".expected.json").read_text())
    if "error" not in expected:
        assert_rows(path, expected["vectors"])
        return
    with pytest.raises(InputError) as caught:
        open_vectors([str(path)])
    for fact in re.findall(r"line \d+|UTF-8|\d+ values|expected \d+", expected["error"]):
        assert fact in str(caught.value)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("windows.txt", ("\ufeff2 3\n" + TEXT + "\n").replace("\n", "\r\n").encode()),
        ("tabs.tsv", TEXT.replace(" ", "\t").encode()),
        ("trailing.vec", TEXT.replace("\n", " \n").encode()),
        ("packed.vec.gz", gzip.compress(TEXT.encode())),
        ("google.bin", BINARY),
        ("google.bin.gz", gzip.compress(BINARY.replace(b"M", b"\nM") + b"\n")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_way_of_saving_gives_the_same_vectors(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert_rows(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.vec", b"3 3\n" + TEXT.encode(), "promises 3 words"),
        ("a.vec", b"cat 1 2\ndog 1 2 3\n", "line 2: the row has 3 values"),
        ("a.vec", b"cat 1 2\ndog 1,5 2\n", 'line 2: the value "1,5"'),
        ("a.vec", b"cat 1 2\ndog nan 2\n", '"dog" is not finite'),
        ("a.vec", b"cat 1 2\rdog 1 2\r", "carriage return"),
        ("a.vec", b"", "no vectors"),
        ("a.vec", b"x" * files.MAX_LINE_BYTES, "longer than the limit"),
        ("a.bin", BINARY[:-1], "word 2 of 2"),
        ("a.vec.gz", gzip.compress(TEXT.encode())[:-9], "cannot be unpacked"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_refused_by_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        open_vectors([str(tmp_path / name)])


def test_a_file_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 100)
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(b"\n" * 200))
    with pytest.raises(InputError, match="more than the limit"):
        open_vectors([str(tmp_path / "bomb.gz")])


def test_glove_is_picked_out_of_its_archive_by_name(tmp_path, monkeypatch):
    monkeypatch.setenv("NERBENCH_DATA", str(tmp_path))
    (tmp_path / "vectors").mkdir()
    with zipfile.ZipFile(tmp_path / "vectors/glove.6B.zip", "w") as archive:
        archive.writestr("glove.6B.50d.txt", "cat 9\n")
        archive.writestr("glove.6B.100d.txt", TEXT)
    assert_rows("glove-100")
    with pytest.raises(InputError, match=r"glove\.6B\.50d\.txt"):
        open_vectors([str(tmp_path / "vectors/glove.6B.zip")])


def test_fasttext_is_downloaded_by_language(tmp_path, monkeypatch, file_server):
    monkeypatch.setenv("NERBENCH_DATA", str(tmp_path))
    monkeypatch.setattr(vectors, "FASTTEXT_URL", file_server.url + "/cc.{}.gz")
    (file_server.folder / "cc.sw.gz").write_bytes(gzip.compress(TEXT.encode()))
    assert_rows("fasttext-sw")


@pytest.mark.parametrize("dtype", ["<f4", "<f8"])
def test_quickvec_databases_are_read(tmp_path, dtype):
    with closing(sqlite3.connect(tmp_path / "v.sqlite")) as database, database:
        database.execute("CREATE TABLE embedding(word, vector)")
        database.execute(f"CREATE TABLE metadata AS SELECT '{dtype}' AS dtype")
        rows = [(word, np.array(values, dtype).tobytes()) for word, values in ROWS.items()]
        database.executemany("INSERT INTO embedding VALUES (?, ?)", rows)
    assert_rows(tmp_path / "v.sqlite")


@pytest.mark.slow
def test_an_installed_spacy_pipeline_is_read(tmp_path, monkeypatch):
    pipeline = pytest.importorskip("spacy").blank("xx")
    for word, values in ROWS.items():
        pipeline.vocab.set_vector(word, np.float32(values))
    (tmp_path / "xx_tiny").mkdir()
    (tmp_path / "xx_tiny/__init__.py").touch()
    pipeline.to_disk(tmp_path / "xx_tiny/xx_tiny-1.0")
    monkeypatch.syspath_prepend(tmp_path)
    assert_rows("xx_tiny")


def test_files_concatenate_and_fall_back_to_lower_case(tmp_path):
    (tmp_path / "a.txt").write_text("cat 1 2\nCat 3 4\n")
    (tmp_path / "b.txt").write_text("cat 5\ndog 6\n")
    both = open_vectors([str(tmp_path / "a.txt"), str(tmp_path / "b.txt")])
    matrix, found = both.lookup(["Cat", "DOG", "\ud800"])
    assert matrix.tolist() == [[3, 4, 5], [0, 0, 6], [0, 0, 0]]
    assert found.tolist() == [[True, True], [False, True], [False, False]]


def test_an_edited_file_is_indexed_again(tmp_path):
    for value in (1, 2):
        (tmp_path / "v.txt").write_text(f"cat {value} 0\n")
        assert_rows(tmp_path / "v.txt", {"cat": [value, 0]})


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(NerbenchError, match='Did you mean "glove-100"'):
        open_vectors(["glove100"])


@given(
    st.sampled_from([("f.vec", b"2 3\n" + TEXT.encode()), ("f.bin", BINARY)]),
    st.integers(0, 40),
    st.integers(0, 8),
    st.binary(max_size=4) | st.sampled_from([b" ", b"\n", b"\r", b"\t", b"1_0", b"9"]),
)
def test_damaged_files_give_vectors_or_a_clear_error(tmp_path_factory, sample, at, cut, insert):
    name, content = sample
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content[:at] + insert + content[at + cut :])
    with suppress(InputError):
        assert all(len(block.words) == len(block.vectors) for block in read_vectors(path))


def test_a_file_in_a_damaged_archive_is_not_called_missing(tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK\3\4 cut short")
    with pytest.raises(InputError, match="cannot be unpacked"):
        open_vectors([str(tmp_path / "cut.zip" / "words.txt")])
