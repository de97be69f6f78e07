"""Hydra's part: finding the configs of every installed package, and composing them."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from nerbench import configs
from nerbench.errors import InputError, NerbenchError, unknown_choice
from nerbench.experiment.groups import GROUPS, our_sweeps

#: Overrides that compose Hydra's settings alone, which is quicker.
BARE = ("~model", "~data")


class Composer:
    """The configs of nerbench, of its plugins and of the user's own `folder`."""

    def __init__(self, folder: str | None = None) -> None:
        if folder and not Path(folder).is_dir():
            raise InputError(folder, "there is no such folder of configs.")
        version.setbase("1.3")
        for name, file in our_sweeps().items():
            ConfigStore.instance().store(name, configs.read_yaml(file), group="sweep")
        ours, *plugins = (f"pkg://{package}" for package in configs.packages())
        path = create_config_search_path(ours)
        for source in [*plugins, *([f"file://{Path(folder).absolute()}"] if folder else [])]:
            path.prepend("nerbench", source, anchor=SearchPathQuery(provider="schema"))
        self.folder = folder
        self.loader = ConfigLoaderImpl(path)
        self.hydra = Hydra("nerbench", self.loader)
        self._options: dict[str, list[str]] = {}
        self._composed: dict[tuple[str, ...], DictConfig] = {}

    def options(self, group: str) -> list[str]:
        """The names of a group's configs."""
        if group not in self._options:
            self._options[group] = self.loader.get_group_options(group)
        return self._options[group]

    def compose(self, overrides: Sequence[str]) -> DictConfig:
        """The whole config, with Hydra's own settings. It is shared: do not change it."""
        key = tuple(overrides)
        if key not in self._composed:
            with config_errors():
                self._composed[key] = self.loader.load_configuration("config", [*key], RunMode.RUN)
        return self._composed[key]

    def hydra_settings(self, overrides: Sequence[str]) -> DictConfig:
        """Hydra's own settings, refusing any that would be ignored."""
        for key, _, value in (override.partition("=") for override in overrides):
            if key == "hydra/launcher" and value not in self.options(key):
                if value.startswith("submitit"):
                    raise NerbenchError(
                        f"{value} is not installed.\npip install hydra-submitit-launcher"
                    )
                raise unknown_choice("launcher", value, self.options(key))
            if key.lstrip("+").startswith(("hydra/sweeper", "hydra.sweeper", "hydra.mode")):
                raise NerbenchError(f"{key} is not supported.\nUse -m, or sweep=FILE.yaml.")
        return cast("DictConfig", self.compose([*overrides, *BARE]).hydra)

    def choose(self, choices: Mapping[str, str]) -> tuple[dict[str, Any], dict[str, str | None]]:
        """The config for a name or a file in each group, and the name of every group's choice."""
        named = {g: choice for g, choice in choices.items() if choice in self.options(g)}
        composed = self.compose([f"{group}='{name}'" for group, name in named.items()])
        config = {
            str(k): copy.deepcopy(_plain(v)) for k, v in composed.items_ex(False) if k != "hydra"
        }
        chosen = composed.hydra.runtime.choices
        names = {group: chosen[group] for group in GROUPS}
        names["features"] = names["features"] or chosen.get("features@model.features")
        for group, choice in choices.items():
            if group not in named:
                config[group], names[group] = self._from_file(group, choice), Path(choice).stem
        return config, names

    def _from_file(self, group: str, choice: str) -> Any:
        file = Path(choice).expanduser()
        if configs.is_yaml(file):
            config = configs.read_yaml(file)
            if "defaults" in config:
                remedy = f"Put it in DIR/{group}/, and add --config-dir DIR."
                raise InputError(
                    file, "a file that is named by its path has no defaults list.", remedy=remedy
                )
            return config
        if group == "features" and (file.suffix or file.is_file()):
            return str(file)  # The model reads other formats, such as NERPy's.
        if group == "data" and file.exists():
            raise InputError(
                file, "data= names a corpus.", remedy="Write data=custom data.train=FILE."
            )
        raise unknown_choice(group, choice, self.options(group))


def resolve(config: dict[str, Any]) -> dict[str, Any]:
    """The config with interpolations such as ${seed} filled in."""
    if "${" not in repr(config):
        return config
    with config_errors():
        return cast(
            "dict[str, Any]", OmegaConf.to_container(OmegaConf.create(config), resolve=True)
        )


@contextmanager
def config_errors() -> Iterator[None]:
    """Turn what Hydra and OmegaConf raise into one message."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        said = str(error).partition("Config search path:")[0].strip()
        raise NerbenchError(f"{said}\n{error.__cause__ or ''}".strip()) from None


def _plain(node: Any) -> Any:
    return OmegaConf.to_container(node) if OmegaConf.is_config(node) else node
