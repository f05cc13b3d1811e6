"""The boundaries between labels."""

import numpy as np

from skinmask.array_types import Array, MaskArray


def find_boundaries(labels: Array) -> MaskArray:
    """Return the pixels of (H, W) `labels` that differ from their right or lower neighbor."""
    boundaries = np.zeros(labels.shape, np.bool_)
    boundaries[:-1] = labels[:-1] != labels[1:]
    boundaries[:, :-1] |= labels[:, :-1] != labels[:, 1:]
    return boundaries
