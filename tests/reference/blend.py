"""The `blend` decision as docs/methods.md states it, on dense arrays."""

import numpy as np
from scipy import ndimage
from scipy.special import expit, logit
from skimage.transform import resize


def resize_bilinear(array, shape):
    return resize(array, shape, order=1, mode="edge", anti_aliasing=False)


def sample_grid(array, shape):
    ys, xs = (
        (2 * np.arange(n) + 1) * m // (2 * n) for m, n in zip(array.shape, shape, strict=True)
    )
    return array[np.ix_(ys, xs)]


def compute_offsets(scores, labels, cluster_count, gain):
    grid_shape = tuple(-(-side // 10) for side in scores.shape)
    rows, columns = (sample_grid(indices, scores.shape) for indices in np.indices(grid_shape))
    offsets = np.zeros((*grid_shape, cluster_count))
    for _ in range(2):
        shifted = expit(logit(scores) + 5 * offsets[rows, columns, labels])
        weights, sums = (2 * shifted - 1) ** 4, np.zeros((2, *offsets.shape))
        np.add.at(sums[0], (rows, columns, labels), weights * shifted)
        np.add.at(sums[1], (rows, columns, labels), weights)
        for axis in (1, 2):
            sums = ndimage.convolve1d(sums, [0.5, 1, 0.5], axis, mode="constant")
        mean = sums[0].sum(2, keepdims=True) / sums[1].sum(2, keepdims=True)
        offsets = np.clip(gain * ((sums[0] + mean / 4) / (sums[1] + 1 / 4) - mean), -1, 1)
    return offsets


def compute_blend(scores, labels):
    height, width = scores.shape
    zoom = np.sqrt(labels.size / scores.size)
    factor, gain = 2 if zoom >= 3 else 1, min((zoom - 1) / 2, 2)
    logits = logit(scores.astype(float).clip(1e-6, 1 - 1e-6))
    offsets = compute_offsets(scores, sample_grid(labels, scores.shape), labels.max() + 1, gain)
    strengths = 3.3 * ndimage.morphological_gradient(logits, 3) / 2 * (1 - (logits / 10) ** 2)
    shifts = np.where(strengths > np.maximum(np.abs(logits) - 5, 0.25), strengths, 0)[..., None]
    shifts = shifts * resize_bilinear(offsets, scores.shape)

    samples = sample_grid(labels, (2 * factor * height, 2 * factor * width))
    ys, xs = np.indices(samples.shape) // (2 * factor)
    field = shifts[ys, xs, samples].reshape(factor * height, 2, -1, 2).mean((1, 3))
    for axis in (0, 1):
        field = ndimage.convolve1d(field, [0.25, 0.5, 0.25], axis, mode="constant")
    base = resize_bilinear(logits, field.shape)
    moved = base + field
    refined = np.maximum(ndimage.grey_opening(moved, 3), np.minimum(moved, base))
    return expit(resize_bilinear(refined, labels.shape))
