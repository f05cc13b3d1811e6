"""The quality that the default approximations of each method must preserve."""

import numpy as np
import pytest
import sklearn.cluster
from PIL import Image
from sklearn.metrics import adjusted_rand_score

import skinmask as sm
from skinmask import measures
from tests.helpers import SHARED, is_same_partition, make_noise_image, requires_shared


@pytest.mark.parametrize(
    "method", [sm.KMeans(n_clusters=3), sm.MeanShift()], ids=["kmeans", "mean-shift"]
)
@pytest.mark.parametrize("noise_level_count", [1, 3])
def test_small_object_keeps_its_color(method, noise_level_count):
    image = make_noise_image(1500, 2000) % noise_level_count + np.uint8(100)
    image[:700] += 60
    image[1000:1012, 333:345] = (255, 0, 0)
    assert tuple(sm.cluster(image, method).render()[1005, 340]) == (255, 0, 0)


def test_kmeans_separates_colors_that_differ_by_one_level():
    image = np.full((200, 300, 3), 250, np.uint8)
    image[..., 0] = make_noise_image(200, 300)[..., 0] % 4 + 200
    assert np.array_equal(sm.cluster(image, sm.KMeans(n_clusters=4)).render(), image)


def test_kmeans_inertia_is_within_5_percent_of_scikit_learn(astronaut):
    points = astronaut.reshape(-1, 3).astype(np.float32)
    expected = sklearn.cluster.KMeans(12, random_state=0).fit(points).inertia_ / len(points)
    assert measures.squared_error(astronaut, sm.cluster(astronaut)) < 1.05 * expected


@pytest.mark.parametrize(
    ("options", "min_score"), [({}, 0.75), ({"spatial_bandwidth": 8}, 0.6)], ids=["color", "joint"]
)
def test_approximate_mean_shift_agrees_with_exact(astronaut, options, min_score):
    scores = []
    for row, column in np.ndindex(3, 3):
        image = astronaut[128 * row :, 128 * column :][:192:2, :192:2]
        actual = sm.cluster(image, sm.MeanShift(**options))
        expected = sm.cluster(image, sm.MeanShift(exact=True, **options))
        scores.append(adjusted_rand_score(actual.labels.ravel(), expected.labels.ravel()))
    assert np.mean(scores) > min_score


def test_joint_mean_shift_preserves_uniform_shapes():
    expected = np.zeros((60, 90), int)
    expected[10:40, 15:50], expected[25:55, 60:85], expected[20:23, 30:33] = 1, 2, 3
    image = np.array([(250, 250, 250), (200, 40, 40), (40, 40, 200), (0, 0, 0)], np.uint8)[expected]
    assert is_same_partition(sm.cluster(image, sm.MeanShift(spatial_bandwidth=8)).labels, expected)


@pytest.mark.parametrize("radius", [2, 3, 4, 8])
def test_joint_mean_shift_merges_dithered_pixels(radius):
    image = (120 + 8 * (np.indices((60, 60)).sum(axis=0) % 2)).astype(np.uint8)
    assert len(sm.cluster(image, sm.MeanShift(bandwidth=20 / 255, spatial_bandwidth=radius))) == 1


@pytest.mark.parametrize("n_segments", [1, 50, 300, 5000])
def test_slic_superpixel_count_is_near_n_segments(astronaut, n_segments):
    clustering = sm.cluster(astronaut, sm.SLIC(n_segments=n_segments))
    assert 0.8 * n_segments <= len(clustering) <= 1.2 * n_segments
    assert measures.regions(clustering, connectivity=4) == len(clustering)


def test_slic_superpixel_count_is_stable_over_warm_starts(astronaut):
    clustering = None
    for _ in range(30):
        clustering = sm.cluster(astronaut, "slic", start=clustering)
    assert 250 <= len(clustering) <= 350


def test_ccd_class_count_is_stable_across_resolutions(astronaut):
    upscaled = np.asarray(Image.fromarray(astronaut).resize((2400, 2400)))
    assert 0.5 <= len(sm.cluster(upscaled, "ccd")) / len(sm.cluster(astronaut, "ccd")) <= 2


def test_inspect_ccd_is_consistent_with_cluster(astronaut):
    steps = sm.inspect_ccd(astronaut)
    assert steps.degrees.shape == steps.maxima.shape == steps.subsets.shape == (64, 64)
    assert (steps.degrees[steps.maxima] > sm.CCD().min_degree).all()
    assert steps.degrees.max() <= 8
    assert len(steps.chrominance) <= steps.maxima.sum()
    assert len(steps.chrominance) < len(steps.clustering)
    assert np.array_equal(steps.clustering.labels, sm.cluster(astronaut, "ccd").labels)


@requires_shared
@pytest.mark.parametrize(
    ("markov", "min_psnr", "max_cie76", "max_class_count"),
    [(False, 19.6, np.inf, 24), (True, 23.2, 8, 22.38)],
    ids=["majority filter", "markov"],
)
def test_ccd_quality_on_kodak(markov, min_psnr, max_cie76, max_class_count):
    """Table 1 of the paper has 20.19 dB, a CIE76 of 10.48, 22.38 classes and 3550 regions."""
    rows = []
    for path in (SHARED / "data/kodak").iterdir():
        image = sm.read_image(path)
        clustering = sm.cluster(image, sm.CCD(markov=markov))
        psnr, cie76 = measures.psnr(image, clustering), measures.cie76(image, clustering)
        rows.append((psnr, cie76, len(clustering), measures.regions(clustering)))
    psnr, cie76, class_count, region_count = np.mean(rows, axis=0)
    assert psnr >= min_psnr
    assert cie76 <= max_cie76
    assert class_count <= max_class_count
    assert region_count <= 3550
