"""Color encodings identified by the code points of ITU-T H.273, as in video, AVIF and HEIC."""

from typing import NamedTuple

import numpy as np

from skinmask.array_types import FloatArray

LINEAR, PQ, HLG = 8, 16, 18
_ADOBE = -1  # H.273 has no code points for Adobe RGB (1998).
HDR_TRANSFERS = {PQ: "PQ", HLG: "HLG"}

# These are CIE xy chromaticities; primaries are in the order red, green, blue.
_D65 = (0.3127, 0.3290)
_SRGB = ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060))
_P3 = ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
_BT2020 = ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046))
_ADOBE_PRIMARIES = ((0.640, 0.330), (0.210, 0.710), (0.150, 0.060))
_WIDE_GAMUTS = {9: _BT2020, 11: _P3, 12: _P3, _ADOBE: _ADOBE_PRIMARIES}
_GAMMAS = {LINEAR: 1, _ADOBE: 563 / 256}
_PEAK_NITS, _WHITE_NITS = 1000, 203  # ITU-R BT.2408 defines this display and its diffuse white.


class ColorEncoding(NamedTuple):
    """The code points of the color primaries and of the transfer characteristics."""

    primaries: int
    transfer: int

    @property
    def is_srgb(self) -> bool:
        """Whether the encoding is so close to sRGB that players display it unconverted."""
        return self.primaries not in _WIDE_GAMUTS and self.transfer not in (LINEAR, PQ, HLG)

    def compute_srgb_matrix(self) -> FloatArray:
        """Return the (3, 3) matrix from linear RGB with these primaries to linear sRGB."""
        to_xyz = _compute_xyz_matrix(_WIDE_GAMUTS.get(self.primaries, _SRGB))
        return np.linalg.solve(_compute_xyz_matrix(_SRGB), to_xyz)

    def linearize(self, codes: FloatArray) -> FloatArray:
        """Convert `codes` in 0..1 to linear light (scene light for HLG); diffuse white is 1."""
        if self.transfer == PQ:
            power = codes ** (32 / 2523)
            ratio = np.maximum(power - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * power)
            return ratio ** (8192 / 1305) * 10_000 / _WHITE_NITS
        if self.transfer == HLG:
            log_segment = (np.exp((codes - 0.55991073) / 0.17883277) + 0.28466892) / 12
            scene_light = np.where(codes <= 0.5, codes**2 / 3, log_segment)
            return scene_light / (_WHITE_NITS / _PEAK_NITS) ** (1 / 1.2)
        if self.transfer in _GAMMAS:
            return codes ** _GAMMAS[self.transfer]
        return np.where(codes <= 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4)


ADOBE_RGB = ColorEncoding(_ADOBE, _ADOBE)


def _compute_xyz_matrix(primaries: tuple[tuple[float, float], ...]) -> FloatArray:
    *colors, white = (np.array([x / y, 1, (1 - x - y) / y]) for x, y in (*primaries, _D65))
    columns = np.column_stack(colors)
    return columns * np.linalg.solve(columns, white)
