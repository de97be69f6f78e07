import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nerbench_transformer import Transformer
from nerbench_transformer.windows import windows

from nerbench import NerbenchError, Sentence
from nerbench.testing import TRAIN, ModelContract


class TestTransformer(ModelContract):
    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, checkpoint):
        return Transformer(checkpoint=checkpoint, learning_rate=0.01, max_epochs=6, window=16)


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.lists(st.text("abc", max_size=30), max_size=40), max_size=3), st.integers(16, 50)
)
def test_every_word_is_answered_for_once_at_its_first_piece(tokenizer, texts, size):
    found = windows([Sentence(tuple(tokens)) for tokens in texts], tokenizer, size)
    words = [word for tokens in texts for word in tokens]
    assert [number for window in found for number in window.words] == list(range(len(words)))
    firsts = [window.pieces[first] for window in found for first in window.firsts]
    assert tokenizer.convert_ids_to_tokens(firsts) == [word[:1] or "[UNK]" for word in words]
    for window in found:
        assert len(window.pieces) <= size
        assert [window.pieces[0], window.pieces[-1]] == tokenizer("")["input_ids"]


def test_a_window_inside_a_long_sentence_has_context_on_both_sides(tokenizer):
    for window in windows([Sentence(("a",) * 100)], tokenizer, 18)[1:-1]:
        assert window.firsts[0] == 1 + 4
        assert window.firsts[-1] == len(window.pieces) - 2 - 4


def test_a_missing_checkpoint_is_one_clear_error(tmp_path):
    with pytest.raises(NerbenchError, match=r"model\.checkpoint .* cannot be opened"):
        Transformer(checkpoint=str(tmp_path)).fit(TRAIN)


def test_bad_settings_are_refused():
    with pytest.raises(NerbenchError, match=r"model\.max_epochs"):
        Transformer(max_epochs=0)
