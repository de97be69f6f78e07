"""`key=value` arguments in Hydra's grammar, with paths taken as they are typed."""

import os
import re
from collections.abc import Iterable
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Transformer
from hydra.errors import HydraException

from nerbench.errors import NerbenchError
from nerbench.experiment.keys import alternatives

#: For each key, the values to try.
Grid = dict[str, list[Any]]


class Deleted:
    """The value of `~key`."""


def is_for_hydra(argument: str) -> bool:
    """Whether the argument configures Hydra itself, as the choice of launcher does."""
    return re.match(r"[+~]*hydra[./]", argument) is not None


def parse(arguments: Iterable[str]) -> Grid:
    """The values of each key. The last argument for a key wins, and `+` is never needed."""
    grid: Grid = {}
    for argument in arguments:
        key, equals, text = argument.lstrip("+").partition("=")
        if key.startswith("~"):
            grid[key[1:]] = [Deleted]
        elif key and equals:
            grid[key] = _values(argument, text)
        else:
            raise NerbenchError(
                f'"{argument}" is not of the form key=value.\nPut no space around "=" or after a '
                "comma, and put quotes around a path that has spaces."
            )
    return grid


def literal(text: str) -> str:
    """Text in which OmegaConf finds no interpolation."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def _values(argument: str, text: str) -> list[Any]:
    if re.search(r"[^\w.+-]", text) and os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111 (Path's raise on odd text)
        return [literal(text)]
    try:
        override = OverridesParser.create().parse_overrides([f"key={text}"])[0]
    except HydraException as error:
        if re.match(r"""["'{]|\w+\(.*\)$""", text):
            cause = str(error).partition("\n")[0]
            raise NerbenchError(f"cannot read {argument}: {cause}") from None
        return _unquoted(text)
    return _choices(argument, override)


def _choices(argument: str, override: Override) -> list[Any]:
    if not override.is_sweep_override():
        return [override.value()]
    if not (override.is_choice_sweep() or override.is_range_sweep()):
        raise NerbenchError(f"{argument} lists no values.\nWrite a,b,c or range(0,5).")
    values = override.sweep_iterator(Transformer.identity)
    # A range of fractions adds up rounding errors: 0.30000000000000004.
    exact = (round(v, 12) if override.is_range_sweep() else v for v in values)  # type: ignore[arg-type]
    return [Override._convert_value(value) for value in exact]


def _unquoted(text: str) -> list[Any]:
    """Read names and lists of names that Hydra wants quotes around, such as those with accents."""
    parts = alternatives(text)
    return [part[1:-1].split(",") if re.fullmatch(r"\[.*\]", part) else part for part in parts]
