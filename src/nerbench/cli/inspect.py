"""`nerbench inspect`: how a corpus was read and what is in it."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from nerbench.cli.inspect_display import show
from nerbench.cli.options import add_read_options, given_read_options, read_options
from nerbench.configs import config_files
from nerbench.corpus.formats import Reading, read
from nerbench.corpus.inspection import describe, word_counts
from nerbench.corpus.locating import locate, splits_of
from nerbench.corpus.settings import DataSettings
from nerbench.errors import InputError, unknown_choice


def main(arguments: list[str]) -> int:
    """Describe some files, or the splits of a named corpus."""
    parser = ArgumentParser(
        prog="nerbench inspect",
        description="Say how a corpus was read and what is in it: sizes, types, invalid labels, "
        "what each encoding would lose, and what its splits share.",
        epilog=f"Named corpora: {', '.join(_corpora())}.",
    )
    parser.add_argument(
        "corpus",
        metavar="FILE_OR_CORPUS",
        nargs="+",
        help="files or folders, training data first; or the name of a corpus",
    )
    parser.add_argument("--treebank", metavar="NAME", help="of uner (masakhaner takes --language)")
    parser.add_argument("--folder", metavar="PATH", help="your copy of the named corpus")
    parser.add_argument(
        "--vectors",
        metavar="NAME_OR_PATH",
        action="append",
        default=[],
        help="also show how many tokens these word vectors cover; may be repeated",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with every invalid label")
    add_read_options(parser)
    parsed = parser.parse_intermixed_args(arguments)

    first, *others = parsed.corpus
    about: dict[str, Any] = {}
    if not others and first in _corpora() and not Path(first).is_file():
        about, readings = _named(first, parsed)
    elif first.isidentifier() and not Path(first).exists():
        raise unknown_choice("file or corpus", first, _corpora())
    else:
        readings = {path: read(path, read_options(parsed)) for path in parsed.corpus}
    splits = describe(readings)
    for name, reading in readings.items():
        splits[name]["vectors"] = {spec: _coverage(spec, reading) for spec in parsed.vectors}
    if parsed.json:
        print(json.dumps(about | {"splits": splits}, indent=1))
    else:
        show(about, splits)
    return 0


def _corpora() -> list[str]:
    return [name for name in config_files("data") if name != "custom"]


def _named(name: str, parsed: Namespace) -> tuple[dict[str, Any], dict[str, Reading]]:
    """What is known of a named corpus, and those of its files that are at hand."""
    changes = {key: value for key in ("treebank", "folder") if (value := getattr(parsed, key))}
    settings = DataSettings.named(name, **changes, **given_read_options(parsed))
    settings.check()
    paths, missing = {}, {}
    for split in splits_of(settings):
        try:
            paths[split] = locate(settings, split)
        except InputError as error:
            missing[split] = error
    if not paths:
        raise next(iter(missing.values()))
    notes = [f"{error.path}: {error.cause}" for error in missing.values()]
    if absent := [split for split in ("dev", "test") if split not in splits_of(settings)]:
        notes.append(f"There is no {' or '.join(absent)} file: a run cuts its own from train.")
    about = {"name": settings.name, "language": settings.language_code, "terms": settings.terms}
    readings = {split: read(path, settings.read_options()) for split, path in paths.items()}
    return about | {"citation": settings.citation, "notes": notes}, readings


def _coverage(spec: str, reading: Reading) -> dict[str, float]:
    from nerbench.resources.vectors import open_vectors

    (table,) = open_vectors([spec]).tables
    shares = {}
    for kind, counts in word_counts(reading.documents).items():
        found = zip(counts.values(), table.rows(list(counts)).tolist(), strict=True)
        shares[kind] = sum(count for count, row in found if row >= 0) / max(counts.total(), 1)
    return shares
