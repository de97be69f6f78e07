from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from nerbench.crf.chain import Chain, forward_backward, viterbi


@st.composite
def problems(draw):
    """Emissions, bounds and a chain, with few enough paths to list them all."""
    labels = draw(st.sampled_from([1, 2, 3, 8, 9, 17]))
    lengths = draw(st.lists(st.integers(0, 5 if labels < 8 else 3), max_size=19))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    spread = draw(st.sampled_from([0.1, 2, 8]))

    def scores(*shape):
        return random.normal(0, spread, shape).astype(np.float32)

    chain = Chain(scores(labels, labels), scores(labels), scores(labels))
    if draw(st.booleans()):
        for part in (chain.transitions[1:], chain.first[1:], chain.last[1:]):
            part[random.random(part.shape) < 0.3] = -np.inf
    return scores(sum(lengths), labels), np.cumsum([0, *lengths]), chain


def every_path(emissions, chain):
    length, labels = emissions.shape
    paths = np.array(list(product(range(labels), repeat=length)))
    scores = emissions.astype(float)[np.arange(length), paths].sum(axis=1)
    scores += chain.transitions.astype(float)[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    return paths, scores + chain.first[paths[:, 0]] + chain.last[paths[:, -1]]


@given(problems())
def test_forward_backward_equals_enumeration(problem):
    emissions, bounds, chain = problem
    log_partitions = np.zeros(len(bounds) - 1)
    marginals, counts = np.zeros(emissions.shape), np.zeros(chain.transitions.shape)
    for sentence, (start, end) in enumerate(pairwise(bounds)):
        if end > start:
            paths, scores = every_path(emissions[start:end], chain)
            log_partitions[sentence] = logsumexp(scores)
            shares = np.exp(scores - log_partitions[sentence])[:, None]
            np.add.at(marginals, (np.arange(start, end), paths), shares)
            np.add.at(counts, (paths[:, :-1], paths[:, 1:]), shares)
    found = forward_backward(emissions, bounds, chain)
    np.testing.assert_allclose(found.log_partitions, log_partitions, atol=1e-4)
    np.testing.assert_allclose(found.marginals, marginals, atol=1e-5)
    np.testing.assert_allclose(found.transition_counts, counts, atol=1e-4)


@given(problems())
def test_viterbi_finds_the_best_of_all_paths(problem):
    emissions, bounds, chain = problem
    best = viterbi(emissions, bounds, chain)
    for start, end in pairwise(bounds):
        if end > start:
            paths, scores = every_path(emissions[start:end], chain)
            assert best[start:end].tolist() == paths[scores.argmax()].tolist()


@pytest.mark.parametrize("spread", [0, 3])  # Each step's scale is far above 1, or far below.
def test_a_very_long_sentence_with_many_labels_keeps_its_precision(spread):
    random = np.random.default_rng(0)
    emissions = random.normal(20, 2 * spread, (1238, 73)).astype(np.float32)
    chain = Chain.of(random.normal(0, spread, (73, 73)).astype(np.float32))
    total = best = emissions[0].astype(float)
    for row in emissions[1:]:
        total = logsumexp(total[:, None] + chain.transitions, axis=0) + row
        best = (best[:, None] + chain.transitions).max(axis=0) + row
    bounds = np.array([0, 1238])
    found, path = forward_backward(emissions, bounds, chain), viterbi(emissions, bounds, chain)
    assert found.log_partitions[0] == pytest.approx(logsumexp(total), abs=1e-3)
    np.testing.assert_allclose(found.marginals.sum(axis=1), 1, atol=1e-4)
    steps = [*emissions[np.arange(1238), path], *chain.transitions[path[:-1], path[1:]]]
    assert np.sum(steps, dtype=float) == pytest.approx(best.max(), abs=1e-3)


def test_wild_scores_give_finite_results():
    random = np.random.default_rng(0)
    emissions = random.normal(0, 1e4, (300, 9)).astype(np.float32)
    chain = Chain.of(random.normal(0, 1e3, (9, 9)).astype(np.float32))
    found = forward_backward(emissions, np.arange(0, 301, 30), chain)
    assert all(np.isfinite(part).all() for part in found)


def test_emissions_that_do_not_fit_the_bounds_are_refused():
    chain = Chain.of(np.zeros((3, 3), dtype=np.float32))
    with pytest.raises(ValueError, match="do not fit"):
        viterbi(np.zeros((4, 3), dtype=np.float32), np.array([0, 9]), chain)
