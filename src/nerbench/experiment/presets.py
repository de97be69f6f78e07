"""What `model=NAME` stands for, in Python and without Hydra."""

from typing import Any

from nerbench.configs import read_config
from nerbench.experiment.jobs import Setup
from nerbench.experiment.schema import plain
from nerbench.models.protocol import Model


def preset(name: str, /, **changes: Any) -> Model:
    """The model of a name such as "affix_lstm_paper", ours or a plugin's, with settings changed."""
    return Setup({"model": _config("model", name) | plain(changes)}, {"model": name}).model


def _config(group: str, name: str) -> dict[str, Any]:
    """A config over its `defaults`: others of its group, and `/GROUP@FIELD: NAME` entries."""
    own, inherited = read_config(group, name), {}
    for entry in own.pop("defaults", ()):
        if isinstance(entry, dict):
            [(key, choice)] = entry.items()
            other, _, field = key.rpartition("/")[2].partition("@")
            inherited[field or other] = _config(other, choice)
        elif entry != "_self_":
            inherited |= _config(group, entry)
    return inherited | own
