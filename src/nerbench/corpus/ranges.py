"""Many ranges of indices as one array."""

import numpy as np
from numpy.typing import NDArray


def joined_ranges(starts: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """The indices `start:start + size` of each range, one range after another."""
    indices: NDArray[np.int64] = np.repeat(starts + sizes - np.cumsum(sizes), sizes)
    indices += np.arange(len(indices))
    return indices
