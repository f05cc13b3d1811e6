import numpy as np
import pytest

from skinmask.color.encoding import HLG, PQ, ColorEncoding
from skinmask.color.srgb import convert_to_srgb

BT2020_PRIMARIES, DISPLAY_P3_PRIMARIES, SRGB_TRANSFER = 9, 12, 13


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_gray_card_converts_to_mid_gray(transfer):
    """ITU-R BT.2408 puts an 18% gray card at 38% of either signal, which is 26 of 203 nits."""
    pixels = np.full((1, 1, 3), 0.38 * 65535, np.uint16)
    actual = convert_to_srgb(pixels, ColorEncoding(BT2020_PRIMARIES, transfer))
    np.testing.assert_allclose(actual, 100, atol=2)


def test_display_p3_codes_of_srgb_red_convert_to_red():
    pixels = np.array([[[234, 51, 35]]], np.uint8)
    actual = convert_to_srgb(pixels, ColorEncoding(DISPLAY_P3_PRIMARIES, SRGB_TRANSFER))
    np.testing.assert_allclose(actual[0, 0], (255, 0, 0), atol=3)
