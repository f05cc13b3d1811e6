"""The k-means driver. Centers are (K, FEATURE_COUNT) float32, and every distance is squared."""

import math
from functools import lru_cache

import numpy as np

from skinmask.array_types import FloatArray, LabelArray
from skinmask.clustering.features import FEATURE_COUNT, ROW
from skinmask.clustering.kmeans import lloyd
from skinmask.clustering.kmeans.lloyd import WeightedPoints
from skinmask.clustering.kmeans.palette import Palette
from skinmask.clustering.kmeans.points import PointSampler
from skinmask.clustering.result import Clustering, ClusterSource
from skinmask.config.methods import KMeans
from skinmask.image.rgb_image import RGBImage
from skinmask.labeling import IGNORE_LABEL
from skinmask.parallel.cancellation import raise_if_cancelled

_TOLERANCE = 1e-3  # Iteration stops when it reduces the inertia by less than this fraction.
_OVER_RELAXATION_FACTOR = 1.7  # Steps of this multiple halve the number of iterations.
_MIN_POINTS_PER_CLUSTER = 96
_INIT_SAMPLE_DIVISOR = 4  # The initial centers come from a sample this many times smaller.
_N_LOCAL_TRIALS = 6  # K-means++ compares this many candidates for each center.
_MAX_FITS = 8
_MAX_OUTLIER_SEARCH_PIXELS = 200_000
_EXACT_MAX_ITERATIONS = 10_000
_MAX_DISTANCES_PER_CALL = 3 * 10**9  # Signals are handled only between kernel calls.


def compute_kmeans_labels(
    image: RGBImage, method: KMeans, start: Clustering | None
) -> tuple[LabelArray, int]:
    """Return the (H, W) index of each pixel's nearest center, and the number of centers."""
    sampler = PointSampler.from_method(image, method)
    points = _sample_points(sampler, method)
    centers = _initialize_centers(sampler, points, method, start)
    for _ in range(_MAX_FITS):
        centers, distances = _fit_centers(centers, points, method)
        # The pixels of an object that the sample missed are farther out than any sampled point.
        max_distance = 1.01 * float(distances.max()) + 2 * lloyd.DISTANCE_EPSILON
        palette = Palette(image, sampler.metric, centers)
        labels, outlier_inertia = palette.compute_labels(max_distance)
        inertia = (distances * points.weights).sum() if len(centers) == method.n_clusters else 0
        is_negligible = outlier_inertia.sum() <= inertia / min(2 * len(centers), 32)
        if method.exact or not (method.refit and isinstance(method.init, str)) or is_negligible:
            break
        points = _add_outliers(points, palette, max_distance, outlier_inertia, method)
        centers = _remove_least_useful_center(centers, points, method)
    return labels, len(palette)


def fit_palette(image: RGBImage, method: KMeans, start: ClusterSource | None) -> Palette:
    """Return the centers that `compute_kmeans_labels` finds without `refit`."""
    sampler = PointSampler.from_method(image, method)
    points = _sample_points(sampler, method)
    centers, _ = _fit_centers(_initialize_centers(sampler, points, method, start), points, method)
    return Palette(image, sampler.metric, centers)


def assign_to_colors(image: RGBImage, colors: FloatArray, method: KMeans) -> LabelArray:
    """Return the (H, W) index of each pixel's nearest of the (K, 3) RGB `colors`."""
    sampler = PointSampler.from_method(image, method)
    labels, _ = Palette(
        image, sampler.metric, sampler.convert_colors(colors).T.copy()
    ).compute_labels()
    image.fill_transparent(labels, IGNORE_LABEL)
    return labels


def _sample_points(sampler: PointSampler, method: KMeans) -> WeightedPoints:
    if method.exact:
        return sampler.take_all_pixels()
    size = max(method.sample_size, _MIN_POINTS_PER_CLUSTER * method.n_clusters)
    return sampler.sample_pixels(size, method.seed)


