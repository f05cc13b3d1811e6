"""The classifier protocols, and the forms in which a user can name a classifier."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeAlias, runtime_checkable

from skinmask.array_types import Array, FloatArray, PathLike, PixelArray
from skinmask.config.enums import ColorRule
from skinmask.errors import OptionError

RULE_NAMES = ColorRule.get_choices()
CLASSIFIER_NAMES = ("network", *RULE_NAMES)
CONTACT_SHEET_CLASSIFIER = "kovac"  # A color rule shows the differences between the methods.


@runtime_checkable
class ColorClassifier(Protocol):
    """A classifier of colors, regardless of their position."""

    def score_colors(self, colors: FloatArray) -> Array:
        """Return N skin probabilities for (N, 3) float32 sRGB colors in 0..255."""


@runtime_checkable
class PictureClassifier(Protocol):
    """A classifier of whole images."""

    def score_picture(self, rgb: PixelArray) -> Array:
        """Return a map of P(skin), at any resolution, for (H, W, 3) uint8 sRGB.

        The shape is (h, w), or (2, h, w) with P(face | skin) as the second map.
        """


Classifier: TypeAlias = ColorClassifier | PictureClassifier
ClassifierLike: TypeAlias = PathLike | Classifier | Callable[[PixelArray], Array]


def validate_classifier(classifier: ClassifierLike) -> None:
    """Raise if `classifier` cannot be a classifier, without loading it."""
    if isinstance(classifier, str | os.PathLike):
        if classifier not in CLASSIFIER_NAMES and not Path(classifier).is_file():
            expected = f"{', '.join(CLASSIFIER_NAMES)} or an existing ONNX file"
            raise OptionError(f"must be {expected}, not {str(classifier)!r}", "classifier")
    elif not (callable(classifier) or isinstance(classifier, Classifier)):
        raise TypeError("classifier must be callable, or have score_colors or score_picture")


def is_color_classifier(classifier: ClassifierLike) -> bool:
    if isinstance(classifier, str):
        return classifier in RULE_NAMES
    return isinstance(classifier, ColorClassifier)
