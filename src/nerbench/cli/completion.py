"""Tab completion, through the shell scripts that Hydra writes."""

import os
from contextlib import suppress
from pathlib import Path

from nerbench.cli.main import COMMANDS
from nerbench.corpus.encodings import Encoding
from nerbench.errors import NerbenchError
from nerbench.experiment import overrides
from nerbench.experiment.composition import Composer
from nerbench.experiment.groups import GROUPS
from nerbench.experiment.planning import compose, known_keys

SHELLS = ("bash", "zsh", "fish")


def complete(composer: Composer, arguments: list[str]) -> int:
    """Answer `-sc install=SHELL`, `uninstall=SHELL` or the shell's own `query=SHELL`."""
    action, _, shell = " ".join(arguments).partition("=")
    if action not in {"install", "uninstall", "query"} or shell not in SHELLS:
        raise NerbenchError(f"-sc takes install=SHELL, for one of {', '.join(SHELLS)}.")
    if action == "query":
        print("\n".join(completions(composer, os.environ.get("COMP_LINE", ""))))
    else:
        composer.hydra.shell_completion("config", arguments)
    return 0


def completions(composer: Composer, line: str) -> list[str]:
    """The ways to finish the last word. Hydra's own would lack keys that no YAML file lists."""
    *earlier, word = line.split(" ")[1:] or [""]
    if earlier and earlier[0] in COMMANDS:
        return []  # The shell then offers files.
    key, equals, value = word.partition("=")
    if equals:
        before, comma, last = value.rpartition(",")
        candidates = [f"{key}={before}{comma}{choice}" for choice in _values(composer, key, last)]
    else:
        candidates = [*([] if earlier else COMMANDS), "hydra/launcher="]
        with suppress(NerbenchError):
            grid = overrides.parse(w for w in earlier if w.startswith("model="))
            for model in grid.get("model", [None]):
                keys = known_keys(compose(composer, {"model": model}).config)
                candidates += [f"{key}=" for key in keys if "." in word or "." not in key]
    return sorted({candidate for candidate in candidates if candidate.startswith(word)})


def _values(composer: Composer, key: str, start: str) -> list[str]:
    if key in {*GROUPS, "hydra/launcher"}:
        return composer.options(key)
    if key == "encoding":
        return list(Encoding)
    folder = start[: start.rfind("/") + 1] or "./"
    with suppress(OSError):
        return [f"{folder}{p.name}{'/' * p.is_dir()}" for p in Path(folder).expanduser().iterdir()]
    return []
