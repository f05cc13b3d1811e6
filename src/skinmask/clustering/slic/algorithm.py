"""The SLIC driver."""

import math
from dataclasses import replace

import numpy as np

from skinmask.array_types import FloatArray, LabelArray, MaskArray, get_label_dtype
from skinmask.buffer_pool import allocate_pooled
from skinmask.clustering.features import FEATURE_COUNT, ROW
from skinmask.clustering.result import Clustering
from skinmask.clustering.slic import assignment
from skinmask.clustering.slic.assignment import SearchSettings
from skinmask.clustering.slic.connectivity import enforce_connectivity, remove_thin_fragments
from skinmask.clustering.slic.mask_seeds import get_mask_seeds, select_large_islands
from skinmask.clustering.slic.seeds import get_grid_seeds, move_seeds_to_min_gradient
from skinmask.color.spaces import LEVELS_PER_LAB_UNIT, convert_rows, convert_to_planes
from skinmask.config.enums import ColorSpace
from skinmask.config.methods import SLIC
from skinmask.image.rgb_image import RGBImage
from skinmask.image.subsample import subsample_on_lattice
from skinmask.labeling import IGNORE_LABEL
from skinmask.parallel.pool import parallel_for

MIN_SIZE_FACTOR = 0.25  # A component below this fraction of the mean superpixel area is merged.
_LATTICE_POINTS_PER_INTERVAL = 4
_MIN_APPROXIMATED_INTERVAL = 3  # In superpixels that are fewer pixels wide, every pixel matters.
_TOLERANCE = 0.02  # Iteration stops when centers move by this fraction of the grid interval.
_EXACT_MAX_ITERATIONS = 100
_RELAXATION_COMPACTNESS, _RELAXATION_ITERATIONS = 10_000.0, 8  # Color has no effect at this value.
_MAX_UNCOVERED_FRACTION = 0.005  # Mask pixels outside every window join a neighboring superpixel.


def compute_slic_labels(
    image: RGBImage, method: SLIC, start: Clustering | None
) -> tuple[LabelArray, int]:
    """Return the (H, W) index of each pixel's superpixel, and the number of superpixels."""
    if image.transparent_mask is None:
        centers, search, interval = _seed_on_grid(image, method)
    else:
        centers, search, interval = _seed_in_mask(image, ~image.transparent_mask, method)
    if start is not None and start.narrow_labels.shape == image.shape:
        _copy_start_centers(centers, start, ColorSpace.from_choice(method.color_space))
    _fit_centers(centers, image, method, search, interval)
    labels = _assign_pixels(centers, image, method, search)
    image.fill_transparent(labels, IGNORE_LABEL)
    if _is_approximated(method, interval):
        labels = remove_thin_fragments(labels)
    return enforce_connectivity(image.rgb, labels, MIN_SIZE_FACTOR * interval**2)


def _is_approximated(method: SLIC, interval: float) -> bool:
    return not method.exact and interval >= _MIN_APPROXIMATED_INTERVAL


def _create_search(method: SLIC, radius: float, interval: float) -> SearchSettings:
    spatial_scale = method.compactness * LEVELS_PER_LAB_UNIT / interval
    return SearchSettings(radius, spatial_scale, is_squared=method.distance == "squared")


def _seed_on_grid(image: RGBImage, method: SLIC) -> tuple[FloatArray, SearchSettings, float]:
    """Return the initial centers, their search settings and their mean spacing."""
    seeds, radius = get_grid_seeds(image.shape, method.n_segments, method.seed)
    interval, space = (
        math.sqrt(image.pixel_count / len(seeds)),
        ColorSpace.from_choice(method.color_space),
    )
    centers = np.empty((len(seeds), FEATURE_COUNT), np.float32)
    parallel_for(
        move_seeds_to_min_gradient, len(seeds), image.rgb, space.value, seeds, centers,
        ns_per_item=60,
    )  # fmt: skip
    return centers, _create_search(method, radius, interval), interval


