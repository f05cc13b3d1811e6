import numpy as np
import pytest
from sklearn.cluster import KMeans

import skinmask as sm
from tests.helpers import BLUE, SKIN, make_two_color_image

COLORS = np.array([(20, 20, 20), (200, 90, 50), (230, 220, 210), (150, 130, 110)])


def test_initial_colors_give_the_clusters_of_scikit_learn(face):
    expected = KMeans(4, init=COLORS, tol=0).fit(face.reshape(-1, 3).astype(float))
    clustering = sm.cluster(face, sm.KMeans(init=COLORS, exact=True))
    assert np.mean(clustering.labels.ravel() == expected.labels_) > 0.995
    np.testing.assert_allclose(clustering.colors, expected.cluster_centers_, atol=0.5)


def test_method_with_initial_colors_is_a_hashable_value():
    assert {sm.KMeans(init=COLORS)} == {sm.KMeans(init=COLORS.tolist(), n_clusters=4)}


@pytest.mark.parametrize(
    "options",
    [
        {"init": COLORS.T},
        {"init": COLORS + 100},
        {"init": COLORS * np.nan},
        {"init": None},
        {"init": COLORS, "n_clusters": 5},
        {"init": COLORS, "spatial_weight": 1},
    ],
)
def test_invalid_initial_colors_are_rejected(options):
    with pytest.raises(sm.OptionError, match="init"):
        sm.KMeans(**options)


def test_palette_assigns_each_pixel_its_nearest_color(astronaut, face):
    source = sm.cluster(astronaut)
    clustering = sm.apply_palette(face, source)
    distances = np.linalg.norm(face[:, :, None] - source.colors, axis=3)
    actual = np.take_along_axis(distances, clustering.labels[..., None], 2)[..., 0]
    np.testing.assert_allclose(actual, distances.min(2), atol=0.1)
    assert np.array_equal(clustering.colors, source.colors)


def test_unused_palette_color_keeps_its_label():
    image = make_two_color_image()
    clustering = sm.apply_palette(image, [BLUE, (0, 255, 0), SKIN], color_space="lab")
    assert clustering.sizes.tolist() == [24 * 18, 0, 24 * 17]
    assert np.array_equal(clustering.render(), image)
    result = sm.segment(image, clustering, classifier="kovac", decision="vote")
    assert np.array_equal(result.mask, clustering.labels == 2)
    restarted = sm.cluster(image, sm.KMeans(spatial_weight=0.1, n_clusters=3), start=clustering)
    assert np.isfinite(restarted.colors).all()
