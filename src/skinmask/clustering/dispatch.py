"""Dispatch from a method's configuration to its algorithm.

Each algorithm returns (H, W) labels and an exclusive upper bound on them. Some labels may be
unused, and those of fully transparent pixels are arbitrary.
"""

from dataclasses import replace

import numpy as np

from skinmask.array_types import LabelArray
from skinmask.clustering.ccd.algorithm import compute_ccd_labels
from skinmask.clustering.kmeans.algorithm import compute_kmeans_labels, fit_palette
from skinmask.clustering.mean_shift.algorithm import compute_mean_shift_labels
from skinmask.clustering.mean_shift.joint import compute_joint_labels
from skinmask.clustering.result import Clustering, ClusterSource, build_clustering
from skinmask.clustering.slic.algorithm import compute_slic_labels
from skinmask.config.methods import CCD, SLIC, Auto, KMeans, MeanShift, Method
from skinmask.image.rgb_image import RGBImage

# The edges of skin separate hues more than shades, so `Auto` gives lightness a low weight.
_AUTO_KMEANS = KMeans(
    n_clusters=32, color_space="ycbcr", lightness_weight=0.25, sample_size=3072, refit=False
)
# In a large image, each score of the network covers more pixels, which more clusters resolve.
_LARGE_AUTO_KMEANS = replace(_AUTO_KMEANS, n_clusters=64)
_LARGE_IMAGE_PIXELS = 4_000_000


def compute_clustering(image: RGBImage, method: Method, start: Clustering | None) -> Clustering:
    """Cluster `image`. K-means and SLIC take their initial centers from `start`, if given."""
    if not image.has_visible_pixels:
        return build_clustering(image, np.empty(image.shape, np.int8), 0)
    labels, label_count = _compute_labels(image, _resolve_auto(method, image), start)
    return build_clustering(image, labels, label_count)


def compute_lazy_clusters(
    image: RGBImage, method: Method, start: ClusterSource | None
) -> ClusterSource:
    """Cluster `image`, but label no pixels yet if `method` can fit its centers without that."""
    match method := _resolve_auto(method, image):
        case KMeans(refit=False, spatial_weight=0) if image.has_visible_pixels:
            return fit_palette(image, method, start)
    return compute_clustering(image, method, None if start is None else start.materialize())


def _resolve_auto(method: Method, image: RGBImage) -> Method:
    if not isinstance(method, Auto):
        return method
    return _LARGE_AUTO_KMEANS if image.pixel_count > _LARGE_IMAGE_PIXELS else _AUTO_KMEANS


def _compute_labels(
    image: RGBImage, method: Method, start: Clustering | None
) -> tuple[LabelArray, int]:
    match method:
        case KMeans():
            return compute_kmeans_labels(image, method, start)
        case MeanShift(spatial_bandwidth=None):
            return compute_mean_shift_labels(image, method)
        case MeanShift():
            return compute_joint_labels(image, method)
        case SLIC():
            return compute_slic_labels(image, method, start)
        case CCD():
            return compute_ccd_labels(image, method)
    raise TypeError(f"method must be KMeans, MeanShift, SLIC or CCD, not {method!r}")
