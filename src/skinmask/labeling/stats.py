"""Sums over the pixels of each label, and lookups by label. `IGNORE_LABEL` is not counted."""

import threading

import numpy as np

from skinmask.array_types import (
    Array,
    Color,
    FloatArray,
    IntArray,
    LabelArray,
    MaskArray,
    PixelArray,
    get_label_dtype,
    get_read_only_view,
)
from skinmask.buffer_pool import allocate_pooled
from skinmask.jit import simd
from skinmask.jit.decorators import kernel
from skinmask.labeling import IGNORE_LABEL
from skinmask.parallel.pool import parallel_for

SIZE = 3  # In a table of color sums, this column follows red, green and blue.
_ACCUMULATOR_COUNT = 8  # Consecutive pixels use different sums, which avoids a dependency chain.
_MAX_CHUNK_PIXELS = 1 << 24  # More could overflow a 32-bit sum.
_FIXED_POINT_SCALE = 1 << 24


def compute_label_stats(
    rgb: PixelArray, labels: LabelArray, label_count: int
) -> tuple[FloatArray, IntArray]:
    """Return the (label_count, 3) mean colors, 0 for an unused label, and the pixel counts."""
    colors, flat_labels = rgb.reshape(-1, 3), labels.reshape(-1)
    accumulator_count = _ACCUMULATOR_COUNT if label_count * 200 < labels.size else 1
    sums, lock = np.zeros((label_count, 4), np.int64), threading.Lock()

    def add_chunk(start: int, stop: int) -> None:
        chunk_sums = np.zeros((accumulator_count, label_count + 1, 4), np.uint32)
        _sum_colors(start, stop, colors, flat_labels, chunk_sums)
        with lock:  # The sums of all chunks together could be larger than the image.
            np.add(sums, np.add.reduce(chunk_sums[:, 1:], 0, np.uint32), out=sums)

    parallel_for(add_chunk, labels.size, ns_per_item=0.7, max_chunk_size=_MAX_CHUNK_PIXELS)
    sizes = sums[:, SIZE].copy()
    return sums[:, :SIZE] / np.maximum(sizes, 1)[:, None], sizes


def compute_mean_color(rgb: PixelArray, mask: MaskArray) -> Color | None:
    """Return the unrounded mean RGB of the pixels in `mask`, or None if it is empty."""
    pixels, labels = np.ascontiguousarray(rgb), np.ascontiguousarray(mask).view(np.int8)
    colors, sizes = compute_label_stats(get_read_only_view(pixels), labels, 2)
    return tuple(colors[1].tolist()) if sizes[1] else None


def sum_by_label(values: Array, labels: LabelArray, label_count: int) -> FloatArray:
    """Sum `values` in 0..1 for each label, in fixed point so that the order has no effect."""

    def sum_chunk(start: int, stop: int) -> IntArray:
        sums = np.zeros(label_count + 1, np.int64)
        _sum_values(start, stop, values.reshape(-1), labels.reshape(-1), sums)
        return sums[1:]

    return np.sum(parallel_for(sum_chunk, labels.size, ns_per_item=1), axis=0) / _FIXED_POINT_SCALE


def map_labels(labels: LabelArray, values: Array, fill_value: float = 0) -> Array:
    """Return `values[labels]`, with `fill_value` where the label is `IGNORE_LABEL`."""
    table = np.concatenate([np.full(1, fill_value, values.dtype), values])
    out = allocate_pooled(labels.shape, values.dtype)
    parallel_for(
        _gather_by_label, labels.size, labels.reshape(-1), table, out.reshape(-1), ns_per_item=0.5
    )
    return out


def relabel(labels: LabelArray, new_labels: IntArray, label_count: int) -> LabelArray:
    """Return `new_labels[labels]` in the narrowest dtype for `label_count` labels."""
    return map_labels(labels, new_labels.astype(get_label_dtype(label_count)), IGNORE_LABEL)


def widen_labels(labels: LabelArray) -> LabelArray:
    """Return a copy of `labels` as int32."""
    out = allocate_pooled(labels.shape, np.int32)

    def copy_rows(start: int, stop: int) -> None:
        out[start:stop] = labels[start:stop]

    parallel_for(copy_rows, len(labels), ns_per_item=0.2 * labels.shape[1])
    return out


@kernel
def _sum_colors(
    start: int, stop: int, colors: PixelArray, labels: LabelArray, sums: IntArray
) -> None:
    """Add the (n, 3) `colors` to the (accumulators, label_count + 1, 4) `sums`, at label + 1."""
    has_accumulators = len(sums) > 1
    # `add_pixel` reads one byte past its pixel, so the scalar loop takes the last pixel.
    block_count = (min(stop, len(labels) - 1) - start) // _ACCUMULATOR_COUNT
    for block in range(block_count):
        for offset in range(_ACCUMULATOR_COUNT):
            i = start + block * _ACCUMULATOR_COUNT + offset
            simd.add_pixel(sums, (offset * has_accumulators, labels[np.uint64(i)] + 1), colors, i)
    for i in range(start + max(block_count, 0) * _ACCUMULATOR_COUNT, stop):
        for channel in range(3):
            sums[0, labels[i] + 1, channel] += colors[i, channel]
        sums[0, labels[i] + 1, SIZE] += 1


@kernel
def _sum_values(start: int, stop: int, values: Array, labels: LabelArray, sums: IntArray) -> None:
    """Add the (n,) `values`, in fixed point, to `sums[label + 1]`."""
    for i in range(start, stop):
        value = np.int64(values[np.uint64(i)] * np.float32(_FIXED_POINT_SCALE))
        sums[np.uint64(labels[np.uint64(i)] + 1)] += value


@kernel
def _gather_by_label(start: int, stop: int, labels: LabelArray, table: Array, out: Array) -> None:
    """Set the (n,) `out` to `table[labels + 1]`."""
    for i in range(start, stop):
        out[np.uint64(i)] = table[np.uint64(labels[np.uint64(i)] + 1)]
