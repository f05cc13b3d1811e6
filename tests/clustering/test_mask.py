import numpy as np
import pytest
from scipy import ndimage

import skinmask as sm
from tests.helpers import load_image, make_noise_image, parametrize_methods, run_cli, save_image

ROWS, COLUMNS = np.indices((512, 512))
MASKS = {
    "rectangle": (abs(ROWS - 200) < 100) & (abs(COLUMNS - 190) < 140),
    "ring": abs(np.hypot(ROWS - 256, COLUMNS - 256) - 200) < 4,
    "lines": (COLUMNS == 200) | (ROWS == 301),
    "disks": np.hypot(ROWS % 128 - 64, COLUMNS % 128 - 64) < 20,
    "specks": (np.hypot(ROWS - 100, COLUMNS - 220) < 70) | ((ROWS % 200 < 2) & (COLUMNS % 200 < 2)),
}


@parametrize_methods
def test_only_pixels_in_the_mask_are_clustered(method, face):
    mask = np.hypot(*(np.indices(face.shape[:2]) - 25)) < 20
    clustering = sm.cluster(face, method, mask=mask)
    assert np.array_equal(clustering.labels >= 0, mask)
    assert clustering.sizes.sum() == mask.sum()
    np.testing.assert_allclose(clustering.colors[0], face[clustering.labels == 0].mean(0))
    other = np.where(mask[..., None], face, make_noise_image(*mask.shape))
    assert np.array_equal(sm.cluster(other, method, mask=mask * 255).labels, clustering.labels)


@pytest.mark.parametrize("mask", MASKS.values(), ids=MASKS)
@pytest.mark.parametrize("options", [{}, {"n_segments": 400}, {"seed": 1}, {"exact": True}])
def test_slic_fills_the_mask_with_k_superpixels(astronaut, mask, options):
    method = sm.SLIC(**{"n_segments": 100} | options)
    clustering = sm.cluster(astronaut, method, mask=mask)
    assert len(clustering) == pytest.approx(method.n_segments, rel=0.15)
    assert sm.measures.regions(clustering, connectivity=4) == len(clustering)
    island_areas, min_size = (
        np.bincount(ndimage.label(mask)[0][mask])[1:],
        mask.sum() / len(clustering) / 5,
    )
    assert (clustering.sizes < min_size).sum() == (island_areas < min_size).sum()


def test_transparency_and_mask_combine(face):
    image = np.dstack([face, np.full(face.shape[:2], 255, np.uint8)])
    image[:10, :, 3], mask = 0, np.indices(face.shape[:2])[1] < 30
    assert np.array_equal(sm.cluster(image, mask=mask).labels >= 0, mask & (image[..., 3] > 0))


@pytest.mark.parametrize("pixel_count", [0, 1])
def test_nearly_empty_mask_has_a_cluster_per_pixel(face, pixel_count):
    mask = np.zeros(face.shape[:2], bool)
    mask[5, :pixel_count] = True
    assert len(sm.cluster(face, "slic", mask=mask)) == pixel_count


@pytest.mark.parametrize(
    ("mask", "message"), [(np.ones((3, 3), bool), "shaped"), (np.full((53, 61), 0.5), "threshold")]
)
def test_invalid_mask_is_rejected(face, mask, message):
    with pytest.raises(ValueError, match=message):
        sm.cluster(face, mask=mask)


def test_command_takes_a_mask_file(face):
    arguments = ("cluster", save_image("a.png", face), "--mask", "m.png", "--save", "labels")
    for column_count in (20, 30):
        mask = np.indices(face.shape[:2])[1] < column_count
        save_image("m.png", mask)
        run_cli(*arguments)
        assert np.array_equal(load_image("a.labels.png") != 65535, mask)
    assert "would be lost" in run_cli(*arguments, "-o", "m.png", "--overwrite", exit_code=2).stderr
