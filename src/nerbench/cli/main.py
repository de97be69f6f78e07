"""The `nerbench` command: a named subcommand, or else an experiment through Hydra."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from nerbench.errors import NerbenchError, unknown_choice

#: Each is a module of this package with `main(arguments) -> int`, imported only when called.
COMMANDS = {
    "inspect": "say how a corpus was read and what is in it",
    "convert": "convert a corpus to another format or encoding",
    "score": "score any system's output",
    "compare": "test one system against another",
    "report": "write a page, tables and plots for logged runs",
    "ui": "open logged runs in MLflow",
    "export": "make a self-contained model from a run",
    "tag": "tag raw text or an unlabelled corpus",
    "evaluate": "score an exported model on another corpus",
    "explain": "show why a CRF decided as it did",
    "kb": "build a knowledge base",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command line, and turn a user's mistake into one message."""
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (NerbenchError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 128 + signal.SIGINT


def _dispatch(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    if first == "--version":
        from importlib.metadata import version

        print(f"nerbench {version('nerbench')}")
        return 0
    if first in COMMANDS:
        module, arguments = first, arguments[1:]
    elif {"-h", "--help"} & set(arguments) or first == "help":
        module = "usage"
    elif first.isalpha():
        raise unknown_choice("command", first, COMMANDS)
    else:
        module = "run"
    status: int = import_module(f"nerbench.cli.{module}").main(arguments)
    return status
