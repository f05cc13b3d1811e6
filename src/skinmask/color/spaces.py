"""Conversion of sRGB to the spaces in which distances are measured.

The unit is the level: black to white is 255 in every space. Kernels take a `ColorSpace` value.
"""

import numpy as np

from skinmask.array_types import Array, FloatArray, PixelArray
from skinmask.config.enums import ColorSpace
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel
from skinmask.parallel.pool import parallel_for

ColorVector = tuple[simd.Vector, simd.Vector, simd.Vector]

LEVELS_PER_LAB_UNIT = 2.55

# This polynomial fits the sRGB curve above its linear segment to within 0.005 units of L*.
_GAMMA = (-0.080351641, 0.30041349, -0.51421103, 0.75727581, 0.501831, 0.034105598, 0.00088494296)
_GAMMA_FOR_LEVELS = tuple(coefficient / 255 ** (6 - i) for i, coefficient in enumerate(_GAMMA))


def convert_to_planes(colors: Array, space: ColorSpace) -> FloatArray:
    """Convert (n, 3) sRGB colors in 0..255 to (3, n) float32 planes in `space`."""
    planes = np.empty((3, len(colors)), np.float32)
    source, vector_count = np.array(colors, np.float32, order="C"), -(-len(colors) // simd.LANES)
    parallel_for(_convert_colors, vector_count, source, space.value, planes, ns_per_item=simd.LANES)
    return planes


def convert_to_lab(colors: Array) -> FloatArray:
    """Convert (..., 3) sRGB colors in 0..255 to CIELAB in its own units, with L* in 0..100."""
    planes = convert_to_planes(colors.reshape(-1, 3), ColorSpace.LAB)
    return (planes.T / LEVELS_PER_LAB_UNIT).reshape(colors.shape)


@inline
def _linearize_level(level: simd.Vector) -> simd.Vector:
    curve = simd.evaluate_polynomial(level, _GAMMA_FOR_LEVELS)
    return simd.where(level > 0.04045 * 255, curve, level * (1 / 12.92 / 255))


@inline
def _apply_lab_curve(light: simd.Vector) -> simd.Vector:
    return simd.where(light > 216 / 24389, simd.cube_root(light), light * (841 / 108) + 4 / 29)


@inline
def convert_vector(rgb: ColorVector, space: int) -> ColorVector:
    """Convert red, green and blue vectors in 0..255 to three float32 vectors in `space`."""
    red, green, blue = simd.to_float32(rgb[0]), simd.to_float32(rgb[1]), simd.to_float32(rgb[2])
    if space == ColorSpace.RGB.value:
        return red, green, blue
    if space == ColorSpace.YCBCR.value:  # This is full-range BT.601.
        luma = red * 0.299 + green * 0.587 + blue * 0.114
        return luma, (blue - luma) * (1 / 1.772) + 128, (red - luma) * (1 / 1.402) + 128
    red, green, blue = _linearize_level(red), _linearize_level(green), _linearize_level(blue)
    # The coefficients give XYZ relative to the D65 white point.
    x = _apply_lab_curve(red * 0.4339499 + green * 0.3762098 + blue * 0.1898403)
    y = _apply_lab_curve(red * 0.2126729 + green * 0.7151522 + blue * 0.0721749)
    z = _apply_lab_curve(red * 0.0177566 + green * 0.1094680 + blue * 0.8727754)
    unit = LEVELS_PER_LAB_UNIT
    return y * (116 * unit) - 16 * unit, (x - y) * (500 * unit), (y - z) * (200 * unit)


@kernel
def convert_rows(
    start: int, stop: int, row_offset: int, rgb: PixelArray, space: int, planes: FloatArray
) -> None:
    """Convert the rows start..stop of the (H, W, 3) `rgb` into `planes[y - row_offset]`.

    `planes` is (rows, 3, at least W) float32.
    """
    for y in range(start, stop):
        for x in range(0, rgb.shape[1], simd.LANES):
            color = convert_vector(simd.load_rgb(rgb, (y, x)), space)
            for channel in range(3):
                simd.store(planes, (y - row_offset, channel, x), color[channel])


@kernel
def _convert_colors(start: int, stop: int, colors: FloatArray, space: int, out: FloatArray) -> None:
    """Convert the vectors start..stop of the (n, 3) `colors` into the (3, n) `out`."""
    for i in range(start * simd.LANES, stop * simd.LANES, simd.LANES):
        color = convert_vector(simd.load_rgb(colors, i), space)
        for channel in range(3):
            simd.store(out, (channel, i), color[channel])
