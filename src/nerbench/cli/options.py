"""The options for reading a corpus, which several commands share."""

from argparse import ArgumentParser, Namespace
from typing import Any

from nerbench.corpus.formats import FORMATS, ReadOptions
from nerbench.corpus.formats.separators import SEPARATORS
from nerbench.corpus.labels import REPAIR_POLICIES

_OPTIONS: dict[str, dict[str, Any]] = {
    "format": {"metavar": "NAME", "help": f"one of {', '.join(FORMATS)}"},
    "charset": {"metavar": "NAME", "help": "the text's character set (default: utf-8)"},
    "members": {"metavar": "GLOB", "help": "the files to read in a folder or archive"},
    "separator": {"metavar": "NAME", "help": f"between columns: {', '.join(SEPARATORS)}"},
    "token_column": {"metavar": "COLUMN", "help": "a heading, or a number: 1 is first, -1 last"},
    "pos_column": {"metavar": "COLUMN", "help": "the column of parts of speech; 0 for none"},
    "language": {"metavar": "CODE", "help": "for tokenising raw text (default: en)"},
    "label_column": {"metavar": "COLUMN", "help": "the column of labels"},
    "label_encoding": {"metavar": "NAME", "help": "of the file's labels: io, iob1, bio or bilou"},
    "labels": {
        "metavar": "O,B-X,...",
        "type": lambda names: tuple(name.strip() for name in names.split(",")),
        "help": "what integer labels stand for, from 0",
    },
    "repair": {
        "choices": REPAIR_POLICIES,
        "help": "read invalid label sequences as conlleval does (default), or discard them",
    },
}
_ABOUT_LABELS = ("label_column", "label_encoding", "labels", "repair")


def add_read_options(parser: ArgumentParser, *, labelled: bool = True) -> None:
    """Add an option for each field of `ReadOptions`; those about labels only if `labelled`."""
    group = parser.add_argument_group(
        "reading", "The format and columns are recognised from the file unless they are given."
    )
    for name, settings in _OPTIONS.items():
        if labelled or name not in _ABOUT_LABELS:
            group.add_argument(f"--{name.replace('_', '-')}", **settings)
    parser.set_defaults(labelled=labelled)


def given_read_options(arguments: Namespace) -> dict[str, Any]:
    """The fields of `ReadOptions` that the command line sets."""
    values = {name: getattr(arguments, name, None) for name in _OPTIONS}
    return {name: value for name, value in values.items() if value is not None}


def read_options(arguments: Namespace) -> ReadOptions:
    """The options that the command line asks for."""
    return ReadOptions(**given_read_options(arguments), labelled=arguments.labelled)
