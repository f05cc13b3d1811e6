import numpy as np
import pytest

from skinmask.color.tone import compute_ita, get_tone_group


@pytest.mark.parametrize(
    ("lightness", "expected"), [(30, "dark"), (50, "brown"), (60, "medium"), (80, "light")]
)
def test_tone_group_depends_on_lightness(lightness, expected):
    assert get_tone_group(compute_ita(np.array([lightness, 10, 20]))) == expected
