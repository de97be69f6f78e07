from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import BILOU, IOB2, Tokens

from nerbench.corpus.documents import Mention, Sentence, sentence_bounds
from nerbench.corpus.encodings import Encoding, LabelSet, flatten, repaired
from nerbench.errors import NerbenchError

TYPES = ("LOC", "PER")


def sentence(length, mentions=()):
    return Sentence(("x",) * length, tuple(mentions))


def every_flat_annotation(length, start=0):
    if start == length:
        yield ()
        return
    yield from every_flat_annotation(length, start + 1)
    for end, name in product(range(start + 1, length + 1), TYPES):
        for rest in every_flat_annotation(length, end):
            yield (Mention(start, end, name), *rest)


flat_sentences = st.lists(
    st.sampled_from([sentence(n, ms) for n in range(6) for ms in every_flat_annotation(n)]),
    max_size=6,
)


def round_trip(sentences, encoding):
    labels = LabelSet(encoding, TYPES)
    return labels.decode(labels.encode(sentences), sentence_bounds(sentences))


def label_rows(labels):
    return st.lists(st.lists(st.integers(0, len(labels) - 1), max_size=7), max_size=5)


def joined(rows):
    numbers = np.array([number for row in rows for number in row], dtype=np.int64)
    return numbers, np.cumsum([0, *map(len, rows)])


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        (Encoding.IO, "I-PER I-PER I-PER I-PER O I-LOC I-PER"),
        (Encoding.IOB1, "I-PER I-PER I-PER B-PER O I-LOC I-PER"),
        (Encoding.BIO, "B-PER I-PER I-PER B-PER O B-LOC B-PER"),
        (Encoding.BILOU, "B-PER I-PER L-PER U-PER O U-LOC U-PER"),
    ],
)
def test_each_encoding_writes_its_own_labels(encoding, expected):
    spans = [(0, 3, "PER"), (3, 4, "PER"), (5, 6, "LOC"), (6, 7, "PER")]
    labels = LabelSet(encoding, TYPES)
    numbers = labels.encode([sentence(7, map(Mention._make, spans))])
    assert [labels.names[number] for number in numbers] == expected.split()


@pytest.mark.parametrize("encoding", [Encoding.IOB1, Encoding.BIO, Encoding.BILOU])
@given(sentences=flat_sentences)
def test_flat_mentions_round_trip(encoding, sentences):
    assert round_trip(sentences, encoding) == [s.mentions for s in sentences]


@given(flat_sentences)
def test_io_only_joins_neighbours_of_one_type(sentences):
    for original, decoded in zip(sentences, round_trip(sentences, Encoding.IO), strict=True):
        expected = []
        for mention in original.mentions:
            if expected and expected[-1][1:] == (mention.start, mention.type):
                mention = mention._replace(start=expected.pop().start)
            expected.append(mention)
        assert list(decoded) == expected


@pytest.mark.parametrize("encoding", Encoding)
@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_constraints_admit_exactly_what_can_be_encoded(encoding, length):
    labels = LabelSet(encoding, TYPES)
    first, pairs, last = labels.constraints
    admitted = {
        path
        for path in product(range(len(labels)), repeat=length)
        if first[path[0]] and last[path[-1]] and all(pairs[step] for step in pairwise(path))
    }
    annotations = [sentence(length, mentions) for mentions in every_flat_annotation(length)]
    assert admitted == set(map(tuple, labels.encode(annotations).reshape(-1, length).tolist()))


@pytest.mark.parametrize("encoding", Encoding)
@given(data=st.data())
def test_any_labels_decode_as_conlleval_repairs_them(encoding, data):
    labels = LabelSet(encoding, TYPES)
    rows = data.draw(label_rows(labels))
    bioes = [name.replace("L-", "E-").replace("U-", "S-") for name in labels.names]
    expected = [
        tuple(
            (start, last + 1, name) for name, start, last in get_entities([bioes[n] for n in row])
        )
        for row in rows
    ]
    assert labels.decode(*joined(rows)) == expected


@pytest.mark.parametrize(("encoding", "scheme"), [(Encoding.BIO, IOB2), (Encoding.BILOU, BILOU)])
@given(data=st.data())
def test_unrepaired_spans_are_those_of_strict_seqeval(encoding, scheme, data):
    labels = LabelSet(encoding, TYPES)
    rows = data.draw(label_rows(labels))
    numbers, bounds = joined(rows)
    spans = labels.spans(numbers, bounds)
    valid = spans.select(~repaired(spans, labels.parts[0][numbers], bounds, encoding))
    strict = [Tokens([labels.names[n] for n in row], scheme).entities for row in rows]
    expected = [tuple((e.start, e.end, e.tag) for e in entities) for entities in strict]
    assert valid.by_sentence(bounds, TYPES) == expected


def test_of_overlapping_mentions_the_first_and_longest_is_encoded():
    outer, inner, crossing = Mention(0, 3, "PER"), Mention(0, 1, "LOC"), Mention(2, 5, "LOC")
    assert flatten([crossing, inner, outer]) == [outer]
    assert round_trip([sentence(5, [inner, crossing, outer])], Encoding.BIO) == [(outer,)]


def test_encodings_go_by_their_other_names_in_any_case():
    names = ["IOB", "iob2", "BIOES", "Bmes"]
    assert [Encoding.parse(name) for name in names] == ["iob1", "bio", "bilou", "bilou"]
    with pytest.raises(NerbenchError, match='Did you mean "bilou"'):
        Encoding.parse("bilouu")
