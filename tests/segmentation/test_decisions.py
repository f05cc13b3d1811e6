import numpy as np

import skinmask as sm


def test_centroid_classifies_unrounded_mean_and_vote_classifies_pixels():
    image = np.array([[(96, 60, 40), (95, 60, 40), (95, 60, 40)]], np.uint8)
    one_cluster = sm.Clustering.from_labels(image, np.zeros((1, 3), int))
    assert sm.segment(image, one_cluster, classifier="kovac").mask.all()
    result = sm.segment(image, one_cluster, classifier="kovac", decision="vote")
    np.testing.assert_allclose(result.probability, 1 / 3)
    assert not result.mask.any()
