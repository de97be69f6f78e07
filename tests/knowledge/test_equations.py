from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerbench.knowledge.tables import Tally


@pytest.fixture(scope="module")
def washingtons(base_of):
    entities = [
        {"name": "George Washington", "type": "PER", "aliases": ["Washington", "Washington"]},
        {"name": "Denzel Washington", "type": "PER"},
        {"name": "Washington", "type": "LOC"},
        {"name": "University of Washington", "type": "ORG", "aliases": ["Washington U"]},
    ]
    return base_of({"entities.jsonl": entities})


def test_equation_2_counts_each_name_of_each_entity_once(washingtons):
    found = washingtons.word_statistics(["WASHINGTON", "George", "box"])
    assert washingtons.types == ("LOC", "ORG", "PER")
    assert np.allclose(found.type_probability, [[1 / 6, 2 / 6, 3 / 6], [0, 0, 1], [0, 0, 0]])
    assert found.total.tolist() == [6, 1, 0]


def test_type_position_probability_spreads_over_bilu(washingtons):
    (found,) = washingtons.word_statistics(["Washington"]).position_probability
    assert np.allclose(6 * found, [[0, 0, 0, 1], [1, 0, 1, 0], [0, 0, 2, 1]])


def test_name_frequency_leaves_out_stop_words_and_letters(washingtons):
    found = washingtons.word_statistics(["Washington", "of", "U"])
    assert np.allclose(found.frequency, [6 / 11, 0, 0])
    assert found.total.tolist() == [6, 1, 1]


def test_a_word_is_counted_in_each_gazetteer_that_has_it(base_of):
    kb = base_of({"a.txt": "Red Sea\nBlack Sea", "b.txt": "Red Cross"})
    assert kb.word_statistics(["Sea", "Red", "red"]).gazetteers.tolist() == [[2, 0], [1, 1], [0, 0]]


def test_there_is_no_link_probability_without_links(washingtons):
    assert washingtons.word_statistics(["Washington"]).link_probability is None


def test_sampled_names_are_tokenised_and_repeat(base_of):
    kb = base_of({"a.txt": "St. John's\nEarth, Wind"})
    assert sorted(kb.sample_names(9)) == [["Earth", ",", "Wind"], ["St.", "John", "'s"]]
    assert kb.sample_names(1) == kb.sample_names(1)


def test_equation_1_counts_documents_and_not_occurrences(build, tmp_path):
    texts = {
        "Barack Obama": "'''Obama''' has a box. {{Infobox person|a={{b|[[Hidden]]}}}}",
        "Two": "[[Barack Obama|Obama]], and again [[Barack Obama|Obama]]. [[File:a.png|[[box]]]]",
        "Three": "[[Obama]] has a box.&lt;ref&gt;[[box]]&lt;/ref&gt; [[Category:Obama]]",
        "Four": "OBAMA, and a box &lt;!-- [[Obama]] --&gt;",
        "Five": "Only a box.",
    }
    pages = "".join(
        f"<page><title>{title}</title><ns>0</ns><revision><text>{text}</text></revision></page>"
        for title, text in texts.items()
    )
    talk = "<page><title>Talk:A</title><ns>1</ns><revision><text>Obama</text></revision></page>"
    (tmp_path / "wiki.xml").write_text(f"<mediawiki>{pages}{talk}</mediawiki>")
    kb = build("--wikipedia", tmp_path / "wiki.xml")
    found = kb.word_statistics(["Obama", "box", "again", "Hidden", "unseen"])
    assert np.allclose(found.link_probability, [2 / 4, 0, 0, 0, 0])


@given(st.lists(st.lists(st.integers(-3, 3)), max_size=5))
def test_a_tally_equals_a_counter(batches):
    tally = Tally()
    for batch in batches:
        tally.add(np.array(batch, dtype=np.int64))
        if len(batch) % 2:
            tally.totals()
    expected = Counter(key for batch in batches for key in batch)
    assert list(zip(*tally.totals(), strict=True)) == sorted(expected.items())
