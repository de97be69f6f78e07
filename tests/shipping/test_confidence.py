"""From raw text to confidence, against a sum over every labelling."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerbench import Encoding, Mention, Pipeline, Sentence
from nerbench.corpus.encodings import LabelSet
from nerbench.crf.chain import Chain
from nerbench.models.decoding import tag_documents

TYPES = ("A", "B")


@dataclass
class FixedScores:
    emissions: np.ndarray
    chain: Chain
    labels: LabelSet

    def predict(self, documents, *, confidence):
        return tag_documents(documents, self.emissions, self.chain, self.labels, confidence=True)

    def weight(self, path):
        steps = self.chain.transitions[path[:-1], path[1:]].sum()
        ends = self.chain.first[path[0]] + self.chain.last[path[-1]]
        return math.exp(self.emissions[np.arange(len(path)), path].sum() + steps + ends)


def segmentations(start, length):
    if start == length:
        yield ()
        return
    yield from segmentations(start + 1, length)
    for end, name in product(range(start + 1, length + 1), TYPES):
        yield from ((Mention(start, end, name), *rest) for rest in segmentations(end, length))


@given(st.sampled_from(Encoding), st.integers(1, 4), st.integers(0, 10**6))
def test_confidence_is_the_probability_of_the_whole_span(encoding, length, seed):
    labels, rng = LabelSet(encoding, TYPES), np.random.default_rng(seed)
    shapes = [(length, len(labels)), (len(labels), len(labels)), len(labels), len(labels)]
    emissions, *chain = (rng.normal(0, 1.5, shape).astype(np.float32) for shape in shapes)
    tagger = FixedScores(emissions, Chain(*chain), labels)
    sentences = (Sentence(("x",) * length, found) for found in segmentations(0, length))
    paths = [np.array(path) for path in {tuple(labels.encode([s])) for s in sentences}]
    weights = {labels.decode(p, np.array([0, length]))[0]: tagger.weight(p) for p in paths}

    found = Pipeline(tagger).tag(" ".join("x" * length))
    best = max(weights, key=weights.get)
    assert [(m.start // 2, (m.end + 1) // 2, m.type) for m in found] == list(best)
    shares = [sum(w for ms, w in weights.items() if m in ms) / sum(weights.values()) for m in best]
    assert [mention.confidence for mention in found] == pytest.approx(shares, abs=1e-4)
