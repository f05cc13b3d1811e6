import pickle

import numpy as np
import pytest
from PIL import Image
from skimage.color import rgb2lab
from skimage.measure import grid_points_in_poly, label, regionprops

import skinmask as sm
from skinmask.io.orientation import revert_orientation
from skinmask.segmentation.regions import revert_region_orientation
from tests.helpers import BLUE, RULE_OPTIONS, SKIN


def test_regions_match_scikit_image(astronaut):
    result = sm.segment(astronaut, **RULE_OPTIONS)
    expected = sorted(regionprops(label(result.mask), astronaut), key=lambda region: -region.area)
    assert [(region.area, region.box) for region in result.regions] == [
        (region.area, region.bbox) for region in expected
    ]
    np.testing.assert_allclose(result.regions[0].mean_color, expected[0].intensity_mean)


def test_min_region_drops_small_regions(astronaut):
    regions = sm.segment(astronaut, **RULE_OPTIONS).regions
    expected = [region for region in regions if region.area >= 0.05 * regions[0].area]
    assert len(expected) < len(regions)
    assert sm.segment(astronaut, **RULE_OPTIONS, min_region=0.05).regions == expected


@pytest.fixture
def ring_regions():
    """An L-shaped ring with a diagonal neighbor, and an island in its hole."""
    image = np.full((20, 30, 3), BLUE, np.uint8)
    image[2:15, 3:20] = image[15, 20] = SKIN
    image[2:4, 3:8] = image[6:12, 8:16] = BLUE
    image[8:10, 10:12] = SKIN
    return sm.segment(image, **RULE_OPTIONS).regions


def expand_mask(region, shape=(20, 30)):
    mask = np.zeros(shape, bool)
    mask[region.box[0] : region.box[2], region.box[1] : region.box[3]] = region.mask
    return mask


def test_region_mask_excludes_other_regions_in_its_box(ring_regions):
    ring, island = ring_regions
    assert ring.mask.shape == (14, 18)
    assert ring.mask.sum() == ring.area == 13 * 17 + 1 - 10 - 48
    assert island.mask.tolist() == [[True, True]] * 2


def test_polygons_enclose_exactly_the_region(ring_regions):
    ring = ring_regions[0]
    outline, hole = (grid_points_in_poly((20, 30), polygon[:, ::-1]) for polygon in ring.polygons)
    assert np.array_equal(outline & ~hole, expand_mask(ring))


def test_color_measures_match_scikit_image(ring_regions):
    region, (lightness, a, b) = ring_regions[0], rgb2lab(np.uint8(SKIN))
    assert region.lab == pytest.approx((lightness, a, b), abs=0.02)
    assert region.hue_angle == pytest.approx(np.degrees(np.arctan2(b, a)), abs=0.1)
    assert region.ita == pytest.approx(np.degrees(np.arctan((lightness - 50) / b)), abs=0.1)


def test_region_can_be_pickled(ring_regions):
    restored = pickle.loads(pickle.dumps(ring_regions[0]))
    assert restored == ring_regions[0]
    assert np.array_equal(restored.mask, ring_regions[0].mask)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_reverted_region_matches_reverted_mask(ring_regions, orientation):
    ring = ring_regions[0]
    expected = np.asarray(revert_orientation(Image.fromarray(expand_mask(ring)), orientation))
    reverted = revert_region_orientation(ring, (20, 30), orientation)
    assert np.array_equal(expand_mask(reverted, expected.shape), expected)
