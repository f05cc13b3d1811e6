"""Images that show a mask."""

import numpy as np

from skinmask.array_types import FloatArray, MaskArray, PixelArray, get_read_only_view
from skinmask.image.tint import UNCHANGED, tint_classes
from skinmask.jit.decorators import kernel
from skinmask.parallel.pool import parallel_for

_BLACK_TINT, _OVERLAY_TINT = (0, 0, 0, 0), (140, 0, 104, 92)
_ERROR_TINTS = (70, 0, 0, 0), (0, 255, 140, 0), (0, 30, 130, 255), UNCHANGED
_SIDE_LENGTH_PER_FEATHER_PIXEL = 1500
_STRIP_HEIGHT = 64  # Keeps temporary arrays small.


def render_probability(probability: FloatArray) -> PixelArray:
    levels = np.empty(probability.shape, np.uint8)
    for start in range(0, len(levels), _STRIP_HEIGHT):
        rows = slice(start, start + _STRIP_HEIGHT)
        levels[rows] = probability[rows] * 255 + 0.5
    return levels


def render_skin(rgb: PixelArray, mask: MaskArray) -> PixelArray:
    return tint_classes(rgb, mask, _BLACK_TINT, UNCHANGED)


def render_overlay(rgb: PixelArray, mask: MaskArray) -> PixelArray:
    return tint_classes(rgb, mask, UNCHANGED, _OVERLAY_TINT)


def render_errors(rgb: PixelArray, mask: MaskArray, ground_truth: MaskArray) -> PixelArray:
    """Show false positives in orange, false negatives in blue, and true negatives dimmed."""
    return tint_classes(rgb, mask + ground_truth * np.uint8(2), *_ERROR_TINTS)


def render_cutout(rgb: PixelArray, mask: MaskArray, alpha: PixelArray | None) -> PixelArray:
    """Return RGBA with a feathered edge. Transparent pixels are black, so they reveal nothing."""
    out = np.zeros((*mask.shape, 4), np.uint8)
    radius = 1 + min(mask.shape) // _SIDE_LENGTH_PER_FEATHER_PIXEL
    rgb, ns_per_row = get_read_only_view(rgb), 2 * mask.shape[1]
    parallel_for(_feather_rows, len(mask), rgb, mask, alpha, radius, out, ns_per_item=ns_per_row)
    return out


@kernel
def _feather_rows(
    start: int,
    stop: int,
    rgb: PixelArray,
    mask: MaskArray,
    alpha: PixelArray | None,
    radius: int,
    out: PixelArray,
) -> None:
    """Write (H, W, 4) `out` with the box-filtered `mask`, times `alpha`, as its opacity."""
    height, width = mask.shape
    column_sums, scale = np.empty(width, np.uint8), 255 / (2 * radius + 1) ** 2
    for y in range(start, stop):
        column_sums[:] = 0
        for dy in range(-radius, radius + 1):
            row = np.uint64(min(max(y + dy, 0), height - 1))
            for x in range(width):
                column_sums[x] += mask[row, x]
        box_sum = 0
        for x in range(-radius - 1, radius):
            box_sum += column_sums[min(max(x, 0), width - 1)]
        for x in range(width):
            box_sum += int(column_sums[min(x + radius, width - 1)])
            box_sum -= int(column_sums[max(x - radius - 1, 0)])
            if not box_sum:
                continue
            opacity = int(box_sum * scale + 0.5)
            if alpha is not None:
                opacity = (opacity * alpha[y, x] + 127) // 255
            if opacity:
                for channel in range(3):
                    out[y, x, channel] = rgb[y, x, channel]
                out[y, x, 3] = opacity
