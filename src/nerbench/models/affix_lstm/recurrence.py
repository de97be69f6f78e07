"""One direction of an LSTM on the CPU, forward and backward, over sequences packed by time step.

Step `t` holds the nodes `steps[t]:steps[t + 1]`, longest sequence first, so node `j` of a step
continues node `j` of the step before. Gates are in torch's order: input, forget, cell, output.
"""

import numpy as np

from nerbench.corpus.encodings import Integers
from nerbench.crf.simd import Floats, kernel

F32 = np.float32
ONE = F32(1)


@kernel
def _tanh(x: F32) -> F32:
    """Lambert's continued fraction, which is within 1e-5 and, unlike libm's tanh, vectorises."""
    x = min(max(x, F32(-6.29)), F32(6.29))
    s = x * x
    above = F32(34459425) + s * (F32(4729725) + s * (F32(135135) + s * (F32(990) + s)))
    below = F32(34459425) + s * (F32(16216200) + s * (F32(945945) + s * (F32(13860) + s * F32(45))))
    return x * above / below


@kernel
def advance(
    projected: Floats,  # (table rows, 4 * size): the input's share of the gates
    rows: Integers,  # (nodes,): the table row that each node reads
    steps: Integers,
    recurrent: Floats,  # (size, 4 * size)
    slopes: Floats,  # (4 * size,): 1/2 for a sigmoid, which is (tanh(x / 2) + 1) / 2, else 1
    gates: Floats,  # (nodes, 4 * size), zero
    cells: Floats,  # (nodes, size)
    hidden: Floats,  # (nodes, size)
) -> None:
    """Fill `gates`, `cells` and `hidden`."""
    size = hidden.shape[1]
    for step in range(len(steps) - 1):
        start, end = steps[step], steps[step + 1]
        back = start - steps[step - 1] if step else 0
        if step:
            np.dot(hidden[start - back : end - back], recurrent, gates[start:end])
        for node in range(start, end):
            gate, given = gates[node], projected[rows[node]]
            for k in range(4 * size):
                gate[k] = slopes[k] * _tanh(slopes[k] * (gate[k] + given[k])) + ONE - slopes[k]
            for k in range(size):
                cells[node, k] = gate[k] * gate[2 * size + k]
            if step:
                for k in range(size):
                    cells[node, k] += gate[size + k] * cells[node - back, k]
        # One long loop vectorises better than a short one for each node.
        source, target = cells[start:end].ravel(), hidden[start:end].ravel()
        for k in range(len(source)):
            target[k] = _tanh(source[k])
        for node in range(start, end):
            for k in range(size):
                hidden[node, k] *= gates[node, 3 * size + k]


@kernel
def retreat(
    d_hidden: Floats,  # (nodes, size)
    rows: Integers,
    steps: Integers,
    recurrent: Floats,  # (4 * size, size)
    gates: Floats,
    cells: Floats,
    d_projected: Floats,  # zero
) -> None:
    """Replace `gates` by the gradient of their inputs, and sum that into `d_projected`."""
    size = cells.shape[1]
    d_later = np.zeros((steps[1], size), dtype=np.float32)
    d_cells = np.zeros((steps[1], size), dtype=np.float32)
    squashed = np.zeros((steps[1], size), dtype=np.float32)
    empty = np.zeros(size, dtype=np.float32)
    for step in range(len(steps) - 2, -1, -1):
        start, end = steps[step], steps[step + 1]
        source, target = cells[start:end].ravel(), squashed.ravel()
        for k in range(len(source)):
            target[k] = _tanh(source[k])
        for j in range(end - start):
            node = start + j
            before = cells[steps[step - 1] + j] if step else empty
            gate, d_cell = gates[node], d_cells[j]
            for k in range(size):
                d_state = d_hidden[node, k] + d_later[j, k]
                o, s = gate[3 * size + k], squashed[j, k]
                d_cell[k] += d_state * o * (ONE - s * s)
                gate[3 * size + k] = d_state * s * o * (ONE - o)
            for k in range(size):
                i, g = gate[k], gate[2 * size + k]
                gate[k] = d_cell[k] * g * i * (ONE - i)
                gate[2 * size + k] = d_cell[k] * i * (ONE - g * g)
            for k in range(size):
                f = gate[size + k]
                gate[size + k] = d_cell[k] * before[k] * f * (ONE - f)
                d_cell[k] *= f
            total = d_projected[rows[node]]
            for k in range(4 * size):
                total[k] += gate[k]
        if step:
            np.dot(gates[start:end], recurrent, d_later[: end - start])
