import numpy as np
import pytest

import skinmask as sm
from tests.helpers import RULE_OPTIONS, SKIN, make_two_color_image


@pytest.fixture(scope="module")
def result(astronaut):
    return sm.segment(astronaut)


def test_lazy_attributes_ignore_later_changes_to_input_and_mask():
    image = make_two_color_image()
    result = sm.segment(image, **RULE_OPTIONS)
    image[:] = 0
    assert result.regions[0].mean_color == SKIN
    result.mask[:] = False
    assert result.probability[0, 0] == 1


def test_skin_rendering_is_black_outside_mask(result, astronaut):
    assert np.array_equal(result.render("skin"), astronaut * result.mask[..., None])


def test_overlay_changes_only_skin(result, astronaut):
    assert np.array_equal((result.render("overlay") != astronaut).any(axis=2), result.mask)


def test_probability_is_rounded_to_8_bits(result):
    assert np.abs(result.render("probability") / 255 - result.probability).max() <= 0.51 / 255


def test_cutout_has_feathered_edge_and_black_transparent_pixels(result, astronaut):
    cutout = result.render("cutout")
    is_visible = cutout[..., 3] > 0
    assert not cutout[~is_visible].any()
    assert np.array_equal(cutout[is_visible, :3], astronaut[is_visible])
    assert len(np.unique(cutout[..., 3])) > 5
    assert sm.score(cutout[..., 3] > 127, result.mask).f1 > 0.98
