"""A sparse color histogram: the occupied bins of a regular grid over the RGB cube."""

from dataclasses import dataclass

import numpy as np

from skinmask.array_types import FloatArray, IntArray, LabelArray, PixelArray
from skinmask.buffer_pool import allocate_pooled
from skinmask.image.rgb_image import RGBImage
from skinmask.jit import simd
from skinmask.jit.decorators import kernel
from skinmask.labeling import IGNORE_LABEL
from skinmask.labeling.stats import compute_label_stats, map_labels
from skinmask.parallel.pool import parallel_for


@dataclass(frozen=True)
class ColorHistogram:
    """The n occupied bins, sorted by red, then green, then blue.

    Attributes:
        colors: (n, 3), the mean RGB of the pixels in each bin.
        counts: (n,), the number of pixels in each bin.
        bin_indices: (H, W) int32, the bin of each pixel; `IGNORE_LABEL` if it is transparent.
    """

    colors: FloatArray
    counts: IntArray
    bin_indices: LabelArray

    @classmethod
    def from_image(cls, image: RGBImage, bin_width: int) -> "ColorHistogram":
        """Count the pixels in bins of `bin_width` levels. Width 1 gives the distinct colors."""
        indices = allocate_pooled((image.pixel_count,), np.int32)
        pixels, vector_count = image.rgb.reshape(-1, 3), -(-len(indices) // simd.LANES)
        bitsets = parallel_for(
            _quantize_colors, vector_count, pixels, bin_width, indices, ns_per_item=simd.LANES
        )
        bitset = np.bitwise_or.reduce(bitsets)
        bit_counts = np.bitwise_count(bitset.view(np.uint64))
        word_ranks = np.cumsum(bit_counts, dtype=np.int32) - bit_counts
        parallel_for(_rank_bins, len(indices), bitset, word_ranks, indices, ns_per_item=1)

        indices, bin_count = indices.reshape(image.shape), int(word_ranks[-1]) + int(bit_counts[-1])
        image.fill_transparent(indices, IGNORE_LABEL)
        colors, counts = compute_label_stats(image.rgb, indices, bin_count)
        if not (is_used := counts > 0).all():  # A bin held only transparent pixels.
            colors, counts = colors[is_used], counts[is_used]
            indices = map_labels(indices, np.cumsum(is_used, dtype=np.int32) - 1, IGNORE_LABEL)
        return cls(colors, counts, indices)


@kernel
def _quantize_colors(
    start: int, stop: int, pixels: PixelArray, bin_width: int, indices: LabelArray
) -> IntArray:
    """Write the grid index of the (n, 3) `pixels` in the vectors start..stop to `indices`.

    Returns a bitset of int64 words with the bit of each occupied grid index set.
    """
    bins_per_axis = 255 // bin_width + 1
    bitset = np.zeros(bins_per_axis**3 // 64 + 1, np.int64)
    reciprocal = 65536 // bin_width + 1  # A multiplication and a shift divide a level exactly.
    for i in range(start * simd.LANES, stop * simd.LANES, simd.LANES):
        red, green, blue = simd.load_rgb(pixels, i)
        index = (red * reciprocal >> 16) * bins_per_axis + (green * reciprocal >> 16)
        simd.store(indices, i, index * bins_per_axis + (blue * reciprocal >> 16))
    for i in range(start * simd.LANES, min(stop * simd.LANES, len(indices))):
        index = indices[np.uint64(i)]
        word, bit = np.uint64(index >> 6), 1 << (index & 63)
        if not bitset[word] & bit:
            bitset[word] |= bit
    return bitset


@kernel
def _rank_bins(
    start: int, stop: int, bitset: IntArray, word_ranks: IntArray, indices: LabelArray
) -> None:
    """Replace each grid index by the number of set bits before it; `word_ranks` has it per word."""
    for i in range(start, stop):
        index = indices[np.uint64(i)]
        word, lower_bits = np.uint64(index >> 6), ~(-1 << (index & 63))
        indices[np.uint64(i)] = word_ranks[word] + simd.popcount(bitset[word] & lower_bits)
