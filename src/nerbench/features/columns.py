"""Features that a corpus's own columns give."""

from dataclasses import dataclass

import numpy as np

from nerbench.features.attributes import Attributes
from nerbench.features.batch import Batch
from nerbench.features.feature import TokenFeature


@dataclass(frozen=True)
class Column(TokenFeature):
    """The token's value of a property, such as its part of speech or its chunk tag."""

    name: str = "pos"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)

    def extract(self, batch: Batch, resource: None) -> Attributes:
        values, numbers = batch.column(self.name)
        return Attributes(np.arange(len(batch)), numbers, values)


class Bias(TokenFeature):
    """An attribute that every token has."""

    def extract(self, batch: Batch, resource: None) -> Attributes:
        return Attributes.flags(np.ones(len(batch), dtype=np.bool_))
