import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from nerbench.corpus.documents import Document, Mention, Sentence, UnalignedMention, sentences_of
from nerbench.corpus.encodings import Encoding, flatten
from nerbench.corpus.formats import read, read_pair
from nerbench.corpus.formats.conll import conll_losses, write_conll
from nerbench.corpus.formats.jsonl import write_jsonl
from nerbench.corpus.labels import decode_sentences
from nerbench.errors import InputError, NerbenchError

TYPES = st.sampled_from(["LOC", "creative-work", "Person Name", "B", "地名"])
AWKWARD = [
    "#",
    "#tag",
    '"',
    '""',
    ",",
    ";",
    "|",
    "O",
    "B-LOC",
    "1",
    "2",
    "",
    "a b",
    "word",
    "{",
    "[",
]
TOKENS = st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories="CZ"), max_size=5)


@st.composite
def sentences(draw, *, full=False):
    tokens = tuple(draw(st.lists(st.text() if full else TOKENS, min_size=not full, max_size=6)))
    edges = st.lists(st.integers(0, len(tokens)), min_size=2, max_size=2).map(sorted)
    drawn = draw(st.lists(st.tuples(edges, TYPES), max_size=3))
    mentions = tuple(Mention(a, b, name) for (a, b), name in drawn if a < b)
    if not full:
        return Sentence(tokens, tuple(flatten(mentions)))

    def each(items, values):
        return st.tuples(*[values] * len(items))

    pair = st.tuples(st.integers(0, 99), st.integers(0, 99))
    return Sentence(
        tokens,
        mentions,
        draw(st.dictionaries(st.text(), each(tokens, st.text()), max_size=2)),
        draw(st.none() | each(tokens, pair)),
        tuple(UnalignedMention(*mention, (draw(pair),)) for mention in mentions[:1]),
        draw(st.none() | each(mentions, st.floats(0, 1))),
        draw(st.none() | st.text()),
    )


def documents(sentence, **fields):
    some = st.lists(sentence, min_size=not fields, max_size=3).map(tuple)
    return st.lists(st.builds(Document, st.text(), some, **fields), min_size=1, max_size=3)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("written") / "corpus"


OPTIONAL = st.none() | st.text()


@given(documents(sentences(full=True), text=OPTIONAL, part=OPTIONAL, segmented=st.booleans()))
def test_jsonl_keeps_every_field(path, written):
    write_jsonl(path, written)
    assert read(path).documents == written


def test_a_plain_document_has_the_documented_shape(path):
    write_jsonl(path, [Document("d", (Sentence(("Lima",), (Mention(0, 1, "LOC"),)),))])
    mentions = [{"start": 0, "end": 1, "type": "LOC"}]
    assert json.loads(path.read_text()) == {
        "id": "d",
        "sentences": [{"tokens": ["Lima"], "mentions": mentions}],
    }


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"version": 2, "sentences": []}, "version 2 is newer"),
        ({"sentences": [{"tokens": ["a"], "mentions": [{"start": 0, "end": 2}]}]}, "not within"),
        ({"sentences": [{"tokens": ["a"], "properties": {"pos": []}}]}, "0 entries"),
    ],
)
def test_jsonl_that_cannot_be_ours_is_refused(load, record, cause):
    with pytest.raises(InputError, match=cause):
        load(json.dumps(record))


@pytest.mark.parametrize("encoding", [Encoding.IOB1, Encoding.BIO, Encoding.BILOU])
@given(written=documents(sentences()))
def test_conll_keeps_documents_tokens_and_mentions(path, encoding, written):
    write_conll(path, written, encoding)
    reading = read(path)
    assert [d.sentences for d in reading.documents] == [d.sentences for d in written]
    assert not reading.repairs
    assert not conll_losses(written, encoding)


@given(documents(sentences()))
def test_predictions_are_read_back_beside_their_gold(path, gold):
    predicted = [document.without_mentions() for document in gold]
    write_conll(path, gold, Encoding.BIO, predicted)
    found = [sentences_of(reading.documents) for reading in read_pair(path)]
    assert found == [sentences_of(gold), sentences_of(predicted)]


def test_conll_is_laid_out_as_conlleval_reads_it(path):
    gold = Sentence(("Port", "Said"), (Mention(0, 2, "LOC"),), {"pos": ("NNP", "NNP")})
    guess = Document("d", (gold.with_mentions((Mention(1, 2, "PER"),)),))
    write_conll(path, [Document("d", (gold,))], Encoding.BIO, [guess])
    assert path.read_text() == "-DOCSTART- O O\n\nPort B-LOC O\nSaid I-LOC B-PER\n\n"
    write_conll(path, [Document("d", (gold,), segmented=False)], Encoding.BILOU)
    assert path.read_text() == "Port NNP B-LOC\nSaid NNP L-LOC\n\n"


def test_losses_are_counted():
    mentions = (Mention(0, 1, "A"), Mention(1, 3, "A"), Mention(2, 3, "B"))
    losses = conll_losses([Document("d", (Sentence(("a", "b", "c\n"), mentions),))], Encoding.IO)
    assert losses == {
        "nested or overlapping mentions left out": 1,
        "adjacent mentions run together": 2,
        "tokens with a tab or line break, written as a space": 1,
    }


@given(st.lists(st.lists(st.sampled_from(["O", "B-A", "I-A", "E-A", "S-A", "B-C", "I-C"]))))
def test_labels_in_memory_decode_as_in_seqeval(labels):
    expected = [[(a, b + 1, name) for name, a, b in get_entities(row)] for row in labels]
    assert [list(mentions) for mentions in decode_sentences(labels).mentions] == expected


def test_a_bad_label_in_memory_is_placed_by_sentence():
    with pytest.raises(NerbenchError, match=r'sentence 3: label "\{X\}" .* sentence 1 has one'):
        decode_sentences([["B-X"], [], ["O", "{X}"]])
