"""The probabilities that a classifier returns."""

from typing import NamedTuple

import numpy as np

from skinmask.array_types import Array, FloatArray
from skinmask.errors import OptionError

_ROUNDING_TOLERANCE = 1e-5


class ScoreMaps(NamedTuple):
    """2-D maps of equal shape that span an image, at any resolution.

    Attributes:
        skin: P(skin) as float32, or bool from a color rule.
        face: P(face | skin) as float32, or None if the classifier has no face output.
    """

    skin: Array
    face: FloatArray | None = None


def validate_scores(values: Array, description: str = "the classifier's scores") -> FloatArray:
    """Return `values` as a float32 copy in 0..1, or raise `OptionError` if they exceed that."""
    scores = np.array(values, np.float32, order="C")
    low, high = scores.min(initial=0.5), scores.max(initial=0.5)
    if not -_ROUNDING_TOLERANCE <= low <= high <= 1 + _ROUNDING_TOLERANCE:
        raise OptionError(f"{description} must be in 0..1, not {low:g}..{high:g}")
    return scores if 0 <= low <= high <= 1 else scores.clip(0, 1)
