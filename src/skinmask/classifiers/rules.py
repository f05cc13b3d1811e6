"""The published color rules. Their arithmetic is exact for 8-bit colors."""

from dataclasses import dataclass

import numpy as np

from skinmask.array_types import Array, MaskArray
from skinmask.buffer_pool import allocate_pooled
from skinmask.config.enums import ColorRule
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel
from skinmask.jit.simd import LANES, Vector
from skinmask.parallel.pool import parallel_for


@dataclass(frozen=True)
class RuleClassifier:
    """A `ColorClassifier` that applies one rule."""

    rule: ColorRule

    def score_colors(self, colors: Array) -> MaskArray:
        """Classify (N, 3) float32 colors, or a whole (H, W, 3) uint8 image."""
        is_skin = allocate_pooled(colors.shape[:-1], np.bool_)
        block_count = -(-is_skin.size // LANES)
        parallel_for(_apply_rule, block_count, self.rule.value, colors, is_skin, ns_per_item=5)
        return is_skin


@inline
def _matches_kovac(red: Vector, green: Vector, blue: Vector) -> Vector:
    # With red the largest channel, red - green > 15 implies the rule's max - min > 15.
    return (red > 95) & (green > 40) & (blue > 20) & (red - green > 15) & (red > blue)


@inline
def _matches_flash(red: Vector, green: Vector, blue: Vector) -> Vector:
    is_bright = (red > 220) & (green > 210) & (blue > 170)
    is_neutral = simd.maximum(red - green, green - red) <= 15
    return is_bright & is_neutral & (red > blue) & (green > blue)


@inline
def _matches_osman(red: Vector, green: Vector, blue: Vector) -> Vector:
    total = red + green
    return (total > 0) & (red >= green) & (2 * (red - green) <= total) & (2 * blue <= total)


@inline
def _matches_chai_ngan(red: Vector, green: Vector, blue: Vector) -> Vector:
    # These products are exact in float32, which multiplies faster than int32.
    red, green, blue = simd.to_float32(red), simd.to_float32(green), simd.to_float32(blue)
    luma = 299 * red + 587 * green + 114 * blue
    cb, cr = 1000 * blue - luma, 1000 * red - luma  # 1772 (Cb - 128) and 1402 (Cr - 128).
    is_cb_in_range = (cb >= 1772 * (77 - 128)) & (cb <= 1772 * (127 - 128))
    return is_cb_in_range & (cr >= 1402 * (133 - 128)) & (cr <= 1402 * (173 - 128))


@kernel
def _apply_rule(start: int, stop: int, rule: int, colors: Array, out: MaskArray) -> None:
    """Classify blocks start..stop of `LANES` colors each; `colors` is (..., 3) in 0..255."""
    flat_colors, flat_out = colors.reshape(-1, 3), out.reshape(-1)
    for block in range(start, stop):
        red, green, blue = simd.load_rgb(flat_colors, block * LANES)
        if rule == ColorRule.KOVAC:
            is_skin = _matches_kovac(red, green, blue)
        elif rule == ColorRule.KOVAC_FLASH:
            is_skin = _matches_kovac(red, green, blue) | _matches_flash(red, green, blue)
        elif rule == ColorRule.OSMAN:
            is_skin = _matches_osman(red, green, blue)
        else:
            is_skin = _matches_chai_ngan(red, green, blue)
        simd.store(flat_out, block * LANES, is_skin)
