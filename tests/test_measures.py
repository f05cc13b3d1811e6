import numpy as np
import pytest
from skimage.color import deltaE_cie76, rgb2lab
from skimage.measure import label
from skimage.metrics import contingency_table, peak_signal_noise_ratio

import skinmask as sm
from skinmask import measures
from tests.helpers import make_two_color_image


def test_color_errors_match_scikit_image(face):
    clustering = sm.cluster(face)
    quantized = clustering.colors[clustering.labels]
    expected_psnr = peak_signal_noise_ratio(face.astype(float), quantized, data_range=255)
    expected_cie76 = deltaE_cie76(rgb2lab(face), rgb2lab(quantized / 255)).mean()
    assert measures.psnr(face, clustering) == pytest.approx(expected_psnr)
    assert measures.cie76(face, clustering) == pytest.approx(expected_cie76, abs=0.01)


def test_region_count_matches_scikit_image(face):
    clustering = sm.cluster(face)
    assert measures.regions(clustering) == label(clustering.labels + 1, connectivity=2).max()
    assert measures.regions(clustering, 4) == label(clustering.labels + 1, connectivity=1).max()


def test_achievable_accuracy_matches_contingency_table(face):
    clustering, segments = sm.cluster(face), sm.cluster(face, sm.SLIC(n_segments=9)).labels
    overlaps = contingency_table(clustering.labels, segments).toarray()
    expected = overlaps.max(axis=1).sum() / segments.size
    assert measures.achievable_accuracy(clustering, segments) == expected


@pytest.mark.parametrize(("edge_column", "expected"), [(14, 0), (15, 1), (19, 1), (20, 0)])
def test_boundary_recall_tolerates_offset_of_two_pixels(edge_column, expected):
    clustering = sm.cluster(make_two_color_image())  # The color changes at column 17.
    segments = np.tile(np.arange(35) < edge_column, (24, 1))
    assert measures.boundary_recall(clustering, segments) == expected


def test_invalid_argument_error_names_the_parameter(face):
    clustering = sm.cluster(face)
    with pytest.raises(ValueError, match="image must be shaped"):
        measures.psnr(face[1:], clustering)
    with pytest.raises(ValueError, match="segments must be shaped"):
        measures.boundary_recall(clustering, clustering.labels[1:])
    with pytest.raises(ValueError, match="connectivity must be 4 or 8, not 6"):
        measures.regions(clustering, 6)
