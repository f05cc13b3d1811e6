import numpy as np

from skinmask.image.resize import resize_to_planes
from tests.helpers import make_noise_image


def test_downscaling_averages_over_areas():
    image = make_noise_image(60, 90)
    expected = image.reshape(20, 3, 15, 6, 3).mean(axis=(1, 3)).transpose(2, 0, 1) / 255
    np.testing.assert_allclose(resize_to_planes(image, (20, 15)), expected, atol=1e-6)
    window = resize_to_planes(image, (20, 15), (slice(3, 9), slice(7, 14)))
    np.testing.assert_allclose(window, expected[:, 3:9, 7:14], atol=1e-6)
