"""Quantization of pixels to chrominance and luminance bins, and lookups by those bins."""

from typing import NamedTuple

import numpy as np

from skinmask.array_types import FloatArray, IntArray, LabelArray, PixelArray, Shape
from skinmask.color.spaces import ColorVector
from skinmask.config.enums import ChromaSpace
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel
from skinmask.labeling import IGNORE_LABEL

LOW_SATURATION = 0.2 - 1e-6  # Exactly 0.2 is common among 8-bit colors, and is not low.
SATURATION_SCALE = 1e6  # Saturations are summed as integers, so that the order has no effect.
_BIN_EPSILON = 1e-4  # This puts a value on a bin edge in the upper bin, despite rounding errors.
_MAX_RHO = 255 * 3**0.5


class Quantizer(NamedTuple):
    """The mapping from a color to its bins and its saturation.

    Attributes:
        space: A `ChromaSpace` value.
        bin_count: The number of bins along each axis, N.
        uses_hsv_saturation: Whether saturation is (max - min)/max, or else 1 - 3 min/sum.
    """

    space: int
    bin_count: int
    uses_hsv_saturation: bool


class QuantizedImage(NamedTuple):
    """The bins and the saturation of each pixel.

    Attributes:
        chroma_bins: A padded int32 plane of flat indices into the N x N map.
        luminance_bins: (H, W) uint8.
        saturation: (H, W) float32, in 0..1.
    """

    chroma_bins: IntArray
    luminance_bins: PixelArray
    saturation: FloatArray


@inline
def _get_bin_index(fraction: simd.Vector, bin_count: int) -> simd.Vector:
    return simd.minimum(simd.to_int32(fraction * bin_count + _BIN_EPSILON), bin_count - 1)


@inline
def _quantize_vector(rgb: ColorVector, quantizer: Quantizer) -> tuple[simd.Vector, ...]:
    """Return the chrominance bin, the luminance bin and the saturation of a vector of pixels."""
    space, bin_count, uses_hsv_saturation = quantizer
    red, green, blue = simd.to_float32(rgb[0]), simd.to_float32(rgb[1]), simd.to_float32(rgb[2])
    high = simd.maximum(simd.maximum(red, green), blue)
    low = simd.minimum(simd.minimum(red, green), blue)
    # The chrominance coordinates u and v and the luminance are in 0..1.
    if space == ChromaSpace.TPR.value:  # Black gets the angles of gray.
        rg_squared = red * red + green * green
        fallback = simd.where(blue > 0, 0.0, simd.to_float32(0.5))
        u = simd.where(rg_squared > 0, simd.atan2_normalized(green, red), fallback)
        rg_norm = simd.sqrt(simd.where(high > 0, rg_squared, 2))
        v = simd.atan2_normalized(rg_norm, simd.where(high > 0, blue, 1))
        luminance = simd.sqrt(rg_squared + blue * blue) * (1 / _MAX_RHO)
    elif space == ChromaSpace.HSV.value:
        chroma = high - low
        hue = simd.where(high == green, blue - red + 2 * chroma, red - green + 4 * chroma)
        hue = simd.where(high == red, green - blue, hue) / simd.maximum(6 * chroma, 1)
        u, v = simd.where(hue < 0, hue + 1, hue), chroma / simd.maximum(high, 1)
        luminance = high * (1 / 255)
    else:
        u, v = (red - blue) * (1 / 510) + 0.5, (2 * green - red - blue) * (1 / 1020) + 0.5
        luminance = (red + green + blue) * (1 / 765)
    intensity = high if uses_hsv_saturation else red + green + blue
    saturation = (intensity - low * (1 if uses_hsv_saturation else 3)) / simd.maximum(intensity, 1)
    chroma_bin = _get_bin_index(u, bin_count) * bin_count + _get_bin_index(v, bin_count)
    return chroma_bin, _get_bin_index(luminance, bin_count), saturation


@kernel
def quantize_pixels(
    start: int, stop: int, rgb: PixelArray, quantizer: Quantizer, out: QuantizedImage
) -> None:
    """Quantize the rows start..stop of `rgb`. The right border of `out` may be overwritten."""
    chroma_bins, luminance_bins, saturations = out
    for y in range(start, stop):
        for x in range(0, rgb.shape[1], simd.LANES):
            chroma, luminance, saturation = _quantize_vector(simd.load_rgb(rgb, (y, x)), quantizer)
            simd.store(chroma_bins, (y + 1, x + 1), chroma)
            simd.store(luminance_bins, (y, x), luminance)
            simd.store(saturations, (y, x), saturation)


@kernel
def label_pixels(
    start: int,
    stop: int,
    rgb: PixelArray,
    quantizer: Quantizer,
    bin_classes: IntArray,
    gray_labels: IntArray,
    out: LabelArray,
) -> None:
    """Label the rows start..stop in the padded plane `out`, whose right border may be overwritten.

    A pixel gets the class `bin_classes[chrominance bin]`. If its saturation is low, it gets
    `gray_labels[class, luminance bin]` instead.
    """
    for y in range(start, stop):
        for x in range(0, rgb.shape[1], simd.LANES):
            chroma, luminance, saturation = _quantize_vector(simd.load_rgb(rgb, (y, x)), quantizer)
            label, is_low_saturation = simd.gather(bin_classes, chroma), saturation < LOW_SATURATION
            if simd.to_bitmask(is_low_saturation):
                gray_label = simd.gather(gray_labels, label * quantizer.bin_count + luminance)
                label = simd.where(is_low_saturation, gray_label, label)
            simd.store(out, (y + 1, x + 1), label)


@kernel
def compute_class_stats(
    start: int, stop: int, image: QuantizedImage, bin_classes: IntArray, shape: Shape
) -> tuple[IntArray, IntArray]:
    """Return the luminance histograms, of `shape` (classes, N), and the scaled saturation sums."""
    chroma_bins, luminance_bins, saturation = image
    histograms, saturation_sums = np.zeros(shape, np.int64), np.zeros(shape[0], np.int64)
    for y in range(start, stop):
        for x in range(luminance_bins.shape[1]):
            chroma = chroma_bins[y + 1, x + 1]
            if chroma >= 0:
                label = np.uint32(bin_classes[chroma])
                histograms[label, luminance_bins[y, x]] += 1
                saturation_sums[label] += np.int64(saturation[y, x] * np.float32(SATURATION_SCALE))
    return histograms, saturation_sums


@kernel
def replace_with_gray_bins(start: int, stop: int, image: QuantizedImage, offsets: IntArray) -> None:
    """Replace each chrominance bin by `offsets[bin]` plus the luminance bin, in place.

    A pixel is ignored instead if its offset is negative or its saturation is not low.
    """
    bins, luminance_bins, saturation = image
    for y in range(start, stop):
        for x in range(luminance_bins.shape[1]):
            chroma = bins[y + 1, x + 1]
            offset = offsets[max(chroma, 0)]
            is_gray = (chroma >= 0) & (offset >= 0) & (saturation[y, x] < LOW_SATURATION)
            bins[y + 1, x + 1] = offset + luminance_bins[y, x] if is_gray else IGNORE_LABEL
