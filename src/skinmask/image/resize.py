"""Resizing images and planes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image

from skinmask.array_types import (
    Array,
    FloatArray,
    IntArray,
    PixelArray,
    get_bin_center_indices,
    get_read_only_view,
)
from skinmask.jit import simd
from skinmask.jit.decorators import kernel
from skinmask.parallel.pool import parallel_for

Window = tuple[slice, slice]
_FULL_WINDOW = (slice(None), slice(None))


def resize_nearest(array: Array, shape: Sequence[int]) -> Array:
    """Resize the leading axes of `array` to `shape` without interpolation."""
    for axis, length in enumerate(shape):
        if array.shape[axis] != length:
            array = array.take(get_bin_center_indices(array.shape[axis], length), axis)
    return array


def make_thumbnail(pixels: PixelArray, side_length: int) -> PixelArray:
    """Resize `pixels` so that the longer side is `side_length`."""
    height, width = pixels.shape[:2]
    width, height = (max(1, side * side_length // max(height, width)) for side in (width, height))
    image = Image.fromarray(pixels)
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2))


def make_preview(pixels: PixelArray, max_side_length: int = 800) -> PixelArray:
    """Return `pixels`, reduced if the longer side exceeds `max_side_length`."""
    is_large = max(pixels.shape[:2]) > max_side_length
    return make_thumbnail(pixels, max_side_length) if is_large else pixels


def resize_to_planes(
    rgb: PixelArray, shape: Sequence[int], window: Window = _FULL_WINDOW
) -> FloatArray:
    """Resize `rgb` to `shape`, and return `window` of that as (3, h, w) float32 in 0..1.

    Downscaling averages over areas, and upscaling is bilinear.
    """
    row_starts, row_weights = (table[window[0]] for table in _compute_taps(len(rgb), shape[0]))
    x_starts, x_weights = (table[window[1]] for table in _compute_taps(rgb.shape[1], shape[1]))
    planes = np.empty((3, len(row_starts), len(x_starts)), np.float32)
    rows = get_read_only_view(np.ascontiguousarray(rgb).reshape(len(rgb), -1))
    arguments = rows, row_starts, row_weights, x_starts, x_weights, planes
    ns_per_row = rgb.size / shape[0] / 8 + 8 * len(x_starts)
    parallel_for(_resize_rows, len(row_starts), *arguments, ns_per_item=ns_per_row)
    return planes


@lru_cache(maxsize=64)
def _compute_taps(source_length: int, target_length: int) -> tuple[IntArray, FloatArray]:
    """Return, for each target pixel, its first source index and the weights from there."""
    span = max(source_length / target_length, 1)
    centers = (np.arange(target_length) + 0.5) * source_length / target_length
    # Without rounding, a floating-point error could add a tap to every pixel.
    edges = np.clip(centers - span / 2, 0, source_length - span).round(9)
    tap_count = min(int(np.ceil((edges % 1).max() + span - 1e-8)), source_length)
    starts = np.minimum(edges.astype(np.int64), source_length - tap_count)
    offsets = starts[:, None] + np.arange(tap_count) - edges[:, None]
    overlaps = np.clip(np.minimum(offsets + 1, span) - np.maximum(offsets, 0), 0, None)
    return starts, (overlaps / span).astype(np.float32)


@kernel
def _resize_rows(
    start: int,
    stop: int,
    rows: PixelArray,
    row_starts: IntArray,
    row_weights: FloatArray,
    x_starts: IntArray,
    x_weights: FloatArray,
    planes: FloatArray,
) -> None:
    """Filter (H, 3 W) interleaved `rows` vertically, then horizontally into (3, h, w) `planes`."""
    line = np.empty(rows.shape[1], np.float32)
    line_start, line_stop = 3 * x_starts[0], 3 * (x_starts[-1] + x_weights.shape[1])
    for y in range(start, stop):
        first_row = row_starts[y]
        for i in range(line_start, line_stop, simd.LANES):
            mean = simd.to_float32(0)
            for tap in range(row_weights.shape[1]):
                mean += simd.load(rows, (first_row + tap, i)) * row_weights[np.uint64(y), tap]
            simd.store(line, i, mean * (1 / 255))
        for x in range(planes.shape[2]):
            red = green = blue = np.float32(0)
            for tap in range(x_weights.shape[1]):
                i, weight = 3 * (x_starts[x] + tap), x_weights[x, tap]
                red += line[np.uint64(i)] * weight
                green += line[np.uint64(i + 1)] * weight
                blue += line[np.uint64(i + 2)] * weight
            planes[0, y, x], planes[1, y, x], planes[2, y, x] = red, green, blue
