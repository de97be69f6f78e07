from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerbench.corpus.documents import Document, Sentence
from nerbench.corpus.encodings import Encoding, LabelSet
from nerbench.crf.chain import Chain
from nerbench.models.decoding import tag_documents


def valid_readings(emissions, chain, labels):
    """The mentions and probability of each path that the encoder could have written."""
    length = len(emissions)
    paths = np.array(list(product(range(len(labels)), repeat=length)))
    readings = labels.decode(paths.ravel(), np.arange(0, paths.size + 1, length))
    rewritten = labels.encode([Sentence(("w",) * length, mentions) for mentions in readings])
    scores = emissions[np.arange(length), paths].sum(axis=1, dtype=float)
    scores += chain.transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    scores += chain.first[paths[:, 0]] + chain.last[paths[:, -1]]
    shares = np.exp(scores) * (rewritten.reshape(paths.shape) == paths).all(axis=1)
    return readings, shares / shares.sum()


@given(
    st.sampled_from(Encoding),
    st.lists(st.integers(1, 4), min_size=1, max_size=3),
    st.integers(0, 99),
)
def test_mentions_and_confidences_equal_enumeration(encoding, lengths, seed):
    labels, random = LabelSet(encoding, ("LOC", "PER")), np.random.default_rng(seed)
    count = len(labels)
    shapes = [(sum(lengths), count), (count, count), count, count]
    emissions, *parts = (random.normal(0, 2, shape).astype(np.float32) for shape in shapes)
    chain = Chain(*parts)
    document = Document("d", tuple(Sentence(("w",) * length) for length in lengths))
    [tagged] = tag_documents([document], emissions, chain, labels, confidence=True)
    pieces = np.split(emissions, np.cumsum(lengths)[:-1])
    for sentence, piece in zip(tagged.sentences, pieces, strict=True):
        readings, shares = valid_readings(piece, chain, labels)
        expected = Counter()
        for mentions, share in zip(readings, shares, strict=True):
            expected.update(dict.fromkeys(mentions, share))
        assert sentence.mentions == readings[shares.argmax()]
        wanted = [expected[mention] for mention in sentence.mentions]
        assert sentence.confidences == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("sentences", [(), (Sentence(()),)])
def test_nothing_to_tag_gives_no_mentions(sentences):
    labels, zeros = LabelSet(Encoding.BIO, ("PER",)), np.zeros((3, 3), dtype=np.float32)
    documents = [Document("d", sentences)]
    [tagged] = tag_documents(documents, zeros[:0], Chain.of(zeros), labels, confidence=True)
    assert [s.mentions for s in tagged.sentences] == [()] * len(sentences)
