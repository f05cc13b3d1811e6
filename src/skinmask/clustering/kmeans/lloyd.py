"""K-means kernels: nearest-center assignment, k-means++ seeding and Lloyd's iterations.

`centers` is (K, FEATURE_COUNT) float32. Features are in levels, and every distance is squared.
"""

from typing import NamedTuple

import numpy as np

from skinmask.array_types import FloatArray, LabelArray, MaskArray, PixelArray
from skinmask.clustering.features import COLUMN, FEATURE_COUNT, ROW
from skinmask.color.spaces import ColorVector, convert_vector
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel

FeatureVector = tuple[simd.Vector, simd.Vector, simd.Vector, simd.Vector, simd.Vector]
Assignment = tuple[simd.Vector, simd.Vector]  # These are the float32 label and the distance.

DISTANCE_EPSILON = 0.1  # A smaller distance is a rounding error, not a different color.
# These columns follow the features in the distance terms, and in the cluster sums.
_SQUARED_NORM, _LABEL = FEATURE_COUNT, FEATURE_COUNT + 1
_WEIGHT = FEATURE_COUNT


class Metric(NamedTuple):
    """The mapping from a pixel to its features.

    Attributes:
        space: A `ColorSpace` value.
        lightness_weight: The factor on the first channel.
        spatial_scale: The factor on the position, in levels per pixel.
    """

    space: int
    lightness_weight: float
    spatial_scale: float


class WeightedPoints(NamedTuple):
    """The n points to which centers are fitted.

    Attributes:
        features: (FEATURE_COUNT, n) float32.
        weights: (n,) float32, the number of pixels that each point represents.
        is_spatial: Whether distances include the position.
    """

    features: FloatArray
    weights: FloatArray
    is_spatial: bool


@inline
def compute_features(
    rgb: ColorVector, rows: simd.Vector, columns: simd.Vector, metric: Metric
) -> FeatureVector:
    """Return the features of a vector of pixels; all inputs are float32."""
    c0, c1, c2 = convert_vector(rgb, metric.space)
    scale = metric.spatial_scale
    return c0 * metric.lightness_weight, c1, c2, rows * scale, columns * scale


@inline
def _load_features(features: FloatArray, i: int) -> FeatureVector:
    c0, c1 = simd.load(features, (0, i)), simd.load(features, (1, i))
    c2 = simd.load(features, (2, i))
    return c0, c1, c2, simd.load(features, (ROW, i)), simd.load(features, (COLUMN, i))


@inline
def _compute_distance(
    point: FeatureVector, centers: FloatArray, k: int, is_spatial: bool
) -> simd.Vector:
    c0, c1, c2, y, x = point
    distance = simd.squared_norm(c0 - centers[k, 0], c1 - centers[k, 1], c2 - centers[k, 2])
    if not is_spatial:
        return distance
    dy, dx = y - centers[k, ROW], x - centers[k, COLUMN]
    return distance + dy * dy + dx * dx


@inline
def _expand_centers(centers: FloatArray, is_spatial: bool) -> FloatArray:
    """Return a row of (-2c, |c|^2, label) for each center c.

    With these terms, |x - c|^2 - |x|^2 takes one fused multiply-add per feature.
    """
    terms = np.empty((len(centers), _LABEL + 1), np.float32)
    for k in range(len(centers)):
        squared_norm = 0.0
        for feature in range(FEATURE_COUNT):
            value = np.float64(centers[k, feature]) if feature < ROW or is_spatial else 0.0
            terms[k, feature] = -2 * value
            squared_norm += value * value
        terms[k, _SQUARED_NORM], terms[k, _LABEL] = squared_norm, k
    return terms


@inline
def _scan_centers(point: FeatureVector, terms: FloatArray, is_spatial: bool) -> Assignment:
    c0, c1, c2, y, x = point
    label, min_distance = simd.to_float32(0), simd.to_float32(simd.MAX_FLOAT)
    for k in range(len(terms)):
        distance = terms[k, _SQUARED_NORM] + c0 * terms[k, 0] + c1 * terms[k, 1] + c2 * terms[k, 2]
        if is_spatial:
            distance = distance + y * terms[k, ROW] + x * terms[k, COLUMN]
        label = simd.where(distance < min_distance, terms[k, _LABEL], label)
        min_distance = simd.minimum(distance, min_distance)
    min_distance += simd.squared_norm(c0, c1, c2)
    if is_spatial:
        min_distance += y * y + x * x
    return label, simd.maximum(min_distance, 0)


