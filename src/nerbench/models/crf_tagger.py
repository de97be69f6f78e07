"""A trained CRF that finds mentions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from nerbench.arrays import Floats
from nerbench.corpus.documents import Document
from nerbench.corpus.encodings import Encoding, LabelSet
from nerbench.crf.chain import Chain
from nerbench.crf.design import Design
from nerbench.crf.tables import emissions
from nerbench.errors import NerbenchError
from nerbench.features.batch import Batch
from nerbench.features.contributions import Contribution, contributions
from nerbench.models.crf_core import CrfCore
from nerbench.models.decoding import tag_documents
from nerbench.models.pos_tagger import PosTagger
from nerbench.storage import read_manifest, write_manifest

FORMAT, VERSION = "CRF tagger", 1

#: Documents are tagged in batches of about this many tokens, which bounds the memory.
BATCH_TOKENS = 200_000


@dataclass(frozen=True)
class CrfTagger:
    """Features, weights and labels. A tagger with a second pass overrides `design`."""

    core: CrfCore
    labels: LabelSet
    #: Stands in for the POS column, where features read one and a sentence has none.
    pos_tagger: PosTagger | None = None

    @property
    def resources(self) -> Mapping[str, Path]:
        """The folders that its features read."""
        return self.core.extractor.resources

    @cached_property
    def chain(self) -> Chain:
        """The transition scores."""
        return self.core.weights.chain(len(self.labels))

    def batch(self, documents: Sequence[Document]) -> Batch:
        """The documents as its features see them."""
        batch = Batch(self.pos_tagger.complete(documents) if self.pos_tagger else documents)
        for name in self.core.extractor.columns:
            if len(batch) and not any(name in s.properties for s in batch.sentences):
                raise NerbenchError(
                    f'the model reads the column "{name}", which this text does not have.\n'
                    "Give it a corpus with that column, or train it without that feature."
                )
        return batch

    def design(self, batch: Batch) -> Design:
        """The attributes of every token."""
        return self.core.extractor.design(batch)

    def emissions(self, design: Design) -> Floats:
        """Each token's score for each label."""
        return emissions(design, self.core.weights, len(self.labels))

    def contributions(self, design: Design, token: int) -> list[Contribution]:
        """What each attribute of one of the joined tokens adds to its emissions."""
        return contributions(
            self.core.extractor, design, self.core.weights, token, len(self.labels)
        )

    def predict(self, documents: Sequence[Document], *, confidence: bool = False) -> list[Document]:
        """The documents with predicted mentions and, if asked, the probability of each."""
        tagged = []
        for group in _groups(documents):
            scores = self.emissions(self.design(self.batch(group)))
            tagged += tag_documents(group, scores, self.chain, self.labels, confidence=confidence)
        return tagged

    def save(self, folder: Path) -> None:
        """Write the tagger as JSON and safetensors."""
        self.core.save(folder, "mentions")
        if self.pos_tagger:
            self.pos_tagger.core.save(folder, "pos")
        fields = {
            "encoding": self.labels.encoding,
            "types": self.labels.types,
            "pos_tags": self.pos_tagger.tags if self.pos_tagger else None,
        }
        write_manifest(folder / "crf.json", FORMAT, VERSION, fields)

    @classmethod
    def load(cls, folder: Path, resources: Mapping[str, Path]) -> Self:
        """Read what `save` wrote, given where its resources are now."""
        fields = read_manifest(folder / "crf.json", FORMAT, VERSION)
        labels = LabelSet(Encoding.parse(fields["encoding"]), tuple(fields["types"]))
        tagger = cls(CrfCore.load(folder, "mentions", resources, len(labels)), labels)
        if not (tags := fields["pos_tags"]):
            return tagger
        return replace(
            tagger, pos_tagger=PosTagger(CrfCore.load(folder, "pos", {}, len(tags)), tags)
        )


def _groups(documents: Sequence[Document]) -> Iterator[Sequence[Document]]:
    start = tokens = 0
    for end, document in enumerate(documents, start=1):
        tokens += sum(len(sentence.tokens) for sentence in document.sentences)
        if tokens >= BATCH_TOKENS or end == len(documents):
            yield documents[start:end]
            start, tokens = end, 0
