"""The CCD driver: cluster by chrominance, split gray classes by luminance, then smooth."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skinmask.array_types import (
    FloatArray,
    IntArray,
    LabelArray,
    MaskArray,
    get_bin_center_indices,
    get_label_dtype,
)
from skinmask.buffer_pool import allocate_pooled
from skinmask.clustering.ccd import quantization
from skinmask.clustering.ccd.adjacency import BinAdjacency
from skinmask.clustering.ccd.smoothing import apply_majority_filter, run_icm_sweep
from skinmask.clustering.ccd.subsets import RowTopology, assign_classes, find_maxima
from skinmask.clustering.result import Clustering, build_clustering
from skinmask.config.enums import ChromaSpace
from skinmask.config.methods import CCD
from skinmask.image.rgb_image import RGBImage
from skinmask.image.subsample import subsample_image
from skinmask.labeling import IGNORE_LABEL
from skinmask.labeling.stats import compute_label_stats
from skinmask.parallel.pool import parallel_for

_MAX_ANALYZED_PIXELS = 768 * 512  # Degrees depend on resolution, so larger images are subsampled.
_MIN_MAXIMUM_FRACTION = 5e-5  # The bin of a maximum holds at least this fraction of the pixels.
_MAX_SPLIT_ENERGY = 0.8  # A class whose luminance histogram is more concentrated is not split.
_ICM_SWEEP_COUNT = 3


@dataclass(frozen=True, eq=False)
class CCDSteps:
    """The intermediate results of CCD, which `inspect_ccd` returns.

    They are the panels of Figure 1 in Gouiffès, "Adaptive clustering by analysis of the
    connectedness degree. Application to skin segmentation". Each map is (N, N), where N is
    `CCD.bins`, and spans the two chrominance axes.

    Attributes:
        degrees: The map of each bin's connectedness degree, from 0 to 8.
        maxima: The bool map of the local maxima of `degrees` that define a class.
        subsets: The map of each bin's chrominance class; -1 if no analyzed pixel is in the bin.
        chrominance: The clustering before the classes of low saturation are split by luminance.
        clustering: The final clustering, which `cluster` returns too.
    """

    degrees: FloatArray
    maxima: MaskArray
    subsets: IntArray
    chrominance: Clustering
    clustering: Clustering


def compute_ccd_labels(image: RGBImage, method: CCD) -> tuple[LabelArray, int]:
    """Return the (H, W) class of each pixel, and the number of classes."""
    analysis = _BinAnalysis(image, method)
    return _label_image(image, method, analysis, analysis.split_by_luminance())


def compute_ccd_steps(image: RGBImage, method: CCD) -> CCDSteps:
    """Run CCD on an image that has visible pixels, and keep the intermediate results."""
    analysis = _BinAnalysis(image, method)
    chrominance, clustering = (
        build_clustering(image, *_label_image(image, method, analysis, gray_labels))
        for gray_labels in (analysis.create_unsplit_labels(), analysis.split_by_luminance())
    )
    adjacency, shape = analysis.adjacency, analysis.maxima.shape
    degrees = adjacency.degrees.reshape(shape)
    subsets = np.where(adjacency.sizes > 0, analysis.bin_classes, IGNORE_LABEL).reshape(shape)
    return CCDSteps(degrees, analysis.maxima, subsets, chrominance, clustering)


class _BinAnalysis:
    """The class of each bin, which is computed on an image of bounded size."""

    def __init__(self, image: RGBImage, method: CCD) -> None:
        self._method, self._image = method, image if method.exact else _limit_resolution(image)
        space, (height, width) = ChromaSpace.from_choice(method.color_space), self._image.shape
        uses_hsv_saturation = method.saturation == "hsv"
        self.quantizer = quantization.Quantizer(space.value, method.bins, uses_hsv_saturation)
        self._quantized = quantized = quantization.QuantizedImage(
            chroma_bins=np.empty((height + 2, width + 2), np.int32),
            luminance_bins=np.empty((height, width), np.uint8),
            saturation=np.empty((height, width), np.float32),
        )
        self._run_on_rows(quantization.quantize_pixels, self._image.rgb, self.quantizer, quantized)
        _mark_ignored_pixels(quantized.chroma_bins, self._image)
        self.adjacency = BinAdjacency.from_plane(quantized.chroma_bins, method.bins**2)
        topology = RowTopology.CIRCULAR if space is ChromaSpace.HSV else RowTopology.ADJACENT
        self.maxima, self.bin_classes = self._find_subsets(self.adjacency, topology)
        self.class_count = int(self.maxima.sum())

    def create_unsplit_labels(self) -> IntArray:
        """Return the table of `split_by_luminance` for the case that no class is split."""
        return np.repeat(np.arange(self.class_count, dtype=np.int32)[:, None], self._method.bins, 1)

    def split_by_luminance(self) -> IntArray:
        """Return the (classes, N) label of a low-saturation pixel, by class and luminance bin.

        This overwrites the quantized image, so it can be called only once.
        """
        bin_count, labels = self._method.bins, self.create_unsplit_labels()
        chunks = self._run_on_rows(
            quantization.compute_class_stats, self._quantized, self.bin_classes, labels.shape
        )
        histograms, saturation_sums = (np.sum(sums, axis=0) for sums in zip(*chunks, strict=True))
        sizes = np.maximum(histograms.sum(axis=1), 1)
        saturations = saturation_sums / quantization.SATURATION_SCALE / sizes
        energies = np.square(histograms / sizes[:, None]).sum(axis=1)
        is_split = (saturations < quantization.LOW_SATURATION) & (energies < _MAX_SPLIT_ENERGY)
        if is_split.any():
            class_offsets = np.where(is_split, (np.cumsum(is_split) - 1) * bin_count, -1)
            offsets = class_offsets[self.bin_classes]
            self._run_on_rows(quantization.replace_with_gray_bins, self._quantized, offsets)
            gray_bins, gray_bin_count = self._quantized.chroma_bins, int(is_split.sum()) * bin_count
            adjacency = BinAdjacency.from_plane(gray_bins, gray_bin_count)
            _, classes = self._find_subsets(adjacency, RowTopology.SEPARATE)
            classes = classes.reshape(-1, bin_count)
            labels[is_split] = np.where(classes >= 0, self.class_count + classes, labels[is_split])
        return labels

    def _find_subsets(
        self, adjacency: BinAdjacency, topology: RowTopology
    ) -> tuple[MaskArray, IntArray]:
        """Return the mask of the maxima, and the class of each bin."""
        method, min_size = self._method, _MIN_MAXIMUM_FRACTION * self._image.pixel_count
        min_degree = method.min_degree * min(64 / method.bins, 2)  # Wider bins have higher degrees.
        maxima = find_maxima(adjacency, method.bins, topology, min_degree, min_size)
        return maxima, assign_classes(adjacency, maxima, topology, method.criterion == "d+c+s")

    def _run_on_rows(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        height, width = self._image.shape
        return parallel_for(function, height, *args, ns_per_item=2 * width)


def _limit_resolution(image: RGBImage) -> RGBImage:
    if image.pixel_count <= _MAX_ANALYZED_PIXELS:
        return image
    scale = math.sqrt(_MAX_ANALYZED_PIXELS / image.pixel_count)
    rows, columns = (get_bin_center_indices(n, max(1, round(n * scale))) for n in image.shape)
    subsample = subsample_image(image, rows, columns)
    return subsample if subsample.has_visible_pixels else image


def _mark_ignored_pixels(padded: IntArray, image: RGBImage) -> None:
    """Set the border and the transparent pixels of a padded plane to `IGNORE_LABEL`."""
    padded[0] = padded[-1] = padded[:, 0] = padded[:, -1] = IGNORE_LABEL
    image.fill_transparent(padded[1:-1, 1:-1], IGNORE_LABEL)


def _label_image(
    image: RGBImage, method: CCD, analysis: _BinAnalysis, gray_labels: IntArray
) -> tuple[LabelArray, int]:
    """Label every pixel by its bins and smooth the labels; return them and their count."""
    height, width = image.shape
    label_count = max(analysis.class_count, int(gray_labels.max()) + 1)
    padded = allocate_pooled((height + 2, width + 2), get_label_dtype(label_count))
    parallel_for(
        quantization.label_pixels, height, image.rgb, analysis.quantizer, analysis.bin_classes,
        gray_labels, padded, ns_per_item=3 * width,
    )  # fmt: skip
    _mark_ignored_pixels(padded, image)
    if method.markov:
        _refine_by_icm(padded, label_count, image, method.smoothness)
    else:
        buffer = allocate_pooled(padded.shape, padded.dtype)
        _mark_ignored_pixels(buffer, image)
        parallel_for(apply_majority_filter, height, padded, buffer, ns_per_item=width)
        parallel_for(apply_majority_filter, height, buffer, padded, ns_per_item=width)
    labels = allocate_pooled(image.shape, padded.dtype)
    labels[:] = padded[1:-1, 1:-1]
    return labels, label_count


def _refine_by_icm(
    padded: LabelArray, label_count: int, image: RGBImage, smoothness: float
) -> None:
    """Run iterated conditional modes: update the class means, the even rows, then the odd rows."""
    height, width = image.shape
    for _ in range(_ICM_SWEEP_COUNT):
        means, _ = compute_label_stats(image.rgb, padded[1:-1, 1:-1].copy(), label_count)
        for parity in (0, 1):
            parallel_for(
                run_icm_sweep, (height + 1 - parity) // 2, parity, padded, image.rgb,
                means.astype(np.float32), smoothness, ns_per_item=5 * width,
            )  # fmt: skip
