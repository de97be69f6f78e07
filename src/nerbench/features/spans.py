"""From spans, such as gazetteer matches and first-pass mentions, to the tokens in them."""

from typing import NamedTuple

import numpy as np

from nerbench.arrays import Integers, joined_ranges
from nerbench.knowledge.names import positions

#: `knowledge.names.POSITIONS`, in words.
PLACES = ("first word", "inner word", "last word", "whole name")


class Members(NamedTuple):
    """Token `tokens[i]` stands at `PLACES[places[i]]` of span `spans[i]`."""

    tokens: Integers
    spans: Integers
    places: Integers


def members(starts: Integers, ends: Integers) -> Members:
    """Every token of every span. Spans may overlap."""
    lengths = ends - starts
    spans = np.repeat(np.arange(len(starts)), lengths)
    return Members(joined_ranges(starts, lengths), spans, positions(lengths))
