import numpy as np
import pytest
from skimage.measure import label

from skinmask.labeling.runs import Runs
from skinmask.parallel.threads import override_threads


def make_random_labels(shape):
    return np.random.default_rng(0).integers(-1, 3, shape, np.int8)


def test_runs_of_small_image():
    runs = Runs.from_labels(np.array([[5, 5, -1, 2], [7, 7, 7, 7]], np.int8))
    rows, starts, lengths = runs.compute_spans()
    assert runs.labels.tolist() == [5, -1, 2, 7]
    assert rows.tolist() == [0, 0, 0, 1]
    assert starts.tolist() == [0, 2, 3, 0]
    assert lengths.tolist() == [2, 1, 1, 4]


@pytest.mark.parametrize("width", [1, 2, 16, 17, 64, 65, 66, 200])
def test_decode_inverts_encoding(width):
    labels = make_random_labels((5, width))
    runs = Runs.from_labels(labels)
    assert np.array_equal(runs.decode(runs.labels, np.arange(3), 3), labels)


@pytest.mark.parametrize("thread_count", [1, 3])
@pytest.mark.parametrize("connectivity", [4, 8])
def test_components_match_scikit_image(connectivity, thread_count):
    labels = make_random_labels((300, 457))
    expected = label(labels + 1, connectivity=1 if connectivity == 4 else 2) - 1
    with override_threads(thread_count):
        runs = Runs.from_labels(labels)
        components, count = runs.label_components(connectivity)
        assert np.array_equal(runs.decode(components, np.arange(count), count), expected)
