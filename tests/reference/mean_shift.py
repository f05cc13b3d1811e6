import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

PROFILES = {
    "uniform": lambda squared_distance: 1.0 * (squared_distance <= 1),
    "epanechnikov": lambda squared_distance: np.maximum(1 - squared_distance, 0),
    "gaussian": lambda squared_distance: np.exp(-squared_distance / 2) * (squared_distance <= 9),
}


def shift_to_convergence(points, center, bandwidth, kernel):
    """Return the mode that a window reaches from `center`, and the density there."""
    while True:
        weights = PROFILES[kernel](np.square(points - center).sum(axis=1) / bandwidth**2)
        shift = weights @ (points - center) / weights.sum()
        center = center + shift
        if np.linalg.norm(shift) < 1e-3 * bandwidth:
            return center, weights.sum() / bandwidth**3


def compute_labels(points, bandwidth, kernel, neighbor_count):
    """Label (n, 3) `points` by their mode. With `neighbor_count`, the bandwidth is adaptive."""
    bandwidths = np.full(len(points), float(bandwidth))
    if neighbor_count:
        distances = np.sort(np.linalg.norm(points[:, None] - points, axis=2), axis=1)
        bandwidths = np.maximum(distances[:, neighbor_count - 1] * (1 + 5e-7), bandwidth)
    modes, densities = np.empty_like(points), np.empty(len(points))
    for i, point in enumerate(points):
        modes[i], densities[i] = shift_to_convergence(points, point, bandwidths[i], kernel)
    kept_indices = []
    for i in sorted(range(len(modes)), key=lambda i: (densities[i], *modes[i]), reverse=True):
        if all(np.linalg.norm(modes[i] - modes[k]) > bandwidths[k] for k in kept_indices):
            kept_indices.append(i)
    distances = np.linalg.norm(modes[:, None] - modes[kept_indices], axis=2)
    return np.where(distances <= bandwidths[kept_indices], distances, np.inf).argmin(axis=1)


def compute_joint_labels(colors, spatial_bandwidth, bandwidth, kernel):
    """Label the 4-connected regions of (H, W, 3) `colors` whose joint modes have similar colors."""
    (height, width, _), profile = colors.shape, PROFILES[kernel]
    positions = np.indices((height, width)).reshape(2, -1).T
    points = np.column_stack([positions / spatial_bandwidth, colors.reshape(-1, 3) / bandwidth])
    modes = points.copy()
    for mode in modes:
        shift = np.ones(5)
        while np.linalg.norm(shift) >= 1e-3:
            spatial_squares, color_squares = np.hsplit(np.square(points - mode), [2])
            weights = profile(spatial_squares.sum(axis=1)) * profile(color_squares.sum(axis=1))
            shift = weights @ (points - mode) / weights.sum()
            mode += shift
    indices = np.arange(height * width).reshape(height, width)
    sources = np.append(indices[:, :-1], indices[:-1])
    targets = np.append(indices[:, 1:], indices[1:])
    is_similar = np.linalg.norm(modes[sources, 2:] - modes[targets, 2:], axis=1) <= 0.5
    edges = sources[is_similar], targets[is_similar]
    graph = coo_array((np.ones(is_similar.sum()), edges), (indices.size, indices.size))
    _, labels = connected_components(graph, directed=False)
    return labels
