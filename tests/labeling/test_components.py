import numpy as np
import pytest
from skimage.measure import label, regionprops

from skinmask.labeling.components import MaskComponents


@pytest.mark.parametrize("density", [0, 0.3, 1])
def test_components_match_regionprops(density):
    mask = np.random.default_rng(0).random((90, 131)) < density
    components, expected = MaskComponents(mask), regionprops(label(mask))
    assert np.array_equal(components.compute_labels(), label(mask) - 1)
    assert components.count == len(expected)
    assert components.areas.tolist() == [region.area for region in expected]
    assert components.boxes.shape == (len(expected), 4)
    assert components.boxes.tolist() == [list(region.bbox) for region in expected]


@pytest.mark.parametrize(
    ("min_fraction", "expected_columns"),
    [(0.25, [0, 1, 2, 3, 5, 6, 8]), (0.5, [0, 1, 2, 3, 5, 6]), (1, [0, 1, 2, 3])],
)
def test_select_by_area_is_relative_to_largest_component(min_fraction, expected_columns):
    mask = np.array([[1, 1, 1, 1, 0, 1, 1, 0, 1]], bool)
    selected = MaskComponents(mask).select_by_area(min_fraction)
    assert selected.dtype == bool
    assert np.flatnonzero(selected).tolist() == expected_columns


def test_select_by_area_accepts_empty_strided_mask():
    assert not MaskComponents(np.zeros((8, 8), bool)[:, ::2]).select_by_area(1).any()
