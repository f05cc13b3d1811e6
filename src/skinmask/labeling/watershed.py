"""Splitting a blob at its constrictions, by a watershed of its distance transform."""

import numpy as np

from skinmask.array_types import IntArray, LabelArray, MaskArray
from skinmask.jit.decorators import kernel
from skinmask.labeling import IGNORE_LABEL
from skinmask.labeling.union_find import find_root

_STRAIGHT_STEP, _DIAGONAL_STEP = 5, 7  # A chamfer metric, within 8% of the Euclidean distance.


def split_at_constrictions(mask: MaskArray, min_width_ratio: float) -> LabelArray:
    """Label the lobes of `mask`, whose holes are filled first; the background is -1.

    Two lobes are not merged if the constriction between them is narrower than `min_width_ratio`
    times the narrower lobe. Labels are not consecutive.
    """
    padded = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2), np.int32)
    padded[1:-1, 1:-1] = mask
    _transform_distances(padded, _find_exterior(padded))
    order = np.argsort(-padded.ravel().astype(np.int16), kind="stable")[: np.count_nonzero(padded)]
    labels = _flood_basins(padded, order, min_width_ratio).reshape(padded.shape)[1:-1, 1:-1]
    return np.where(mask, labels, IGNORE_LABEL)


@kernel
def _find_exterior(plane: IntArray) -> MaskArray:
    """Return the zeros of `plane` that are 4-connected to its first pixel."""
    height, width = plane.shape
    exterior, stack = np.zeros((height, width), np.bool_), np.zeros(plane.size, np.int64)
    exterior[0, 0], stack_size = True, 1
    while stack_size:
        stack_size -= 1
        y, x = divmod(stack[stack_size], width)
        for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            is_inside = 0 <= row < height and 0 <= column < width
            if is_inside and not (plane[row, column] or exterior[row, column]):
                exterior[row, column], stack[stack_size] = True, row * width + column
                stack_size += 1
    return exterior


@kernel
def _transform_distances(out: IntArray, exterior: MaskArray) -> None:
    """Write each pixel's distance to `exterior`, which must include the border."""
    height, width = out.shape
    for y in range(height):
        for x in range(width):
            out[y, x] = 0 if exterior[y, x] else _STRAIGHT_STEP * (height + width)
    for step in (1, -1):
        for i in range(1, height - 1):
            for j in range(1, width - 1):
                y, x = (i, j) if step > 0 else (height - 1 - i, width - 1 - j)
                straight = min(out[y - step, x], out[y, x - step]) + _STRAIGHT_STEP
                diagonal = min(out[y - step, x - 1], out[y - step, x + 1]) + _DIAGONAL_STEP
                out[y, x] = min(out[y, x], min(straight, diagonal))


@kernel
def _flood_basins(distances: IntArray, order: IntArray, min_width_ratio: float) -> IntArray:
    """Return the flat index of each pixel's peak. `order` lists pixels by descending distance."""
    width, heights = distances.shape[1], distances.reshape(-1)
    parents = np.full(len(heights), IGNORE_LABEL, np.int32)
    for pixel in order:
        parents[pixel] = pixel
        for step in (-1, 1, -width, width, -width - 1, -width + 1, width - 1, width + 1):
            if parents[pixel + step] < 0:
                continue
            lower, higher = find_root(parents, pixel), find_root(parents, pixel + step)
            if heights[lower] > heights[higher]:
                lower, higher = higher, lower
            if heights[pixel] >= min_width_ratio * heights[lower]:
                parents[lower] = higher
    for pixel in order:
        parents[pixel] = find_root(parents, pixel)
    return parents
