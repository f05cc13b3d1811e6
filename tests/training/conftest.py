import numpy as np
import pytest

import skinmask as sm
from tests.helpers import save_image


@pytest.fixture
def dataset(astronaut):
    """Five crops of the example image, model-labeled, with an ignored band and face labels."""
    skin, face = (sm.segment(astronaut, part=part).mask * np.uint8(255) for part in ("all", "face"))
    skin[:20] = 128
    for index in range(5):
        window = np.s_[:256, 80 + 10 * index : 336 + 10 * index]
        for directory, pixels in (("images", astronaut), ("masks", skin), ("faces", face)):
            save_image(f"set/{directory}/{index}.png", pixels[window])
    return sm.Dataset.from_directory("set", ignore_value=128)
