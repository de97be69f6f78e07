import pytest

from nerbench.corpus.documents import sentences_of
from nerbench.errors import InputError

MUC = """<DOC>
<DOCID> wire.001 </DOCID>
<STORYID cat=a pri=u> A17 </STORYID>
<TEXT>
<p>
   &UR; <ENAMEX TYPE="PERSON">Ana
Ruiz</ENAMEX>'s firm &MD; <ENAMEX TYPE=ORGANIZATION>R&AMP;B Co.</ENAMEX> &MD; grew
<p>
   It made <NUMEX TYPE="MONEY" STATUS="OPT">$5</NUMEX> <TIMEX TYPE="DATE">today</TIMEX>.
</TEXT>
</DOC>
"""
NAME = """<DOC DOCNO="nw/wire/00/wire_0001@0001@wire@nw@en@on">
<ENAMEX TYPE="ORG">Bank of <ENAMEX TYPE="GPE">Lima</ENAMEX></ENAMEX> -LRB- B-AMP-L -RRB- grew
A <ENAMEX TYPE="NORP" S_OFF="4">pro-Inca</ENAMEX> view /.
</DOC>
"""
COLUMNS = """#begin document (bn/wire/00/wire_0002); part 001
d 1 0 Lima NNP (TOP* - - - - (GPE) -
d 1 1 -LRB- -LRB- *) - - - - * -

d 1 0 Bank NNP (TOP* - - - - (ORG* (V*) -
d 1 1 Sur NNP *) - - - - *) * -
#end document
"""
DRUGS = """<?xml version="1.0" encoding="UTF-8"?>
<document id="DDI-MedLine.d1">
  <sentence id="d1.s0" text="Take zorin. Rest.&#xd;&#xa;"/>
  <sentence id="d1.s1" text=" Avoid zorin and alpha or beta blockers.">
    <entity id="e0" charOffset="7-11" type="drug" text="zorin"/>
    <entity id="e1" charOffset="17-21;31-38" type="group" text="alpha blockers"/>
    <pair id="p0" e1="e0" e2="e1" ddi="false"/>
  </sentence>
</document>
"""


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_muc_stories(load, tokens, names, end):
    reading = load(MUC.replace("\n", end) * 2)
    assert [document.id for document in reading.documents] == ["wire.001"] * 2
    assert tokens(reading)[:2] == [
        ["Ana", "Ruiz", "'s", "firm", "--", "R&B", "Co.", "--", "grew"],
        ["It", "made", "$", "5", "today", "."],
    ]
    assert names(reading)[:4] == [
        ("Ana Ruiz", "PERSON"),
        ("R&B Co.", "ORGANIZATION"),
        ("$ 5", "MONEY"),
        ("today", "DATE"),
    ]


def test_ontonotes_names_nest_and_may_end_inside_a_token(load, tokens, names):
    reading = load({"nw/a.name": NAME, "nw/a.parse": "(TOP (S))"})
    assert tokens(reading) == [
        ["Bank", "of", "Lima", "(", "B&L", ")", "grew"],
        ["A", "pro-Inca", "view", "."],
    ]
    assert names(reading) == [("Bank of Lima", "ORG"), ("Lima", "GPE")]
    (document,) = reading.documents
    (((start, end),),) = (mention.fragments for mention in document.sentences[1].unaligned)
    assert (document.text[start:end], document.part) == ("Inca", "nw")


def test_conll2012_brackets(load, tokens, names):
    reading = load({"a.v4_gold_conll": COLUMNS, "a.v4_auto_conll": COLUMNS})
    assert [(d.id, d.part) for d in reading.documents] == [("bn/wire/00/wire_0002-001", "bn")]
    assert tokens(reading) == [["Lima", "("], ["Bank", "Sur"]]
    assert names(reading) == [("Lima", "GPE"), ("Bank Sur", "ORG")]
    assert reading.documents[0].sentences[0].properties["pos"] == ("NNP", "-LRB-")


def test_drugner_keeps_its_sentences_parts_and_fragments(load, names):
    reading = load(DRUGS)
    (document,) = reading.documents
    assert (document.part, [s.id for s in document.sentences]) == ("MedLine", ["d1.s0", "d1.s1"])
    assert names(reading) == [("zorin", "drug")]
    (gapped,) = sentences_of([document])[1].unaligned
    assert [document.text[start:end] for start, end in gapped.fragments] == ["alpha", "blockers"]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (MUC.replace("</TIMEX>", ""), 9, "never closed"),
        (MUC.replace("</TIMEX>", "</NUMEX>"), 9, "closes no open"),
        (NAME.replace('S_OFF="4"', 'S_OFF="x"'), 3, "whole numbers"),
        (COLUMNS.replace("- *) *", "- * *"), 5, "not closed"),
        (COLUMNS.replace("(ORG*", "*"), 6, "out of place"),
        (COLUMNS.replace("- - - - (GPE) -", ""), 2, "has 6 columns"),
        (DRUGS.replace("7-11", "7-111"), 5, "past the end"),
        (DRUGS.replace(' type="drug"', ""), 5, "has no type"),
        (DRUGS.replace("</sentence>", ""), 9, "not valid XML"),
        (f'<DOC DOCNO="a">\n{"<ENAMEX TYPE=X>" * 10_000}', 2, "limit of 100"),
        (f'<document id="a">\n{"<a>" * 10_000}', 2, "limit of 100"),
    ],
    ids=range(11),
)
def test_broken_markup_is_named_with_its_line(load, text, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        load(text)
    assert caught.value.line == line


@pytest.mark.parametrize("definition", ['"zorin"', 'SYSTEM "beside.txt"'])
def test_xml_entities_are_never_expanded(load, definition):
    text = f'<!DOCTYPE d [<!ENTITY e {definition}>]><document><sentence text="&e;"/></document>'
    with pytest.raises(InputError, match="declares XML entities"):
        load({"a.xml": text, "beside.txt": "zorin"})
