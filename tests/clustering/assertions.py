import numpy as np

from skinmask.array_types import get_label_dtype


def assert_valid_clustering(clustering, image):
    """Assert that the labels have no gaps, and that the statistics are those of `image`."""
    labels, is_visible = clustering.labels, clustering.labels >= 0
    assert labels.shape == image.shape[:2]
    assert labels.dtype == np.int32
    assert clustering.narrow_labels.dtype == get_label_dtype(len(clustering))
    assert np.array_equal(clustering.sizes, np.bincount(labels[is_visible]))
    assert clustering.sizes.all()
    planes = [*np.moveaxis(image[..., :3], 2, 0), *np.indices(labels.shape)]
    sums = np.column_stack([np.bincount(labels[is_visible], plane[is_visible]) for plane in planes])
    actual_means = np.hstack([clustering.colors, clustering.positions])
    np.testing.assert_allclose(actual_means, sums / clustering.sizes[:, None])
