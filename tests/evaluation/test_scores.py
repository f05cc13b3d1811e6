import numpy as np
import pytest
from sklearn import metrics

import skinmask as sm
from tests.helpers import make_column_mask, make_noise_image


def test_scores_match_scikit_learn():
    noise = make_noise_image(50, 50)
    mask, ground_truth = noise[..., 0] > 99, noise[..., 1] > 160
    score = sm.score(mask * np.uint8(255), ground_truth.astype(int))
    expected = [
        getattr(metrics, f"{name}_score")(ground_truth.ravel(), mask.ravel())
        for name in ("precision", "recall", "f1", "jaccard")
    ]
    assert [score.precision, score.recall, score.f1, score.iou] == pytest.approx(expected)


def test_empty_mask_scores_zero_or_nan():
    assert sm.score(make_column_mask(0), make_column_mask(3)).precision == 0
    assert np.isnan(sm.score(make_column_mask(0), make_column_mask(0)).f1)


def test_invalid_values_and_shape_are_rejected():
    with pytest.raises(ValueError, match="threshold it"):
        sm.score(make_noise_image(24, 35)[..., 0], make_column_mask())
    with pytest.raises(ValueError, match=r"mask has shape \(1, 35\)"):
        sm.score(make_column_mask()[:1], make_column_mask())
