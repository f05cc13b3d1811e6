"""Dilation and erosion of bool or float planes. Pixels outside the plane are ignored."""

import numpy as np

from skinmask.array_types import Array
from skinmask.jit.decorators import inline, kernel
from skinmask.parallel.pool import parallel_for


def dilate(array: Array, radius: int) -> Array:
    """Return the maximum of the (H, W) `array` over square windows of side 2 * radius + 1."""
    return _reduce_windows(array, radius, is_maximum=True)


def erode(array: Array, radius: int) -> Array:
    """Return the minimum of the (H, W) `array` over square windows of side 2 * radius + 1."""
    return _reduce_windows(array, radius, is_maximum=False)


def _reduce_windows(array: Array, radius: int, is_maximum: bool) -> Array:
    """Double the window in each pass, so that the time is logarithmic in `radius`."""
    plane = np.ascontiguousarray(array) if radius else array.copy()
    plane, current_radius = plane.view(np.uint8) if array.dtype == np.bool_ else plane, 0
    while current_radius < radius:
        shift, out = min(current_radius + 1, radius - current_radius), np.empty_like(plane)
        ns_per_row = 0.1 * plane.shape[1] * plane.itemsize
        parallel_for(_reduce_rows, len(out), plane, shift, is_maximum, out, ns_per_item=ns_per_row)
        plane, current_radius = out, current_radius + shift
    return plane.view(array.dtype)


@kernel
def _reduce_rows(
    start: int, stop: int, plane: Array, shift: int, is_maximum: bool, out: Array
) -> None:
    """Reduce the 3 x 3 pixels that are `shift` apart, clamping indices to the (H, W) `plane`."""
    height, width = plane.shape
    padded = np.empty(width + 2 * shift, plane.dtype)
    left, center, right = padded[:width], padded[shift : shift + width], padded[2 * shift :]
    for y in range(start, stop):
        above, below = plane[max(y - shift, 0)], plane[min(y + shift, height - 1)]
        _reduce_three(above, plane[y], below, is_maximum, center)
        for x in range(shift):
            padded[x], padded[shift + width + x] = center[0], center[width - 1]
        _reduce_three(left, center, right, is_maximum, out[y])


@inline
def _reduce_three(first: Array, second: Array, third: Array, is_maximum: bool, out: Array) -> None:
    for x in range(len(out)):
        a, b, c = first[x], second[x], third[x]
        if is_maximum:
            a = a if a > b else b
            out[x] = a if a > c else c
        else:
            a = a if a < b else b
            out[x] = a if a < c else c
