"""Filters that relabel single pixels from their 8 neighbors. `labels` is a padded plane."""

import numpy as np

from skinmask.array_types import FloatArray, LabelArray, PixelArray
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel
from skinmask.labeling import IGNORE_LABEL

Neighbors = tuple[simd.Vector, ...]
Vote = tuple[simd.Vector, simd.Vector]  # These are a label and its count among the neighbors.

# A window bitmask has one bit for each pixel in the three rows around a vector, in row-major order.
_WINDOW_WIDTH = simd.LANES + 2
_WINDOW_ROW_BITS = sum(1 << row * _WINDOW_WIDTH for row in range(3))


@inline
def _load_neighbors(labels: LabelArray, y: int, x: int) -> Neighbors:
    """Return the 8 neighbors of the pixels from (y, x) on, in unpadded coordinates."""
    return (
        simd.load(labels, (y, x)), simd.load(labels, (y, x + 1)), simd.load(labels, (y, x + 2)),
        simd.load(labels, (y + 1, x)), simd.load(labels, (y + 1, x + 2)),
        simd.load(labels, (y + 2, x)), simd.load(labels, (y + 2, x + 1)),
        simd.load(labels, (y + 2, x + 2)),
    )  # fmt: skip


@inline
def _count_matches(label: simd.Vector, neighbors: Neighbors) -> simd.Vector:
    n0, n1, n2, n3, n4, n5, n6, n7 = neighbors  # A loop would spill the tuple to memory.
    count = simd.to_int8(label == n0) + (label == n1) + (label == n2) + (label == n3)
    return count + (label == n4) + (label == n5) + (label == n6) + (label == n7)


@inline
def _update_best(best: Vote, label: simd.Vector, neighbors: Neighbors) -> Vote:
    (best_label, best_count), count = best, _count_matches(label, neighbors)
    is_better = (count > best_count) & (label >= 0)
    return simd.where(is_better, label, best_label), simd.where(is_better, count, best_count)


@kernel
def apply_majority_filter(start: int, stop: int, labels: LabelArray, out: LabelArray) -> None:
    """Give a pixel the first most frequent label of its neighbors, if under half have its own."""
    for y in range(start, stop):
        for x in range(0, labels.shape[1] - 2, simd.LANES):
            label, neighbors = simd.load(labels, (y + 1, x + 1)), _load_neighbors(labels, y, x)
            count = _count_matches(label, neighbors)
            ignored_count = _count_matches(simd.to_int32(IGNORE_LABEL), neighbors)
            is_minority = (count + count + ignored_count < 8) & (label >= 0)
            n0, n1, n2, n3, n4, n5, n6, n7 = neighbors
            best = _update_best(_update_best((label, count), n0, neighbors), n1, neighbors)
            best = _update_best(_update_best(best, n2, neighbors), n3, neighbors)
            best = _update_best(_update_best(best, n4, neighbors), n5, neighbors)
            best_label, _ = _update_best(_update_best(best, n6, neighbors), n7, neighbors)
            simd.store(out, (y + 1, x + 1), simd.where(is_minority, best_label, label))


@inline
def _find_in_window(label: int, neighbors: Neighbors) -> int:
    """Return the window bitmask of the pixels that have `label`."""
    n0, _, n2, n3, n4, n5, _, n7 = neighbors
    top = simd.to_bitmask(n0 == label) | simd.to_bitmask(n2 == label) << 2
    middle = simd.to_bitmask(n3 == label) | simd.to_bitmask(n4 == label) << 2
    bottom = simd.to_bitmask(n5 == label) | simd.to_bitmask(n7 == label) << 2
    return top | middle << _WINDOW_WIDTH | bottom << 2 * _WINDOW_WIDTH


@kernel
def run_icm_sweep(
    start: int,
    stop: int,
    parity: int,
    labels: LabelArray,
    rgb: PixelArray,
    means: FloatArray,
    smoothness: float,
) -> None:
    """Apply iterated conditional modes in place to the rows 2 * i + parity, for i in start..stop.

    A pixel takes the label in its 3x3 window with the lowest energy: the RGB distance to the
    (classes, 3) `means`, plus `smoothness` levels for each differing neighbor. Its own label wins
    a tie. Rows of one parity are independent, and all pixels of a row change together.
    """
    width = rgb.shape[1]
    new_labels = np.empty(width, labels.dtype)
    for y in range(2 * start + parity, 2 * stop + parity, 2):
        for x in range(0, width, simd.LANES):
            label = best_label = simd.load(labels, (y + 1, x + 1))
            neighbors = _load_neighbors(labels, y, x)
            if simd.to_bitmask(_count_matches(label, neighbors) < 8):
                red, green, blue = simd.load_rgb(rgb, (y, x))
                min_energy = simd.to_float32(simd.MAX_FLOAT)
                pending = ((1 << min(width + 2 - x, _WINDOW_WIDTH)) - 1) * _WINDOW_ROW_BITS
                while pending:  # A window has few distinct labels, so each is evaluated once.
                    bit = np.uint32(simd.count_trailing_zeros(pending))
                    k = labels[y + bit // _WINDOW_WIDTH, x + bit % _WINDOW_WIDTH]
                    pending &= ~_find_in_window(k, neighbors)
                    if k < 0:
                        continue
                    count, is_current = _count_matches(simd.to_int32(k), neighbors), label == k
                    distance = simd.squared_norm(
                        red - means[k, 0], green - means[k, 1], blue - means[k, 2]
                    )
                    energy = simd.sqrt(distance) - count * smoothness
                    energy = simd.where(is_current | (count > 0), energy, np.inf)
                    is_better = (energy < min_energy) | (is_current & (energy == min_energy))
                    best_label = simd.where(is_better, k, best_label)
                    min_energy = simd.minimum(energy, min_energy)
            simd.store(new_labels, x, simd.where(label >= 0, best_label, label))
        for x in range(width):
            labels[y + 1, x + 1] = new_labels[x]
