"""Mean shift in the joint domain of position and color.

For a wide window, the image is subsampled on a lattice, and each lattice point is shifted to its
mode. Any other pixel takes the mode of an adjacent lattice point of similar color, and is shifted
itself only if there is none.

`planes` holds the lattice's colors, in levels, as (rows, 3, columns + LANES) float32.
"""

from typing import NamedTuple

import numpy as np

from skinmask.array_types import Color, FloatArray, IntArray, LabelArray, PixelArray
from skinmask.clustering.mean_shift.profiles import (
    EXACT_MAX_ITERATIONS,
    SUPPORT_RADII,
    TOLERANCE,
    compute_weight,
)
from skinmask.color.spaces import convert_rows
from skinmask.config.enums import ColorSpace, KernelProfile
from skinmask.config.methods import MeanShift
from skinmask.image.rgb_image import RGBImage
from skinmask.image.subsample import subsample_on_lattice
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel
from skinmask.labeling.union_find import relabel_components, union_sets
from skinmask.parallel.pool import parallel_for

_MERGE_DISTANCE = 0.5  # Colors within this many bandwidths count as similar.
_APPROXIMATE_TOLERANCE = 0.1
_SENTINEL_LEVEL = 1e6  # No window includes this level, which marks padding and transparent pixels.


class _Window(NamedTuple):
    """The shape and convergence limits of the window.

    Attributes:
        step: The lattice spacing, in pixels.
        radius: The spatial bandwidth, in lattice steps.
        bandwidth: The color bandwidth, in levels.
        profile: A `KernelProfile` value.
        support_radius: The radius beyond which the weight is 0, in bandwidths.
        max_iterations: The limit on the shifts of one window.
        tolerance: The shift below which a window has converged, in bandwidths.
        skips_uniform_areas: Whether a point in an area of one color is taken as its own mode.
    """

    step: int
    radius: float
    bandwidth: float
    profile: int
    support_radius: float
    max_iterations: int
    tolerance: float
    skips_uniform_areas: bool

    @classmethod
    def from_method(cls, method: MeanShift) -> "_Window":
        profile, radius = KernelProfile.from_choice(method.kernel), method.spatial_bandwidth or 1
        steps_per_radius = 1.5 if profile is KernelProfile.GAUSSIAN else 4
        step = 1 if method.exact else max(1, round(radius / steps_per_radius))
        max_iterations = EXACT_MAX_ITERATIONS if method.exact else method.max_iterations
        tolerance = TOLERANCE if method.exact else _APPROXIMATE_TOLERANCE
        return cls(
            step, radius / step, method.bandwidth * 255, profile.value, SUPPORT_RADII[profile],
            max_iterations, tolerance, skips_uniform_areas=not method.exact,
        )  # fmt: skip


def compute_joint_labels(image: RGBImage, method: MeanShift) -> tuple[LabelArray, int]:
    """Return (H, W) labels of the 4-connected regions of similar modes, and their count."""
    window, space = _Window.from_method(method), ColorSpace.from_choice(method.color_space).value
    lattice = subsample_on_lattice(image, window.step)
    row_count, column_count = lattice.shape
    planes = np.empty((row_count, 3, column_count + simd.LANES), np.float32)
    parallel_for(convert_rows, row_count, 0, lattice.rgb, space, planes, ns_per_item=column_count)
    planes[:, :, column_count:] = _SENTINEL_LEVEL
    if lattice.transparent_mask is not None:
        planes[:, 0, :column_count][lattice.transparent_mask] = _SENTINEL_LEVEL
    modes = np.empty((row_count, column_count, 3), np.float32)
    point_ns = (400 * window.support_radius**2 if method.exact else 20) * window.radius**2
    parallel_for(
        _find_lattice_modes, lattice.pixel_count, planes, window, modes, ns_per_item=point_ns
    )

    height, width = image.shape
    if window.step > 1:
        lattice_modes, modes = modes, np.empty((height, width, 3), np.float32)
        parallel_for(
            _find_pixel_modes, height, image.rgb, space, planes, window, lattice_modes, modes,
            ns_per_item=50 * width,
        )  # fmt: skip
    if image.transparent_mask is not None:
        modes[image.transparent_mask] = _SENTINEL_LEVEL

    parents = np.arange(image.pixel_count, dtype=np.int32)
    threshold = (_MERGE_DISTANCE * window.bandwidth) ** 2
    starts = parallel_for(_link_modes, height, modes, threshold, parents, ns_per_item=8 * width)
    for y in starts[1:]:
        _link_modes(y - 1, y + 1, modes, threshold, parents)
    return parents.reshape(image.shape), relabel_components(parents, None)


