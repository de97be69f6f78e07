"""Each attribute's share in a token's emission scores."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nerbench.arrays import Doubles
from nerbench.crf.design import Block, Design
from nerbench.crf.weights import BlockWeights, Weights
from nerbench.features.blocks import Vocabulary
from nerbench.features.extractor import Extractor
from nerbench.features.templates import Template


class Contribution(NamedTuple):
    """What one attribute adds to each label's score. A dense vector counts as one attribute."""

    group: str
    feature: str
    offset: int
    name: str
    value: float
    #: The value times the weight, for each label.
    scores: Doubles


def contributions(
    extractor: Extractor, design: Design, weights: Weights, token: int, label_count: int
) -> list[Contribution]:
    """The attributes of a token that training saw. Their scores add up to its emissions."""
    sentence = np.searchsorted(design.bounds, token, side="right")
    start, end = design.bounds[sentence - 1 : sentence + 1]
    seen, found = len(weights.labels), []
    for members, block, learnt in zip(extractor.blocks, design.blocks, weights.blocks, strict=True):
        for k, offset in enumerate(block.window):
            if not start <= token + offset < end:
                continue
            for template, name, value, row in _of_row(members, block, learnt, token + offset):
                scores = np.zeros(label_count)
                scores[weights.labels] = value * row[k * seen : (k + 1) * seen]
                found.append(
                    Contribution(template.group, template.name, offset, name, value, scores)
                )
    return found


def _of_row(
    members: Sequence[Vocabulary], block: Block, weights: BlockWeights, token: int
) -> Iterator[tuple[Template, str, float, Doubles]]:
    """The attributes in a token's row of the table, each with its weights for every column."""
    row, entries = block.rows[token], block.entries
    cells = np.flatnonzero(entries.rows == row)
    attributes = entries.attributes[np.searchsorted(entries.bounds, cells, side="right") - 1]
    first = dimension = 0
    for member in members:
        for attribute, value in zip(attributes, entries.values[cells].tolist(), strict=True):
            if first <= attribute < first + len(member.names):
                own = slice(*weights.bounds[attribute : attribute + 2])
                columns = np.zeros(weights.dense.shape[1])
                columns[weights.columns[own]] = weights.values[own]
                yield member.template, member.names[attribute - first], value, columns
        dense = slice(dimension, dimension + member.dimensions)
        if (vector := block.dense[row, dense].astype(np.float64)).any():
            yield member.template, "vector", 1.0, vector @ weights.dense[dense]
        first, dimension = first + len(member.names), dense.stop
