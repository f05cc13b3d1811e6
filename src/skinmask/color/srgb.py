"""Conversion of wide-gamut and HDR pixels to sRGB."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from skinmask.array_types import Array, FloatArray, PixelArray, get_read_only_view
from skinmask.color.encoding import HDR_TRANSFERS, HLG, ColorEncoding
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel
from skinmask.parallel.pool import parallel_for

_MAX_TABLE_INDEX = 4095
_KNEE = 0.5  # Tone mapping preserves the light below this fraction of white, where skin lies.
_HLG_MAX_LIGHT = 4.0  # This bounds the light of HLG, in multiples of diffuse white.

# Tables of linear light are indexed by its square root, which resolves the shadows better.
_ROOTS = np.linspace(0, 1, _MAX_TABLE_INDEX + 1)
_SRGB_LEVELS = np.rint(
    255 * np.where(_ROOTS**2 <= 0.0031308, 12.92 * _ROOTS**2, 1.055 * _ROOTS ** (2 / 2.4) - 0.055)
).astype(np.uint8)


class _Conversion(NamedTuple):
    """The tables that convert one encoding and bit depth to sRGB.

    Attributes:
        code_shift: The number of low bits to drop from a code.
        light: The linear light of each shifted code.
        gains: HLG's system gamma of 1.2 as a factor, indexed by the root of the luminance.
        matrix: The (3, 3) change of primaries.
        levels: The sRGB level, indexed by the root of the light.
        is_hdr: Whether to apply `gains` and tone mapping.
    """

    code_shift: int
    light: FloatArray
    gains: FloatArray
    matrix: FloatArray
    levels: PixelArray
    is_hdr: bool


def convert_to_srgb(pixels: Array, encoding: ColorEncoding) -> PixelArray:
    """Convert (H, W, 3) uint8 or uint16 codes to 8-bit sRGB. HDR highlights keep their hue."""
    height, width, _ = pixels.shape
    source = get_read_only_view(np.ascontiguousarray(pixels))
    conversion = _build_conversion(encoding, is_8_bit=pixels.itemsize == 1)
    out = np.empty(pixels.shape, np.uint8)
    parallel_for(_convert_rows, height, source, conversion, out, ns_per_item=6 * width)
    return out


@lru_cache(maxsize=8)
def _build_conversion(encoding: ColorEncoding, is_8_bit: bool) -> _Conversion:
    code_shift, max_code = (0, 255) if is_8_bit else (4, _MAX_TABLE_INDEX)
    light = encoding.linearize(np.linspace(0, 1, max_code + 1)).astype(np.float32)
    gains = (_HLG_MAX_LIGHT * _ROOTS**2) ** (0.2 if encoding.transfer == HLG else 0)
    matrix = encoding.compute_srgb_matrix().astype(np.float32)
    is_hdr = encoding.transfer in HDR_TRANSFERS
    return _Conversion(code_shift, light, gains.astype(np.float32), matrix, _SRGB_LEVELS, is_hdr)


@inline
def _gather_by_sqrt(table: Array, fraction: simd.Vector) -> simd.Vector:
    root = simd.sqrt(simd.minimum(simd.maximum(fraction, 0), 1))
    return simd.gather(table, simd.to_int32(root * _MAX_TABLE_INDEX + 0.5))


@kernel
def _convert_rows(
    start: int, stop: int, pixels: Array, conversion: _Conversion, out: PixelArray
) -> None:
    """Convert the rows start..stop of the (H, W, 3) `pixels` into `out`."""
    code_shift, light, gains, matrix, levels, is_hdr = conversion
    for y in range(start, stop):
        for x in range(0, out.shape[1], simd.LANES):
            r, g, b = simd.load_rgb(pixels, (y, x))
            r, g = simd.gather(light, r >> code_shift), simd.gather(light, g >> code_shift)
            b = simd.gather(light, b >> code_shift)
            red = r * matrix[0, 0] + g * matrix[0, 1] + b * matrix[0, 2]
            green = r * matrix[1, 0] + g * matrix[1, 1] + b * matrix[1, 2]
            blue = r * matrix[2, 0] + g * matrix[2, 1] + b * matrix[2, 2]
            if is_hdr:
                luminance = r * 0.2627 + g * 0.6780 + b * 0.0593
                gain = _gather_by_sqrt(gains, luminance * (1 / _HLG_MAX_LIGHT))
                peak = simd.maximum(simd.maximum(red, green), blue) * gain
                compressed_peak = 1 - (1 - _KNEE) ** 2 / (peak + (1 - 2 * _KNEE))
                gain *= simd.where(peak > _KNEE, compressed_peak / peak, 1)
                red, green, blue = red * gain, green * gain, blue * gain
            red, green = _gather_by_sqrt(levels, red), _gather_by_sqrt(levels, green)
            simd.store_pixels(out, (y, x), (red, green, _gather_by_sqrt(levels, blue)))
