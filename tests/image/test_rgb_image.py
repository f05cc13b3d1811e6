"""Every accepted array is converted to the same 8-bit image."""

import numpy as np
import pytest

from skinmask.image.rgb_image import RGBImage

DTYPE_CONVERTERS = {
    "uint8": lambda levels: levels,
    "uint16": lambda levels: levels * np.uint16(257),
    "big-endian": lambda levels: (levels * np.uint16(257)).astype(">u2"),
    "float16": lambda levels: (levels / 255).astype(np.float16),
    "float32": lambda levels: levels / np.float32(255),
    "float64": lambda levels: levels / 255,
}
LAYOUT_CONVERTERS = (
    np.ascontiguousarray,
    np.asfortranarray,
    lambda array: array[..., ::-1].copy()[..., ::-1],
    lambda array: array[:, ::-1].copy()[:, ::-1],
    lambda array: np.hstack([array, array])[:, : array.shape[1]],
    lambda array: np.frombuffer(b"?" + array.tobytes(), array.dtype, -1, 1).reshape(array.shape),
)


@pytest.mark.parametrize("channels", ["rgb", "bgr"])
@pytest.mark.parametrize("channel_count", [1, 3, 4])
@pytest.mark.parametrize("shape", [(1, 1), (9, 37), (500, 451)], ids=str)
def test_result_does_not_depend_on_dtype_or_layout(shape, channel_count, channels):
    levels = np.random.default_rng(0).integers(0, 256, (*shape, channel_count), np.uint8)
    order = [0, 0, 0] if channel_count == 1 else [0, 1, 2] if channels == "rgb" else [2, 1, 0]
    rgb, alpha = levels[..., order], levels[..., 3] if channel_count == 4 else None
    if alpha is not None:
        alpha[0, 0] = 0
        rgb[alpha == 0] = 128
    for convert_dtype in DTYPE_CONVERTERS.values():
        for convert_layout in LAYOUT_CONVERTERS:
            image = RGBImage.from_image(convert_layout(convert_dtype(levels)), channels, copy=True)
            assert np.array_equal(image.rgb, rgb)
            assert image.rgb.flags.c_contiguous
            assert np.array_equal(image.alpha, alpha)
            assert np.array_equal(image.transparent_mask, None if alpha is None else alpha == 0)


def test_opaque_image_has_no_alpha():
    assert RGBImage.from_image(np.full((3, 7, 4), 255, np.uint8)).alpha is None


def test_alpha_is_preserved_if_one_row_is_translucent():
    image = np.full((900, 1000, 4), 255, np.uint8)
    image[450, :, 3] = 7
    assert np.array_equal(RGBImage.from_image(image).alpha, image[..., 3])


def test_uint16_is_rounded_to_nearest_level():
    values = np.arange(1 << 16, dtype=np.uint16).reshape(256, 256)
    assert np.array_equal(RGBImage.from_image(values).rgb[..., 0], np.rint(values / 257))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("value", "text"), [(np.nan, "NaN"), (np.inf, "inf"), (-0.01, "-0.01"), (1.01, "1.01")]
)
def test_range_error_names_the_invalid_float(dtype, value, text):
    image = np.full((400, 401, 3), -1e-6, dtype)
    assert not RGBImage.from_image(image).rgb.any()
    image[-1, -1, -1] = value
    with pytest.raises(ValueError, match=f"contains {text}$"):
        RGBImage.from_image(image)
