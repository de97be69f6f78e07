"""The fine-tuned encoder as a nerbench tagger."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForTokenClassification, AutoTokenizer
from transformers.utils import logging

from nerbench import Document, Encoding
from nerbench.corpus.documents import sentences_of
from nerbench.corpus.encodings import LabelSet
from nerbench.crf.chain import Chain
from nerbench.models.decoding import tag_documents
from nerbench.storage import read_manifest, write_manifest
from nerbench_transformer.windows import Window, windows

MANIFEST, KIND, VERSION = "tagger.json", "transformer tagger", 1
PREDICTION_BATCH = 32


@dataclass(frozen=True)
class TransformerTagger:
    """A token classifier, decoded along the label sequences that its encoding allows."""

    network: Any
    tokenizer: Any
    labels: LabelSet
    window: int

    @property
    def resources(self) -> Mapping[str, Path]:
        """None: all that it knows is in its weights."""
        return {}

    def windows(self, documents: Sequence[Document]) -> list[Window]:
        """The encoder's inputs for the documents."""
        return windows(sentences_of(documents), self.tokenizer, self.window)

    def scores(self, batch: Sequence[Window]) -> torch.Tensor:
        """(words, labels): the scores of the words that the windows answer for, in order."""
        device = self.network.device
        rows = [torch.tensor(window.pieces) for window in batch]
        pieces = pad_sequence(rows, True, self.tokenizer.pad_token_id or 0).to(device)
        mask = pad_sequence([torch.ones_like(row) for row in rows], True).to(device)
        logits: torch.Tensor = self.network(input_ids=pieces, attention_mask=mask).logits
        owners = [number for number, window in enumerate(batch) for _ in window.firsts]
        return logits[owners, [first for window in batch for first in window.firsts]]

    def predict(self, documents: Sequence[Document], *, confidence: bool = False) -> list[Document]:
        """The documents with predicted mentions."""
        ordered = sorted(self.windows(documents), key=lambda window: len(window.pieces))
        count = len(self.labels)
        emissions = np.zeros((sum(len(window.words) for window in ordered), count), np.float32)
        self.network.eval()
        with torch.inference_mode():
            for start in range(0, len(ordered), PREDICTION_BATCH):
                batch = ordered[start : start + PREDICTION_BATCH]
                words = [word for window in batch for word in window.words]
                emissions[words] = self.scores(batch).cpu().numpy()
        # Without transition scores, this is the softmax over each word, limited to valid paths.
        chain = Chain.of(np.zeros((count, count), np.float32))
        return tag_documents(documents, emissions, chain, self.labels, confidence=confidence)

    def save(self, folder: Path) -> None:
        """Write a Hugging Face checkpoint, in safetensors, and our settings beside it."""
        with _quiet():
            self.network.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        fields = {"encoding": self.labels.encoding, "types": self.labels.types}
        write_manifest(folder / MANIFEST, KIND, VERSION, {**fields, "window": self.window})

    @classmethod
    def load(cls, folder: Path, resources: Mapping[str, Path]) -> Self:
        """Read what `save` wrote."""
        stored = read_manifest(folder / MANIFEST, KIND, VERSION)
        labels = LabelSet(Encoding(stored["encoding"]), tuple(stored["types"]))
        return cls.from_checkpoint(str(folder), labels, stored["window"])

    @classmethod
    def from_checkpoint(cls, checkpoint: str, labels: LabelSet, window: int) -> Self:
        """Open a checkpoint as data alone. A head that does not fit the labels starts afresh."""
        with _quiet():
            # RoBERTa's pieces carry the space before a word, which lone words would lack.
            tokenizer = AutoTokenizer.from_pretrained(
                checkpoint, add_prefix_space=True, trust_remote_code=False
            )
            network = AutoModelForTokenClassification.from_pretrained(
                checkpoint,
                id2label=dict(enumerate(labels.names)),
                label2id={name: number for number, name in enumerate(labels.names)},
                ignore_mismatched_sizes=True,
                dtype=torch.float32,
                use_safetensors=True,
                trust_remote_code=False,
            )
        network.to("cuda" if torch.cuda.is_available() else "cpu")
        return cls(network, tokenizer, labels, min(window, tokenizer.model_max_length))


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the library's progress bars, and its warning that a new head is untrained."""
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(logging.ERROR)
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
