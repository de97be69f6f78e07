"""A fine-tuned Hugging Face token classifier for nerbench.

This file holds the settings alone, so that composing a config does not import torch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import ClassVar

from nerbench import Document, Encoding, FitOptions, NerbenchError, Tagger
from nerbench.models.protocol import ResourceKind


@dataclass(frozen=True, kw_only=True)
class Transformer:
    """Fine-tunes an encoder to label the first piece of each word."""

    #: A name on the Hugging Face Hub, or a folder. None stands for RoBERTa base on English,
    #: and for XLM-RoBERTa base on other languages.
    checkpoint: str | None = None
    max_epochs: int = 10
    learning_rate: float = 5e-5
    batch_size: int = 16
    #: The most word pieces that the encoder sees at once. Longer sentences get several windows.
    window: int = 256

    default_encoding: ClassVar[Encoding] = Encoding.BIO
    uses: ClassVar[frozenset[ResourceKind]] = frozenset()

    def __post_init__(self) -> None:
        for name in ("max_epochs", "learning_rate", "batch_size"):
            if not getattr(self, name) > 0:
                raise NerbenchError(f"model.{name} must be above 0, not {getattr(self, name)}.")
        if self.window < 16:
            raise NerbenchError(f"model.window must be at least 16, not {self.window}.")

    def warm_up(self) -> None:
        """Import the libraries, so that a run does not count that as training time."""
        import_module("nerbench_transformer.training")

    def fit(
        self,
        train: Sequence[Document],
        dev: Sequence[Document] = (),
        options: FitOptions | None = None,
    ) -> Tagger:
        """Train, and keep the weights of the epoch that did best on `dev`."""
        from nerbench_transformer.training import fine_tune

        return fine_tune(self, train, dev, options or FitOptions())
