"""SLIC's assignment and update steps, in which each center searches only its own window.

`centers` is (K, FEATURE_COUNT) float32, with colors in levels and positions in pixels. The kernels
run on a lattice whose point (i, j) is the pixel (origin + step * i, origin + step * j).
"""

from typing import NamedTuple

import numpy as np

from skinmask.array_types import FloatArray, IntArray, LabelArray, MaskArray, PixelArray
from skinmask.clustering.features import COLUMN, FEATURE_COUNT, ROW
from skinmask.color.spaces import convert_rows
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel

_STRIP_HEIGHT = simd.LANES  # A strip fits in the CPU cache, and its row indices fit in a vector.
_FIXED_POINT_SCALE = 256  # Colors are summed as integers, so that the order has no effect.

_TOP, _BOTTOM, _LEFT, _RIGHT = range(4)  # These are the columns of `Candidates.windows`.
_LABEL = _SIZE = FEATURE_COUNT  # This column follows the features in the candidates and the sums.
_BLOCK_LABEL = 3  # This column follows the three channels of a block's candidates.
_VERTICAL, _HORIZONTAL = range(2)


class SearchSettings(NamedTuple):
    """The search window, the distance measure and the lattice.

    Attributes:
        radius: Half the side length of a window, in pixels.
        spatial_scale: The factor on spatial distances, in levels per pixel.
        is_squared: Whether the color and spatial distances are squared before they are added.
        origin: The row and column of the first lattice point, in pixels.
        step: The lattice spacing, in pixels.
    """

    radius: float
    spatial_scale: float
    is_squared: bool
    origin: int = 0
    step: int = 1


class Candidates(NamedTuple):
    """The centers, sorted by the top row of their windows.

    Attributes:
        centers: (K, FEATURE_COUNT + 1) float32, the features and the label of each center.
        windows: (K, 4) int32, the top, bottom, left and right of each window on the lattice.
        started_counts: For each lattice row, the number of windows that start above it.
        finished_counts: For each lattice row, the number of leading windows that end above it.
    """

    centers: FloatArray
    windows: IntArray
    started_counts: IntArray
    finished_counts: IntArray


@inline
def _get_window_range(center: float, search: SearchSettings, length: int) -> tuple[int, int]:
    """Return the start and stop of the lattice points within the radius, along one axis."""
    low = np.ceil((center - search.radius - search.origin) / search.step)
    high = np.floor((center + search.radius - search.origin) / search.step)
    return min(max(int(low), 0), length), min(int(high) + 1, length)


@kernel
def sort_centers_by_row(
    centers: FloatArray, search: SearchSettings, height: int, width: int
) -> Candidates:
    """Return the candidates for a lattice of `height` x `width` points, by a counting sort."""
    center_count = len(centers)
    offsets, tops = np.zeros(height + 3, np.int32), np.empty(center_count, np.uint32)
    for k in range(center_count):
        tops[k], _ = _get_window_range(centers[k, ROW], search, height)
        offsets[tops[k] + 2] += 1
    for y in range(height + 2):
        offsets[y + 1] += offsets[y]
    sorted_centers = np.empty((center_count, _LABEL + 1), np.float32)
    windows = np.empty((center_count, 4), np.int32)
    for k in range(center_count):
        i = np.uint32(offsets[tops[k] + 1])
        offsets[tops[k] + 1] += 1
        for feature in range(FEATURE_COUNT):
            sorted_centers[i, feature] = centers[k, feature]
        sorted_centers[i, _LABEL] = k
        windows[i, _TOP], windows[i, _BOTTOM] = _get_window_range(centers[k, ROW], search, height)
        windows[i, _LEFT], windows[i, _RIGHT] = _get_window_range(centers[k, COLUMN], search, width)
    finished_counts, finished_count = np.empty(height, np.int32), 0
    for y in range(height):
        while finished_count < center_count and windows[finished_count, _BOTTOM] <= y:
            finished_count += 1
        finished_counts[y] = finished_count
    return Candidates(sorted_centers, windows, offsets, finished_counts)


