"""The classifiers that a user supplies."""

import numpy as np
import pytest

import skinmask as sm
from tests.helpers import make_column_mask, make_two_color_image
from tests.model_helpers import write_linear_model


class RedClassifier:
    def score_colors(self, colors):
        return colors[:, 0] / 255


@pytest.mark.parametrize(
    ("method", "decision"), [(None, None), ("kmeans", "centroid"), ("kmeans", "vote")]
)
def test_color_classifier_scores_become_probabilities(method, decision):
    image = make_two_color_image()
    result = sm.segment(image, method, classifier=RedClassifier(), decision=decision)
    np.testing.assert_allclose(result.probability, image[..., 0] / 255, atol=1e-6)


@pytest.mark.parametrize(
    "shape",
    [(1, 3, 24, 35), (1, 3, "h", "w"), (1, 3, 256, "w"), ("n", "c", "h", "w"), (None,) * 4],
    ids=str,
)
def test_onnx_model_with_fixed_or_dynamic_shape(shape):
    path = write_linear_model("red.onnx", shape=shape)
    mask = sm.segment(make_two_color_image(), classifier=path).mask
    assert np.array_equal(mask, make_column_mask() > 0)
    stripe_image = np.zeros((600, 800, 3), np.uint8)
    stripe_image[300:320, 100:700] = 255
    assert not sm.segment(stripe_image, classifier=path).mask[:250].any()
