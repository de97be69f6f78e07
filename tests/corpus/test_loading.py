import pytest

from nerbench.corpus import loading
from nerbench.corpus.documents import sentences_of
from nerbench.corpus.loading import load_corpus
from nerbench.corpus.settings import DataSettings
from nerbench.corpus.statistics import type_counts
from nerbench.errors import NerbenchError


@pytest.fixture
def write(tmp_path):
    """Write a file whose sentences each start with a word of their own."""

    def write_file(name, count=40, marker="-DOCSTART- O\n\n"):
        path = tmp_path / name
        blocks = (f"{marker}{name}{n} B-PER\nin O\nOslo B-LOC\n\n" for n in range(count))
        path.write_text("".join(blocks))
        return str(path)

    return write_file


def load(seed=0, **keys):
    return load_corpus(DataSettings.named("custom", **keys), seed)


def words(documents):
    return [sentence.tokens[0] for sentence in sentences_of(documents)]


@pytest.mark.parametrize(("marker", "unit"), [("-DOCSTART- O\n\n", "documents"), ("", "sentences")])
def test_one_file_is_cut_into_three_splits_in_file_order_and_the_run_is_told(write, marker, unit):
    corpus = load(train=write("a", marker=marker))
    splits = [words(split) for split in (corpus.train, corpus.dev, corpus.test)]
    assert list(map(len, splits)) == [32, 4, 4]
    assert len({word for split in splits for word in split}) == 40
    assert all(split == sorted(split, key=lambda word: int(word[1:])) for split in splits)
    assert f"no dev file: 4 of 36 training {unit}" in " ".join(corpus.notes)


def test_the_runs_seed_moves_the_sample_but_not_the_splits(write):
    one, other = (load(seed, train=write("a"), fraction=0.25) for seed in (0, 1))
    assert (one.dev, one.test) == (other.dev, other.test)
    assert len(one.train) == len(other.train) == 8
    assert words(one.train) != words(other.train)
    assert [one.hashes[key] == other.hashes[key] for key in one.hashes] == [False, True, True]


def test_training_on_dev_leaves_no_dev_and_the_same_test(write):
    for files in ({"train": write("a")}, {"train": write("a"), "dev": write("b")}):
        usual, both = load(**files), load(**files, train_on_dev=True)
        assert set(words(both.train)) == {*words(usual.train), *words(usual.dev)}
        assert (both.dev, both.test) == ((), usual.test)


def test_folds_test_each_training_document_once_and_leave_the_test_file_alone(write):
    files = {"train": write("a"), "test": write("b")}
    folds = [load(**files, folds=4, fold=fold) for fold in range(4)]
    everything = sorted(f"a{n}" for n in range(40))
    assert sorted(word for corpus in folds for word in words(corpus.test)) == everything
    assert all(sorted(words(c.train + c.dev + c.test)) == everything for c in folds)


def test_hashes_follow_the_contents_and_not_the_file(write, tmp_path):
    original = load(train=write("a")).hashes
    text, copy = (tmp_path / "a").read_text(), tmp_path / "copy"
    copy.write_text(text.replace("B-", "I-").replace(" ", "\t"), "utf-8-sig", newline="\r\n")
    assert load(train=str(copy)).hashes == original
    (tmp_path / "a").write_text(text.replace("LOC", "GPE"))
    assert not set(load(train=str(tmp_path / "a")).hashes.values()) & set(original.values())


def test_a_sweep_parses_its_file_once(write, monkeypatch):
    path, calls, read = write("a"), [], loading.read
    monkeypatch.setattr(loading, "read", lambda *given: calls.append(given) or read(*given))
    for fold in range(3):
        load(fold, train=path, fraction=0.5, folds=3, fold=fold)
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("keys", "expected", "note"),
    [
        ({"drop_types": ["LOC"]}, {"PER": 4}, "LOC (40 mentions) was dropped."),
        ({"keep_types": ["LOC"]}, {"LOC": 4}, "PER (40 mentions) was dropped."),
        ({"map_types": {"LOC": "PER"}}, {"PER": 8}, "LOC (40 mentions) was renamed PER."),
    ],
)
def test_types_are_dropped_or_renamed_in_every_split(write, keys, expected, note):
    corpus = load(train=write("a"), **keys)
    assert type_counts(corpus.test) == type_counts(corpus.dev) == expected
    assert type_counts(corpus.train).keys() == expected.keys()
    assert note in corpus.notes


def test_testing_on_the_training_file_is_pointed_out(write):
    notes = load(train=write("a"), test=write("a")).notes
    assert "36 of the 40 test sentences are also in train" in " ".join(notes)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"fraction": 0}, "data.fraction is 0, but must be above 0"),
        ({"fraction": 1.5}, "data.fraction is 1.5"),
        ({"fraction": float("nan")}, "data.fraction is nan"),
        ({"dev_fraction": 0.5, "test_fraction": 0.5}, "data.test_fraction"),
        ({"folds": 1}, "2 or more"),
        ({"folds": 5, "fold": 5}, "from 0 to 4"),
        ({"fold": 2}, "unless data.folds is set"),
        ({"seed": -1}, "seed is -1"),
        ({"fracton": 0.5}, 'Did you mean "fraction"'),
        ({"train": None}, "data.train=FILE"),
        ({"dev": "absent.conll"}, "absent.conll: no such file"),
        ({"drop_types": ["LOK"]}, 'Did you mean "LOC"'),
        ({"drop_types": "LOC"}, r"data.drop_types=\[LOC\]"),
        ({"drop_types": ["LOC", "PER"]}, "no mentions to learn from"),
        ({"map_types": {"LOC": "O"}}, r"data.drop_types=\[LOC\]"),
    ],
)
def test_mistakes_get_a_message_that_names_them(write, keys, message):
    with pytest.raises(NerbenchError, match=message):
        load(**{"train": write("a")} | keys)


@pytest.mark.parametrize(("count", "message"), [(0, "no sentences"), (2, "too few")])
def test_too_little_training_data_is_refused(write, count, message):
    with pytest.raises(NerbenchError, match=message):
        load(train=write("a", count))


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_a_users_file_is_not_mixed_with_a_named_corpus(write, split):
    with pytest.raises(NerbenchError, match="Add data=custom"):
        load_corpus(DataSettings.named("sample", **{split: write("a")}))
