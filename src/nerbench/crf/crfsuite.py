"""Training by CRFsuite itself, with any of its algorithms, into our weights.

Attributes and labels go to it as numbers, since it cuts a name at NUL. Weights are read from its
binary model, since its dump rounds them.
"""

import ctypes
import sys
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pycrfsuite
from scipy import sparse

from nerbench.arrays import Integers
from nerbench.crf.design import Block, Design, neighbours
from nerbench.crf.weights import Weights
from nerbench.errors import NerbenchError, unknown_choice

DIGITS = 10
#: Tokens whose attributes are spelt out at a time.
BATCH_TOKENS = 2_000

_WEIGHT = np.dtype(
    [("is_transition", "<u4"), ("source", "<u4"), ("label", "<u4"), ("value", "<f8")]
)


def check(algorithm: str, parameters: Mapping[str, Any]) -> None:
    """Refuse the parameters that CRFsuite does not know, or would read as 0."""
    defaults = pycrfsuite.Trainer(algorithm).get_params()
    for name, value in parameters.items():
        choices = [known for known in defaults if not known.startswith("feature.")]
        if name not in choices:
            raise unknown_choice(f"parameter of {algorithm}", name, choices)
        if isinstance(value, str) != isinstance(defaults[name], str):
            raise NerbenchError(f'{name} cannot be "{value}".\nIts default is {defaults[name]}.')


def train(
    design: Design,
    gold: Integers,
    algorithm: str,
    parameters: Mapping[str, Any],
    seed: int = 0,
    report: Callable[[int, float], None] = lambda iteration, loss: None,
) -> Weights:
    """Train with those of `parameters` that the algorithm has."""

    class Trainer(pycrfsuite.Trainer):  # type: ignore[misc]
        def message(self, message: str) -> None:
            if self.logparser.feed(message) == "iteration":
                last = self.logparser.last_iteration
                report(last["num"], last.get("loss", np.nan))

    support, trainer = Weights.support(design, gold), Trainer(algorithm)
    # By default it drops each weight whose values sum below zero: half of a vector's.
    settings = {"feature.minfreq": -1e30, **parameters}
    trainer.set_params({name: settings[name] for name in trainer.params() if name in settings})
    labels = [f"{label:0{DIGITS}}" for label in np.searchsorted(support.labels, gold).tolist()]
    for tokens, items in _sentences(design):
        trainer.append(items, labels[tokens])
    # Its online algorithms shuffle with C's rand(), to which the seeds 0 and 1 are the same.
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).srand(seed % 2**30 + 1)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "model"
        trainer.train(str(path))
        if not path.exists():
            raise NerbenchError(
                f"CRFsuite's {algorithm} wrote no model.\n{trainer.logparser.log[-1]}"
            )
        return _read_weights(path.read_bytes(), design, support)


def _width(block: Block) -> int:
    return block.attribute_count + int(block.dense.shape[1])


def _table(block: Block) -> sparse.csr_array:
    """The block's rows, sparse attributes first, and an empty row for -1 to select."""
    values, cells = block.entries.values, (block.entries.rows, block.entries.cell_attributes)
    shape = len(block.dense) + 1, block.attribute_count
    dense = sparse.csr_array(np.pad(block.dense, ((0, 1), (0, 0))))
    return sparse.hstack([sparse.csr_array((values, cells), shape), dense], format="csr")


def _sentences(design: Design) -> Iterator[tuple[slice, list[dict[bytes, float]]]]:
    """Each sentence's tokens and their attributes, numbered by block, offset and attribute."""
    parts = []
    for block in design.blocks:
        table, rows = _table(block), np.append(block.rows, -1)
        parts += [(table, rows[neighbours(design.bounds, offset)]) for offset in block.window]
    count = sum(table.shape[1] for table, _ in parts)
    names = np.array([b"%0*d" % (DIGITS, number) for number in range(count)], dtype=object)
    bounds = np.unique(design.bounds)
    cuts = np.searchsorted(bounds, np.arange(0, len(design), BATCH_TOKENS))
    for first, last in pairwise(np.unique([*cuts, len(bounds) - 1])):
        origin = bounds[first]
        tokens = sparse.hstack([table[rows[origin : bounds[last]]] for table, rows in parts], "csr")
        keys, values = names[tokens.indices].tolist(), tokens.data.tolist()
        ranges = pairwise(tokens.indptr.tolist())
        items = [dict(zip(keys[a:b], values[a:b], strict=True)) for a, b in ranges]
        for start, end in pairwise(bounds[first : last + 1].tolist()):
            yield slice(start, end), items[start - origin : end - origin]


def _read_numbers(model: bytes, start: int) -> Integers:
    """The number that each id stands for, in the CQDB string table at `start`."""
    count, offset = np.frombuffer(model, "<u4", 2, start + 16).tolist()
    records = start + np.frombuffer(model, "<u4", count, start + offset).astype(np.int64)
    digits = np.frombuffer(model, np.uint8)[records[:, None] + 8 + np.arange(DIGITS)] - ord("0")
    numbers: Integers = digits @ 10 ** np.arange(DIGITS)[::-1]
    return numbers


def _read_weights(model: bytes, design: Design, support: Weights) -> Weights:
    weights_at, labels_at, attributes_at = np.frombuffer(model, "<u4", 3, 28).tolist()
    [count] = np.frombuffer(model, "<u4", 1, weights_at + 8).tolist()
    found = np.frombuffer(model, _WEIGHT, count, weights_at + 12)
    moves, states = found[found["is_transition"] == 1], found[found["is_transition"] == 0]
    labels = _read_numbers(model, labels_at)
    weights = support.over(np.zeros(support.size, dtype=np.float32))
    weights.transitions[labels[moves["source"]], labels[moves["label"]]] = moves["value"]
    numbers = _read_numbers(model, attributes_at)[states["source"]]
    for block, target in zip(design.blocks, weights.blocks, strict=True):
        size = len(block.window) * _width(block)
        here = (numbers >= 0) & (numbers < size)
        offsets, attributes = np.divmod(numbers[here], _width(block))
        columns, values = (
            offsets * len(labels) + labels[states["label"][here]],
            states["value"][here],
        )
        dense = attributes >= block.attribute_count
        target.dense[attributes[dense] - block.attribute_count, columns[dense]] = values[dense]
        cells = attributes[~dense] * target.dense.shape[1] + columns[~dense]
        target.values[np.searchsorted(target.cells, cells)] = values[~dense]
        numbers = numbers - size
    return weights
