"""The initial centers of SLIC."""

import math
from functools import lru_cache

import numpy as np

from skinmask.array_types import FloatArray, IntArray, PixelArray, Shape
from skinmask.clustering.features import COLUMN, ROW
from skinmask.color.spaces import convert_vector
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel

# The patch around a seed holds the 3x3 candidates and their neighbors, in row-major order.
_PATCH_RADIUS, _PATCH_SIDE = 2, 5
_CANDIDATE_INDICES = (12, 6, 7, 8, 11, 13, 16, 17, 18)  # The seed is first, so it wins a tie.


@lru_cache(maxsize=8)
def get_grid_seeds(
    shape: Shape, seed_count: int, random_seed: int | None
) -> tuple[IntArray, float]:
    """Return about `seed_count` (row, column) positions on a grid, and its larger spacing."""
    short_side, long_side = sorted(shape)
    short_count = round(math.sqrt(seed_count * short_side / long_side))
    short_count = min(max(short_count, 1), short_side, seed_count)
    long_count = min(max(round(seed_count / short_count), 1), long_side)
    counts = (short_count, long_count) if shape[0] == short_side else (long_count, short_count)
    offsets = (0.5, 0.5) if random_seed is None else np.random.default_rng(random_seed).random(2)
    row_spacing, column_spacing = shape[0] / counts[0], shape[1] / counts[1]
    seeds = np.empty((*counts, 2), np.int64)
    seeds[..., 0] = (np.arange(counts[0])[:, None] + offsets[0]) * row_spacing
    seeds[..., 1] = (np.arange(counts[1]) + offsets[1]) * column_spacing
    return seeds.reshape(-1, 2), max(row_spacing, column_spacing)


@kernel
def move_seeds_to_min_gradient(
    start: int, stop: int, rgb: PixelArray, space: int, seeds: IntArray, centers: FloatArray
) -> None:
    """Set each of the (K, 5) `centers` to the pixel of lowest gradient in the 3x3 around its seed.

    `seeds` is (K, 2) pixel positions. Each SIMD lane processes one seed.
    """
    height, width, _ = rgb.shape
    pixels = np.zeros((_PATCH_SIDE**2, simd.LANES, 3), np.uint8)
    patches = np.empty((_PATCH_SIDE**2, 3, simd.LANES), np.float32)
    tops, lefts = np.zeros(simd.LANES, np.int32), np.zeros(simd.LANES, np.int32)
    best_indices = np.empty(simd.LANES, np.uint32)
    for block in range(start, stop, simd.LANES):
        lane_count = min(stop - block, simd.LANES)
        for lane in range(lane_count):
            tops[lane] = seeds[block + lane, 0] - _PATCH_RADIUS
            lefts[lane] = seeds[block + lane, 1] - _PATCH_RADIUS
            _copy_patch(rgb, tops[lane], lefts[lane], pixels, lane)
        for i in range(1, _PATCH_SIDE**2 - 1):
            color = convert_vector(simd.load_rgb(pixels, (i, 0)), space)
            for channel in range(3):
                simd.store(patches, (i, channel, 0), color[channel])
        min_gradient, best_index = simd.to_float32(np.inf), simd.to_int32(0)
        for i in _CANDIDATE_INDICES:
            y, x = simd.load(tops, 0) + i // _PATCH_SIDE, simd.load(lefts, 0) + i % _PATCH_SIDE
            is_inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
            gradient = simd.where(is_inside, _compute_squared_gradient(patches, i), np.inf)
            best_index = simd.where(gradient < min_gradient, i, best_index)
            min_gradient = simd.minimum(gradient, min_gradient)
        simd.store(best_indices, 0, best_index)
        for lane in range(lane_count):
            k, index = np.uint32(block + lane), best_indices[lane]
            for channel in range(3):
                centers[k, channel] = patches[index, channel, lane]
            centers[k, ROW] = tops[lane] + np.int64(index) // _PATCH_SIDE
            centers[k, COLUMN] = lefts[lane] + np.int64(index) % _PATCH_SIDE


@inline
def _copy_patch(rgb: PixelArray, top: int, left: int, pixels: PixelArray, lane: int) -> None:
    """Copy a patch of `rgb` to `pixels[:, lane]`, replicating the edges of the image."""
    height, width, _ = rgb.shape
    for dy in range(_PATCH_SIDE):
        y = np.uint32(min(max(top + dy, 0), height - 1))
        for dx in range(_PATCH_SIDE):
            x = np.uint32(min(max(left + dx, 0), width - 1))
            for channel in range(3):
                pixels[_PATCH_SIDE * dy + dx, lane, channel] = rgb[y, x, channel]


@inline
def _compute_squared_gradient(patches: FloatArray, i: int) -> simd.Vector:
    gradient = simd.to_float32(0)
    for channel in range(3):
        for stride in (1, _PATCH_SIDE):
            after = simd.load(patches, (i + stride, channel, 0))
            difference = after - simd.load(patches, (i - stride, channel, 0))
            gradient += difference * difference
    return gradient
