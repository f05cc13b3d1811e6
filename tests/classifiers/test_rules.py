import numpy as np
import pytest

import skinmask as sm
from tests.reference.rules import RULES


@pytest.mark.parametrize("name", RULES)
def test_rule_matches_its_formula_on_every_color(name):
    green, blue = np.indices((256, 256))
    for level in range(256):
        red = np.full_like(green, level)
        image = np.dstack([red, green, blue]).astype(np.uint8)
        mask = sm.segment(image, None, classifier=name).mask
        assert np.array_equal(mask, RULES[name](red, green, blue))
