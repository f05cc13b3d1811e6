"""Color subsets: find the maxima of the degree map, then assign every bin to one of them."""

from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from skinmask.array_types import IntArray, MaskArray
from skinmask.clustering.ccd.adjacency import TARGET, WEIGHT, BinAdjacency
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel
from skinmask.labeling import IGNORE_LABEL
from skinmask.parallel.pool import parallel_for

# These are the rows of the table of maxima.
_BIN_ROW, _BIN_COLUMN, _CENTROID_Y, _CENTROID_X, _SIZE, _SELF_WEIGHT = range(6)


class RowTopology(Enum):
    """The relation between the rows of a map of bins."""

    ADJACENT = auto()
    CIRCULAR = auto()  # The rows are hues, so the last is adjacent to the first.
    SEPARATE = auto()  # Each row is an independent one-dimensional map.


class _BinMap(NamedTuple):
    """One independent map of bins, and its maxima.

    Attributes:
        first_bin: The index of the map's first bin.
        column_count: The number of bins in a row.
        row_period: The number of rows at which distances wrap around.
        peaks: The bin indices of the maxima, in ascending order.
        first_class: The class of the first maximum.
    """

    first_bin: int
    column_count: int
    row_period: int
    peaks: IntArray
    first_class: int


class _TermScales(NamedTuple):
    """The factors on the three terms of the similarity."""

    color: float
    spatial: float
    degree: float


_NO_SCALES = _TermScales(0.0, 0.0, 0.0)


def find_maxima(
    adjacency: BinAdjacency,
    column_count: int,
    topology: RowTopology,
    min_degree: float,
    min_size: float,
) -> MaskArray:
    """Return the (rows, column_count) mask of local maxima with no higher one within two bins.

    A maximum needs a degree above `min_degree` and `min_size` pixels, since three pixels that are
    adjacent by chance already have a degree of 2. The highest bin of a map needs neither.
    """
    sizes, degrees = adjacency.sizes, adjacency.degrees
    ranks: IntArray = np.zeros(len(sizes), np.int32)
    occupied = np.flatnonzero(sizes)
    order = np.lexsort((sizes[occupied], degrees[occupied]))  # The larger bin wins a tie.
    ranks[occupied[order]] = np.arange(1, len(occupied) + 1)
    ranks = ranks.reshape(-1, column_count)
    max_rank = ranks.max(axis=1 if topology is RowTopology.SEPARATE else None, keepdims=True)
    is_eligible = ((degrees > min_degree) & (sizes >= min_size)).reshape(ranks.shape)
    is_eligible |= ranks == max_rank
    peak_ranks = ranks * (is_eligible & (ranks == _apply_maximum_filter(ranks, 1, topology)))
    return (peak_ranks > 0) & (peak_ranks == _apply_maximum_filter(peak_ranks, 2, topology))


def _apply_maximum_filter(values: IntArray, radius: int, topology: RowTopology) -> IntArray:
    for axis in (1,) if topology is RowTopology.SEPARATE else (1, 0):
        indices = np.arange(values.shape[axis]) + np.arange(-radius, radius + 1)[:, None]
        mode: Any = "wrap" if axis == 0 and topology is RowTopology.CIRCULAR else "clip"
        values = values.take(indices, axis, mode=mode).max(axis)
    return values


def assign_classes(
    adjacency: BinAdjacency, maxima: MaskArray, topology: RowTopology, use_degree: bool
) -> IntArray:
    """Return the index of each bin's most similar maximum; `IGNORE_LABEL` if its map has none."""
    column_count, bin_count = maxima.shape[1], maxima.size
    peaks, classes = np.flatnonzero(maxima), np.full(bin_count, IGNORE_LABEL, np.int32)
    map_size = column_count if topology is RowTopology.SEPARATE else bin_count
    row_period = column_count if topology is RowTopology.CIRCULAR else 2 * bin_count
    edge_ns = 3 * len(adjacency.edges) / bin_count

    def assign_bins(bin_map: _BinMap, scales: _TermScales) -> list[tuple[float, float, float]]:
        bin_ns = 30 + len(peaks) + edge_ns
        return parallel_for(
            _assign_bins, map_size, adjacency, bin_map, scales, classes, ns_per_item=bin_ns
        )

    for first_bin in range(0, bin_count, map_size):
        start, stop = np.searchsorted(peaks, (first_bin, first_bin + map_size))
        if start < stop:
            bin_map = _BinMap(first_bin, column_count, row_period, peaks[start:stop], start)
            max_color, max_spatial, max_degree = np.max(assign_bins(bin_map, _NO_SCALES), axis=0)
            assign_bins(bin_map, _TermScales(max_color, max_spatial, use_degree / max_degree))
    out = classes.copy()
    parallel_for(
        _filter_bins, bin_count, adjacency, map_size, classes, len(peaks), out, ns_per_item=edge_ns
    )
    return out