@inline
def _find_nearest_center(point: FeatureVector, terms: FloatArray, is_spatial: bool) -> Assignment:
    """Return the label of the nearest center, the lowest in a tie, and the distance to it."""
    # A constant flag gives each case its own loop, with no branch inside.
    return _scan_centers(point, terms, True) if is_spatial else _scan_centers(point, terms, False)


@kernel
def assign_points(
    points: WeightedPoints, centers: FloatArray, labels: LabelArray, distances: FloatArray
) -> None:
    """Write each point's nearest center to the (n,) `labels`, and its distance to `distances`."""
    features, _, is_spatial = points
    terms = _expand_centers(centers, is_spatial)
    for i in range(0, len(labels), simd.LANES):
        label, distance = _find_nearest_center(_load_features(features, i), terms, is_spatial)
        simd.store(labels, i, label)
        simd.store(distances, i, distance)


@kernel
def assign_pixels(
    start: int,
    stop: int,
    rgb: PixelArray,
    metric: Metric,
    centers: FloatArray,
    transparent_mask: MaskArray | None,
    max_distance: float,
    labels: LabelArray,
    outlier_inertia: FloatArray,
) -> None:
    """Label the rows start..stop of the (H, W, 3) `rgb` in the (H, W) `labels`.

    The (H,) `outlier_inertia` receives each row's sum of the distances above `max_distance`.
    """
    width, is_spatial = labels.shape[1], metric.spatial_scale > 0
    terms = _expand_centers(centers, is_spatial)
    for y in range(start, stop):
        inertia = simd.to_float32(0)
        for x in range(0, width, simd.LANES):
            rows, columns = simd.to_float32(y), simd.to_float32(simd.iota(x))
            red, green, blue = simd.load_rgb(rgb, (y, x))
            # Integer vectors would compile a second overload of `compute_features`.
            color = simd.to_float32(red), simd.to_float32(green), simd.to_float32(blue)
            point = compute_features(color, rows, columns, metric)
            label, distance = _find_nearest_center(point, terms, is_spatial)
            simd.store(labels, (y, x), label)
            is_outlier = distance > max_distance
            if not simd.to_bitmask(is_outlier):
                continue
            is_outlier &= simd.iota(x) < width
            if transparent_mask is not None:
                is_outlier &= simd.load(transparent_mask, (y, x)) == 0
            inertia += simd.where(is_outlier, distance, 0)
        outlier_inertia[y] = simd.reduce_sum(inertia)


@kernel
def seed_centers(
    points: WeightedPoints, random_values: FloatArray, centers: FloatArray, center_count: int
) -> int:
    """Fill `centers[center_count:]` by greedy k-means++, and return the new number of centers.

    Row k of `random_values`, in 0..1, draws the candidates for center k, with a probability of
    weight times distance. Seeding stops early once every point coincides with a center.
    """
    features, weights, is_spatial = points
    point_count = len(weights)
    distances, labels = np.empty(point_count, np.float32), np.empty(point_count, np.int32)
    assign_points(points, centers[:center_count], labels, distances)
    cumulative_inertia = np.empty(point_count, np.float64)
    for k in range(center_count, len(centers)):
        total = 0.0
        for i in range(point_count):
            is_distinct = distances[i] > DISTANCE_EPSILON
            total += weights[i] * np.float64(distances[i]) if is_distinct else 0.0
            cumulative_inertia[i] = total
        if total == 0:
            return k
        best_candidate, min_inertia = 0, np.inf
        for trial in range(random_values.shape[1]):
            candidate = _bisect_right(cumulative_inertia, random_values[k, trial] * total)
            _set_center(centers, k, features, candidate)
            inertia = simd.to_float32(0)
            for i in range(0, point_count, simd.LANES):
                distance = _compute_distance(_load_features(features, i), centers, k, is_spatial)
                inertia += simd.minimum(distance, simd.load(distances, i)) * simd.load(weights, i)
            if simd.reduce_sum(inertia) < min_inertia:
                best_candidate, min_inertia = candidate, simd.reduce_sum(inertia)
        _set_center(centers, k, features, best_candidate)
        for i in range(0, point_count, simd.LANES):
            distance = _compute_distance(_load_features(features, i), centers, k, is_spatial)
            simd.store(distances, i, simd.minimum(distance, simd.load(distances, i)))
    return len(centers)


