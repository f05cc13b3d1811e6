"""The contract that every clustering method must satisfy."""

import numpy as np
import pytest
from PIL import Image

import skinmask as sm
from tests.clustering.assertions import assert_valid_clustering
from tests.helpers import (
    SKIN,
    is_same_partition,
    make_noise_image,
    make_two_color_image,
    parametrize_methods,
    save_image,
)

INVALID_IMAGES = {
    "int64": make_two_color_image().astype(np.int64),
    "float in 0..255": make_two_color_image().astype(float),
    "nan": np.full((4, 4, 3), np.nan),
    "list": [[1]],
}


def splits_uniform_areas(method):
    return isinstance(method, sm.SLIC) or getattr(method, "spatial_weight", 0) > 0


def may_merge_isolated_pixel(method):
    is_adaptive = isinstance(method, sm.MeanShift) and method.neighbors is not None
    return is_adaptive or isinstance(method, sm.CCD) or splits_uniform_areas(method)


@parametrize_methods
def test_labels_do_not_depend_on_dtype(method, face):
    expected = sm.cluster(face, method).labels
    for image in (face.astype(np.uint16) * 257, face / 255, (face / 255).astype(np.float16)):
        assert np.array_equal(sm.cluster(image, method).labels, expected)


@parametrize_methods
@pytest.mark.parametrize("image", INVALID_IMAGES.values(), ids=INVALID_IMAGES)
def test_invalid_image_error_lists_accepted_dtypes(method, image):
    with pytest.raises((TypeError, ValueError), match=r"uint8, uint16 or float in 0\.\.1"):
        sm.cluster(image, method)


@parametrize_methods
def test_labels_preserve_diagonal_edge_in_grayscale_image(method):
    is_bright = np.tri(40, dtype=bool)
    gray = np.where(is_bright, 200, 40).astype(np.uint8)
    clustering = sm.cluster(gray, method)
    assert np.array_equal(clustering.labels, sm.cluster(np.dstack([gray] * 3), method).labels)
    assert ((clustering.render()[..., 0] > 120) == is_bright).mean() > 0.99


@parametrize_methods
@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (2, 2), (5, 5), (3, 4000), (70, 45)])
def test_noise_of_any_shape_gives_valid_clustering(method, shape):
    image = make_noise_image(*shape)
    assert_valid_clustering(sm.cluster(image, method), image)


@parametrize_methods
def test_cluster_count_equals_color_count_of_simple_image(method):
    uniform_image = np.full((24, 35, 3), SKIN, np.uint8)
    for image, color_count in ((uniform_image, 1), (make_two_color_image(), 2)):
        clustering = sm.cluster(image, method)
        assert_valid_clustering(clustering, image)
        if not splits_uniform_areas(method):
            assert len(clustering) == color_count
            assert np.array_equal(clustering.render(), image)


@parametrize_methods
@pytest.mark.parametrize("corner", [(0, 0), (0, -1), (-1, 0), (-1, -1)], ids=str)
def test_black_corner_pixel_is_labeled_and_counted(method, corner):
    image = np.full((30, 30, 3), SKIN, np.uint8)
    image[corner] = 0
    clustering = sm.cluster(image, method)
    assert_valid_clustering(clustering, image)
    label = clustering.labels[corner]
    size = clustering.sizes[label]
    assert label >= 0
    np.testing.assert_allclose(clustering.colors[label], np.multiply(SKIN, (size - 1) / size))
    if not may_merge_isolated_pixel(method):
        assert size == 1
        assert tuple(clustering.render()[corner]) == (0, 0, 0)


@parametrize_methods
def test_result_does_not_depend_on_thread_count(method, astronaut):
    expected = sm.segment(astronaut, method, threads=1)
    for thread_count in (2, 8):
        actual = sm.segment(astronaut, method, threads=thread_count)
        assert np.array_equal(actual.clustering.labels, expected.clustering.labels)
        assert np.array_equal(actual.clustering.colors, expected.clustering.colors)
        assert np.array_equal(actual.probability, expected.probability)
        assert np.array_equal(actual.mask, expected.mask)


