import json
import re
from pathlib import Path

import pytest

from nerbench.corpus.documents import Mention, sentences_of
from nerbench.corpus.formats import read, read_pair
from nerbench.errors import InputError, NerbenchError

CASES = sorted((Path(__file__).parents[2] / "cases").glob("r_*.conll"))
CAUSES = {
    "r_latin1": "not valid UTF-8",
    "r_no_label_column": "no label column",
    "r_space_in_token_ragged": "has 4 columns, while other lines have 3",
    "r_underscore_prefix": '"B_LOC" has no recognised prefix',
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_files_that_break_other_readers(case):
    expected = json.loads(case.with_suffix(".expected.json").read_text())
    if "error" in expected:
        with pytest.raises(InputError, match=CAUSES[case.stem]) as caught:
            read(case)
        assert caught.value.line == int(re.search(r"line (\d+)", expected["error"])[1])
        return
    documents = read(case).documents
    sentences = sentences_of(documents)
    assert expected == {
        "documents": len(documents),
        "sentences": len(sentences),
        "tokens": sum(len(sentence.tokens) for sentence in sentences),
        "mentions": [[n, *m] for n, sentence in enumerate(sentences) for m in sentence.mentions],
    }


CLEAN = 'Port B-LOC\nSaid I-LOC\n, O\n" O\n\n# O\nAna B-PER\n'
TABS = CLEAN.replace(" ", "\t")
QUOTED = 'Port,B-LOC\nSaid,I-LOC\n",",O\n"""",O\n,\n#,O\nAna,B-PER\n'
BY_ID = 's1,Port,B-LOC\n,Said,I-LOC\n,",",O\n,"""",O\ns2,#,O\n,Ana,B-PER\n'
SAVED = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "windows twice": CLEAN.replace("\n", "\r\r\n"),
    "trailing spaces": CLEAN.replace("\n", " \n"),
    "aligned": CLEAN.replace(" ", "    "),
    "aligned by tabs": TABS.replace("Ana\t", "Ana\t\t"),
    "tabs and spaces": TABS.replace("Ana\t", "Ana "),
    "padded cells": CLEAN.replace(" ", " \t "),
    "trailing tabs": TABS.replace("\n", "\t\t\n"),
    "blank lines": "\n\n" + CLEAN.replace("\n\n", "\n \n\n\t\n") + "\n\n",
    "comments": "# made today\n# by us\n" + CLEAN.replace("\n\n", "\n\n# text = Ana\n"),
    "lower-case prefixes": CLEAN.replace("B-", "b-").replace("I-", "i-").replace(" O", " o"),
    "confidence column": re.sub("(?m)(.)$", r"\1 0.9", CLEAN),
    "heading": "word tag\n" + CLEAN,
    "csv": QUOTED,
    "csv with Excel's hint": "sep=,\n" + QUOTED,
    "joined files": CLEAN.replace("\n\n", "\n\n\ufeff"),
    "csv with a title": "Our corpus,\n,\nToken,NER Tag\n" + QUOTED,
    "semicolons": 'WORD;LABEL\nPort;B-LOC\nSaid;I-LOC\n,;O\n"""";O\n;\n#;O\nAna;B-PER\n',
    "spreadsheet tsv": TABS.replace('"', '""""').replace(",", '","').replace("\n\n", "\n\t\n"),
    "sentence ids": "Sentence #,Word,Tag\n" + BY_ID,
    "sentence ids and empty rows": "sentence_id,words,labels\n" + BY_ID.replace("\n", "\n,,\n"),
    "sentence ids without a header": BY_ID,
    "sentence numbers": '1\tPort\tB-LOC\n1\tSaid\tI-LOC\n1\t,\tO\n1\t"\tO\n2\t#\tO\n2\tAna\tB-PER',
    "token numbers": '1 Port B-LOC\n2 Said I-LOC\n3 , O\n4 " O\n\n1 # O\n2 Ana B-PER',
    "an id heading": "id,word,tag\n" + BY_ID,
    "token numbers alone": '1 Port B-LOC\n2 Said I-LOC\n3 , O\n4 " O\n1 # O\n2 Ana B-PER',
    "label first": 'tag\ttoken\nB-LOC\tPort\nI-LOC\tSaid\nO\t,\nO\t"\n\nO\t#\nB-PER\tAna\n',
    "an empty first column": re.sub("(?m)^", ",", QUOTED),
    "an empty middle column": TABS.replace("\t", "\t\t"),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_a_table_reads_the_same(load, tokens, names, way):
    reading = load(SAVED[way])
    assert tokens(reading) == [["Port", "Said", ",", '"'], ["#", "Ana"]]
    assert names(reading) == [("Port Said", "LOC"), ("Ana", "PER")]
    assert not any(sentence.properties for sentence in sentences_of(reading.documents))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a O\nb\nc O\n", 2, "has 1 column, while other lines have 2"),
        ("a NN\nb VB\n", 1, "no label column"),
        ("a O\nb ORG\nc B-LOC\n", 2, '"ORG" has no prefix, while line 3 has one'),
        ("a O\nb LOC-B\n", 2, "no recognised prefix"),
        ("a O\nb B-\n", 2, "no recognised prefix"),
        ("a O\nb X-LOC\n", 2, "no recognised prefix"),
        ("a O\n#b B_LOC\n", 2, "no recognised prefix"),
        ("a O\n#b c B-LOC\nd O\n", 2, "has 3 columns"),
        ("a O\n#b\nd O\n", 2, "has 1 column"),
        ("a O\nb 0\nc B-LOC\n", 2, "is a number"),
        ("a 0\nb 1\n", 1, "is a number"),
        ("a B-LOC\nb O\nc B-Loc\n", 3, '"Loc" is spelt "LOC" on line 1'),
        ("tokens,tags\nAna Ruiz,B-PER I-PER\n", 2, "several labels"),
        ("Wort;Klasse\nUlm;LOC\nist;O\n", 1, "nor a known heading"),
        ("word,tag\na,O\nb,\n", 3, "label is empty"),
        ("word,tag\na,O\n,,O\n", 3, "put it in quotation marks"),
        ('word,tag\na,O\n",O\nb,O\n",O\n', 3, "is not closed"),
        ("a O\n".encode("utf-16"), 1, "not valid UTF-8"),
        ("a O\n".encode("utf-16-le"), 1, "not valid UTF-8"),
    ],
)
def test_faults_are_named_with_their_line(load, text, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        load(text)
    assert caught.value.line == line


@pytest.mark.parametrize("token", ["\xa0", "a\u2028b", "\x85", "\x0c", "#", "-", "O", "B-52", "1"])
@pytest.mark.parametrize("gap", " \t")
def test_odd_tokens_stay_tokens(load, tokens, token, gap):
    assert tokens(load(f"{token}{gap}O\nLima{gap}B-LOC\n")) == [[token, "Lima"]]


@pytest.mark.parametrize("numbers", [["1", "2"], ["1996", "1996"]])
def test_numbers_before_their_part_of_speech_are_tokens(load, tokens, numbers):
    assert tokens(load("".join(f"{number} CD O\n" for number in numbers))) == [numbers]


def test_a_leading_space_is_an_empty_token(load, tokens):
    assert tokens(load("a O\n O\nb O\n")) == [["a", "", "b"]]


def test_parts_of_speech_are_told_from_lemmas_and_chunks(load, names):
    reading = load("Die d ART B-NC O\nStadt Stadt NN I-NC O\nUlm Ulm NE I-NC I-LOC\n")
    assert reading.documents[0].sentences[0].properties == {"pos": ("ART", "NN", "NE")}
    assert names(reading) == [("Ulm", "LOC")]
    assert reading.how["unused columns"] == "2, 4"


def test_columns_can_be_chosen_by_number_or_heading(load, names):
    text = "Wort;grob;fein\nUlm;B-LOC;B-CITY\n"
    assert names(load(text, token_column="Wort", label_column="grob")) == [("Ulm", "LOC")]
    assert names(load("Ulm B-LOC B-CITY\n", label_column=-2)) == [("Ulm", "LOC")]
    with pytest.raises(InputError, match='no column "9"'):
        load("Ulm B-LOC\n", label_column=9)


def test_germeval_keeps_its_nested_level(load, names):
    text = "#\thttp://a.example\t[2010]\t\n1\tFC\tB-ORG\tO\n2\tUlm\tI-ORG\tB-LOC\n"
    assert names(load(text)) == [("FC Ulm", "ORG"), ("Ulm", "LOC")]


def test_universal_ner_names_its_documents_and_has_its_label_third(load, names):
    sentence = "# text = Ha Noi\n1\tHa Noi\tB-LOC\tB-GPE\t-\n2\t.\tO\tO\t-\n\n"
    reading = load(f"# newdoc id = one\n{sentence}# newdoc\n{sentence}")
    assert [document.id for document in reading.documents] == ["one", "corpus-2"]
    assert names(reading) == [("Ha Noi", "LOC")] * 2


def test_a_document_column_divides_documents(load):
    reading = load("doc_id,sentence,word,tag\nA,1,a,O\nA,1,b,O\nB,1,c,O\n")
    assert [(d.id, len(d.sentences), d.segmented) for d in reading.documents] == [
        ("A", 1, True),
        ("B", 1, True),
    ]


def test_a_file_without_markers_is_one_unsegmented_document(load):
    assert [document.segmented for document in load(CLEAN).documents] == [False]


def test_repairs_are_placed_and_follow_the_policy(load, names):
    text = "a B-LOC\n\nb B-PER\nc O\n\nd O\ne I-ORG\nf I-ORG\n"
    reading = load(text)
    assert [(r.place.line, r.labels) for r in reading.repairs] == [(7, ("I-ORG", "I-ORG"))]
    assert names(reading)[-1] == ("e f", "ORG")
    assert names(load(text, repair="discard")) == [("a", "LOC"), ("b", "PER")]
    assert [reading.place(sentence).line for sentence in range(3)] == [1, 3, 6]


@pytest.mark.parametrize("text", ["Lima\nwon\n", "Lima NNP\nwon VBD\n", "Lima B_X\nwon O\n"])
def test_labels_are_optional_and_ignored_for_tagging(load, tokens, names, text):
    reading = load(text, labelled=False)
    assert (tokens(reading), names(reading)) == ([["Lima", "won"]], [])
    assert ("pos" in reading.documents[0].sentences[0].properties) == ("NNP" in text)


def test_a_charset_is_used_unless_it_would_garble_the_text(load, tokens):
    for charset in ("latin-1", "utf-16"):
        assert tokens(load("Málaga O\n".encode(charset), charset=charset)) == [["Málaga"]]
    with pytest.raises(InputError, match="this file is UTF-8"):
        load("Málaga O\n", charset="latin-1")
    with pytest.raises(NerbenchError, match="unknown charset"):
        load("a O\n", charset="klingon")


@pytest.mark.parametrize("gap", " \t")
def test_gold_and_predicted_labels_come_from_one_file(tmp_path, gap):
    path = tmp_path / "both.txt"
    path.write_text(f"a DT B-NP O{gap}B-PER\nb NN I-NP B-LOC{gap}I-PER\n")
    gold, predicted = (sentences_of(reading.documents)[0] for reading in read_pair(path))
    assert gold.tokens == ("a", "b")
    assert (gold.mentions, predicted.mentions) == ((Mention(1, 2, "LOC"),), (Mention(0, 2, "PER"),))


@pytest.mark.parametrize("text", ["a O\n", "a DT O\n", "a DT B-NP O\n"])
def test_one_label_column_is_not_a_pair(tmp_path, text):
    (tmp_path / "gold.txt").write_text(text)
    with pytest.raises(InputError, match="two label columns"):
        read_pair(tmp_path / "gold.txt")