def _seed_in_mask(
    image: RGBImage, mask: MaskArray, method: SLIC
) -> tuple[FloatArray, SearchSettings, float]:
    """As `_seed_on_grid`. The search radius grows until it covers the thin parts of `mask`."""
    mask, seed_count = select_large_islands(mask, method.n_segments, MIN_SIZE_FACTOR)
    seeds = get_mask_seeds(mask, seed_count, method.seed)
    interval = math.sqrt(np.count_nonzero(mask) / seed_count)
    colors = convert_to_planes(
        image.rgb[tuple(seeds.T)], ColorSpace.from_choice(method.color_space)
    )
    centers = np.ascontiguousarray(np.column_stack([colors.T, seeds]), np.float32)
    relaxation = replace(
        method,
        compactness=_RELAXATION_COMPACTNESS,
        max_iterations=_RELAXATION_ITERATIONS,
        exact=False,
    )
    search = _create_search(relaxation, 1.25 * interval, interval)
    while True:
        is_uncovered = (_assign_pixels(centers, image, relaxation, search) == seed_count) & mask
        if np.count_nonzero(is_uncovered) <= _MAX_UNCOVERED_FRACTION * seed_count * interval**2:
            break
        search = search._replace(radius=1.5 * search.radius)
    _fit_centers(centers, RGBImage(image.rgb, mask.view(np.uint8)), relaxation, search, interval)
    return centers, _create_search(method, search.radius, interval), interval


def _assign_pixels(
    centers: FloatArray, image: RGBImage, method: SLIC, search: SearchSettings
) -> LabelArray:
    """Return each pixel's nearest center in range, or the number of centers if there is none."""
    (height, width), space = image.shape, ColorSpace.from_choice(method.color_space)
    labels = allocate_pooled(image.shape, get_label_dtype(len(centers) + 1))
    candidates = assignment.sort_centers_by_row(centers, search, height, width)
    parallel_for(
        assignment.assign_pixels, height, image.rgb, space.value, candidates, search, labels,
        ns_per_item=4 * width,
    )  # fmt: skip
    return labels


def _copy_start_centers(centers: FloatArray, start: Clustering, space: ColorSpace) -> None:
    """Replace the first center in each cluster of `start` by its mean, which keeps the count."""
    rows, columns = centers[:, ROW:].astype(int).T
    labels, indices = np.unique(start.narrow_labels[rows, columns], return_index=True)
    labels, indices = labels[labels >= 0], indices[labels >= 0]
    centers[indices, :ROW] = convert_to_planes(start.colors[labels], space).T
    centers[indices, ROW:] = start.positions[labels]


def _fit_centers(
    centers: FloatArray, image: RGBImage, method: SLIC, search: SearchSettings, interval: float
) -> None:
    """Alternate between assigning the lattice points and updating `centers` in place."""
    step = max(round(interval / _LATTICE_POINTS_PER_INTERVAL), 2)
    step = min(step, *image.shape) if _is_approximated(method, interval) else 1
    search = search._replace(origin=step // 2, step=step)
    lattice = subsample_on_lattice(image, search.step, search.origin)
    (height, width), space = lattice.shape, ColorSpace.from_choice(method.color_space)
    planes = np.empty((height, 3, width), np.float32)
    parallel_for(convert_rows, height, 0, lattice.rgb, space.value, planes, ns_per_item=width)
    labels = np.empty((height, width), get_label_dtype(len(centers) + 1))
    tolerance = 0 if method.exact else _TOLERANCE * interval
    for _ in range(_EXACT_MAX_ITERATIONS if method.exact else method.max_iterations):
        candidates = assignment.sort_centers_by_row(centers, search, height, width)
        first_sums, *other_sums = parallel_for(
            assignment.sum_cluster_features, height, planes, lattice.transparent_mask, candidates,
            search, labels, ns_per_item=8 * width,
        )  # fmt: skip
        if assignment.update_centers(sum(other_sums, first_sums), search, centers) <= tolerance:
            break
