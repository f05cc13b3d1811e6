import numpy as np
import pytest
from scipy import ndimage

from skinmask.labeling.morphology import dilate, erode


@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (40, 53)])
@pytest.mark.parametrize("radius", [0, 1, 2, 3, 4, 9])
@pytest.mark.parametrize(
    ("function", "reference"), [(dilate, ndimage.maximum_filter), (erode, ndimage.minimum_filter)]
)
def test_morphology_matches_scipy_and_preserves_input(function, reference, radius, shape):
    values = np.random.default_rng(0).random(shape, np.float32)
    for array in (values, values < 0.02, values > 0.02):
        array.flags.writeable = False
        actual = function(array, radius)
        assert actual.dtype == array.dtype
        assert not np.shares_memory(actual, array)
        assert np.array_equal(actual, reference(array, 2 * radius + 1, mode="nearest"))
