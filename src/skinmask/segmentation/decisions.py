"""From a classifier's scores, and clusters if there are any, to the probability of each pixel."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from skinmask.array_types import Array, FloatArray, LabelArray, MaskArray, Shape
from skinmask.clustering.result import ClusterSource
from skinmask.image.logit_map import LogitMap, convert_to_logits, resize_scores
from skinmask.labeling.stats import map_labels, sum_by_label
from skinmask.segmentation.blend import blend_scores


class ProbabilityMap(Protocol):
    """Probabilities that are computed on demand, since most callers need only the mask."""

    def compute_mask(self, threshold: float) -> MaskArray: ...

    def compute_probability(self) -> FloatArray: ...


@dataclass(frozen=True)
class ClusterProbabilities:
    """One float32 probability per cluster."""

    labels: LabelArray
    scores: FloatArray

    def compute_mask(self, threshold: float) -> MaskArray:
        return map_labels(self.labels, self.scores > threshold)

    def compute_probability(self) -> FloatArray:
        return map_labels(self.labels, self.scores)


@dataclass(frozen=True)
class _PixelProbabilities:
    scores: Array  # Float, or bool from a color rule.

    def compute_mask(self, threshold: float) -> MaskArray:
        # Comparing bool with float would convert the whole array to float64.
        return self.scores > (threshold >= 1 if self.scores.dtype == np.bool_ else threshold)

    def compute_probability(self) -> FloatArray:
        return self.scores.astype(np.float32)


def combine_scores(
    decision: str | None, scores: Array, shape: Shape, clusters: ClusterSource | None
) -> ProbabilityMap:
    """Apply the `vote` or `blend` decision to a score map, for an image of `shape`."""
    if clusters is not None and decision == "vote":
        clustering = clusters.materialize()
        sums = sum_by_label(resize_scores(scores, shape), clustering.narrow_labels, len(clustering))
        means = sums / np.maximum(clustering.sizes, 1)
        return ClusterProbabilities(clustering.narrow_labels, means.astype(np.float32))
    if scores.shape == shape:
        return _PixelProbabilities(scores)
    if clusters is None:
        return LogitMap(convert_to_logits(scores), shape)
    return blend_scores(scores, shape, clusters)
