"""The YAML files that say what goes into the named knowledge bases."""

from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

FOLDER = Path(str(files("nerbench.conf"))) / "kb"


def recipe(name: str) -> dict[str, Any]:
    """The contents of conf/kb/NAME.yaml."""
    contents: dict[str, Any] = yaml.safe_load((FOLDER / f"{name}.yaml").read_bytes())
    return contents
