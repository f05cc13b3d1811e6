"""The weighted points that represent an image while k-means fits its centers."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from skinmask.array_types import FloatArray, IntArray, PixelArray
from skinmask.clustering.features import COLUMN, FEATURE_COUNT, ROW
from skinmask.clustering.histogram import ColorHistogram
from skinmask.clustering.kmeans.lloyd import Metric, WeightedPoints, compute_features
from skinmask.config.enums import ColorSpace
from skinmask.config.methods import KMeans
from skinmask.image.rgb_image import RGBImage
from skinmask.jit import simd
from skinmask.jit.decorators import kernel


@dataclass(frozen=True)
class PointSampler:
    """Converts the pixels of an image to points in the feature space of a metric."""

    image: RGBImage
    metric: Metric

    @classmethod
    def from_method(cls, image: RGBImage, method: KMeans) -> "PointSampler":
        space = ColorSpace.from_choice(method.color_space)
        spatial_scale = method.spatial_weight * 255 / max(image.shape)
        return cls(image, Metric(space.value, method.lightness_weight, spatial_scale))

    def convert_colors(self, colors: FloatArray, positions: FloatArray | float = 0) -> FloatArray:
        """Return the (FEATURE_COUNT, n) features of (n, 3) RGB at (n, 2) pixel `positions`."""
        features = np.empty((FEATURE_COUNT, len(colors)), np.float32)
        features[ROW:].T[:] = positions
        _convert_to_features(colors.astype(np.float32), self.metric, features)
        return features

    def take_pixels(self, indices: IntArray, weight: float = 1) -> WeightedPoints:
        """Return the pixels at the flat `indices`."""
        features = np.empty((FEATURE_COUNT, len(indices)), np.float32)
        colors = _gather_pixels(self.image.rgb, indices, features)
        _convert_to_features(colors, self.metric, features)
        weights = np.full(len(indices), weight, np.float32)
        return WeightedPoints(features, weights, self.metric.spatial_scale > 0)

    def sample_pixels(
        self, size: int, seed: int, indices: IntArray | None = None
    ) -> WeightedPoints:
        """Return a stratified sample of the flat `indices`, by default of the visible pixels."""
        if indices is None and self.image.transparent_mask is not None:
            indices = np.flatnonzero(~self.image.transparent_mask)
        pixel_count = self.image.pixel_count if indices is None else len(indices)
        if pixel_count <= size:
            return self.take_pixels(np.arange(pixel_count) if indices is None else indices)
        sample = _draw_stratified_indices(pixel_count, size, seed)
        return self.take_pixels(sample if indices is None else indices[sample], pixel_count / size)

    def take_all_pixels(self) -> WeightedPoints:
        """Return every visible pixel; equal colors are one point if the metric ignores position."""
        if self.metric.spatial_scale:
            return self.sample_pixels(self.image.pixel_count, seed=0)
        histogram = ColorHistogram.from_image(self.image, bin_width=1)
        weights = histogram.counts.astype(np.float32)
        return WeightedPoints(self.convert_colors(histogram.colors), weights, is_spatial=False)


@lru_cache(maxsize=8)
def _draw_stratified_indices(length: int, size: int, seed: int) -> IntArray:
    """Return one random index from each of `size` equal intervals of range(length)."""
    jittered = np.arange(size) + np.random.default_rng(seed).random(size)
    return np.minimum((jittered * (length / size)).astype(np.int64), length - 1)


@kernel
def _gather_pixels(rgb: PixelArray, indices: IntArray, features: FloatArray) -> FloatArray:
    """Return the (n, 3) colors at the flat `indices`, and write their positions to `features`."""
    colors, width = np.empty((len(indices), 3), np.float32), np.uint32(rgb.shape[1])
    for i in range(len(indices)):
        y, x = np.uint32(indices[i]) // width, np.uint32(indices[i]) % width
        features[ROW, i], features[COLUMN, i] = y, x
        for channel in range(3):
            colors[i, channel] = rgb[y, x, channel]
    return colors


@kernel
def _convert_to_features(colors: FloatArray, metric: Metric, features: FloatArray) -> None:
    """Fill the (FEATURE_COUNT, n) `features`, which holds pixel positions, from (n, 3) `colors`."""
    for i in range(0, len(colors), simd.LANES):
        rows, columns = simd.load(features, (ROW, i)), simd.load(features, (COLUMN, i))
        point = compute_features(simd.load_rgb(colors, i), rows, columns, metric)
        for feature in range(FEATURE_COUNT):
            simd.store(features, (feature, i), point[feature])
