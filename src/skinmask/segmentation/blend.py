"""The `blend` decision: move the edges of a coarse score map onto those between clusters.

docs/methods.md gives the formula. The offset of a cluster is scaled by the slope of the logits, so
it displaces an edge but creates none in a flat area. It is then averaged over neighboring pixels,
so that noise in the cluster labels does not reach the probability.
"""

import math

import numpy as np

from skinmask.array_types import FloatArray, IntArray, LabelArray, Shape, get_bin_center_indices
from skinmask.clustering.result import ClusterSource
from skinmask.image.logit_map import AxisTaps, LogitMap, compute_axis_taps, convert_to_logits
from skinmask.jit.decorators import kernel
from skinmask.labeling.morphology import dilate, erode
from skinmask.segmentation.cluster_offsets import compute_cluster_offsets

# The more pixels each score covers (the zoom), the more the clusters add to it.
_GAIN_PER_ZOOM, _MAX_GAIN, _MIN_ZOOM = 0.5, 2.0, 1.0
_MIN_ZOOM_FOR_SUBDIVISION = 3.0  # From this zoom, the result has twice the map's resolution.
_MAX_DISPLACEMENT = 3.3  # The limit on the shift of an edge, in pixels of the score map.
_CERTAIN_LOGIT = 10.0  # The offset fades to 0 at this magnitude.
_MIN_STRENGTH = 0.25  # In logits; a pixel with a smaller possible offset is skipped.
_SATURATED_LOGIT = 5.0  # A pixel is skipped if its magnitude exceeds this with any offset.
_MARGIN = 3  # In pixels of the score map; exceeds the radius of all filters together.


def blend_scores(scores: FloatArray, shape: Shape, clusters: ClusterSource) -> LogitMap:
    """Return the logits of `scores` for an image of `shape`, with edges moved by `clusters`."""
    logits = convert_to_logits(scores)
    zoom = math.sqrt(math.prod(shape) / scores.size)
    if zoom <= _MIN_ZOOM or not len(clusters) or logits.max() <= -_CERTAIN_LOGIT:
        return LogitMap(logits, shape)
    ys, xs, strengths = _find_edge_band(logits)
    if not len(ys):
        return LogitMap(logits, shape)
    gain = min(_GAIN_PER_ZOOM * (zoom - _MIN_ZOOM), _MAX_GAIN)
    offsets = compute_cluster_offsets(scores, shape, clusters, gain)

    # Each pixel of the result averages the offsets of 2 x 2 labels.
    factor = 2 if zoom >= _MIN_ZOOM_FOR_SUBDIVISION else 1
    sample_ys, sample_xs = (
        get_bin_center_indices(length, 2 * factor * count).reshape(count, -1).T.take(indices, 1)
        for length, count, indices in zip(shape, scores.shape, (ys, xs), strict=True)
    )
    labels = clusters.get_labels_at(sample_ys[:, None] * shape[1] + sample_xs)
    refined = LogitMap(logits, (factor * len(scores), factor * scores.shape[1])).compute_logits()
    top, left = (factor * max(indices.min() - _MARGIN, 0) for indices in (ys, xs))
    window = refined[
        top : factor * (ys.max() + _MARGIN + 1), left : factor * (xs.max() + _MARGIN + 1)
    ]
    rows, columns = map(compute_axis_taps, offsets.shape, scores.shape)
    field = np.zeros((window.shape[0] + 2, window.shape[1] + 2), np.float32)
    _scatter_offsets(ys, xs, strengths, labels, offsets, rows, columns, top - 1, left - 1, field)
    moved = _add_blurred(window.copy(), field)
    # An opening removes specks, but only those that the offsets added.
    np.maximum(dilate(erode(moved, 1), 1), np.minimum(moved, window, out=moved), out=window)
    return LogitMap(refined, shape)


def _find_edge_band(logits: FloatArray) -> tuple[IntArray, IntArray, FloatArray]:
    """Return the rows and columns where an offset matters, and the factor on it, in logits."""
    indices = np.flatnonzero(np.abs(logits) < _CERTAIN_LOGIT)
    magnitudes = np.abs(logits.take(indices))
    slopes = (dilate(logits, 1).take(indices) - erode(logits, 1).take(indices)) / 2
    strengths = _MAX_DISPLACEMENT * slopes * (1 - np.square(magnitudes / _CERTAIN_LOGIT))
    is_relevant = strengths > np.maximum(magnitudes - _SATURATED_LOGIT, _MIN_STRENGTH)
    return *np.divmod(indices[is_relevant], logits.shape[1]), strengths[is_relevant]


@kernel
def _scatter_offsets(
    ys: IntArray,
    xs: IntArray,
    strengths: FloatArray,
    labels: LabelArray,
    offsets: FloatArray,
    rows: AxisTaps,
    columns: AxisTaps,
    top: int,
    left: int,
    field: FloatArray,
) -> None:
    """Add the mean offset of each 2 x 2 block of the (n, n, len(ys)) `labels` to `field`.

    `field` starts at (top, left) of a map with n / 2 times the resolution of `ys` and `xs`.
    """
    sample_count, one = len(labels), np.float32(1)
    for i in range(len(ys)):
        y, x = np.uint64(ys[i]), np.uint64(xs[i])
        upper, lower = np.uint32(rows.before[y]), np.uint32(rows.after[y])
        before, after = np.uint32(columns.before[x]), np.uint32(columns.after[x])
        wy, wx, strength = rows.weight[y], columns.weight[x], strengths[i] / np.float32(4)
        for dy in range(sample_count):
            row = np.uint64((ys[i] * sample_count + dy >> 1) - top)
            for dx in range(sample_count):
                if labels[dy, dx, i] >= 0:
                    k = np.uint32(labels[dy, dx, i])
                    above = offsets[upper, before, k] * (one - wx) + offsets[upper, after, k] * wx
                    below = offsets[lower, before, k] * (one - wx) + offsets[lower, after, k] * wx
                    column = np.uint64((xs[i] * sample_count + dx >> 1) - left)
                    field[row, column] += strength * (above + (below - above) * wy)


@kernel
def _add_blurred(logits: FloatArray, field: FloatArray) -> FloatArray:
    """Add the (h + 2, w + 2) `field`, under a 3 x 3 binomial filter, to the (h, w) `logits`."""
    sums = np.empty(field.shape[1], np.float32)
    for y in range(len(logits)):
        above, center, below, row = field[y], field[y + 1], field[y + 2], logits[y]
        for x in range(len(sums)):
            sums[x] = above[x] + center[x] + center[x] + below[x]
        for x in range(len(row)):
            row[x] += (sums[x] + sums[x + 1] + sums[x + 1] + sums[x + 2]) * np.float32(1 / 16)
    return logits
