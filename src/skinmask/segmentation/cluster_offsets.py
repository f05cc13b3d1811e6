"""How much more often each cluster is skin than its surroundings, on a coarse grid."""

import math

import numpy as np

from skinmask.array_types import FloatArray, LabelArray, Shape, get_bin_center_indices
from skinmask.clustering.result import ClusterSource
from skinmask.jit import simd
from skinmask.jit.decorators import kernel

_MAX_SAMPLES = 60_000  # A larger score map is subsampled.
_CELL_SIDE_LENGTH = 10  # In samples. Statistics are pooled over a cell and its 8 neighbors.
_MAX_TABLE_SIZE = 200_000  # With many clusters, the cells grow.
_PRIOR_WEIGHT = 0.25  # Samples at the local mean that are added to each cluster.
_FEEDBACK_LOGITS = 5.0  # The second iteration pools scores that the first has moved this far.
_ITERATION_COUNT = 2
_WEIGHTED_SCORE, _WEIGHT = range(2)  # The first axis of the sums.


def compute_cluster_offsets(
    scores: FloatArray, shape: Shape, clusters: ClusterSource, gain: float
) -> FloatArray:
    """Return `gain` times each cluster's local skin fraction minus that of all pixels there.

    The result is (rows, columns, clusters) float32, clipped to -1..1, and spans the image.
    """
    step, cluster_count = math.ceil(math.sqrt(scores.size / _MAX_SAMPLES)), len(clusters)
    ys, xs = (indices[::step] for indices in map(get_bin_center_indices, shape, scores.shape))
    labels = clusters.get_labels_at(ys[:, None] * shape[1] + xs)
    scores = np.ascontiguousarray(scores[::step, ::step])
    side_length = max(_CELL_SIDE_LENGTH, math.sqrt(scores.size * cluster_count / _MAX_TABLE_SIZE))
    rows, columns = (math.ceil(length / side_length) for length in scores.shape)
    offsets = np.zeros((rows, columns, cluster_count), np.float32)
    for _ in range(_ITERATION_COUNT):
        sums = np.zeros((2, *offsets.shape), np.float32)
        _accumulate_scores(scores, labels, np.exp(_FEEDBACK_LOGITS * offsets), sums)
        _add_neighbors(sums.reshape(2, rows, -1), np.empty(columns * cluster_count, np.float32))
        _add_neighbors(sums.reshape(2 * rows, columns, -1), np.empty(cluster_count, np.float32))
        totals = np.einsum("srck->src", sums)[..., None]
        mean = totals[_WEIGHTED_SCORE] / np.maximum(totals[_WEIGHT], 1e-30)
        fractions = (sums[_WEIGHTED_SCORE] + _PRIOR_WEIGHT * mean) / (sums[_WEIGHT] + _PRIOR_WEIGHT)
        offsets = np.clip(gain * (fractions - mean), -1, 1)
    return offsets


@kernel
def _accumulate_scores(
    scores: FloatArray, labels: LabelArray, odds: FloatArray, sums: FloatArray
) -> None:
    """Add each (h, w) score, with its odds scaled, to its entry of the (2, *odds.shape) `sums`.

    The weight is (2 p - 1)^4, because uncertain scores lie on the edges that are to be moved.
    """
    (height, width), (rows, columns, _), one = scores.shape, odds.shape, np.float32(1)
    cell_columns = np.empty(width, np.uint32)
    for x in range(width):
        cell_columns[x] = (2 * x + 1) * columns // (2 * width)
    for y in range(height):
        row = np.uint64((2 * y + 1) * rows // (2 * height))
        for x in range(width):
            if labels[y, x] >= 0:
                column, label = cell_columns[x], np.uint32(labels[y, x])
                scaled = scores[y, x] * odds[row, column, label]
                score = scaled / (scaled + one - scores[y, x])
                confidence = (score + score - one) * (score + score - one)
                sums[_WEIGHTED_SCORE, row, column, label] += score * confidence * confidence
                sums[_WEIGHT, row, column, label] += confidence * confidence


@kernel
def _add_neighbors(values: FloatArray, scratch: FloatArray) -> None:
    """Add half of both neighbors along axis 1 of the 3-D `values`; `scratch` is one last axis."""
    group_count, count, length = values.shape
    for group in range(group_count):
        for i in range(count):
            for k in range(0, length, simd.LANES):
                original = total = simd.load(values, (group, i, k))
                if i > 0:
                    total += 0.5 * simd.load(scratch, k)
                if i + 1 < count:
                    total += 0.5 * simd.load(values, (group, i + 1, k))
                simd.store(scratch, k, original)
                simd.store(values, (group, i, k), total)
