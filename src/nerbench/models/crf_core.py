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
        return cls.checked(Extractor.from_json(features, resources), path, label_count)

    @classmethod
    def checked(cls, extractor: Extractor, path: Path, label_count: int) -> Self:
        """The extractor with the weights in a file, if the kernels can trust their indices."""
        shapes = [
            (
                len(ms[0].template.window),
                sum(len(m.names) for m in ms),
                sum(m.dimensions for m in ms),
            )
            for ms in extractor.blocks
        ]
        weights = Weights.load(path)
        if not weights.suit(shapes, label_count):
            cause = "the weights do not fit the model's features and labels."
            raise InputError(path, cause, remedy="Copy or export the model again.")
        return cls(extractor, weights)
