"""Skin tone as the individual typology angle (ITA), which also depends on the illumination."""

import numpy as np

from skinmask.array_types import FloatArray

# Each value is the group's maximum ITA, in degrees.
TONE_GROUPS = {"dark": -30.0, "brown": 10.0, "medium": 41.0, "light": 180.0}


def compute_ita(lab: FloatArray) -> FloatArray:
    """Return the ITA, in degrees, of (..., 3) CIELAB colors. A lower angle is darker."""
    return np.degrees(np.arctan2(lab[..., 0] - 50, lab[..., 2]))


def get_tone_group(angle: float) -> str:
    """Return the key of `TONE_GROUPS` for an ITA in degrees."""
    return next(name for name, max_angle in TONE_GROUPS.items() if angle <= max_angle)
