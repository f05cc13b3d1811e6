import io

import numpy as np
import pytest
from PIL import Image

import skinmask as sm
from tests.helpers import (
    list_files,
    load_image,
    make_noise_image,
    make_two_color_image,
    run_cli,
    save_image,
)


@pytest.mark.parametrize("cluster_count", [2, 128, 300])
def test_labels_are_int32(astronaut, cluster_count):
    labels = sm.cluster(astronaut, sm.KMeans(n_clusters=cluster_count)).labels
    assert labels.dtype == np.int32
    assert (labels + 1).max() == cluster_count


def test_boundaries_are_drawn_on_the_unmasked_image():
    image, mask = make_two_color_image(), np.indices((24, 35))[0] < 10
    expected = image.copy()
    expected[:10, 16] = expected[9] = 255, 255, 0
    assert np.array_equal(sm.cluster(image, mask=mask).render("boundaries"), expected)
    result = sm.segment(image, "kmeans", classifier="kovac")
    assert np.array_equal(result.render("boundaries"), result.clustering.render("boundaries"))


def test_clustering_displays_as_its_colors(face):
    clustering = sm.cluster(face)
    assert np.array_equal(load_image(io.BytesIO(clustering._repr_png_())), clustering.render())


@pytest.mark.parametrize(
    ("cluster_count", "is_masked", "mode"),
    [(2, False, "P"), (5, True, "P"), (255, True, "P"), (256, False, "P"), (256, True, "RGB")],
)
def test_png_is_indexed_if_the_colors_fit(face, cluster_count, is_masked, mode):
    mask = np.indices(face.shape[:2])[0] >= is_masked
    clustering = sm.cluster(face, sm.KMeans(n_clusters=cluster_count), mask=mask)
    for path in ("a.png", "a.png", "a.webp"):  # The second write recognizes the first.
        clustering.save(path)
        assert np.array_equal(sm.read_image(path), clustering.render())
    with Image.open("a.png") as image:
        assert image.mode == mode
        assert mode == "RGB" or np.array_equal(np.asarray(image)[mask], clustering.labels[mask])


@pytest.mark.parametrize(("kind", "suffix"), [("labels", "png"), ("labels.npy", "npy")])
def test_labels_of_a_directory_are_saved_and_resumed(astronaut, kind, suffix):
    for name in ("a", "x/b"):
        save_image(f"in/{name}.png", astronaut)
    arguments = ("cluster", "in", "-o", "in", "--method", "slic", "--save", kind)
    assert "2 done" in run_cli(*arguments).stderr
    assert "0 done, 2 already up to date" in run_cli(*arguments).stderr
    labels = (np.load if suffix == "npy" else load_image)(f"in/x/b.labels.{suffix}")
    assert labels.dtype == (np.int32 if suffix == "npy" else np.uint16)
    assert np.array_equal(labels, sm.cluster(astronaut, "slic").labels)


def test_labels_that_a_format_cannot_hold_are_rejected():
    labels = np.arange(256 * 256).reshape(256, 256)
    clustering = sm.Clustering.from_labels(make_noise_image(256, 256), labels)
    with pytest.raises(ValueError, match=r"save more as \.npy"):
        clustering.save("labels.png", "labels")
    with pytest.raises(sm.OptionError, match="cannot be saved"):
        clustering.save("labels.jpg", "labels")
    clustering.save("labels.npy", "labels")
    assert list_files(".") == ["labels.npy"]
    assert np.array_equal(np.load("labels.npy", mmap_mode="r"), labels)
