"""The feature CRF of NERPy (Lignos, 2020): a linear chain over windows of word features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from nerbench.corpus.documents import Document
from nerbench.errors import NerbenchError
from nerbench.features.extractor import BIAS
from nerbench.features.templates import FeatureSet, Template, read_templates
from nerbench.models.crf_tagger import CrfTagger
from nerbench.models.crf_training import CrfSettings, TrainingData
from nerbench.models.protocol import FitOptions, ResourceKind


@dataclass(frozen=True, kw_only=True)
class FeatureCrf(CrfSettings):
    """A feature set, and how to train on it."""

    features: FeatureSet = "default"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.templates:
            raise NerbenchError("the feature set has no features.")

    @cached_property
    def templates(self) -> list[Template]:
        """The features, each with its window."""
        return read_templates(self.features)

    @property
    def uses(self) -> frozenset[ResourceKind]:
        """The kinds of resource that its features read."""
        return frozenset(t.feature.needs for t in self.templates if t.feature.needs)

    def fit(
        self,
        train: Sequence[Document],
        dev: Sequence[Document] = (),
        options: FitOptions | None = None,
    ) -> CrfTagger:
        """Train on `train`. Nothing is decided on `dev`."""
        data = TrainingData(train, self.default_encoding, options or FitOptions())
        extractor, design = data.extract([BIAS, *self.templates])
        return data.tagger(extractor, self.train(design, data.gold, data.options))
