import itertools

import numpy as np
from skimage.measure import label


def compute_labels(lab, seeds, radius, compactness, is_squared):
    """Run algorithm 3 of Alorf (2017), without connectivity.

    A pixel that is outside every window gets the label len(seeds).
    """
    height, width, _ = lab.shape
    interval = np.sqrt(height * width / len(seeds))
    padded = np.pad(lab, ((1, 1), (1, 1), (0, 0)), "edge")
    gradient = np.square(padded[1:-1, 2:] - padded[1:-1, :-2]).sum(2)
    gradient += np.square(padded[2:, 1:-1] - padded[:-2, 1:-1]).sum(2)
    points = np.dstack([lab, *np.indices((height, width))])

    centers = []
    for y, x in seeds:
        window = [(y, x), *itertools.product(range(y - 1, y + 2), range(x - 1, x + 2))]
        candidates = [(i, j) for i, j in window if 0 <= i < height and 0 <= j < width]
        centers.append(points[min(candidates, key=lambda position: gradient[position])])
    centers, previous_labels = np.array(centers), None

    for _ in range(101):
        color_offsets, spatial_offsets = np.split(points[:, :, None] - centers, [3], axis=3)
        color = np.linalg.norm(color_offsets, axis=3)
        spatial = np.linalg.norm(spatial_offsets, axis=3) * compactness / interval
        distances = color**2 + spatial**2 if is_squared else color + spatial
        distances[np.abs(spatial_offsets).max(axis=3) > radius] = np.inf
        labels = np.where(np.isinf(distances.min(axis=2)), len(seeds), distances.argmin(axis=2))
        if np.array_equal(labels, previous_labels):
            break
        previous_labels = labels
        for k in np.unique(labels[labels < len(seeds)]):
            centers[k] = points[labels == k].mean(axis=0)
    return labels


def enforce_connectivity(rgb, labels, min_size):
    """Repeatedly merge each component below `min_size` into the neighbor of nearest mean color."""
    colors = rgb.astype(float)
    for y, row in enumerate(labels):  # The center pixel of a run represents the run.
        for start, stop in itertools.pairwise([0, *np.flatnonzero(np.diff(row)) + 1, len(row)]):
            colors[y, start:stop] = rgb[y, (start + stop) // 2]
    components = label(labels + 1, connectivity=1)
    while True:
        sources = np.append(components[:, :-1], components[:-1])
        targets = np.append(components[:, 1:], components[1:])
        means = {k: colors[components == k].mean(axis=0) for k in np.unique(components)}
        merges = []
        for k, mean in means.items():
            neighbors = {*sources[targets == k], *targets[sources == k]} - {k}
            if neighbors and (components == k).sum() < min_size:
                _, nearest = min((int(16 * np.square(means[n] - mean).sum()), n) for n in neighbors)
                merges.append((k, nearest))
        if not merges:
            return components
        unmerged = components.copy()
        for pair in merges:
            low, high = sorted(components[unmerged == k][0] for k in pair)
            components[components == high] = low
