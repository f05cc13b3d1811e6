"""The quality of the clusters."""

from functools import partial

import numpy as np
from scipy.io import loadmat
from sklearn.metrics import adjusted_rand_score

import skinmask as sm
from benchmarks import peers
from benchmarks.common import DATA_DIRECTORY, load_kodak_images, print_table, resize_image
from skinmask import measures
from skinmask.array_types import Array
from skinmask.labeling.boundaries import find_boundaries

SCALE_TO_12_MEGAPIXELS = 5.52  # From 768x512.


def _compute_mean_squared_error(points: Array, labels: Array) -> float:
    sizes = np.maximum(np.bincount(labels.ravel()), 1)
    means = np.column_stack([np.bincount(labels.ravel(), column) / sizes for column in points.T])
    return float(np.square(points - means[labels.ravel()]).sum(axis=1).mean())


def benchmark_kmeans_error() -> None:
    """The squared error on Kodak, relative to that of a peer."""
    rows = []
    for feature_name, spatial_weight, peer_name, run_peer in (
        ("RGB", 0, "scikit-learn", peers.run_sklearn_kmeans),
        ("RGBXY", 1, "faiss", partial(peers.run_faiss_kmeans, spatial_weight=1)),
    ):
        error_pairs = []
        for image in load_kodak_images():
            compute_error = partial(
                _compute_mean_squared_error, peers.compute_features(image, spatial_weight)
            )
            labels = sm.cluster(image, sm.KMeans(spatial_weight=spatial_weight)).labels
            error_pairs.append((compute_error(labels), compute_error(run_peer(image))))
        errors, peer_errors = np.transpose(error_pairs)
        ratio = f"{np.mean(errors / peer_errors):.3f}"
        rows.append((feature_name, errors.mean(), peer_name, peer_errors.mean(), ratio))
    columns = ("Features", "Error", "Peer", "Peer error", "Mean ratio")
    print_table("K-means, K = 12, on Kodak", columns, rows)


def benchmark_mean_shift_agreement() -> None:
    """The agreement of approximate and exact mean shift, on Kodak downscaled to 96x64."""
    rows, images = [], load_kodak_images((96, 64))
    for kernel in ("uniform", "epanechnikov", "gaussian"):
        results = []
        for image in images:
            approximate, exact = (
                sm.cluster(image, sm.MeanShift(kernel=kernel, exact=is_exact))
                for is_exact in (False, True)
            )
            agreement = adjusted_rand_score(approximate.labels.ravel(), exact.labels.ravel())
            results.append((agreement, len(approximate), len(exact)))
        rows.append((kernel, *np.mean(results, axis=0)))
    columns = ("Kernel", "Adjusted Rand", "Clusters", "Exact clusters")
    print_table("Mean shift, h = 0.05", columns, rows)


def benchmark_superpixels() -> None:
    """Means over the human segmentations of each BSDS image."""
    runners = {
        "skinmask": partial(sm.cluster, method=sm.SLIC()),
        "skinmask, distance=sum": partial(sm.cluster, method=sm.SLIC(distance="sum")),
        "fast-slic": lambda image: sm.Clustering.from_labels(image, peers.run_fast_slic(image)),
    }
    results: dict[str, list] = {name: [] for name in runners}
    for path in sorted((DATA_DIRECTORY / "bsds/images").iterdir()):
        annotations = loadmat(DATA_DIRECTORY / f"bsds/groundTruth/{path.stem}.mat")["groundTruth"][
            0
        ]
        ground_truths = [annotation["Segmentation"][0, 0] for annotation in annotations]
        for name, cluster_image in runners.items():
            clustering = cluster_image(sm.read_image(path))
            scores = [
                np.mean([measure(clustering, ground_truth) for ground_truth in ground_truths])
                for measure in (measures.boundary_recall, measures.achievable_accuracy)
            ]
            boundary_fraction = find_boundaries(clustering.labels).mean()
            results[name].append((len(clustering), boundary_fraction, *scores))
    print_table(
        "SLIC, K = 300, on BSDS",
        ("Library", "Superpixels", "Boundary fraction", "Boundary recall", "Achievable accuracy"),
        ((name, *np.mean(values, axis=0)) for name, values in results.items()),
    )


def benchmark_ccd_resolution() -> None:
    """The class count of CCD at 12 megapixels, relative to that at the original Kodak size."""
    ratios = []
    for image in load_kodak_images():
        height, width = (round(length * SCALE_TO_12_MEGAPIXELS) for length in image.shape[:2])
        large_image = resize_image(image, (width, height))
        ratios.append(len(sm.cluster(large_image, "ccd")) / len(sm.cluster(image, "ccd")))
    row = (np.mean(ratios), min(ratios), max(ratios))
    print_table("CCD classes at 12 megapixels, relative to 768x512", ("Mean", "Min", "Max"), [row])
