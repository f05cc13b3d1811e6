import numpy as np
import pytest
from scipy import ndimage

from skinmask.array_types import get_read_only_view
from skinmask.labeling.stats import (
    compute_label_stats,
    compute_mean_color,
    map_labels,
    sum_by_label,
)
from tests.helpers import make_noise_image

LABEL_COUNT = 5  # The last label has no pixels.


@pytest.fixture(params=[(1, 1), (3, 7), (400, 601)], ids=str)
def labels(request):
    return np.random.default_rng(0).integers(-1, LABEL_COUNT - 1, request.param, np.int8)


def test_label_stats_match_scipy(labels):
    rgb, indices = get_read_only_view(make_noise_image(*labels.shape)), range(LABEL_COUNT)
    colors, sizes = compute_label_stats(rgb, labels, LABEL_COUNT)
    assert sizes.tolist() == [np.count_nonzero(labels == index) for index in indices]
    for channel in range(3):
        expected_sums = ndimage.sum_labels(rgb[..., channel], labels, indices)
        assert np.array_equal(colors[:, channel], expected_sums / np.maximum(sizes, 1))


def test_label_stats_do_not_overflow_32_bits():
    rgb, labels = np.full((4200, 4200, 3), 255, np.uint8), np.zeros((4200, 4200), np.int8)
    colors, _ = compute_label_stats(get_read_only_view(rgb), labels, 1)
    assert colors.tolist() == [[255, 255, 255]]


def test_sum_by_label_matches_scipy(labels):
    values = np.random.default_rng(1).random(labels.shape, np.float32)
    expected = ndimage.sum_labels(values, labels, range(LABEL_COUNT))
    np.testing.assert_allclose(sum_by_label(values, labels, LABEL_COUNT), expected, rtol=1e-6)


def test_map_labels_fills_ignored_pixels(labels):
    values = np.linspace(1, 2, LABEL_COUNT, dtype=np.float32)
    actual = map_labels(labels, values, fill_value=9)
    assert actual.dtype == values.dtype
    assert np.array_equal(actual, np.where(labels < 0, 9, values[labels]))


def test_mean_color_matches_numpy_and_is_none_for_empty_mask():
    rgb = make_noise_image(30, 40)[:, ::2]
    mask = rgb[..., 0] > 100
    assert compute_mean_color(rgb, mask) == pytest.approx(rgb[mask].mean(axis=0))
    assert compute_mean_color(rgb, np.zeros_like(mask)) is None
