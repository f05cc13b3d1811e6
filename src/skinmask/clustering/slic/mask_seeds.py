"""The initial centers of SLIC inside a mask.

As in Irving, "maskSLIC: regional superpixel generation with application to local pathology
characterisation in medical images" (2016), seeds are spread evenly over the mask, and then relaxed
by k-means on position alone.
"""

import math

import numpy as np

from skinmask.array_types import IntArray, MaskArray
from skinmask.labeling.components import MaskComponents

_SAMPLES_PER_SEED = 48
_MIN_SEED_FRACTION = 0.9  # The seed count is at least this fraction of K, despite small islands.


def select_large_islands(
    mask: MaskArray, superpixel_count: int, min_size_factor: float
) -> tuple[MaskArray, int]:
    """Return `mask` without islands that are too small for a seed, and the number of seeds."""
    islands = MaskComponents(mask, connectivity=4)
    max_area, mean_area = islands.areas.max(), islands.areas.sum() / superpixel_count
    min_fraction = min(min_size_factor * mean_area / max_area, 1)
    is_large = islands.areas >= min_fraction * max_area
    seed_count = superpixel_count - int(np.count_nonzero(~is_large))
    seed_count = max(seed_count, math.ceil(_MIN_SEED_FRACTION * superpixel_count))
    return islands.select_by_area(min_fraction), min(seed_count, int(islands.areas[is_large].sum()))


def get_mask_seeds(mask: MaskArray, seed_count: int, random_seed: int | None) -> IntArray:
    """Return (seed_count, 2) positions that each have an equal area of `mask` around them.

    They lie at equal intervals of area along a path that sweeps each island in horizontal strips.
    """
    indices, rng = np.flatnonzero(mask), np.random.default_rng(random_seed or 0)
    interval = math.sqrt(len(indices) / seed_count)
    if (stride := len(indices) // (_SAMPLES_PER_SEED * seed_count)) > 1:
        starts = np.arange(0, len(indices) - stride + 1, stride)
        indices = indices[starts + rng.integers(stride, size=len(starts))]
    rows, columns = np.divmod(indices, mask.shape[1])
    islands = MaskComponents(mask, connectivity=4).compute_labels().take(indices)
    strips = ((rows - rows[0]) / interval).astype(np.int64)
    order = np.lexsort((np.where(strips % 2, -columns, columns), strips, islands))
    phase = 0.5 if random_seed is None else rng.random()
    ranks = (np.arange(seed_count) + phase) * len(order) / seed_count
    seed_indices = order[ranks.astype(np.int64)]
    return np.column_stack([rows[seed_indices], columns[seed_indices]])