def _initialize_centers(
    sampler: PointSampler, points: WeightedPoints, method: KMeans, start: ClusterSource | None
) -> FloatArray:
    """Return at most K centers: the largest clusters of `start`, or else by `method.init`."""
    if isinstance(start, Palette):
        return start.centers[: method.n_clusters].copy()
    if isinstance(start, Clustering) and len(start):
        largest = np.sort(np.argsort(-start.sizes, kind="stable")[: method.n_clusters])
        largest = largest[start.sizes[largest] > 0]
        scale = np.divide(sampler.image.shape, start.narrow_labels.shape)
        positions = start.positions[largest] * scale if method.spatial_weight else 0
        return sampler.convert_colors(start.colors[largest], positions).T.copy()
    if not isinstance(method.init, str):
        return sampler.convert_colors(np.array(method.init)).T.copy()
    if method.init == "random":
        fractions = np.random.default_rng(method.seed).random((method.n_clusters, FEATURE_COUNT))
        colors, positions = fractions[:, :ROW] * 255, fractions[:, ROW:] * sampler.image.shape
        return sampler.convert_colors(colors, positions).T.copy()
    centers = np.empty((0, FEATURE_COUNT), np.float32)
    if method.exact:
        return _add_missing_centers(centers, points, method)
    sample = sampler.sample_pixels(len(points.weights) // _INIT_SAMPLE_DIVISOR + 1, method.seed)
    centers, _ = _fit_centers(centers, sample, method)
    return centers


def _fit_centers(
    centers: FloatArray, points: WeightedPoints, method: KMeans
) -> tuple[FloatArray, FloatArray]:
    """Complete `centers` and iterate; return them, and each point's distance to the nearest."""
    centers = _add_missing_centers(centers, points, method)
    distances = np.empty(len(points.weights), np.float32)
    max_iterations = _EXACT_MAX_ITERATIONS if method.exact else method.max_iterations
    tolerance, factor = (0.0, 1.0) if method.exact else (_TOLERANCE, _OVER_RELAXATION_FACTOR)
    batch_size = max(_MAX_DISTANCES_PER_CALL // (len(distances) * (len(centers) + 16)), 1)
    for remaining in range(max_iterations, 0, -batch_size):
        raise_if_cancelled()
        iteration_count = min(remaining, batch_size)
        if lloyd.run_iterations(points, centers, iteration_count, tolerance, factor, distances):
            break
    return centers, distances


def _add_missing_centers(centers: FloatArray, points: WeightedPoints, method: KMeans) -> FloatArray:
    """Add centers by k-means++ until there are K, or one for each distinct point."""
    if (center_count := len(centers)) == method.n_clusters:
        return centers
    result = np.empty((method.n_clusters, FEATURE_COUNT), np.float32)
    result[:center_count] = centers
    random_values = _draw_trial_values(method.seed, method.n_clusters)
    batch_size = max(_MAX_DISTANCES_PER_CALL // (8 * _N_LOCAL_TRIALS * len(points.weights)), 1)
    for stop in range(center_count + batch_size, len(result) + batch_size, batch_size):
        raise_if_cancelled()
        center_count = lloyd.seed_centers(points, random_values, result[:stop], center_count)
        if center_count < stop:
            break
    return result[:center_count]


@lru_cache(maxsize=16)
def _draw_trial_values(seed: int, center_count: int) -> FloatArray:
    return np.random.default_rng(seed).random((center_count, _N_LOCAL_TRIALS))


def _assign_points(points: WeightedPoints, centers: FloatArray) -> tuple[LabelArray, FloatArray]:
    labels, distances = np.empty_like(points.weights, np.int32), np.empty_like(points.weights)
    lloyd.assign_points(points, centers, labels, distances)
    return labels, distances


def _add_outliers(
    points: WeightedPoints,
    palette: Palette,
    max_distance: float,
    outlier_inertia: FloatArray,
    method: KMeans,
) -> WeightedPoints:
    """Return `points` and a sample of the pixels beyond `max_distance` from every center."""
    image, sampler = palette.image, PointSampler(palette.image, palette.metric)
    outlier_rows, width = np.flatnonzero(outlier_inertia), image.shape[1]
    rows = outlier_rows[:: math.ceil(len(outlier_rows) * width / _MAX_OUTLIER_SEARCH_PIXELS)]
    indices = (rows[:, None] * width + np.arange(width)).ravel()
    if image.transparent_mask is not None:
        indices = indices[~image.transparent_mask.ravel()[indices]]
    _, distances = _assign_points(sampler.take_pixels(indices), palette.centers)
    outliers = indices[distances > max_distance]
    sample = sampler.sample_pixels(method.sample_size, method.seed, outliers)
    weights = np.append(points.weights, sample.weights * np.float32(len(outlier_rows) / len(rows)))
    return WeightedPoints(np.hstack([points.features, sample.features]), weights, points.is_spatial)


def _remove_least_useful_center(
    centers: FloatArray, points: WeightedPoints, method: KMeans
) -> FloatArray:
    """If there are K centers, remove the one whose merge into another adds the least inertia."""
    if len(centers) < max(method.n_clusters, 2):
        return centers
    labels, _ = _assign_points(points, centers)
    sizes = np.bincount(labels, points.weights, len(centers))
    squared_norms = np.square(centers, dtype=float).sum(axis=1)
    distances = squared_norms[:, None] + squared_norms - 2 * centers.astype(float) @ centers.T
    np.fill_diagonal(distances, np.inf)
    return np.delete(centers, np.argmin(sizes * distances.min(axis=1)), axis=0)
