import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerbench.corpus.documents import Document, Mention, Sentence, sentences_of
from nerbench.corpus.sampling import Units, joined, sample
from nerbench.corpus.splits import balanced_parts
from nerbench.corpus.statistics import type_counts
from nerbench.errors import NerbenchError


def document(name, *type_lists, segmented=True):
    sentences = (
        Sentence(
            (f"{name}.{number}", *types),
            tuple(Mention(n, n + 1, kind) for n, kind in enumerate(types, 1)),
        )
        for number, types in enumerate(type_lists)
    )
    return Document(str(name), tuple(sentences), segmented=segmented)


fractions = st.floats(0.001, 1)


@given(st.integers(1, 300), fractions, fractions, st.integers(0, 99))
def test_samples_of_one_seed_are_nested_and_never_empty(count, one, other, seed):
    small, large = (sample(count, fraction, seed) for fraction in sorted([one, other]))
    assert small.any()
    assert large[small].all()
    assert abs(large.sum() - max(one, other) * count) < 1


def test_every_unit_is_as_likely_to_be_sampled():
    shares = np.mean([sample(10, 0.3, seed) for seed in range(1000)], axis=0)
    assert shares == pytest.approx([0.3] * 10, abs=0.05)


def test_documents_stay_whole_and_unmarked_files_go_by_sentence():
    marked, unmarked = document("a", [], []), document("b", [], [], [], segmented=False)
    units = Units([marked, unmarked, document("empty"), document("c", [])])
    assert units.of_sentence.tolist() == [0, 0, 1, 2, 3, 4]
    chosen = units.select(np.array([True, True, False, True, False]))
    assert [s.tokens[0] for s in sentences_of(chosen)] == ["a.0", "a.1", "b.0", "b.2"]
    assert [d.segmented for d in chosen] == [True, False]


def test_a_file_with_one_marker_goes_by_sentence_even_when_joined_to_another():
    train, dev = [document("a", [], [], [])], [document("b", [], [])]
    assert (len(Units(train)), len(Units(joined(train, dev)))) == (3, 5)


@given(
    st.lists(st.lists(st.sampled_from("AB"), max_size=9), min_size=4, max_size=30),
    st.lists(st.floats(0.01, 1), min_size=2, max_size=4),
)
def test_no_part_is_empty(type_lists, shares):
    units = Units([document("a", *type_lists, segmented=False)])
    assert set(balanced_parts(units, shares, seed=0).tolist()) == set(range(len(shares)))


@pytest.mark.parametrize("seed", range(5))
def test_folds_share_out_common_and_rare_types(seed):
    random = np.random.default_rng(0)
    documents = [
        document(n, ["A"] * random.poisson(6), ["B"] * random.poisson(2), ["RARE"] * (n < 5))
        for n in range(100)
    ]
    units, totals = Units(documents), type_counts(documents)
    parts = balanced_parts(units, [0.2] * 5, seed)
    for fold in range(5):
        counts = type_counts(units.select(parts == fold))
        assert counts["RARE"] == 1
        assert [counts[name] / totals[name] for name in "AB"] == pytest.approx([0.2] * 2, abs=0.03)


def test_the_seed_alone_decides_the_parts():
    units = Units([document(n, ["A"]) for n in range(40)])
    first, again, other = (balanced_parts(units, [0.9, 0.1], seed).tolist() for seed in (0, 0, 1))
    assert first == again != other
    assert sum(first) == 4


def test_more_folds_than_documents_are_refused():
    with pytest.raises(NerbenchError, match=r"5 parts.*too few documents \(2\)"):
        balanced_parts(Units([document(1, []), document(2, [])]), [0.2] * 5, seed=0)
