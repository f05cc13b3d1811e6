"""The driver of mean shift in the color domain, which runs on the bins of a color histogram."""

import numpy as np

from skinmask.array_types import FloatArray, IntArray, LabelArray
from skinmask.clustering.histogram import ColorHistogram
from skinmask.clustering.mean_shift.grid import WEIGHT, Grid, build_grid
from skinmask.clustering.mean_shift.modes import (
    BANDWIDTH,
    ShiftSettings,
    estimate_adaptive_bandwidths,
    shift_to_convergence,
    suppress_duplicate_modes,
)
from skinmask.clustering.mean_shift.profiles import EXACT_MAX_ITERATIONS, SUPPORT_RADII
from skinmask.color.spaces import convert_to_planes
from skinmask.config.enums import ColorSpace, KernelProfile
from skinmask.config.methods import MeanShift
from skinmask.image.rgb_image import RGBImage
from skinmask.labeling.stats import relabel
from skinmask.parallel.pool import parallel_for

# A smoother profile tolerates wider histogram bins.
_BINS_PER_BANDWIDTH = {
    KernelProfile.UNIFORM: 3.2,
    KernelProfile.EPANECHNIKOV: 2.6,
    KernelProfile.GAUSSIAN: 1.5,
}
_MAX_BIN_WIDTH = 16
_PERTURBATION = 0.01  # The saddle test displaces a mode by this many bandwidths.
_NO_DENSITIES: FloatArray = np.empty(0)


def compute_mean_shift_labels(image: RGBImage, method: MeanShift) -> tuple[LabelArray, int]:
    """Return the (H, W) index of the mode whose basin holds each pixel, and the mode count."""
    profile, bandwidth = KernelProfile.from_choice(method.kernel), method.bandwidth * 255
    bin_width = min(max(round(bandwidth / _BINS_PER_BANDWIDTH[profile]), 1), _MAX_BIN_WIDTH)
    histogram = ColorHistogram.from_image(image, 1 if method.exact else bin_width)
    planes = convert_to_planes(histogram.colors, ColorSpace.from_choice(method.color_space))
    grid, order = build_grid(planes, histogram.counts, bandwidth * SUPPORT_RADII[profile])

    windows = np.full((len(order), BANDWIDTH + 1), bandwidth)
    windows[:, :BANDWIDTH] = grid.points[:WEIGHT, : len(order)].T
    if method.neighbors:
        neighbor_count = float(min(method.neighbors, histogram.counts.sum()))
        tolerance = 1e-6 if method.exact else 0.05
        parallel_for(
            estimate_adaptive_bandwidths, len(windows), grid, neighbor_count, tolerance, windows,
            ns_per_item=1000 + grid.points.shape[1] if method.exact else 1000,
        )  # fmt: skip

    densities = _NO_DENSITIES
    if not method.exact:
        densities, _ = _shift_windows(grid, windows, method, max_iterations=1)
    densities, parents = _shift_windows(grid, windows, method, point_densities=densities)
    roots = np.flatnonzero(parents == np.arange(len(parents)))
    modes, densities = windows[roots], densities[roots]
    if method.saddle_test:
        _replace_saddle_points(grid, modes, densities, method)

    bin_labels = np.empty(len(order), np.int32)
    bin_labels[roots], mode_count = _merge_modes(modes, densities, bandwidth)
    bin_labels[order] = bin_labels[_find_roots(parents)]
    return relabel(histogram.bin_indices, bin_labels, mode_count), mode_count


def _shift_windows(
    grid: Grid,
    windows: FloatArray,
    method: MeanShift,
    max_iterations: int | None = None,
    point_densities: FloatArray = _NO_DENSITIES,
) -> tuple[FloatArray, IntArray]:
    """Run `shift_to_convergence` on `windows` in place; return their densities and parents."""
    profile = KernelProfile.from_choice(method.kernel)
    default_limit = EXACT_MAX_ITERATIONS if method.exact else method.max_iterations
    settings = ShiftSettings(profile.value, SUPPORT_RADII[profile], max_iterations or default_limit)
    densities, parents = np.empty(len(windows)), np.arange(len(windows))
    parallel_for(
        shift_to_convergence, len(windows), grid, settings, point_densities, windows, densities,
        parents, ns_per_item=100 + grid.points.shape[1] if method.exact else 300,
    )  # fmt: skip
    return densities, parents


def _replace_saddle_points(
    grid: Grid, modes: FloatArray, densities: FloatArray, method: MeanShift
) -> None:
    """Perturb each mode and shift it again. One that does not return is replaced by the result."""
    direction = np.random.default_rng(method.seed).normal(size=3)
    shifted, bandwidths = modes.copy(), modes[:, BANDWIDTH]
    offset = direction / np.linalg.norm(direction) * _PERTURBATION
    shifted[:, :BANDWIDTH] += offset * bandwidths[:, None]
    shifted_densities, _ = _shift_windows(grid, shifted, method)
    is_saddle = np.linalg.norm(shifted - modes, axis=1) > bandwidths / 4
    modes[is_saddle], densities[is_saddle] = shifted[is_saddle], shifted_densities[is_saddle]


def _merge_modes(
    modes: FloatArray, densities: FloatArray, bandwidth: float
) -> tuple[IntArray, int]:
    """Return the label of each converged window, in order of density, and the label count."""
    planes = modes[:, :BANDWIDTH].T
    grid, order = build_grid(planes.astype(np.float32), modes[:, BANDWIDTH], bandwidth)
    ranking = np.lexsort((*planes[::-1, order], densities[order]))[::-1].copy()
    labels = np.empty(len(modes), np.int32)
    label_count = suppress_duplicate_modes(grid, ranking, labels)
    labels[order] = labels.copy()
    return labels, label_count


def _find_roots(parents: IntArray) -> IntArray:
    while ((grandparents := parents[parents]) != parents).any():
        parents = grandparents
    return parents