@inline
def _group_by_block(
    windows: IntArray, start: int, stop: int, width: int
) -> tuple[IntArray, IntArray]:
    """List the candidates start..stop whose windows overlap each block of LANES columns.

    Returns their (blocks, maximum count) indices, in ascending order, and the (blocks,) counts.
    """
    counts = np.zeros(width // simd.LANES + 2, np.uint32)
    for k in range(start, stop):
        counts[np.uint32(windows[k, _LEFT]) // simd.LANES] += 1
        counts[np.uint32(windows[k, _RIGHT] + simd.LANES - 1) // simd.LANES] -= 1
    max_count = running_count = np.uint32(0)
    for block in range(len(counts)):
        running_count = np.uint32(running_count + counts[block])
        max_count, counts[block] = max(max_count, running_count), 0
    indices = np.empty((len(counts), max_count), np.uint32)
    for k in range(start, stop):
        stop_block = (windows[k, _RIGHT] + simd.LANES - 1) // simd.LANES
        for block in range(windows[k, _LEFT] // simd.LANES, stop_block):
            indices[np.uint32(block), counts[np.uint32(block)]] = k
            counts[np.uint32(block)] += 1
    return indices, counts


@inline
def _compute_axis_distances(
    first_point: int, center: float, start: int, stop: int, search: SearchSettings
) -> simd.Vector:
    """Return the scaled, squared offsets of LANES points; they are infinite outside start..stop."""
    points = simd.iota(first_point)
    offset = (points * search.step + search.origin - center) * search.spatial_scale
    return simd.where((points >= start) & (points < stop), offset * offset, np.inf)


@kernel
def _assign_to_nearest_center(
    top: int,
    bottom: int,
    row_offset: int,
    planes: FloatArray,
    candidates: Candidates,
    search: SearchSettings,
    labels: LabelArray,
) -> None:
    """Label a strip of lattice rows with the nearest center in range, or with K if there is none.

    The (rows, 3, W) `planes` and the (rows, W) `labels` start at the lattice row `row_offset`.
    """
    centers, windows, started_counts, finished_counts = candidates
    width = labels.shape[1]
    indices, counts = _group_by_block(windows, finished_counts[top], started_counts[bottom], width)
    colors = np.empty((indices.shape[1], _BLOCK_LABEL + 1), np.float32)
    axis_distances = np.empty((indices.shape[1], 2, simd.LANES), np.float32)
    for x in range(0, width, simd.LANES):
        block = np.uint32(x // simd.LANES)
        count = counts[block]
        for i in range(count):
            k = indices[block, i]
            vertical = _compute_axis_distances(
                top, centers[k, ROW], windows[k, _TOP], windows[k, _BOTTOM], search
            )
            horizontal = _compute_axis_distances(
                x, centers[k, COLUMN], windows[k, _LEFT], windows[k, _RIGHT], search
            )
            simd.store(axis_distances, (i, _VERTICAL, 0), vertical)
            simd.store(axis_distances, (i, _HORIZONTAL, 0), horizontal)
            colors[i, 0], colors[i, 1] = centers[k, 0], centers[k, 1]
            colors[i, 2], colors[i, _BLOCK_LABEL] = centers[k, 2], centers[k, _LABEL]
        start = stop = np.uint32(0)
        for y in range(top, bottom):
            while stop < count and indices[block, stop] < started_counts[y + 1]:
                stop += np.uint32(1)
            while start < stop and indices[block, start] < finished_counts[y]:
                start += np.uint32(1)
            row, strip_row = y - row_offset, np.uint32(y - top)
            c0, c1 = simd.load(planes, (row, 0, x)), simd.load(planes, (row, 1, x))
            c2 = simd.load(planes, (row, 2, x))
            min_distance, label = simd.to_float32(simd.MAX_FLOAT), simd.to_float32(len(centers))
            for i in range(start, stop):
                horizontal = simd.load(axis_distances, (i, _HORIZONTAL, 0))
                spatial = horizontal + axis_distances[i, _VERTICAL, strip_row]
                d0, d1, d2 = c0 - colors[i, 0], c1 - colors[i, 1], c2 - colors[i, 2]
                if search.is_squared:
                    distance = spatial + d0 * d0 + d1 * d1 + d2 * d2
                else:
                    distance = simd.sqrt(simd.squared_norm(d0, d1, d2)) + simd.sqrt(spatial)
                label = simd.where(distance < min_distance, colors[i, _BLOCK_LABEL], label)
                min_distance = simd.minimum(distance, min_distance)
            simd.store(labels, (row, x), label)


@kernel
def assign_pixels(
    start: int,
    stop: int,
    rgb: PixelArray,
    space: int,
    candidates: Candidates,
    search: SearchSettings,
    labels: LabelArray,
) -> None:
    """Label the rows start..stop of `rgb` in the (H, W) `labels`, converting a strip at a time."""
    planes = np.empty((_STRIP_HEIGHT, 3, rgb.shape[1]), np.float32)
    for top in range(start, stop, _STRIP_HEIGHT):
        bottom = min(top + _STRIP_HEIGHT, stop)
        convert_rows(top, bottom, top, rgb, space, planes)
        _assign_to_nearest_center(top, bottom, top, planes, candidates, search, labels[top:bottom])


@kernel
def sum_cluster_features(
    start: int,
    stop: int,
    planes: FloatArray,
    transparent_mask: MaskArray | None,
    candidates: Candidates,
    search: SearchSettings,
    labels: LabelArray,
) -> IntArray:
    """Label the lattice rows start..stop of the (rows, 3, columns) `planes`.

    Returns the (K + 1, FEATURE_COUNT + 1) sums of fixed-point color, lattice position and size.
    """
    for top in range(start, stop, _STRIP_HEIGHT):
        bottom = min(top + _STRIP_HEIGHT, stop)
        # A literal row offset would compile a second overload.
        _assign_to_nearest_center(top, bottom, np.int64(0), planes, candidates, search, labels)
    sums = np.zeros((len(candidates.centers) + 1, _SIZE + 1), np.int64)
    scale = np.float32(_FIXED_POINT_SCALE)
    for y in range(start, stop):
        row = np.uint64(y)
        for x in range(labels.shape[1]):
            if transparent_mask is not None and transparent_mask[row, x]:
                continue
            k = np.uint64(labels[row, x])
            for channel in range(3):
                sums[k, channel] += np.int64(planes[row, channel, x] * scale)
            sums[k, ROW] += y
            sums[k, COLUMN] += x
            sums[k, _SIZE] += 1
    return sums


@kernel
def update_centers(sums: IntArray, search: SearchSettings, centers: FloatArray) -> float:
    """Move each center to the mean of its points; return the mean L1 displacement, in pixels."""
    displacement = 0.0
    for k in range(len(centers)):
        size = sums[k, _SIZE]
        if size:
            y = search.origin + search.step * sums[k, ROW] / size
            x = search.origin + search.step * sums[k, COLUMN] / size
            displacement += abs(y - centers[k, ROW]) + abs(x - centers[k, COLUMN])
            centers[k, ROW], centers[k, COLUMN] = y, x
            for channel in range(3):
                centers[k, channel] = sums[k, channel] / (size * _FIXED_POINT_SCALE)
    return displacement / len(centers)
