"""Features and their weights: the part of a stored CRF that turns tokens into scores."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nerbench.crf.weights import Weights
from nerbench.errors import InputError
from nerbench.features.extractor import Extractor


@dataclass(frozen=True)
class CrfCore:
    """An extractor, and weights for its attributes."""

    extractor: Extractor
    weights: Weights

    def save(self, folder: Path, name: str) -> None:
        """Write NAME.features.json and NAME.safetensors."""
        text = json.dumps(self.extractor.to_json(), separators=(",", ":"))
        (folder / f"{name}.features.json").write_text(text, encoding="ascii")
        self.weights.save(folder / f"{name}.safetensors")

    @classmethod
    def load(cls, folder: Path, name: str, resources: Mapping[str, Path], label_count: int) -> Self:
        """Read what `save` wrote."""
        features = json.loads((folder / f"{name}.features.json").read_bytes())
        path = folder / f"{name}.safetensors"
        core = cls(Extractor.from_json(features, resources), Weights.load(path))
        core.check(path, label_count)
        return core

    def check(self, path: Path, label_count: int) -> None:
        """Refuse the weights from `path` unless the kernels can trust their indices."""
        shapes = [
            (
                len(members[0].template.window),
                sum(len(member.names) for member in members),
                sum(member.dimensions for member in members),
            )
            for members in self.extractor.blocks
        ]
        if not self.weights.suit(shapes, label_count):
            cause = "the weights do not fit the model's features and labels."
            raise InputError(path, cause, remedy="Copy or export the model again.")
