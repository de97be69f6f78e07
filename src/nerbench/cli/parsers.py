"""The help of every command, laid out alike."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from textwrap import fill


def command_parser(name: str, description: str, examples: str) -> ArgumentParser:
    """A parser whose help wraps the description, and leaves the examples as they are."""
    return ArgumentParser(
        prog=f"nerbench {name}",
        description=fill(description, 78),
        epilog=examples,
        formatter_class=RawDescriptionHelpFormatter,
    )
