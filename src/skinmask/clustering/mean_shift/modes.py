"""Kernels of mean shift in the color domain.

`windows` is (n, 4) float64: the three channels of each center, and its bandwidth, all in levels.
"""

from typing import NamedTuple

import numpy as np

from skinmask.array_types import Color, FloatArray, IntArray
from skinmask.clustering.mean_shift.grid import WEIGHT, Grid, get_cell_range
from skinmask.clustering.mean_shift.profiles import TOLERANCE, compute_weight
from skinmask.config.enums import KernelProfile
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel

BANDWIDTH = 3  # This column of `windows` follows the three channels.
_MAX_BANDWIDTH = 1000  # This exceeds the diameter of every color space.
_MAX_INT32 = 2**31 - 1


class ShiftSettings(NamedTuple):
    """The kernel profile and iteration limit of a window.

    Attributes:
        profile: A `KernelProfile` value.
        support_radius: The radius beyond which the weight is 0, in bandwidths.
        max_iterations: The limit on the shifts of one window.
    """

    profile: int
    support_radius: float
    max_iterations: int


@inline
def _evaluate_window(
    grid: Grid, center: Color, bandwidth: float, profile: int, support_radius: float
) -> tuple[Color, float, int]:
    """Return the mean shift vector at `center`, the window's weight, and the nearest point."""
    points, radius, scale = grid.points, bandwidth * support_radius, 1 / bandwidth**2
    weight_sum = sum0 = sum1 = sum2 = simd.to_float32(0)
    min_distance, nearest = simd.to_float32(simd.MAX_FLOAT), simd.to_int32(0)
    i_start, i_stop = get_cell_range(grid, 0, center[0], radius)
    j_start, j_stop = get_cell_range(grid, 1, center[1], radius)
    k_start, k_stop = get_cell_range(grid, 2, center[2], radius)
    for i in range(i_start, i_stop):
        for j in range(j_start, j_stop):
            stop = grid.offsets[i, j, k_stop]
            for point in range(grid.offsets[i, j, k_start], stop, simd.LANES):
                d0 = simd.load(points, (0, point)) - center[0]
                d1 = simd.load(points, (1, point)) - center[1]
                d2 = simd.load(points, (2, point)) - center[2]
                indices, distance = simd.iota(point), simd.squared_norm(d0, d1, d2) * scale
                distance = simd.where(indices < stop, distance, simd.MAX_FLOAT)
                weight = compute_weight(distance, profile) * simd.load(points, (WEIGHT, point))
                weight_sum += weight
                sum0, sum1, sum2 = sum0 + weight * d0, sum1 + weight * d1, sum2 + weight * d2
                nearest = simd.where(distance < min_distance, indices, nearest)
                min_distance = simd.minimum(distance, min_distance)
    total_weight = np.float64(simd.reduce_sum(weight_sum))
    inverse = 1 / total_weight if total_weight > 0 else 0.0
    nearest = simd.where(min_distance == simd.reduce_min(min_distance), nearest, _MAX_INT32)
    total0, total1, total2 = simd.reduce_sum(sum0), simd.reduce_sum(sum1), simd.reduce_sum(sum2)
    shift = total0 * inverse, total1 * inverse, total2 * inverse
    return shift, total_weight, simd.reduce_min(nearest)


@inline
def _count_pixels_within(grid: Grid, center: Color, radius: float) -> float:
    _, pixel_count, _ = _evaluate_window(grid, center, radius, KernelProfile.UNIFORM.value, 1.0)
    return pixel_count


@kernel
def estimate_adaptive_bandwidths(
    start: int, stop: int, grid: Grid, neighbor_count: float, tolerance: float, windows: FloatArray
) -> None:
    """Increase each bandwidth until its window holds `neighbor_count` pixels.

    The bandwidth is found by bisection, to within the relative `tolerance`.
    """
    for i in range(start, stop):
        center = windows[i, 0], windows[i, 1], windows[i, 2]
        low = high = windows[i, BANDWIDTH]
        while _count_pixels_within(grid, center, high) < neighbor_count and high < _MAX_BANDWIDTH:
            low, high = high, 1.5 * high
        while high - low > tolerance * high:
            middle = (low + high) / 2
            is_sufficient = _count_pixels_within(grid, center, middle) >= neighbor_count
            low, high = (low, middle) if is_sufficient else (middle, high)
        windows[i, BANDWIDTH] = high


@kernel
def shift_to_convergence(
    start: int,
    stop: int,
    grid: Grid,
    settings: ShiftSettings,
    point_densities: FloatArray,
    windows: FloatArray,
    densities: FloatArray,
    parents: IntArray,
) -> None:
    """Shift each window in place, and write its last density to the (n,) `densities`.

    If `point_densities` is not empty, window i must start at grid point i. It then stops as soon as
    its nearest point is denser than point i, and that point becomes `parents[i]`.
    """
    profile, support_radius, max_iterations = settings
    for i in range(start, stop):
        bandwidth = windows[i, BANDWIDTH]
        for _ in range(max_iterations):
            center = windows[i, 0], windows[i, 1], windows[i, 2]
            (d0, d1, d2), weight, nearest = _evaluate_window(
                grid, center, bandwidth, profile, support_radius
            )
            densities[i] = weight / bandwidth**3
            windows[i, 0], windows[i, 1] = center[0] + d0, center[1] + d1
            windows[i, 2] = center[2] + d2
            if d0 * d0 + d1 * d1 + d2 * d2 < (TOLERANCE * bandwidth) ** 2:
                break
            if len(point_densities) and point_densities[nearest] > point_densities[i]:
                parents[i] = nearest
                break


@kernel
def suppress_duplicate_modes(grid: Grid, ranking: IntArray, labels: IntArray) -> int:
    """Keep each mode, in the order `ranking`, unless a kept mode's bandwidth covers it.

    The points of `grid` are the modes, and its weights are their bandwidths. The (n,) `labels`
    receives the index of the nearest kept mode that covers each. Returns the number kept.
    """
    modes, kept_count = grid.points, 0
    min_distances = np.full(len(labels), np.inf)
    for mode in ranking:
        if min_distances[mode] < np.inf:
            continue
        radius = np.float64(modes[WEIGHT, mode])
        i_start, i_stop = get_cell_range(grid, 0, modes[0, mode], radius)
        j_start, j_stop = get_cell_range(grid, 1, modes[1, mode], radius)
        k_start, k_stop = get_cell_range(grid, 2, modes[2, mode], radius)
        for i in range(i_start, i_stop):
            for j in range(j_start, j_stop):
                for neighbor in range(grid.offsets[i, j, k_start], grid.offsets[i, j, k_stop]):
                    distance = 0.0
                    for channel in range(3):
                        difference = modes[channel, neighbor] - modes[channel, mode]
                        distance += difference * difference
                    if distance <= radius * radius and distance < min_distances[neighbor]:
                        min_distances[neighbor], labels[neighbor] = distance, kept_count
        kept_count += 1
    return kept_count
