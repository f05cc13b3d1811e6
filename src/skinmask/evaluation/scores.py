"""The agreement of a mask with its ground truth."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from skinmask.array_types import Array
from skinmask.image.conversion import convert_to_bool
from skinmask.segmentation.result import Segmentation


@dataclass(frozen=True)
class Score:
    """The confusion matrix of a mask, in pixels. Adding scores pools their images.

    `precision`, `recall`, `f1` and `iou` are 0 without true positives, and NaN if both masks
    are empty.

    Attributes:
        true_positives: Skin that is predicted.
        false_positives: Background that is predicted as skin.
        false_negatives: Skin that is missed.
        true_negatives: Background that is not predicted.
    """

    true_positives: int = 0
    false_positives: int = 0
    false_negatives: int = 0
    true_negatives: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def precision(self) -> float:
        """TP / (TP + FP)."""
        return self._compute_ratio(self.false_positives)

    @property
    def recall(self) -> float:
        """TP / (TP + FN)."""
        return self._compute_ratio(self.false_negatives)

    @property
    def f1(self) -> float:
        """2 TP / (2 TP + FP + FN), the harmonic mean of precision and recall."""
        return self._compute_ratio((self.false_positives + self.false_negatives) / 2)

    @property
    def iou(self) -> float:
        """TP / (TP + FP + FN), the intersection over the union."""
        return self._compute_ratio(self.false_positives + self.false_negatives)

    @property
    def has_skin(self) -> bool:
        """Whether the ground truth has any skin."""
        return self.true_positives + self.false_negatives > 0

    @property
    def marked(self) -> float:
        """The fraction of the scored pixels that are predicted positive."""
        return (self.true_positives + self.false_positives) / max(sum(astuple(self)), 1)

    def _compute_ratio(self, error_count: float) -> float:
        if self.true_positives:
            return self.true_positives / (self.true_positives + error_count)
        return 0.0 if self.false_positives or self.false_negatives else math.nan


def score(mask: Array | Segmentation, truth: Array | Segmentation) -> Score:
    """Compare a predicted mask with the ground truth.

    Args:
        mask: The prediction: booleans, 0 and 1, or 0 and 255.
        truth: The ground truth, with the same shape and in any of those forms.

    Returns:
        The pixel counts, with precision, recall, F1 and IoU.

    Raises:
        ValueError: The shapes differ, or an array holds other values.
    """
    predicted, actual = (
        convert_to_bool(value.mask if isinstance(value, Segmentation) else value, name)
        for value, name in ((mask, "mask"), (truth, "truth"))
    )
    if predicted.shape != actual.shape:
        raise ValueError(f"mask has shape {predicted.shape}, but truth has shape {actual.shape}")
    true_positives = int(np.count_nonzero(predicted & actual))
    false_positives = int(np.count_nonzero(predicted)) - true_positives
    false_negatives = int(np.count_nonzero(actual)) - true_positives
    true_negatives = actual.size - true_positives - false_positives - false_negatives
    return Score(true_positives, false_positives, false_negatives, true_negatives)
