"""The YAML files of each config group, ours and other packages', readable without Hydra."""

from functools import cache
from importlib.metadata import entry_points
from importlib.resources import files
from pathlib import Path
from typing import Any, cast

import yaml

from nerbench.errors import InputError, unknown_choice

#: Each value is a package that holds model/, data/, features/ or sweep/ folders.
ENTRY_POINT_GROUP = "nerbench.configs"


@cache
def packages() -> list[str]:
    """The packages that hold configs. Where two use one name, the earlier has it."""
    added = {point.module for point in entry_points(group=ENTRY_POINT_GROUP)}
    return ["nerbench.conf", *sorted(added)]


def config_files(group: str) -> dict[str, Path]:
    """The files of a group such as "data", by name."""
    folders = (Path(str(files(package))) / group for package in reversed(packages()))
    found = {file.stem: file for folder in folders for file in folder.glob("*.yaml")}
    return dict(sorted(found.items()))


def read_config(group: str, name: str) -> dict[str, Any]:
    """The keys and values of one config, given by its name or by the path of a YAML file."""
    known = config_files(group)
    path = known.get(name, Path(name).expanduser())
    if not is_yaml(path):
        raise unknown_choice(group, name, known)
    return read_yaml(path)


def is_yaml(path: Path) -> bool:
    """Whether the path is named like a config file."""
    return path.suffix.lower() in {".yaml", ".yml"}


def read_yaml(path: Path) -> dict[str, Any]:
    """A config file as Hydra reads it, to which 1e-3 is a number and a repeated key an error."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    try:
        config = OmegaConf.to_container(OmegaConf.load(path))
    except FileNotFoundError:
        raise InputError(path, "there is no such file.") from None
    except (yaml.YAMLError, OmegaConfBaseException, OSError, UnicodeError) as error:
        raise InputError(path, f"not valid YAML in UTF-8: {error}") from None
    if not isinstance(config, dict):
        raise InputError(path, "it should hold lines of key: value.")
    return cast("dict[str, Any]", config)
