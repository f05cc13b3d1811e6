from collections import Counter

import numpy as np
from skimage.color import rgb2hsv

NEIGHBOR_OFFSETS = [(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]


def quantize_pixels(rgb, method):
    """Return the planes of the two chrominance bins, the luminance bin and the saturation."""
    r, g, b = np.moveaxis(rgb.astype(float), 2, 0)
    if method.color_space == "tpr":
        rho = np.sqrt(r * r + g * g + b * b)
        x, y, z = (np.where(rho == 0, 1, plane) for plane in (r, g, b))
        theta, phi = np.arctan2(y, x), np.arctan2(np.hypot(x, y), z)
        fractions = theta / (np.pi / 2), phi / (np.pi / 2), rho / (255 * np.sqrt(3))
    elif method.color_space == "hsv":
        fractions = np.moveaxis(rgb2hsv(rgb), 2, 0)
    else:
        fractions = (r - b) / 510 + 0.5, (2 * g - r - b) / 1020 + 0.5, (r + g + b) / 765
    intensity = rgb.max(axis=2) if method.saturation == "hsv" else rgb.mean(axis=2)
    saturation = np.where(intensity > 0, 1 - rgb.min(axis=2) / np.maximum(intensity, 1e-9), 0)
    bins = (np.minimum((x * method.bins + 1e-4).astype(int), method.bins - 1) for x in fractions)
    return *bins, saturation


def get_neighbors(plane, y, x):
    height, width = plane.shape
    positions = [(y + dy, x + dx) for dy, dx in NEIGHBOR_OFFSETS]
    return [plane[i, j] for i, j in positions if 0 <= i < height and 0 <= j < width]


def find_subsets(pixel_bins, method, row_period=np.inf):
    """Return the maximum of each bin. `pixel_bins` maps (y, x) to a bin, which is (row, column)."""
    sizes = Counter(pixel_bins.values())
    bins = sorted(sizes)
    cooccurrences = Counter(
        (pixel_bins[y, x], pixel_bins[y + dy, x + dx])
        for y, x in pixel_bins
        for dy, dx in NEIGHBOR_OFFSETS
        if (y + dy, x + dx) in pixel_bins
    )
    centroids = {b: np.mean([p for p in pixel_bins if pixel_bins[p] == b], axis=0) for b in bins}

    def compute_degree(*subset):
        count = sum(cooccurrences[a, b] for a in subset for b in subset)
        return count / sum(sizes[b] for b in subset)

    def compute_offsets(a, b):
        return min(abs(a[0] - b[0]), row_period - abs(a[0] - b[0])), abs(a[1] - b[1])

    def is_local_maximum(a, candidates, radius):
        return all(ranks[a] >= ranks[b] for b in candidates if max(compute_offsets(a, b)) <= radius)

    ranks = {b: (compute_degree(b), sizes[b], b) for b in bins}
    min_degree, highest = method.min_degree * min(64 / method.bins, 2), max(bins, key=ranks.get)
    peaks = [b for b in bins if compute_degree(b) > min_degree or b == highest]
    peaks = [b for b in peaks if is_local_maximum(b, bins, 1)]
    peaks = [b for b in peaks if is_local_maximum(b, peaks, 2)]

    color = np.array([[np.hypot(*compute_offsets(b, m)) for m in peaks] for b in bins])
    spatial = np.array([[np.linalg.norm(centroids[b] - centroids[m]) for m in peaks] for b in bins])
    degree = np.array([[compute_degree(b, m) if b != m else 0 for m in peaks] for b in bins])
    similarity = color.max() / np.maximum(color, 1) + spatial.max() / np.maximum(spatial, 1)
    if method.criterion == "d+c+s":
        similarity += degree / max(degree.max(), 1e-9)
    classes = {b: b if b in peaks else peaks[similarity[i].argmax()] for i, b in enumerate(bins)}

    filtered = dict(classes)
    for a in bins:
        votes = Counter()
        for b in bins:
            votes[classes[b]] += cooccurrences[a, b]
        best = max(sorted(votes), key=votes.get)
        if 2 * votes[classes[a]] < votes.total() and votes[best] > votes[classes[a]]:
            filtered[a] = best
    return filtered


def compute_labels(rgb, method):
    """Cluster by chrominance, split the classes of low saturation by luminance, and smooth."""
    u, v, luminance, saturation = quantize_pixels(rgb, method)
    pixels = list(np.ndindex(luminance.shape))
    chroma_bins = {p: (u[p], v[p]) for p in pixels}
    row_period = method.bins if method.color_space == "hsv" else np.inf
    chroma_peaks = find_subsets(chroma_bins, method, row_period)
    class_keys = {p: (chroma_peaks[chroma_bins[p]], None) for p in pixels}

    for peak in set(chroma_peaks.values()):
        members = [p for p in pixels if chroma_peaks[chroma_bins[p]] == peak]
        histogram = np.bincount([luminance[p] for p in members]) / len(members)
        gray_bins = {p: (0, luminance[p]) for p in members if saturation[p] < 0.2 - 1e-6}
        mean_saturation, energy = np.mean([saturation[p] for p in members]), histogram @ histogram
        if gray_bins and mean_saturation < 0.2 and energy < 0.8:
            gray_peaks = find_subsets(gray_bins, method)
            class_keys |= {p: (peak, gray_peaks[b]) for p, b in gray_bins.items()}
    key_labels = {}
    labels = np.array([key_labels.setdefault(class_keys[p], len(key_labels)) for p in pixels])
    labels = labels.reshape(luminance.shape)
    if method.markov:
        return refine_by_icm(rgb, labels, method.smoothness)
    return apply_majority_filter(apply_majority_filter(labels))


def apply_majority_filter(labels):
    filtered = labels.copy()
    for y, x in np.ndindex(labels.shape):
        neighbors = get_neighbors(labels, y, x)
        if 2 * neighbors.count(labels[y, x]) < len(neighbors):
            filtered[y, x] = max([labels[y, x], *neighbors], key=neighbors.count)
    return filtered


def refine_by_icm(rgb, labels, smoothness, sweep_count=3):
    """Run iterated conditional modes on the even rows and then on the odd rows."""
    labels = labels.copy()
    for _ in range(sweep_count):
        means = {k: rgb[labels == k].mean(axis=0) for k in np.unique(labels)}
        for y in (*range(0, len(labels), 2), *range(1, len(labels), 2)):
            new_row = []
            for x, label in enumerate(labels[y]):
                neighbors, energies = get_neighbors(labels, y, x), {}
                for k in (label, *neighbors):
                    mismatch_count = len(neighbors) - neighbors.count(k)
                    energies[k] = np.linalg.norm(rgb[y, x] - means[k]) + smoothness * mismatch_count
                new_row.append(min(energies, key=energies.get))
            labels[y] = new_row
    return labels
