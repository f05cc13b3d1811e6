"""The color rules as published, on int64 planes. Integer coefficients keep the limits exact."""

import numpy as np


def apply_kovac(r, g, b):
    chroma = np.maximum(np.maximum(r, g), b) - np.minimum(np.minimum(r, g), b)
    return (r > 95) & (g > 40) & (b > 20) & (chroma > 15) & (abs(r - g) > 15) & (r > g) & (r > b)


def apply_kovac_flash(r, g, b):
    is_flash_lit = (r > 220) & (g > 210) & (b > 170) & (abs(r - g) <= 15) & (r > b) & (g > b)
    return apply_kovac(r, g, b) | is_flash_lit


def apply_osman(r, g, b):
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = (r - g) / (r + g)
        return (ratio >= 0) & (ratio <= 0.5) & (b / (r + g) <= 0.5)


def apply_ycbcr(r, g, b):
    luma = 299 * r + 587 * g + 114 * b
    cb, cr = 128 + (1000 * b - luma) / 1772, 128 + (1000 * r - luma) / 1402
    return (cb >= 77) & (cb <= 127) & (cr >= 133) & (cr <= 173)


RULES = {
    "kovac": apply_kovac,
    "kovac-flash": apply_kovac_flash,
    "osman": apply_osman,
    "ycbcr": apply_ycbcr,
}
