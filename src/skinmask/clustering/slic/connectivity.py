"""Connectivity enforcement: each small component merges into its most similar neighbor.

`components` is the (runs,) component of each run. `sums` is (components, 4) int64, the sums of red,
green and blue and the size. `pairs` is (n, 2) int32, the indices of adjacent components.
"""

import numpy as np

from skinmask.array_types import FloatArray, IntArray, LabelArray, PixelArray
from skinmask.buffer_pool import allocate_pooled
from skinmask.jit.decorators import inline, kernel
from skinmask.labeling.runs import Runs
from skinmask.labeling.stats import SIZE
from skinmask.labeling.union_find import find_root, relabel_components, union_sets
from skinmask.parallel.pool import parallel_for

_INDEX_BITS = 32  # A packed int64 key holds a component index in this many low bits.
_NO_NEIGHBOR = np.iinfo(np.int64).max
_HASH_TABLE_SIZE = 2048


def remove_thin_fragments(labels: LabelArray) -> LabelArray:
    """Relabel the fragments that are one pixel wide, which leaves far fewer runs to connect."""
    out = allocate_pooled(labels.shape, labels.dtype)
    parallel_for(_fill_thin_gaps, len(labels), labels, out, ns_per_item=labels.shape[1] / 5)
    return out


def enforce_connectivity(
    rgb: PixelArray, labels: LabelArray, min_size: float
) -> tuple[LabelArray, int]:
    """Split labels into 4-connected components, and merge those below `min_size` pixels.

    Returns the new (H, W) labels and their count.
    """
    runs, height = Runs.from_labels(labels), len(labels)
    components, component_count = runs.label_components(connectivity=4)
    chunk_sums = parallel_for(
        _sum_component_colors, height, runs, components, component_count, rgb,
        ns_per_item=5 * runs.runs_per_row, max_chunk_size=height,
    )  # fmt: skip
    sums = sum(chunk_sums)
    row_ns = 10 * runs.runs_per_row
    chunk_pairs = parallel_for(
        _find_fragment_pairs, height, runs, components, sums, min_size, ns_per_item=row_ns
    )
    parents = _merge_fragments(np.concatenate(chunk_pairs), sums, min_size)
    label_count = relabel_components(parents, None)
    return runs.decode(components, parents, label_count), label_count


@kernel
def _fill_thin_gaps(start: int, stop: int, labels: LabelArray, out: LabelArray) -> None:
    """Give a pixel the label that its two vertical, then its two horizontal, neighbors share."""
    height, width = labels.shape
    row = np.empty(width, labels.dtype)
    for y in range(start, stop):
        above, below = labels[max(y - 1, 0)], labels[min(y + 1, height - 1)]
        source, target = labels[y], out[y]
        for x in range(width):
            label, upper = source[x], above[x]
            row[x] = upper if (upper == below[x]) & (upper >= 0) & (label >= 0) else label
        target[0], target[width - 1] = row[0], row[width - 1]
        for x in range(width - 2):
            left, label = row[x], row[x + 1]
            target[x + 1] = left if (left == row[x + 2]) & (left >= 0) & (label >= 0) else label


@kernel
def _sum_component_colors(
    start: int, stop: int, runs: Runs, components: IntArray, component_count: int, rgb: PixelArray
) -> IntArray:
    """Return the `sums` of the rows start..stop. The center pixel of a run represents the run."""
    row_offsets, stops, _, _, _ = runs
    sums = np.zeros((component_count, SIZE + 1), np.int64)
    for y in range(start, stop):
        run_start = 0
        for run in range(row_offsets[y], row_offsets[y + 1]):
            run_stop, component = stops[np.uint64(run)], components[np.uint64(run)]
            if component >= 0:
                x, length = np.uint64((run_start + run_stop) >> 1), run_stop - run_start
                for channel in range(3):
                    sums[component, channel] += length * rgb[np.uint64(y), x, channel]
                sums[component, SIZE] += length
            run_start = run_stop
    return sums


