"""The config groups, for whatever must list them without importing Hydra."""

from pathlib import Path

from nerbench import sweeps

GROUPS = ("model", "data", "features", "sweep")


def our_sweeps() -> dict[str, Path]:
    """The files in sweeps/, which lies outside Hydra's folder of configs, by name."""
    return {file.stem: file for file in Path(sweeps.__file__).parent.glob("*.yaml")}
