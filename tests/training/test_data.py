from pathlib import Path

import numpy as np
import pytest

from tests.helpers import load_image
from training.crops import BACKGROUND, BODY, FACE, SKIN, THUMBNAIL_SIZE, CropSampler
from training.data import read_examples


def test_examples_have_ignored_pixels_and_parts(dataset):
    example = read_examples(dataset)[0]
    mask, face = load_image("set/masks/0.png"), load_image("set/faces/0.png")
    assert np.array_equal(example.skin, mask == 255)
    assert np.array_equal(example.background, mask == 0)
    assert np.array_equal(example.face, (face == 255) & example.skin)
    assert np.array_equal(example.body, (face == 0) & example.skin)


def test_every_image_without_a_mask_is_named(dataset):
    for name in ("1", "3"):
        Path(f"set/masks/{name}.png").unlink()
    with pytest.raises(ValueError, match=r"(?s)1\.png.*3\.png"):
        read_examples(dataset)


@pytest.mark.parametrize("size", [THUMBNAIL_SIZE, 256])
def test_crops_are_reproducible_and_have_consistent_targets(dataset, size):
    sampler, skin_fractions = CropSampler([read_examples(dataset)], [1]), []
    for seed in range(60):
        crop, repeated = (sampler.draw_crop(np.random.default_rng(seed), size) for _ in range(2))
        assert np.array_equal(crop.image, repeated.image)
        assert crop.image.shape == (size, size, 3)
        assert 0 <= crop.image.min() <= crop.image.max() <= 1 + 1e-6
        targets, tolerance = np.moveaxis(crop.targets, 2, 0), 2 / 255
        assert (targets[SKIN] + targets[BACKGROUND] <= 1 + tolerance).all()
        assert (targets[FACE] + targets[BODY] <= targets[SKIN] + tolerance).all()
        skin_fractions.append(targets[SKIN].mean())
    assert min(skin_fractions) == 0
    assert max(skin_fractions) > 0.3
