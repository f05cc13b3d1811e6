import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import zoom
from scipy.special import expit, logit
from skimage.transform import resize

import skinmask as sm
from tests.helpers import BLUE, SKIN, make_noise_image
from tests.reference.blend import compute_blend
from tests.video_helpers import make_noisy_frames


def test_coarse_map_is_upsampled_bilinearly_in_logits():
    scores = make_noise_image(5, 7)[..., 0] / 300 + 0.05
    actual = sm.segment(make_noise_image(40, 50), None, classifier=lambda _: scores).probability
    expected = expit(resize(logit(scores), (40, 50), order=1, mode="edge"))
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_blend_moves_coarse_edge_to_image_edge():
    image = np.full((400, 400, 3), BLUE, np.uint8)
    image[:, :205] = SKIN
    scores = np.tile(expit((19.5 - np.arange(40)) * 2.5), (40, 1))
    upsampled, blended = (
        sm.segment(image, method, classifier=lambda _: scores) for method in (None, "auto")
    )
    assert (upsampled.mask.sum(axis=1) == 200).all()
    assert (abs(blended.mask.sum(axis=1) - 205) <= 1).all()


@pytest.mark.parametrize("method", [sm.KMeans(n_clusters=7), sm.SLIC(n_segments=150)])
@pytest.mark.parametrize("shape", [(203, 331), (83, 140)])
def test_blend_matches_reference(astronaut, method, shape):
    image = astronaut[: shape[0], 100 : 100 + shape[1]]
    scores = expit(zoom(np.random.default_rng(0).normal(-4, 8, (5, 8)), 8)).astype(np.float32)
    clustering = sm.cluster(image, method)
    expected = compute_blend(scores, clustering.labels)
    result = sm.segment(image, clustering, classifier=lambda _: scores)
    unblended = sm.segment(image, None, classifier=lambda _: scores)
    assert np.abs(unblended.probability - expected).max() > 0.2
    np.testing.assert_allclose(result.probability, expected, atol=2e-3)
    np.testing.assert_array_equal(result.mask, result.probability > 0.5)


def test_noise_adds_no_specks_and_no_dithering(astronaut):
    portrait = np.asarray(Image.fromarray(astronaut[20:260, 110:350]).resize((1500, 1500)))
    (noisy,) = make_noisy_frames(portrait, 1, deviation=8)
    unblended, blended = (sm.segment(noisy, method) for method in (None, "auto"))
    assert len(blended.regions) <= len(unblended.regions) + 5
    variations = [np.abs(np.diff(result.probability)).sum() for result in (unblended, blended)]
    assert variations[1] < 1.3 * variations[0]


def test_blend_creates_no_skin_from_low_scores():
    image = np.full((200, 200, 3), BLUE, np.uint8)
    image[100:104, 100:104] = SKIN
    scores = np.where(image[::2, ::2, 0] == SKIN[0], 0.1, 1e-5)
    assert not sm.segment(image, classifier=lambda _: scores).mask.any()


@pytest.mark.parametrize("score", [0, 0.3, 0.42, 0.5, 0.6, 1])
@pytest.mark.parametrize("side_length", [1, 400])
def test_blend_preserves_uniform_map(score, side_length):
    image = make_noise_image(side_length, side_length)
    result = sm.segment(image, classifier=lambda _: np.full((50, 50), score))
    np.testing.assert_allclose(result.probability, score, atol=1e-4)


@pytest.mark.parametrize("transparent_row_count", [0, 150])
def test_lazy_labeling_matches_full_labeling(astronaut, transparent_row_count):
    image = np.dstack([astronaut, np.full(astronaut.shape[:2], 255, np.uint8)])
    image[:transparent_row_count, :, 3] = 0
    result, clustering = sm.segment(image), sm.cluster(image, "auto")
    assert np.array_equal(result.clustering.labels, clustering.labels)
    assert np.array_equal(result.probability, sm.segment(image, clustering).probability)


def test_auto_cluster_count_follows_frame_size(astronaut):
    large_image = astronaut.repeat(4, 0).repeat(4, 1)
    frames = sm.segment_video([astronaut, large_image, astronaut], fps=1)
    assert [len(frame.result.clustering) for frame in frames] == [32, 64, 32]
