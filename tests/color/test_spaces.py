import numpy as np
from PIL import Image
from skimage.color import rgb2lab

from skinmask.color.spaces import convert_to_lab, convert_to_planes
from skinmask.config.enums import ColorSpace
from tests.helpers import make_noise_image


def test_lab_matches_scikit_image():
    colors = np.concatenate([make_noise_image(100, 100), make_noise_image(100, 100) // 16])
    np.testing.assert_allclose(convert_to_lab(colors), rgb2lab(colors), atol=0.05)


def test_ycbcr_matches_pillow():
    colors = make_noise_image(50, 50)
    expected = np.asarray(Image.fromarray(colors).convert("YCbCr")).reshape(-1, 3)
    actual = convert_to_planes(colors.reshape(-1, 3), ColorSpace.YCBCR).T
    np.testing.assert_allclose(actual, expected, atol=1.05)
