"""The attributes that speak most strongly for each type."""

from collections.abc import Iterator
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from nerbench.explanation.decisions import linear
from nerbench.explanation.wording import in_words, whose
from nerbench.models.crf_tagger import CrfTagger
from nerbench.models.protocol import Tagger


class Strength(NamedTuple):
    """By how much an attribute's weight for `label` exceeds its weight for O."""

    lead: float
    label: str
    category: str
    text: str


def strongest(tagger: Tagger, count: int) -> dict[str, list[Strength]]:
    """For each type, the `count` strongest attributes. A vector's dimensions are not listed."""
    crf = linear(tagger)
    return {
        kind: nlargest(count, _candidates(crf, number, count))
        for number, kind in enumerate(crf.labels.types)
    }


def _candidates(crf: CrfTagger, kind: int, count: int) -> Iterator[Strength]:
    seen = crf.core.weights.labels
    own = np.flatnonzero((crf.labels.parts[1][seen] == kind) & (seen > 0))
    if not len(own):
        return
    for members, block in zip(crf.core.extractor.blocks, crf.core.weights.blocks, strict=True):
        named = [(member.template, name) for member in members for name in member.names]
        attributes = np.repeat(np.arange(len(named)), np.diff(block.bounds))
        places, labels = np.divmod(block.columns, len(seen))
        window = members[0].template.window
        outside = np.zeros((len(named), len(window)))
        is_outside = seen[labels] == 0
        outside[attributes[is_outside], places[is_outside]] = block.values[is_outside]
        cells = np.flatnonzero(np.isin(labels, own))
        leads = block.values[cells] - outside[attributes[cells], places[cells]]
        for best in np.argsort(-leads)[:count]:
            cell = cells[best]
            (template, name), offset = named[attributes[cell]], window[places[cell]]
            text = in_words(template.name, name)
            yield Strength(
                float(leads[best]),
                crf.labels.names[seen[labels[cell]]],
                template.feature.category,
                f"{whose(offset)}: {text}" if offset else text,
            )