@parametrize_methods
def test_transparent_pixels_are_not_skin_and_do_not_affect_labels(method, face):
    image = np.dstack([face, np.full(face.shape[:2], 255, np.uint8)])
    image[:20, :30] = (*SKIN, 0)
    recolored = image.copy()
    recolored[:20, :30, :3] = make_noise_image(20, 30)
    for classifier in ("kovac", "network"):
        result = sm.segment(image, method, classifier=classifier)
        assert not result.mask[:20, :30].any()
        assert not result.probability[:20, :30].any()
    assert_valid_clustering(result.clustering, image)
    assert np.array_equal(result.clustering.labels < 0, image[..., 3] == 0)
    assert np.array_equal(result.clustering.labels, sm.cluster(recolored, method).labels)


@parametrize_methods
def test_fully_transparent_image_has_no_clusters(method):
    image = np.full((9, 9, 4), (*SKIN, 0), np.uint8)
    for classifier, decision in (("kovac", None), ("kovac", "vote"), ("network", None)):
        result = sm.segment(image, method, classifier=classifier, decision=decision)
        assert len(result.clustering) == 0
        assert not result.mask.any()
        assert result.regions == []


@parametrize_methods
def test_strided_view_matches_its_copy_and_is_not_modified(method, face):
    for view in (face[::-1], face[::2, ::3], np.asfortranarray(face), face[..., ::-1], face.copy()):
        copy = view.copy()
        assert np.array_equal(sm.cluster(view, method).labels, sm.cluster(copy, method).labels)
        assert np.array_equal(view, copy)
    assert view.flags.writeable


@parametrize_methods
def test_mask_does_not_depend_on_input_type(method, face):
    expected, path = sm.segment(face, method).mask, save_image("face.png", face)
    assert expected.any()
    for image in (path, path.read_bytes(), Image.fromarray(face)):
        assert np.array_equal(sm.segment(image, method).mask, expected)
    assert np.array_equal(sm.segment(face[..., ::-1], method, channels="bgr").mask, expected)


@parametrize_methods
def test_start_accepts_clustering_of_any_image(method, face):
    superpixels = sm.cluster(make_noise_image(9, 9), "slic")
    for start in (sm.cluster(face, method), superpixels, sm.cluster(face[:1, :1])):
        assert_valid_clustering(sm.cluster(face, method, start=start), face)


@parametrize_methods
def test_oversized_and_empty_images_are_rejected(method):
    with pytest.raises(ValueError, match="250 megapixels"):
        sm.cluster(np.broadcast_to(np.uint8(0), (40_000, 45_000, 3)), method)
    with pytest.raises(ValueError, match="empty"):
        sm.cluster(np.zeros((0, 0, 3), np.uint8), method)


@pytest.mark.parametrize(
    ("method_class", "name", "value"),
    [
        (sm.MeanShift, "bandwidth", 0),
        (sm.MeanShift, "bandwidth", float("nan")),
        (sm.KMeans, "n_clusters", 0),
        (sm.KMeans, "n_clusters", 2.5),
        (sm.SLIC, "n_segments", True),
        (sm.CCD, "color_space", "lab"),
    ],
)
def test_invalid_option_error_names_the_option(method_class, name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        method_class(**{name: value})


@pytest.mark.parametrize("values", [(0, 1), (1, 5), (-3, 10**12)])
def test_from_labels_accepts_any_integers(values):
    image = make_two_color_image()
    labels = np.where(image[..., 0] == SKIN[0], *values)
    clustering = sm.Clustering.from_labels(image, labels)
    assert_valid_clustering(clustering, image)
    assert is_same_partition(clustering.labels, labels)


def test_from_labels_rejects_invalid_dtype_and_shape():
    image = make_two_color_image()
    with pytest.raises(TypeError, match="labels must be integers, not float64"):
        sm.Clustering.from_labels(image, np.zeros(image.shape[:2]))
    with pytest.raises(ValueError, match=r"labels must be shaped \(24, 35\)"):
        sm.Clustering.from_labels(image, np.zeros((3, 3), int))
