import pytest

from nerbench.corpus.formats import read
from nerbench.errors import InputError

TEXT = "Ana left.\nShe saw Port\nsaid and Lima.\n"
ANN = "T1\tPER 0 3\tAna\nR1\tIn Arg1:T1 Arg2:T2\nT2\tLOC 18 22;23 27\tPort said\n"
REPORT = "HISTORY :\n\nChest pain , given aspirin .\n"
CON = 'c="chest pain" 3:0 3:1||t="problem"\nc="aspirin" 3:4 3:4||t="treatment"\n'


def windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("text", "ann"),
    [
        (TEXT, ANN),
        (windows(TEXT), windows(ANN)),
        (TEXT.replace("\n", "\r\n"), ANN.replace("18 22;23 27", "19 23;25 29")),
        (TEXT, ANN.replace("18 22;23 27", "19 23;25 29")),
    ],
)
def test_brat_offsets_survive_a_change_of_line_ends(load, names, text, ann):
    assert names(load({"a.txt": text, "a.ann": ann})) == [("Ana", "PER"), ("Port said", "LOC")]


def test_a_mention_with_a_gap_stays_in_the_gold(load):
    reading = load({"a.txt": "North and South Island", "a.ann": "T1\tLOC 0 5;16 22\tNorth Island"})
    assert reading.documents[0].sentences[0].unaligned == ((0, 4, "LOC", ((0, 5), (16, 22))),)


def test_texts_without_annotations_are_not_taken_for_negative_examples(load):
    files = {"a.txt": TEXT, "a.ann": ANN, "b.txt": "Oslo", "c.txt": "Hi", "c.ann": ""}
    reading = load(files)
    assert [document.id for document in reading.documents] == ["a", "c"]
    assert reading.notes["texts without a .ann file skipped"] == 1
    assert len(load(files, labelled=False).documents) == 3


@pytest.mark.parametrize("given", ["", "beth", "beth/concept/a.con", "beth/txt/a.txt"])
def test_i2b2_concepts_find_their_own_report(tmp_path, names, given):
    files = {"beth/txt/a.txt": REPORT, "beth/concept/a.con": CON, "other/txt/a.txt": "No ."}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    reading = read(tmp_path / given)
    assert names(reading) == [("Chest pain", "problem"), ("aspirin", "treatment")]
    assert reading.place(1).line == 3


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": f"Then {TEXT}", "a.ann": ANN}, 'line 1: the offsets lead to "The"'),
        ({"a.txt": TEXT, "a.ann": "T1\tPER zero 3\tAna"}, "line 1: not a brat annotation"),
        ({"a.ann": ANN}, "a.txt, is missing"),
        ({"a.txt": REPORT, "a.con": CON.replace("3:4", "3:9")}, "line 2: the text has no token"),
        ({"a.txt": REPORT, "a.con": CON.replace("3:4", "3:3")}, 'the offsets lead to "given"'),
    ],
)
def test_annotations_that_do_not_fit_their_text_are_refused(load, files, cause):
    with pytest.raises(InputError, match=cause):
        load(files)
