"""A sparse co-occurrence matrix: how often the pixels of two bins are 8-neighbors."""

from typing import NamedTuple

import numpy as np

from skinmask.array_types import FloatArray, IntArray
from skinmask.jit.decorators import inline, kernel
from skinmask.parallel.pool import parallel_for

SOURCE, TARGET, WEIGHT = range(3)  # These are the columns of `BinAdjacency.edges`.
_SIZE, _ROW_SUM, _COLUMN_SUM, _SELF_WEIGHT = range(4)  # These are the columns of the bin sums.


class BinAdjacency(NamedTuple):
    """The bins of an image, empty ones included, as a weighted graph.

    Attributes:
        sizes: (bins,), the number of pixels in each bin.
        centroids: (bins, 2), the mean (row, column) of those pixels.
        self_weights: (bins,), the sum over those pixels of their neighbors in the same bin.
        edge_offsets: (bins + 1,); bin i has the edges edge_offsets[i]..edge_offsets[i + 1].
        edges: (n, 3) int32, two bins and their co-occurrence count. A pair may have several rows.
    """

    sizes: IntArray
    centroids: FloatArray
    self_weights: IntArray
    edge_offsets: IntArray
    edges: IntArray

    @property
    def degrees(self) -> FloatArray:
        """The connectedness degree of each bin: same-bin neighbors per pixel, from 0 to 8."""
        return self.self_weights / np.maximum(self.sizes, 1)

    @classmethod
    def from_plane(cls, plane: IntArray, bin_count: int) -> "BinAdjacency":
        """Analyze a padded plane of bin indices, each below `bin_count` or `IGNORE_LABEL`."""
        height, row_ns = len(plane), 20 * plane.shape[1]
        chunks = parallel_for(_count_cooccurrences, height, plane, bin_count, ns_per_item=row_ns)
        chunk_sums, chunk_edges = zip(*chunks, strict=True)
        sums = np.sum(chunk_sums, axis=0)
        edge_offsets, edges = _sort_edges(np.concatenate(chunk_edges), bin_count)
        sizes = sums[:, _SIZE].copy()
        centroids = sums[:, _ROW_SUM : _COLUMN_SUM + 1] / np.maximum(sizes, 1)[:, None]
        return cls(sizes, centroids, sums[:, _SELF_WEIGHT].copy(), edge_offsets, edges)


@kernel
def _count_cooccurrences(
    start: int, stop: int, plane: IntArray, bin_count: int
) -> tuple[IntArray, IntArray]:
    """Return the (bin_count, 4) bin sums and the (n, 3) edges of the rows start..stop.

    The pixels are visited in order of their bin, so that one small table can count the neighbors.
    """
    width, bins = plane.shape[1], plane.reshape(-1)
    offsets, pixels = _sort_by_bin(bins, start * width, stop * width, bin_count)
    sums = np.zeros((bin_count, 4), np.int64)
    edges, edge_count = np.empty((8 * len(pixels), 3), np.int32), 0
    # Both tables are indexed by bin + 1. A counter per direction avoids a dependency chain.
    counts = np.zeros((bin_count + 1, 8), np.int32)
    last_sources = np.full(bin_count + 1, -1, np.int32)
    strides = (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1)
    for source in range(bin_count):
        first_edge, row_sum, index_sum = edge_count, 0, 0
        last_sources[0] = source  # This prevents an edge to IGNORE_LABEL.
        for i in range(offsets[source], offsets[source + 1]):
            pixel = np.int64(pixels[np.uint64(i)])
            row_sum += np.int64((pixel + 0.5) * (1 / width))
            index_sum += pixel
            for direction in range(8):
                slot = np.uint32(bins[np.uint64(pixel + strides[direction])] + 1)
                counts[slot, direction] += 1
                if last_sources[slot] != source:
                    last_sources[slot], edges[edge_count, TARGET] = source, slot - 1
                    edge_count += 1
        for edge in range(first_edge, edge_count):
            weight, target = 0, edges[edge, TARGET]
            for direction in range(8):
                weight += counts[target + 1, direction]
                counts[target + 1, direction] = 0
            edges[edge, SOURCE], edges[edge, WEIGHT] = source, weight
            if target == source:
                sums[source, _SELF_WEIGHT] = weight
        sums[source, _SIZE] = offsets[source + 1] - offsets[source]
        sums[source, _ROW_SUM], sums[source, _COLUMN_SUM] = row_sum, index_sum - row_sum * width
    return sums, edges[:edge_count]


@inline
def _sort_by_bin(
    bins: IntArray, start: int, stop: int, bin_count: int
) -> tuple[IntArray, IntArray]:
    """Sort the indices start..stop by their non-negative `bins`; return bin offsets and indices."""
    offsets = np.zeros(bin_count + 2, np.int64)
    for i in range(start, stop):
        if bins[np.uint64(i)] >= 0:
            offsets[np.uint32(bins[np.uint64(i)] + 2)] += 1
    for i in range(bin_count):
        offsets[i + 2] += offsets[i + 1]
    indices = np.empty(offsets[bin_count + 1], np.uint32)
    for i in range(start, stop):
        slot = np.uint32(bins[np.uint64(i)] + 1)
        if slot:
            indices[np.uint64(offsets[slot])] = i
            offsets[slot] += 1
    return offsets, indices


@kernel
def _sort_edges(edges: IntArray, bin_count: int) -> tuple[IntArray, IntArray]:
    """Sort the (n, 3) `edges` by source; return the (bin_count + 1,) offsets and the result."""
    offsets, order = _sort_by_bin(edges[:, SOURCE], 0, len(edges), bin_count)
    sorted_edges = np.empty_like(edges)
    for i in range(len(edges)):
        for column in range(3):
            sorted_edges[i, column] = edges[order[i], column]
    return offsets[: bin_count + 1], sorted_edges