@kernel
def _find_fragment_pairs(
    start: int, stop: int, runs: Runs, components: IntArray, sums: IntArray, min_size: float
) -> IntArray:
    """Return the `pairs` in the rows start..stop in which a component is below `min_size`."""
    row_offsets, stops, _, _, _ = runs
    is_small = np.zeros(len(sums) + 1, np.int64)
    for component in range(len(sums)):
        is_small[component + 1] = sums[component, SIZE] < min_size
    pairs = np.empty((3 * (row_offsets[stop] - row_offsets[max(start - 1, 0)]) + 1, 2), np.int32)
    count = 0
    for y in range(start, stop):
        for run in range(row_offsets[y] + 1, row_offsets[y + 1]):
            left, right = components[np.uint64(run - 1)], components[np.uint64(run)]
            count = _append_pair(pairs, count, left, right, is_small)
        upper, lower = np.uint64(row_offsets[max(y - 1, 0)]), np.uint64(row_offsets[y])
        while y and lower < np.uint64(row_offsets[y + 1]):
            count = _append_pair(pairs, count, components[upper], components[lower], is_small)
            upper_stop, lower_stop = stops[upper], stops[lower]
            upper += np.uint64(upper_stop <= lower_stop)
            lower += np.uint64(lower_stop <= upper_stop)
    return pairs[: _drop_duplicate_pairs(pairs, count)]


@inline
def _append_pair(pairs: IntArray, count: int, a: int, b: int, is_small: IntArray) -> int:
    """Return the new pair count. The pair is always written, which avoids a mispredicted branch."""
    pairs[np.uint64(count), 0], pairs[np.uint64(count), 1] = a, b
    has_fragment = is_small[np.uint64(a + 1)] | is_small[np.uint64(b + 1)]
    return count + (has_fragment & (a != b) & ((a | b) >= 0))


@inline
def _drop_duplicate_pairs(pairs: IntArray, count: int) -> int:
    """Remove most duplicates in place, by a hash table of recent pairs; return the new count."""
    recent_keys, kept_count = np.zeros(_HASH_TABLE_SIZE, np.int64), 0
    for i in range(count):
        low, high = min(pairs[i, 0], pairs[i, 1]), max(pairs[i, 0], pairs[i, 1])
        key, slot = low << _INDEX_BITS | high, np.uint64((low * 61 + high) & _HASH_TABLE_SIZE - 1)
        pairs[np.uint64(kept_count), 0], pairs[np.uint64(kept_count), 1] = low, high
        kept_count += recent_keys[slot] != key
        recent_keys[slot] = key
    return kept_count


@kernel
def _merge_fragments(pairs: IntArray, sums: IntArray, min_size: float) -> IntArray:
    """Repeatedly merge each set below `min_size` into the neighbor with the nearest mean color.

    Returns the disjoint-set forest of the components. Overwrites `pairs` and `sums`.
    """
    component_count, pair_count = len(sums), len(pairs)
    parents, nearest = np.empty(component_count, np.int32), np.empty(component_count, np.int64)
    means = np.empty((component_count, 4), np.float32)  # The fourth column is padding.
    for i in range(component_count):
        parents[i] = i
    while pair_count:
        for i in range(component_count):
            nearest[i], size = _NO_NEIGHBOR, sums[i, SIZE]
            if size:
                for channel in range(3):
                    means[i, channel] = sums[i, channel] / size
        for pair in range(pair_count):
            _update_nearest(nearest, means, np.uint32(pairs[pair, 0]), np.uint32(pairs[pair, 1]))
        for i in range(component_count):
            if nearest[i] != _NO_NEIGHBOR and sums[i, SIZE] < min_size:
                union_sets(parents, i, nearest[i] & ((1 << _INDEX_BITS) - 1))
        for i in range(component_count):
            parents[i] = root = find_root(parents, i)
            if root != i and sums[i, SIZE]:
                for column in range(SIZE + 1):
                    sums[root, column] += sums[i, column]
                    sums[i, column] = 0
        kept_count = 0
        for pair in range(pair_count):
            a, b = parents[np.uint32(pairs[pair, 0])], parents[np.uint32(pairs[pair, 1])]
            pairs[np.uint64(kept_count), 0], pairs[np.uint64(kept_count), 1] = a, b
            smaller_size = min(sums[np.uint32(a), SIZE], sums[np.uint32(b), SIZE])
            kept_count += (a != b) & (smaller_size < min_size)
        pair_count = kept_count
    return parents


@inline
def _update_nearest(nearest: IntArray, means: FloatArray, a: int, b: int) -> None:
    """Pack the distance and the neighbor's index in one key, so that a minimum also breaks ties."""
    distance = np.float32(0)
    for channel in range(3):
        difference = means[a, channel] - means[b, channel]
        distance += difference * difference
    key = np.int64(distance * 16) << _INDEX_BITS
    nearest[a] = min(nearest[a], key | np.int64(b))
    nearest[b] = min(nearest[b], key | np.int64(a))
