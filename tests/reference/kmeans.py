import numpy as np


def run_lloyd(points, centers):
    """Alternate assignment and averaging until no label changes, and return the labels."""
    previous_labels = None
    while True:
        labels = np.square(points[:, None] - centers).sum(axis=2).argmin(axis=1)
        if np.array_equal(labels, previous_labels):
            return labels
        previous_labels = labels
        centers = np.array([points[labels == k].mean(axis=0) for k in range(len(centers))])