@inline
def _bisect_right(sorted_values: FloatArray, value: float) -> int:
    """Return the index of the first item above `value`, or the last index if there is none."""
    low, high = 0, len(sorted_values) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if sorted_values[middle] > value else (middle + 1, high)
    return low


@inline
def _set_center(centers: FloatArray, k: int, features: FloatArray, i: int) -> None:
    for feature in range(FEATURE_COUNT):
        centers[k, feature] = features[feature, i]


@inline
def _add_point(sums: FloatArray, k: int, features: FloatArray, i: int, weight: float) -> None:
    for feature in range(FEATURE_COUNT):
        sums[k, feature] += weight * features[feature, i]
    sums[k, _WEIGHT] += weight


@kernel
def run_iterations(
    points: WeightedPoints,
    centers: FloatArray,
    max_iterations: int,
    tolerance: float,
    over_relaxation: float,
    distances: FloatArray,
) -> bool:
    """Update `centers` in place by Lloyd's iterations, and return whether they converged.

    They converge when an update reduces the inertia by at most the fraction `tolerance`. Each step
    but the first and last is multiplied by `over_relaxation`. The (n,) `distances` receives the
    distances of the last assignment.
    """
    features, weights, _ = points
    labels, previous_labels = np.empty(len(weights), np.int32), np.full(len(weights), -1, np.int32)
    sums = np.zeros((len(centers), _WEIGHT + 1))
    means = np.empty((len(centers), FEATURE_COUNT), np.float32)
    for iteration in range(max_iterations):
        assign_points(points, centers, labels, distances)
        inertia = simd.to_float32(0)
        for block in range(0, len(weights), simd.LANES):
            inertia += simd.load(distances, block) * simd.load(weights, block)
            changed = simd.to_bitmask(simd.load(labels, block) != simd.load(previous_labels, block))
            while changed:  # Only the points that change cluster update the sums.
                i = block + simd.count_trailing_zeros(changed)
                changed &= changed - 1
                if previous_labels[i] >= 0:
                    _add_point(sums, previous_labels[i], features, i, -np.float64(weights[i]))
                _add_point(sums, labels[i], features, i, np.float64(weights[i]))
                previous_labels[i] = labels[i]
        reduction = 0.0
        for k in range(len(centers)):
            weight = sums[k, _WEIGHT]
            if weight < 0.5:
                reduction += _relocate_empty_cluster(centers, k, features, distances)
                continue
            for feature in range(FEATURE_COUNT):
                means[k, feature] = mean = np.float32(sums[k, feature] / weight)
                reduction += weight * (mean - centers[k, feature]) * (mean - centers[k, feature])
        has_converged = reduction <= tolerance * simd.reduce_sum(inertia)
        is_relaxed = not has_converged and 0 < iteration < max_iterations - 1
        overshoot = over_relaxation - 1 if is_relaxed else 0.0
        for k in range(len(centers)):
            for feature in range(FEATURE_COUNT if sums[k, _WEIGHT] >= 0.5 else 0):
                mean = means[k, feature]
                centers[k, feature] = mean + overshoot * (mean - centers[k, feature])
        if has_converged:
            return True
    return False


@inline
def _relocate_empty_cluster(
    centers: FloatArray, k: int, features: FloatArray, distances: FloatArray
) -> float:
    """Move center k to the point that is farthest from its own center.

    Returns infinity, which prevents convergence, or 0 if every point coincides with a center.
    """
    farthest = 0
    for i in range(len(distances)):
        if distances[i] > distances[farthest]:
            farthest = i
    if distances[farthest] <= DISTANCE_EPSILON:
        return 0.0
    _set_center(centers, k, features, farthest)
    distances[farthest] = 0
    return np.inf
