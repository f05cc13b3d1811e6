"""Recoloring each pixel according to its class."""

import numpy as np

from skinmask.array_types import Array, IntArray, PixelArray, get_read_only_view
from skinmask.jit import simd
from skinmask.jit.decorators import kernel
from skinmask.parallel.pool import parallel_for

Tint = tuple[int, int, int, int]  # The gain on the pixel in 256ths, and an RGB offset.
UNCHANGED: Tint = (256, 0, 0, 0)

_GAIN, _RED, _GREEN, _BLUE = range(4)


def tint_classes(rgb: PixelArray, classes: Array, *tints: Tint) -> PixelArray:
    """Return `rgb` with `tints[classes[y, x]]` on each pixel; `classes` is bool or uint8."""
    out, rgb, table = np.empty_like(rgb), get_read_only_view(rgb), np.array(tints, np.uint16)
    classes = get_read_only_view(np.ascontiguousarray(classes).view(np.uint8))
    parallel_for(_tint_rows, len(rgb), rgb, classes, table, out, ns_per_item=rgb.shape[1])
    return out


@kernel
def _tint_rows(
    start: int, stop: int, rgb: PixelArray, classes: PixelArray, tints: IntArray, out: PixelArray
) -> None:
    """Apply the row of `tints` that the (H, W) `classes` select to each pixel of `rgb`."""
    for y in range(start, stop):
        for x in range(0, rgb.shape[1], simd.LANES):
            pixel_class = simd.load(classes, (y, x))
            gain = red = green = blue = simd.to_int32(0)
            for k in range(len(tints)):
                is_selected = pixel_class == k
                gain = simd.where(is_selected, tints[k, _GAIN], gain)
                red = simd.where(is_selected, tints[k, _RED], red)
                green = simd.where(is_selected, tints[k, _GREEN], green)
                blue = simd.where(is_selected, tints[k, _BLUE], blue)
            r, g, b = simd.load_rgb(rgb, (y, x))
            tinted = (r * gain >> 8) + red, (g * gain >> 8) + green, (b * gain >> 8) + blue
            simd.store_pixels(out, (y, x), tinted)
