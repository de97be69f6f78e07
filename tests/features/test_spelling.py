import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from nerbench.features.registry import feature_class


def found(name, words, **arguments):
    """The attributes of each word, by name."""
    attributes = feature_class(name, may_import=False)(**arguments).extract(words, None)
    rows = [{} for _ in words]
    cells = zip(attributes.rows, attributes.numbers, attributes.all_values, strict=True)
    for row, number, value in cells:
        if attributes.names[number] is not None:
            rows[row][attributes.names[number]] = value
    return rows


def shape(character):
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isdigit() else character


FLAGS = {
    "is_capitalized": lambda word: word and word[0].isupper(),
    "all_caps": lambda word: word.isupper(),
    "contains_number": lambda word: any(c.isdecimal() for c in word),
    "all_numeric": lambda word: word.replace(".", "").replace(",", "").isdecimal(),
    "is_punc": lambda word: word and unicodedata.category(word[0])[0] == "P",
}
word_lists = st.lists(st.text("aZ9.,-É٣²$“\n\0中😀", max_size=6) | st.text(max_size=4), max_size=8)


@given(word_lists)
@example(["1,000.5", "...", "U.N.", "B52", "$", "¿qué", ""])
def test_each_feature_follows_its_rule_word_by_word(words):
    for name, rule in FLAGS.items():
        assert found(name, words) == [{"true": 1} if rule(word) else {} for word in words]
    assert found("word_shape", words) == [{"".join(map(shape, word)): 1} for word in words]
    assert found("token_identity", words) == [{word: 1} for word in words]
    assert found("token_identity", words, lowercase=True) == [{w.lower(): 1} for w in words]
    assert found("length_value", words) == [{str(len(word)): 1} for word in words]
    assert found("length_weight", words) == [{"length": len(w)} if w else {} for w in words]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("prefix", [{"Pa", "Par"}, {"at"}, set()]), ("suffix", [{"is", "ris"}, {"at"}, set()])],
)
def test_affixes_keep_case_and_are_never_padded(name, expected):
    rows = found(name, ["Paris", "at", "a"], min_length=2, max_length=3)
    assert [set(row) for row in rows] == expected
