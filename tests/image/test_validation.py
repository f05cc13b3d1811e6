"""Array shapes that could mean more than one image are rejected."""

import numpy as np
import pytest
from PIL import Image

from skinmask.image.conversion import validate_array
from skinmask.image.rgb_image import RGBImage
from tests.helpers import make_noise_image, save_image


@pytest.mark.parametrize(("row_count", "width"), [(1, 3), (3, 3), (500, 3), (500, 4)])
def test_pixel_list_error_names_both_unambiguous_shapes(row_count, width):
    array = np.zeros((row_count, width), np.uint8)
    with pytest.raises(ValueError, match=f"{row_count} x 1 x {width} .* {row_count} x {width} x 1"):
        RGBImage.from_image(array)
    assert RGBImage.from_image(array[:, None]).shape == (row_count, 1)
    assert RGBImage.from_image(array[..., None]).shape == (row_count, width)


@pytest.mark.parametrize("shape", [(3, 500), (4, 500), (500, 1), (500, 2), (500, 5), (4, 4)])
def test_other_2d_arrays_are_gray_images(shape):
    assert validate_array(np.zeros(shape, np.uint8)).shape == (*shape, 1)


def test_two_channel_array_is_rejected():
    with pytest.raises(ValueError, match=r"two channels; pass H x W for gray, or H x W x 4"):
        RGBImage.from_image(np.zeros((8, 8, 2), np.uint8))


@pytest.mark.parametrize("shape", [(8,), (8, 8, 5), (3, 8, 8), (1, 8, 8, 3)])
def test_invalid_shape_error_lists_accepted_shapes(shape):
    with pytest.raises(ValueError, match=r"H x W x 3 or H x W x 4, not shaped"):
        validate_array(np.zeros(shape, np.uint8))


def test_narrow_gray_image_with_alpha_is_accepted_from_file_and_pillow():
    pixels = make_noise_image(20, 3)[..., :2] | 1
    for source in (Image.fromarray(pixels), save_image("a.png", pixels)):
        image = RGBImage.from_image(source)
        assert np.array_equal(image.rgb, pixels[..., [0, 0, 0]])
        assert np.array_equal(image.alpha, pixels[..., 1])
