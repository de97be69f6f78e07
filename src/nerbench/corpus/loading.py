"""From the `data` settings to the three splits of one run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from nerbench.archives import on_disk
from nerbench.corpus.documents import Document, sentences_of
from nerbench.corpus.formats import Reading, ReadOptions, read
from nerbench.corpus.locating import locate, splits_of
from nerbench.corpus.retyping import retyped, type_table
from nerbench.corpus.sampling import Units, joined, sample
from nerbench.corpus.settings import SPLITS, DataSettings
from nerbench.corpus.splits import balanced_parts
from nerbench.corpus.statistics import overlap, sizes, type_counts
from nerbench.errors import InputError, NerbenchError
from nerbench.storage import content_key, digest

Splits = dict[str, tuple[Document, ...]]

#: Enough for the folds of one corpus. Arrangements share their sentences, so they are small.
REMEMBERED_ARRANGEMENTS = 12


@dataclass(frozen=True, kw_only=True)
class Corpus:
    """The data of one run. `dev` is empty when it was trained on."""

    name: str
    language: str
    train: tuple[Document, ...]
    dev: tuple[Document, ...]
    test: tuple[Document, ...]
    #: Identifies the contents of each split, wherever and however its file was saved.
    hashes: Mapping[str, str]
    #: What a reader of the results must know: repairs, and splits that were cut here.
    notes: tuple[str, ...] = ()
    terms: str = ""
    citation: str = ""

    def __repr__(self) -> str:
        counts = ", ".join(f"{split}: {len(getattr(self, split))}" for split in SPLITS)
        return f"<Corpus {self.name}, documents in {counts}>"


_arranged: dict[str, Corpus] = {}


def load_corpus(settings: DataSettings | str = "sample", seed: int = 0) -> Corpus:
    """The corpus that settings or a name stand for, with its training split sampled by `seed`.

    A process parses, splits and hashes the same files only once.
    """
    if isinstance(settings, str):
        settings = DataSettings.named(settings)
    settings.check()
    paths = {split: locate(settings, split) for split in splits_of(settings)}
    digests = {split: digest(on_disk(path)) for split, path in paths.items()}
    key = content_key(replace(settings, fraction=1), paths, digests)
    if key not in _arranged:
        options = settings.read_options()
        readings = {split: _read(paths[split], digests[split], options) for split in paths}
        _arranged[key] = _arrange(settings, readings)
        if len(_arranged) > REMEMBERED_ARRANGEMENTS:
            del _arranged[next(iter(_arranged))]
    corpus = _sampled(_arranged[key], settings.fraction, seed)
    if not any(s.mentions for document in corpus.train for s in document.sentences):
        raise NerbenchError(
            f"the training data of {corpus.name} has no mentions to learn from.\n"
            + ("Raise data.fraction. " if settings.fraction < 1 else "")
            + "`nerbench inspect` shows how the files were read."
        )
    return corpus


def content_hash(documents: Sequence[Document], *, properties: bool = True) -> str:
    """A hash of the tokens, mentions and divisions and, if asked, of columns such as POS."""
    sentences = sentences_of(documents)
    return content_key(
        [(len(d.sentences), d.segmented, d.part) for d in documents],
        ["\t".join(sentence.tokens) for sentence in sentences],
        [sentence.mentions + sentence.unaligned for sentence in sentences],
        [dict(sentence.properties) for sentence in sentences if properties],
    )


@lru_cache(maxsize=2 * len(SPLITS))
def _read(path: Path, contents: str, options: ReadOptions) -> Reading:
    """`contents` only keys the cache, so that a changed file is read again."""
    reading = read(path, options)
    if not any(document.sentences for document in reading.documents):
        raise InputError(path, "there are no sentences in it.")
    return reading


def _arrange(settings: DataSettings, files: dict[str, Reading]) -> Corpus:
    splits: Splits = {split: tuple(reading.documents) for split, reading in files.items()}
    notes = [f"{split}: {note}" for split, reading in files.items() for note in reading.remarks()]
    if settings.keep_types is not None or settings.drop_types or settings.map_types:
        present = type_counts([document for split in splits.values() for document in split])
        table = type_table(settings, present)
        splits = {split: tuple(retyped(documents, table)) for split, documents in splits.items()}
        notes += [
            f"{name} ({count:,} mentions) was "
            + (f"renamed {table[name]}." if name in table else "dropped.")
            for name, count in sorted(present.items())
            if table.get(name) != name
        ]
    notes += _complete(splits, settings)
    notes += _warnings(splits)
    return Corpus(
        name=settings.name,
        language=settings.language_code,
        train=splits["train"],
        dev=splits["dev"],
        test=splits["test"],
        hashes={split: content_hash(splits[split]) for split in SPLITS},
        notes=tuple(notes),
        terms=settings.terms,
        citation=settings.citation,
    )


def _complete(splits: Splits, settings: DataSettings) -> list[str]:
    """Cut from train the splits that are missing, and say what was done."""
    notes, remaining = [], 1.0

    def cut(split: str, shares: list[float], part: int, reason: str) -> None:
        units = Units(splits["train"])
        held = balanced_parts(units, shares, settings.split_seed) == part
        splits["train"], splits[split] = units.select(~held), units.select(held)
        notes.append(
            f"{reason}: {held.sum():,} of {len(units):,} training {units.name} were held out as "
            f"{split} (data.split_seed={settings.split_seed})."
        )

    # Test comes first, so that it is the same whatever becomes of dev.
    if folds := settings.folds:
        reason = f"Cross-validation, fold {settings.fold} of 0 to {folds - 1}"
        cut("test", [1 / folds] * folds, settings.fold, reason)
    elif "test" not in splits:
        remaining -= settings.test_fraction
        cut("test", [remaining, settings.test_fraction], 1, "There is no test file")
    if settings.train_on_dev:
        splits["train"] = joined(splits["train"], splits.pop("dev", ()))
        notes.append("Dev was trained on, so nothing stops training early.")
    elif "dev" not in splits and (share := settings.dev_fraction):
        cut("dev", [remaining - share, share], 1, "There is no dev file")
    splits.setdefault("dev", ())
    return notes


def _warnings(splits: Splits) -> Iterator[str]:
    for split in ("dev", "test"):
        size, repeated = sizes(splits[split]), overlap(splits[split], splits["train"]).sentences
        if size["sentences"] and not size["mentions"]:
            yield f"The {split} split has no mentions, so its F1 can only be 0."
        if 2 * repeated > size["sentences"]:
            yield (
                f"{repeated:,} of the {size['sentences']:,} {split} sentences are also in train, "
                f"so {split} scores say little about new text."
            )


def _sampled(corpus: Corpus, fraction: float, seed: int) -> Corpus:
    units = Units(corpus.train)
    keep = sample(len(units), fraction, seed)
    if keep.all():
        return corpus
    identity = content_key(corpus.hashes["train"], keep.nonzero()[0].tolist())
    hashes, notes = {**corpus.hashes, "train": identity}, corpus.notes
    if fraction * len(units) <= 0.5:
        notes += (f"data.fraction={fraction} was raised to 1 of {len(units):,} {units.name}.",)
    return replace(corpus, train=units.select(keep), hashes=hashes, notes=notes)