@kernel
def _assign_bins(
    start: int,
    stop: int,
    adjacency: BinAdjacency,
    bin_map: _BinMap,
    scales: _TermScales,
    classes: IntArray,
) -> tuple[float, float, float]:
    """Write the most similar maximum of the map's bins start..stop to `classes`, by equation 4.

    Its terms are the distance in bins, the distance between centroids in pixels, and the degree of
    the union; an empty bin has only the first. With `_NO_SCALES`, this only returns the largest
    value of each term, from which the scales of the second pass follow.
    """
    sizes, centroids, self_weights, edge_offsets, edges = adjacency
    first_bin, column_count, row_period, peaks, first_class = bin_map
    peak_count, is_first_pass = len(peaks), scales.color == 0
    table = np.empty((_SELF_WEIGHT + 1, peak_count), np.float32)
    peak_indices = np.full(len(sizes), peak_count, np.int32)  # Other bins map to an unused slot.
    for k, peak in enumerate(peaks):
        table[_BIN_ROW, k], table[_BIN_COLUMN, k] = peak // column_count, peak % column_count
        table[_CENTROID_Y, k], table[_CENTROID_X, k] = centroids[peak, 0], centroids[peak, 1]
        table[_SIZE, k], table[_SELF_WEIGHT, k] = sizes[peak], self_weights[peak]
        peak_indices[peak] = k
    weights = np.zeros(peak_count + 1, np.float32)  # These link the current bin to each maximum.
    max_color = max_spatial = max_degree = simd.to_float32(1e-9)
    for i in range(first_bin + start, first_bin + stop):
        if is_first_pass and not sizes[i]:
            continue
        for edge in range(edge_offsets[i], edge_offsets[i + 1]):
            weights[np.uint32(peak_indices[np.uint32(edges[edge, TARGET])])] += edges[edge, WEIGHT]
        row, column = divmod(i, column_count)
        max_similarity, best = simd.to_float32(-1), simd.to_int32(0)
        for k in range(0, peak_count, simd.LANES):
            is_valid, peak_row = simd.iota(k) < peak_count, simd.load(table, (_BIN_ROW, k))
            row_distance = simd.maximum(peak_row - row, row - peak_row)
            row_distance = simd.minimum(row_distance, row_period - row_distance)
            color = _hypot(row_distance, simd.load(table, (_BIN_COLUMN, k)) - column)
            dy = simd.load(table, (_CENTROID_Y, k)) - centroids[i, 0]
            spatial = _hypot(dy, simd.load(table, (_CENTROID_X, k)) - centroids[i, 1])
            union_weight = simd.load(table, (_SELF_WEIGHT, k)) + 2 * simd.load(weights, k)
            degree = (union_weight + self_weights[i]) / (simd.load(table, (_SIZE, k)) + sizes[i])
            degree = simd.where(color > 0, degree, 0)
            simd.store(weights, k, 0)
            if is_first_pass:
                max_color = simd.where(is_valid, simd.maximum(color, max_color), max_color)
                max_spatial = simd.where(is_valid, simd.maximum(spatial, max_spatial), max_spatial)
                max_degree = simd.where(is_valid, simd.maximum(degree, max_degree), max_degree)
                continue
            similarity = scales.color / simd.maximum(color, 1)
            if sizes[i]:
                similarity += scales.spatial / simd.maximum(spatial, 1) + degree * scales.degree
            is_better = is_valid & (similarity > max_similarity)
            best = simd.where(is_better, simd.iota(k), best)
            max_similarity = simd.where(is_better, similarity, max_similarity)
        best = simd.where(max_similarity == simd.reduce_max(max_similarity), best, peak_count)
        best_index = simd.reduce_min(best)
        classes[i] = first_class + (peak_indices[i] if peak_indices[i] < peak_count else best_index)
    return simd.reduce_max(max_color), simd.reduce_max(max_spatial), simd.reduce_max(max_degree)


@inline
def _hypot(dy: simd.Vector, dx: simd.Vector) -> simd.Vector:
    return simd.sqrt(dy * dy + dx * dx)


@kernel
def _filter_bins(
    start: int,
    stop: int,
    adjacency: BinAdjacency,
    map_size: int,
    classes: IntArray,
    class_count: int,
    out: IntArray,
) -> None:
    """Move a bin to the class with most of its pixels' neighbors, if its own has under half.

    `out` starts as a copy of the (bins,) `classes`. Bins of other maps have no vote.
    """
    _, _, _, edge_offsets, edges = adjacency
    votes = np.zeros(class_count, np.int64)
    for i in range(start, stop):
        total_votes, best, first_bin = 0, classes[i], i - i % map_size
        for edge in range(edge_offsets[i], edge_offsets[i + 1]):
            if not first_bin <= edges[edge, TARGET] < first_bin + map_size:
                continue
            label = classes[edges[edge, TARGET]]
            votes[label] += edges[edge, WEIGHT]
            total_votes += edges[edge, WEIGHT]
            if (votes[label], -label) > (votes[best], -best):
                best = label
        if total_votes and 2 * votes[classes[i]] < total_votes and votes[best] > votes[classes[i]]:
            out[i] = best
        for edge in range(edge_offsets[i], edge_offsets[i + 1]):
            votes[classes[edges[edge, TARGET]]] = 0