@kernel
def _find_mode(planes: FloatArray, window: _Window, y: float, x: float, color: Color) -> Color:
    """Return the color to which a window converges from `color` at (y, x), in lattice steps."""
    c0, c1, c2 = color
    profile, radius = window.profile, window.radius * window.support_radius
    spatial_scale = np.float32(1 / window.radius**2)
    color_scale = np.float32(1 / window.bandwidth**2)
    for _ in range(window.max_iterations):
        weight_sum = sum_y = sum_x = sum0 = sum1 = sum2 = simd.to_float32(0)
        top, bottom = max(int(np.ceil(y - radius)), 0), min(int(y + radius) + 1, len(planes))
        right = min(int(x + radius) + 1, planes.shape[2] - simd.LANES)
        for column in range(max(int(np.ceil(x - radius)), 0), right, simd.LANES):
            dx, dy = simd.iota(column) - x, simd.to_float32(top - y)
            for row in range(top, bottom):
                d0 = simd.load(planes, (row, 0, column)) - c0
                d1 = simd.load(planes, (row, 1, column)) - c1
                d2 = simd.load(planes, (row, 2, column)) - c2
                weight = compute_weight((dx * dx + dy * dy) * spatial_scale, profile)
                weight *= compute_weight(simd.squared_norm(d0, d1, d2) * color_scale, profile)
                weight_sum += weight
                sum_y, sum_x = sum_y + weight * dy, sum_x + weight * dx
                sum0, sum1, sum2 = sum0 + weight * d0, sum1 + weight * d1, sum2 + weight * d2
                dy += 1
        total_weight = simd.reduce_sum(weight_sum)
        if total_weight == 0:
            break
        inverse = 1 / total_weight
        shift_y, shift_x = simd.reduce_sum(sum_y) * inverse, simd.reduce_sum(sum_x) * inverse
        shift0, shift1 = simd.reduce_sum(sum0) * inverse, simd.reduce_sum(sum1) * inverse
        shift2 = simd.reduce_sum(sum2) * inverse
        y, x, c0, c1, c2 = y + shift_y, x + shift_x, c0 + shift0, c1 + shift1, c2 + shift2
        spatial_shift = (shift_y * shift_y + shift_x * shift_x) * spatial_scale
        color_shift = (shift0 * shift0 + shift1 * shift1 + shift2 * shift2) * color_scale
        if spatial_shift + color_shift < window.tolerance**2:
            break
    return c0, c1, c2


@inline
def _get_color(planes: FloatArray, y: int, x: int) -> Color:
    return np.float64(planes[y, 0, x]), np.float64(planes[y, 1, x]), np.float64(planes[y, 2, x])


@inline
def _is_uniform(planes: FloatArray, y: int, x: int, radius: int) -> bool:
    """Return whether the window's center row and column have one color, as in a drawing."""
    color = _get_color(planes, y, x)
    last_row, last_column = len(planes) - 1, planes.shape[2] - simd.LANES - 1
    for offset in range(-radius, radius + 1):
        row = np.uint32(min(max(y + offset, 0), last_row))
        column = np.uint32(min(max(x + offset, 0), last_column))
        if _get_color(planes, row, x) != color or _get_color(planes, y, column) != color:
            return False
    return True


@kernel
def _find_lattice_modes(
    start: int, stop: int, planes: FloatArray, window: _Window, modes: FloatArray
) -> None:
    """Write the mode color of each lattice point to the (rows, columns, 3) `modes`.

    `start` and `stop` are flat indices, since one row can take a minute with `exact`.
    """
    column_count = modes.shape[1]
    for y in range(start // column_count, (stop - 1) // column_count + 1):
        row_start = y * column_count
        for x in range(max(start - row_start, 0), min(stop - row_start, column_count)):
            color = _get_color(planes, y, x)
            if not (window.skips_uniform_areas and _is_uniform(planes, y, x, int(window.radius))):
                color = _find_mode(planes, window, float(y), float(x), color)
            modes[y, x, 0], modes[y, x, 1], modes[y, x, 2] = color


@kernel
def _find_pixel_modes(
    start: int,
    stop: int,
    rgb: PixelArray,
    space: int,
    planes: FloatArray,
    window: _Window,
    lattice_modes: FloatArray,
    modes: FloatArray,
) -> None:
    """Write the mode color of each pixel of `rgb` to the (H, W, 3) `modes`."""
    (row_count, column_count, _), step = lattice_modes.shape, window.step
    row_colors = np.empty((1, 3, rgb.shape[1]), np.float32)
    for y in range(start, stop):
        convert_rows(y, y + 1, y, rgb, space, row_colors)
        top = y // step
        for x in range(rgb.shape[1]):
            color = _get_color(row_colors, 0, x)
            left = np.int64(np.uint32(x) // np.uint32(step))
            min_distance, nearest_row, nearest_column = np.inf, top, left
            for row in (top, min(top + 1, row_count - 1)):
                for column in (left, min(left + 1, column_count - 1)):
                    c0, c1, c2 = _get_color(planes, row, column)
                    d0, d1, d2 = c0 - color[0], c1 - color[1], c2 - color[2]
                    distance = d0 * d0 + d1 * d1 + d2 * d2
                    if distance < min_distance:
                        min_distance, nearest_row, nearest_column = distance, row, column
            if min_distance <= (_MERGE_DISTANCE * window.bandwidth) ** 2:
                for channel in range(3):
                    modes[y, x, channel] = lattice_modes[nearest_row, nearest_column, channel]
            else:
                mode = _find_mode(planes, window, y / step, x / step, color)
                modes[y, x, 0], modes[y, x, 1], modes[y, x, 2] = mode


@inline
def _compute_squared_distance(modes: FloatArray, y_a: int, x_a: int, y_b: int, x_b: int) -> float:
    distance = np.float32(0)
    for channel in range(3):
        difference = modes[y_a, x_a, channel] - modes[y_b, x_b, channel]
        distance += difference * difference
    return distance


@kernel
def _link_modes(
    start: int, stop: int, modes: FloatArray, threshold: float, parents: IntArray
) -> int:
    """Merge the 4-neighbors in the rows start..stop whose modes are similar, and return `start`.

    `threshold` is a squared distance in levels, and `parents` is the (H * W,) forest of pixels.
    """
    width = modes.shape[1]
    for y in range(start, stop):
        for x in range(width):
            pixel = y * width + x
            if x and _compute_squared_distance(modes, y, x, y, x - 1) <= threshold:
                union_sets(parents, pixel - 1, pixel)
            if y > start and _compute_squared_distance(modes, y, x, y - 1, x) <= threshold:
                union_sets(parents, pixel - width, pixel)
    return start
