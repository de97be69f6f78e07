"""The YAML files that say what goes into the named knowledge bases."""

from pathlib import Path
from typing import Any

import yaml

from nerbench import conf

FOLDER = Path(conf.__file__).with_name("kb")


def recipe(name: str) -> dict[str, Any]:
    """The contents of conf/kb/NAME.yaml."""
    contents: dict[str, Any] = yaml.safe_load((FOLDER / f"{name}.yaml").read_bytes())
    return contents
