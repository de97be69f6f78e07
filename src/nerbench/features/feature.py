"""The two kinds of feature. Each is a frozen dataclass whose fields are its arguments."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from nerbench.features.attributes import Attributes
from nerbench.features.batch import Batch
from nerbench.resources.kinds import ResourceKind


def class_path(kind: type) -> str:
    """`module:Class`, as entry points spell it."""
    return f"{kind.__module__}:{kind.__qualname__}"


class Feature:
    """What both kinds share. A feature keeps no state: a stored model has only its arguments."""

    #: The resource that `extract` is given: `WordVectors`, a list of `BrownClusters` or a
    #: `KnowledgeBase`. Where a run has none, the feature is left out.
    needs: ClassVar[ResourceKind | None] = None
    #: The kind of knowledge that it brings, for `model.categories` and for explanations.
    category: ClassVar[str] = "agnostic"
    #: Every feature class that has been imported, by `module:Class`.
    imported: ClassVar[dict[str, type["Feature"]]] = {}

    def __init_subclass__(cls) -> None:
        Feature.imported[class_path(cls)] = cls

    @property
    def columns(self) -> tuple[str, ...]:
        """The token properties that it reads. Where a corpus lacks one, the feature is left out."""
        return ()

    def lack_in(self, resource: Any) -> str | None:
        """Why the resource is of no use to it, if so. The feature is then left out."""
        return None


class WordFeature(Feature, ABC):
    """A feature of the word alone, which is computed once for all its occurrences."""

    @abstractmethod
    def extract(self, words: Sequence[str], resource: Any) -> Attributes:
        """The attributes of these distinct words, with a row for each."""


class TokenFeature(Feature, ABC):
    """A feature of a token in its sentence and document."""

    @abstractmethod
    def extract(self, batch: Batch, resource: Any) -> Attributes:
        """The attributes of the batch's joined tokens, with a row for each."""
