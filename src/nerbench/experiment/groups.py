"""The config groups, for whatever must list them without importing Hydra."""

from importlib.resources import files
from pathlib import Path

#: The groups whose keys can be set one by one, as in `model.c2`.
KEYED_GROUPS = ("model", "data")
#: The groups of which each run has a choice.
RUN_GROUPS = (*KEYED_GROUPS, "features")
GROUPS = (*RUN_GROUPS, "sweep")


def our_sweeps() -> dict[str, Path]:
    """The files in sweeps/, which lies outside Hydra's folder of configs, by name."""
    return {file.stem: file for file in Path(str(files("nerbench.sweeps"))).glob("*.yaml")}
