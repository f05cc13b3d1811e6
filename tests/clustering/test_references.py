"""With exact=True, each method must give the clusters of its reference implementation."""

import numpy as np
import pytest
import sklearn.cluster

import skinmask as sm
from skinmask.clustering.slic.algorithm import MIN_SIZE_FACTOR
from skinmask.clustering.slic.seeds import get_grid_seeds
from skinmask.color.spaces import LEVELS_PER_LAB_UNIT, convert_to_planes
from skinmask.config.enums import ChromaSpace, ColorSpace, KernelProfile
from tests.helpers import is_same_partition
from tests.reference import ccd, kmeans, mean_shift, slic


def convert_colors(colors, color_space):
    planes = convert_to_planes(colors.reshape(-1, 3), ColorSpace.from_choice(color_space))
    return planes.T.reshape(colors.shape).astype(float)


@pytest.mark.parametrize("color_space", ColorSpace.get_choices())
@pytest.mark.parametrize("weight", [0, 0.7])
def test_kmeans_matches_reference_and_scikit_learn(face, color_space, weight):
    start = sm.cluster(face, sm.KMeans(n_clusters=6, max_iterations=1))
    method = sm.KMeans(n_clusters=6, color_space=color_space, spatial_weight=weight, exact=True)
    spatial_scale = weight * 255 / max(face.shape)
    positions = np.indices(face.shape[:2]) * spatial_scale
    points = np.dstack([convert_colors(face, color_space), *positions]).reshape(-1, 5)
    centers = np.hstack(
        [convert_colors(start.colors, color_space), start.positions * spatial_scale]
    )
    actual = sm.cluster(face, method, start=start).labels.ravel()
    assert np.array_equal(actual, kmeans.run_lloyd(points, centers))
    assert np.array_equal(
        actual, sklearn.cluster.KMeans(6, init=centers, tol=0).fit_predict(points)
    )


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_exact_kmeans_is_fixed_point_of_lloyd_iteration(face, init):
    clustering = sm.cluster(face, sm.KMeans(init=init, exact=True))
    expected = kmeans.run_lloyd(face.reshape(-1, 3), clustering.colors)
    assert len(clustering) == 12
    assert np.array_equal(clustering.labels.ravel(), expected)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kernel": "epanechnikov", "color_space": "lab"},
        {"kernel": "gaussian", "color_space": "ycbcr"},
        {"kernel": "epanechnikov", "neighbors": 15},
    ],
    ids=str,
)
def test_mean_shift_matches_reference(face, options):
    image, method = face[::2, ::2], sm.MeanShift(exact=True, saddle_test=False, **options)
    points = convert_colors(image, method.color_space).reshape(-1, 3)
    expected = mean_shift.compute_labels(points, 0.05 * 255, method.kernel, method.neighbors)
    assert is_same_partition(sm.cluster(image, method).labels, expected)


def test_mean_shift_mode_count_matches_scikit_learn(face):
    image = face[::3, ::3]
    estimator = sklearn.cluster.MeanShift(bandwidth=0.09).fit(image.reshape(-1, 3) / 255)
    clustering = sm.cluster(image, sm.MeanShift(bandwidth=0.09, exact=True))
    assert len(clustering) == len(estimator.cluster_centers_)


def test_saddle_test_discards_stationary_point_between_two_modes():
    image = np.array([[100] * 40 + [120] + [140] * 40], np.uint8)
    options = {"kernel": "gaussian", "bandwidth": 0.06, "exact": True}
    assert len(sm.cluster(image, sm.MeanShift(saddle_test=False, **options))) == 3
    assert len(sm.cluster(image, sm.MeanShift(**options))) == 2


@pytest.mark.parametrize("kernel", KernelProfile.get_choices())
def test_joint_mean_shift_matches_reference(face, kernel):
    image = face[10:34, 15:42]
    method = sm.MeanShift(bandwidth=0.07, spatial_bandwidth=3.3, kernel=kernel, exact=True)
    expected = mean_shift.compute_joint_labels(image.astype(float), 3.3, 0.07 * 255, kernel)
    assert is_same_partition(sm.cluster(image, method).labels, expected)


@pytest.mark.parametrize(
    "options",
    [{}, {"distance": "sum"}, {"seed": 5, "color_space": "rgb"}, {"n_segments": 60}],
    ids=str,
)
def test_slic_matches_reference(face, options):
    method = sm.SLIC(**{"n_segments": 20, "exact": True} | options)
    seeds, radius = get_grid_seeds(face.shape[:2], method.n_segments, method.seed)
    lab = convert_colors(face, method.color_space) / LEVELS_PER_LAB_UNIT
    labels = slic.compute_labels(
        lab, seeds, radius, method.compactness, method.distance == "squared"
    )
    expected = slic.enforce_connectivity(face, labels, MIN_SIZE_FACTOR * labels.size / len(seeds))
    assert is_same_partition(sm.cluster(face, method).labels, expected)


@pytest.mark.parametrize(
    "options",
    [
        *({"color_space": color_space} for color_space in ChromaSpace.get_choices()),
        {"criterion": "c+s", "saturation": "hsv"},
        {"bins": 32, "min_degree": 0.4},
        {"markov": True},
    ],
    ids=str,
)
def test_ccd_matches_reference(face, options):
    method = sm.CCD(**{"min_degree": 0.8} | options)
    clustering = sm.cluster(face, method)
    assert len(clustering) > 3
    assert is_same_partition(clustering.labels, ccd.compute_labels(face, method))
