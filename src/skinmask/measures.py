"""Quality measures of a clustering. `Clustering.from_labels` adapts another library's labels.

The color errors and the accuracy exclude pixels with the label -1.
"""

import math

import numpy as np

from skinmask.array_types import Array
from skinmask.clustering.result import Clustering
from skinmask.color.spaces import convert_to_lab
from skinmask.image.rgb_image import ImageLike, RGBImage
from skinmask.labeling.boundaries import find_boundaries
from skinmask.labeling.morphology import dilate
from skinmask.labeling.runs import Runs

_CHUNK_PIXELS = 1 << 16


def squared_error(image: ImageLike, clustering: Clustering) -> float:
    """Compute the mean squared RGB distance between each pixel and its cluster's color.

    Args:
        image: The image that was clustered, in any form that `cluster` accepts.
        clustering: Its clusters.

    Returns:
        The mean over pixels, in squared 8-bit levels and summed over the three channels.

    Raises:
        ValueError: `image` and `clustering` differ in shape.
    """
    return _compute_mean_error(image, clustering, use_lab=False)


def psnr(image: ImageLike, clustering: Clustering) -> float:
    """Compute the peak signal-to-noise ratio of the image drawn in its clusters' colors.

    Args:
        image: The image that was clustered, in any form that `cluster` accepts.
        clustering: Its clusters.

    Returns:
        The ratio in decibels, or infinity if there is no error.

    Raises:
        ValueError: `image` and `clustering` differ in shape.
    """
    error = squared_error(image, clustering) / 3
    return 10 * math.log10(255**2 / error) if error else math.inf


def cie76(image: ImageLike, clustering: Clustering) -> float:
    """Compute the mean CIE 1976 color difference between each pixel and its cluster's color.

    Args:
        image: The image that was clustered, in any form that `cluster` accepts.
        clustering: Its clusters.

    Returns:
        The mean Euclidean distance in CIELAB units.

    Raises:
        ValueError: `image` and `clustering` differ in shape.
    """
    return _compute_mean_error(image, clustering, use_lab=True)


def regions(clustering: Clustering, connectivity: int = 8) -> int:
    """Count the connected components of all clusters.

    Args:
        clustering: The clusters.
        connectivity: 8 if diagonal neighbors are connected, or else 4.

    Returns:
        The number of components, which is at least the number of clusters.

    Raises:
        ValueError: `connectivity` is not 4 or 8.
    """
    if connectivity not in (4, 8):
        raise ValueError(f"connectivity must be 4 or 8, not {connectivity!r}")
    _, component_count = Runs.from_labels(clustering.narrow_labels).label_components(connectivity)
    return component_count


def boundary_recall(clustering: Clustering, segments: Array, radius: int = 2) -> float:
    """Compute the fraction of the ground truth boundary that lies near a cluster boundary.

    See Achanta et al., "SLIC superpixels compared to state-of-the-art superpixel methods" (2012).

    Args:
        clustering: The clusters.
        segments: The (H, W) ground truth, as a label image or a mask.
        radius: The largest accepted offset along each axis, in pixels.

    Returns:
        A fraction from 0 to 1. It is 1 if `segments` has no boundary.

    Raises:
        ValueError: `segments` and `clustering` differ in shape.
    """
    expected = find_boundaries(_validate_shape("segments", segments, clustering))
    is_near_boundary = dilate(find_boundaries(clustering.narrow_labels), radius)
    return float(is_near_boundary[expected].mean()) if expected.any() else 1.0


def achievable_accuracy(clustering: Clustering, segments: Array) -> float:
    """Compute the accuracy if each cluster is assigned to the segment that it overlaps most.

    See Liu et al., "Entropy rate superpixel segmentation" (2011).

    Args:
        clustering: The clusters.
        segments: The (H, W) ground truth, as a label image or a mask.

    Returns:
        The fraction of the pixels that are then in the correct segment.

    Raises:
        ValueError: `segments` and `clustering` differ in shape.
    """
    segments, is_visible = (
        _validate_shape("segments", segments, clustering),
        clustering.narrow_labels >= 0,
    )
    segment_values, segment_indices = np.unique(segments[is_visible], return_inverse=True)
    pairs = (
        clustering.narrow_labels[is_visible].astype(np.int64) * len(segment_values)
        + segment_indices
    )
    pairs, overlaps = np.unique(pairs, return_counts=True)
    max_overlaps = np.zeros(len(clustering), np.int64)
    np.maximum.at(max_overlaps, pairs // len(segment_values), overlaps)
    return float(max_overlaps.sum() / clustering.sizes.sum())


def _validate_shape(name: str, array: Array, clustering: Clustering) -> Array:
    if (shape := np.shape(array)[:2]) != (expected := clustering.narrow_labels.shape):
        raise ValueError(f"{name} must be shaped {expected} like the clustering, not {shape}")
    return np.asarray(array)


def _compute_mean_error(image: ImageLike, clustering: Clustering, use_lab: bool) -> float:
    """Return the mean CIELAB distance if `use_lab`, or else the mean squared RGB distance."""
    pixels = _validate_shape("image", RGBImage.from_image(image).rgb, clustering).reshape(-1, 3)
    labels, error_sum = clustering.narrow_labels.reshape(-1), 0.0
    means = convert_to_lab(clustering.colors) if use_lab else clustering.colors
    for start in range(0, len(labels) if len(means) else 0, _CHUNK_PIXELS):
        chunk = slice(start, start + _CHUNK_PIXELS)
        colors = convert_to_lab(pixels[chunk]) if use_lab else pixels[chunk]
        differences = colors - means.take(labels[chunk], 0)
        squared_errors = np.einsum("ij,ij->i", differences, differences)[labels[chunk] >= 0]
        error_sum += float((np.sqrt(squared_errors) if use_lab else squared_errors).sum())
    return error_sum / max(int(clustering.sizes.sum()), 1)
