"""Any system's prediction files as systems to compare. Each file of a group is one seed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from glob import glob
from os import PathLike
from os.path import expanduser, isdir, isfile

from nerbench.corpus.documents import Document, sentences_of
from nerbench.corpus.formats import ReadOptions, read
from nerbench.errors import InputError, NerbenchError
from nerbench.evaluation.alignment import Gold
from nerbench.evaluation.files import read_pair
from nerbench.evaluation.mismatch import first_difference
from nerbench.report.systems import Replicate, System

Documents = Sequence[Document]


def files_named(side: str) -> list[str]:
    """The files that a path, a pattern or a list with commas stands for; none for a selector."""
    # A side is any text, on which Path's methods may raise.
    path = expanduser(side)  # noqa: PTH111
    # A folder needs a slash, since a model may have been exported under its own name.
    if isfile(path) or ("/" in side and isdir(path)):  # noqa: PTH112, PTH113
        return [path]
    parts = side.split(",")
    found = [sorted(filter(isfile, glob(expanduser(part)))) for part in parts]  # noqa: PTH111, PTH207
    for part, paths in zip(parts, found, strict=True):
        if not paths and "=" not in side and (any(found) or set(part) & set("./*")):
            remedy = "A run whose name looks like a file is named as name=NAME."
            raise InputError(part, "there is no such file.", remedy=remedy)
    return list(dict.fromkeys(path for paths in found for path in paths)) if all(found) else []


def read_systems(
    files: Mapping[str, Sequence[str]],
    gold_path: str | PathLike[str] | None,
    options: ReadOptions | None,
    logged: System | None,
) -> dict[str, System]:
    """A system for each group of files, all on one gold split: that of `logged`, if given."""
    if not files:
        if gold_path:
            raise NerbenchError("--gold is for prediction files.\nA run keeps its own gold.")
        return {}
    known = _gold_of(logged) if logged else None
    paths = dict.fromkeys(path for group in files.values() for path in group)
    pairs = {path: _read(path, gold_path, options, known) for path in paths}
    # Where only some files mark documents, theirs are the units that are resampled.
    source = max(pairs, key=lambda path: len(pairs[path][0]))
    gold = known or Gold(pairs[source][0])
    for path, pair in pairs.items():
        if cause := _difference(gold, *pair):
            raise InputError(
                path,
                f"its test data differ from those of {logged.name if logged else source}: {cause}",
                remedy="Scores on different test data cannot be compared.",
            )
    return {
        name: System(name, [Replicate(path, (gold.align(pairs[path][1]),)) for path in group])
        for name, group in files.items()
    }


def _gold_of(logged: System) -> Gold:
    first, *other_folds = logged.replicates[0].alignments
    if other_folds:
        raise NerbenchError(
            f'"{logged.name}" has several folds, and a file has one test split.\n'
            "Choose the file's fold with --where fold=NUMBER."
        )
    return first.gold


def _read(
    path: str,
    gold_path: str | PathLike[str] | None,
    options: ReadOptions | None,
    known: Gold | None,
) -> tuple[Documents, Documents]:
    """A file's gold and its predictions. Beside a run, a file needs no gold of its own."""
    try:
        gold, predicted = read_pair(gold_path or path, gold_path and path, options)
    except InputError as error:
        if gold_path:
            raise
        with suppress(InputError):
            documents = read(path, options).documents
            if known:
                return known.documents, documents
            error.remedy = "If it holds predictions alone, name the right answers with --gold FILE."
        raise
    return gold.documents, predicted.documents


def _difference(gold: Gold, its_gold: Documents, predicted: Documents) -> str | None:
    if mismatch := first_difference(gold.documents, predicted):
        return mismatch.cause
    pairs = zip(gold.sentences, sentences_of(its_gold), strict=True)
    for number, (ours, theirs) in enumerate(pairs, 1):
        if {*ours.mentions, *ours.unaligned} != {*theirs.mentions, *theirs.unaligned}:
            return f"sentence {number:,} has other gold mentions."
    return None
