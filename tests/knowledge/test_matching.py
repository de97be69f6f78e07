import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nerbench.knowledge.matching import find_matches

WORDS = ["New", "NEW", "York", "york", "of", "US", "us", "Bank"]
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3)


def matched(kb, *sentences):
    tokens = [token for sentence in sentences for token in sentence]
    bounds = np.cumsum([0, *map(len, sentences)])
    rows = zip(*find_matches(kb, tokens, bounds), strict=True)
    return {(a, b, kb.gazetteers[number].name, exact) for a, b, number, exact in rows}


@settings(max_examples=25)
@given(
    st.dictionaries(st.sampled_from("abc"), st.lists(phrases, min_size=1, max_size=12), min_size=1),
    st.lists(st.lists(st.sampled_from(WORDS), max_size=12), max_size=6),
)
def test_matches_equal_a_search_of_every_span(base_of, lists, sentences):
    lists = {key: [" ".join(name) for name in names] for key, names in lists.items()}
    kb = base_of({f"{key}.txt": "\n".join(names) for key, names in lists.items()})
    expected, offset = {}, 0
    for tokens in sentences:
        for start in range(len(tokens)):
            for end in range(start + 1, len(tokens) + 1):
                text = " ".join(tokens[start:end])
                for key, names in lists.items():
                    if text in names or (len(text) >= 4 and text.lower() in map(str.lower, names)):
                        expected[offset + start, key] = offset + end, text in names
        offset += len(tokens)
    assert matched(kb, *sentences) == {(a, b, k, exact) for (a, k), (b, exact) in expected.items()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("St. John's", "St. John 's"),
        ("St. John's", "St . John ’s"),
        ("St John’s", "St. John's"),
        ("Apple Inc.", "Apple Inc"),
        ("Alien (film)", "Alien"),
        ("Paris, Texas", "Paris"),
        ("Winston-Salem", "Winston - Salem"),
        ("AT&T", "AT & T"),
        ("U.S.", "US"),
        ("São Paulo", "Sao Paulo"),
        ("Côte d'Ivoire", "Côte d' Ivoire"),
        ("北京市", "北 京 市"),
        ("नई दिल्ली", "नई दिल्ली"),
    ],
)
def test_lists_and_corpora_may_be_tokenised_differently(base_of, name, text):
    tokens = text.split()
    assert matched(base_of({"LOC.txt": name}), tokens) == {(0, len(tokens), "LOC", True)}


def test_only_a_place_loses_what_follows_its_comma(base_of):
    kb = base_of({"bands.txt": "Earth, Wind & Fire"})
    assert matched(kb, ["Earth", ",", "Wind", "&", "Fire"], ["Earth"]) == {(0, 5, "bands", True)}


def test_a_match_neither_starts_nor_ends_on_a_full_stop(base_of):
    assert matched(base_of({"a.txt": "Acme Inc."}), [".", "Acme", "Inc", "."]) == {
        (1, 3, "a", True)
    }


@given(st.lists(st.text(st.characters() | st.sampled_from("\n\0 .-"), max_size=5), max_size=6))
def test_any_tokens_can_be_looked_up_and_disturb_no_match(base_of, tokens):
    kb = base_of({"a.txt": "Zanzibar"})
    assert (len(tokens), len(tokens) + 1, "a", True) in matched(kb, [*tokens, "Zanzibar"])
    assert kb.word_statistics([*tokens, "Zanzibar"]).total[-1] == 1
