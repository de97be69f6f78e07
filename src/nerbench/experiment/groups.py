"""The config groups, for whatever must list them without importing Hydra."""

from importlib.resources import files
from pathlib import Path

GROUPS = ("model", "data", "features", "sweep")


def our_sweeps() -> dict[str, Path]:
    """The files in sweeps/, which lies outside Hydra's folder of configs, by name."""
    return {file.stem: file for file in Path(str(files("nerbench.sweeps"))).glob("*.yaml")}
