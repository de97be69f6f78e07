"""A trained network, and how it is stored."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.torch
import torch

from nerbench.corpus.documents import Document, sentence_bounds, sentences_of
from nerbench.corpus.encodings import Encoding, LabelSet
from nerbench.crf.chain import Chain
from nerbench.errors import InputError
from nerbench.models.affix_lstm.cores import cores
from nerbench.models.affix_lstm.network import Network
from nerbench.models.affix_lstm.settings import AffixLstm
from nerbench.models.affix_lstm.text import Text
from nerbench.models.affix_lstm.vocabulary import Vocabulary
from nerbench.models.decoding import tag_documents
from nerbench.resources.vectors import VectorTable, WordVectors
from nerbench.storage import read_manifest, write_manifest

FORMAT, VERSION = "affix BiLSTM-CRF", 1
MANIFEST, WEIGHTS = "network.json", "weights.safetensors"

#: The network sees about this many tokens at once, which bounds its memory.
BLOCK_TOKENS = 2**14


@dataclass(frozen=True)
class AffixLstmTagger:
    """Tags on the device that its network is on, which after `load` is the CPU."""

    vocabulary: Vocabulary
    labels: LabelSet
    network: Network

    @property
    def resources(self) -> Mapping[str, Path]:
        """The pretrained vectors."""
        tables = self.vocabulary.vectors.tables
        return {f"vectors-{number}": table.folder for number, table in enumerate(tables)}

    def predict(self, documents: Sequence[Document], *, confidence: bool = False) -> list[Document]:
        """The documents with predicted mentions and, if asked, the probability of each."""
        return self.tag(documents, self.blocks(documents), confidence=confidence)

    def blocks(self, documents: Sequence[Document]) -> Iterator[Text]:
        """The documents' sentences, encoded, in runs of about `BLOCK_TOKENS`."""
        sentences = [sentence for sentence in sentences_of(documents) if sentence.tokens]
        numbers = sentence_bounds(sentences)[:-1] // BLOCK_TOKENS
        starts = np.unique(numbers, return_index=True)[1].tolist()
        for start, end in pairwise([*starts, len(sentences)]):
            yield self.vocabulary.encode(sentences[start:end])

    def tag(
        self, documents: Sequence[Document], blocks: Iterable[Text], *, confidence: bool = False
    ) -> list[Document]:
        """What `predict` does, for documents whose `blocks` are at hand."""
        with cores(), torch.no_grad():
            scores = [self.network(block).numpy(force=True) for block in blocks]
        emissions = np.concatenate([np.empty((0, len(self.labels)), dtype=np.float32), *scores])
        chain = Chain(*(part.numpy(force=True) for part in self.network.chain))
        return tag_documents(documents, emissions, chain, self.labels, confidence=confidence)

    def save(self, folder: Path) -> None:
        """Write the settings and vocabulary as JSON, and the weights as safetensors."""
        fields = {
            "settings": asdict(self.vocabulary.settings),
            "encoding": self.labels.encoding,
            "types": self.labels.types,
            "vectors": list(self.resources),
            "keys": self.vocabulary.keys,
        }
        write_manifest(folder / MANIFEST, FORMAT, VERSION, fields)
        # Copies, because on a GPU the weights of an LSTM share one buffer.
        weights = {name: w.to("cpu", copy=True) for name, w in self.network.state_dict().items()}
        (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))

    @classmethod
    def load(cls, folder: Path, resources: Mapping[str, Path]) -> Self:
        """Read what `save` wrote."""
        fields = read_manifest(folder / MANIFEST, FORMAT, VERSION)
        vectors = WordVectors([VectorTable(resources[name]) for name in fields["vectors"]])
        vocabulary = Vocabulary(AffixLstm(**fields["settings"]), fields["keys"], vectors)
        labels = LabelSet(Encoding(fields["encoding"]), tuple(fields["types"]))
        network = Network(vocabulary, len(labels))
        try:
            network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
        except (OSError, RuntimeError, safetensors.SafetensorError):
            cause = "the weights are missing, damaged or made for other vectors."
            raise InputError(folder / WEIGHTS, cause, remedy="Copy the model again.") from None
        return cls(vocabulary, labels, network)
