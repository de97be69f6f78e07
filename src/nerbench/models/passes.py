"""Training and tagging in two passes, where the second reads the mentions of the first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np

from nerbench.corpus.encodings import LabelSet, Spans
from nerbench.crf.design import Design
from nerbench.crf.tables import emissions
from nerbench.crf.weights import Weights
from nerbench.features.batch import Batch
from nerbench.features.extractor import Extractor
from nerbench.features.second_pass import FirstPass
from nerbench.features.templates import Template
from nerbench.models.crf_core import CrfCore
from nerbench.models.crf_tagger import CrfTagger
from nerbench.models.crf_training import CrfSettings, TrainingData
from nerbench.models.decoding import best_spans

FIRST_PASS_FILE = "first_pass.safetensors"


@dataclass(frozen=True, kw_only=True)
class TwoPassTagger(CrfTagger):
    """A CRF whose first blocks of attributes also have weights of their own: the first pass."""

    first_weights: Weights

    def design(self, batch: Batch) -> Design:
        """The attributes of every token, with those that follow from the first pass."""
        blocks, cut = self.core.extractor.blocks, len(self.first_weights.blocks)
        design = Extractor(blocks[:cut]).design(batch)
        FirstPass.attach(
            batch, _predict(design, self.first_weights, self.labels), self.labels.types
        )
        return design + Extractor(blocks[cut:]).design(batch)

    def save(self, folder: Path) -> None:
        """Write the tagger as JSON and safetensors."""
        super().save(folder)
        self.first_weights.save(folder / FIRST_PASS_FILE)

    @classmethod
    def load(cls, folder: Path, resources: Mapping[str, Path]) -> Self:
        """Read what `save` wrote, given where its resources are now."""
        second, path = CrfTagger.load(folder, resources), folder / FIRST_PASS_FILE
        weights = Weights.load(path)
        extractor = Extractor(second.core.extractor.blocks[: len(weights.blocks)])
        CrfCore(extractor, weights).check(path, len(second.labels))
        return cls(second.core, second.labels, second.pos_tagger, first_weights=weights)


def fit_two_passes(
    settings: CrfSettings,
    data: TrainingData,
    extractor: Extractor,
    design: Design,
    second: Sequence[Template],
    folds: int,
) -> TwoPassTagger:
    """Train both passes. The second learns from predictions as fallible as those on new text."""
    weights = settings.train(design, data.gold, data.options, "first pass")
    FirstPass.attach(data.batch, _out_of_fold(settings, data, design, folds), data.labels.types)
    further, columns = data.extract(second)
    final = settings.train(design + columns, data.gold, data.options, "second pass", weights)
    tagger = data.tagger(extractor + further, final)
    return TwoPassTagger(tagger.core, tagger.labels, tagger.pos_tagger, first_weights=weights)


def _out_of_fold(settings: CrfSettings, data: TrainingData, design: Design, folds: int) -> Spans:
    """The mentions that models find in the documents that they were not trained on.

    A fold is a run of neighbouring documents, since those tend to share their names.
    """
    sentences = np.arange(len(design.bounds) - 1)
    cuts = data.batch.context_sentences
    if len(cuts) <= 2:  # A single document can only be cut between its sentences.
        cuts = np.arange(len(design.bounds))
    cuts = np.unique(cuts[np.linspace(0, len(cuts) - 1, folds + 1).round().astype(np.int64)])
    found = [np.zeros((3, 0), dtype=np.int64)]
    for number, (start, end) in enumerate(pairwise(cuts), start=1):
        rest = np.delete(sentences, slice(start, end))
        if len(gold := data.gold[design.tokens(rest)]):
            weights = settings.train(design.select(rest), gold, data.options, f"fold {number}")
            spans = _predict(design.select(sentences[start:end]), weights, data.labels)
            origin = design.bounds[start]
            found.append(np.array([spans.starts + origin, spans.ends + origin, spans.types]))
    return Spans(*np.hstack(found))


def _predict(design: Design, weights: Weights, labels: LabelSet) -> Spans:
    scores = emissions(design, weights, len(labels))
    return best_spans(scores, design.bounds, weights.chain(len(labels)), labels)
