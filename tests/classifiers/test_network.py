"""The bundled weights on hard inputs. Test splits are reserved for reports, so none is used."""

import shutil

import numpy as np
import onnx
import pytest
from PIL import Image
from skimage import data

import skinmask as sm
from skinmask.classifiers.network import BUNDLED_MODEL_PATH
from skinmask.classifiers.refinement import plan_second_pass
from tests.helpers import SHARED, requires_shared

CHEEKS = (slice(115, 135), slice(190, 205)), (slice(115, 135), slice(245, 258))
NECK = slice(170, 178), slice(195, 205)
SUIT = slice(280, 400), slice(60, 260)


def test_weights_are_at_most_4_mb():
    assert BUNDLED_MODEL_PATH.stat().st_size <= 4_000_000


def test_weights_cannot_overflow_without_vnni():
    """Without VNNI, two products of a byte and a weight are added in 16 bits, except depthwise."""
    graph = onnx.load(BUNDLED_MODEL_PATH).graph
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    filters = [constants[node.input[3]] for node in graph.node if node.op_type == "QLinearConv"]
    max_weight = max(np.abs(array.astype(int)).max() for array in filters if array.shape[1] > 1)
    assert 2 * 255 * max_weight < 2**15


def test_face_is_skin_and_orange_suit_is_not(astronaut):
    mask = sm.segment(astronaut).mask
    assert all(mask[cheek].all() for cheek in CHEEKS)
    assert mask[SUIT].mean() < 0.01


@pytest.mark.parametrize(
    "change", ["very dark", "half in shadow", "blue cast", "green cast", "gray"]
)
def test_mask_is_robust_to_lighting_and_tone(astronaut, change):
    expected, image = sm.segment(astronaut).mask, astronaut / 255
    if change == "very dark":
        image[expected] = image[expected] ** 1.5 * 0.35
    elif change == "half in shadow":
        image[:, :225] *= 0.35
    elif change == "gray":
        image = image @ (0.299, 0.587, 0.114)
    else:
        image *= (0.7, 0.85, 1) if change == "blue cast" else (0.8, 1, 0.8)
    assert sm.score(sm.segment(image).mask, expected).f1 > 0.85


def test_crop_of_only_skin_is_detected(astronaut):
    for cheek in (astronaut[112:136, 184:208], astronaut[110:134, 240:264]):
        assert sm.segment(Image.fromarray(cheek).resize((96, 96))).share > 0.9


def test_mask_grows_as_threshold_decreases(astronaut):
    small, medium, large = (
        sm.segment(astronaut, threshold=threshold).mask for threshold in (0.9, 0.5, 0.1)
    )
    assert (small <= medium).all()
    assert (medium <= large).all()
    assert small.sum() < large.sum()


@requires_shared
@pytest.mark.parametrize("crop", [np.s_[:], np.s_[:, ::-1], np.s_[12:-12, 18:-18]])
def test_fur_sand_and_rock_are_not_skin(crop):
    paths = sorted((SHARED / "data/no-people-val/images").iterdir())
    assert np.mean([sm.segment(sm.read_image(path)[crop]).share for path in paths]) < 0.005


@requires_shared
def test_hands_are_detected():
    assert sm.evaluate(SHARED / "data/hands-val").f1 > 0.94


def test_refinement_pass_improves_small_faces(astronaut):
    tiled = np.tile(astronaut, (3, 3, 1))
    expected = np.tile(sm.segment(astronaut).mask, (3, 3))
    unrefined, refined = (
        sm.segment(tiled, classifier=sm.Network(closer_look=is_enabled))
        for is_enabled in (False, True)
    )
    assert sm.score(refined.mask, expected).f1 > sm.score(unrefined.mask, expected).f1


@pytest.mark.parametrize(
    ("side_length", "tile_count", "max_zoom", "expected"),
    [
        (60, 1, 8, None),
        (16, 1, 8, 2),
        (6, 1, 8, 4),
        (6, 1, 3.5, 3),
        (6, 4, 8, 1.5),
    ],
)
def test_zoom_depends_on_thickness_and_cost(side_length, tile_count, max_zoom, expected):
    tile = np.zeros((288 // tile_count,) * 2, np.float32)
    tile[20 : 20 + side_length, 20 : 20 + side_length] = 0.9
    plan = plan_second_pass(np.zeros((3, 288, 288)), np.tile(tile, (tile_count,) * 2), max_zoom)
    assert (plan and plan[0]) == expected


@pytest.mark.parametrize(("side_length", "expected"), [(0, None), (72, 4), (160, 2), (280, None)])
def test_foreground_of_a_plain_backdrop_is_magnified_if_no_skin_was_found(side_length, expected):
    planes = np.ones((3, 288, 288), np.float32)
    planes[1, :side_length, :side_length] = 0.5
    plan = plan_second_pass(planes, np.zeros((288, 288), np.float32), max_zoom=8)
    assert (plan and plan[0]) == expected
    assert plan is None or (plan[1] == (planes[1] == 0.5)).all()


@pytest.mark.parametrize("level", [0, 255])
def test_subject_that_the_first_pass_misses_is_found_on_a_backdrop(astronaut, level):
    scene = np.pad(astronaut, ((0, 512), (256, 256), (0, 0)), mode="edge")
    padding = (300, 2772), (900, 2172)
    expected = np.pad(sm.segment(scene).mask, padding)
    image = np.pad(scene, (*padding, (0, 0)), constant_values=level)
    assert sm.score(sm.segment(image).mask, expected).f1 > 0.8


@pytest.mark.parametrize("level", [0, 128, 255])
def test_subject_is_found_in_fourfold_padding(astronaut, level):
    padding = (300, 1236), (900, 636)
    expected = np.pad(sm.segment(astronaut).mask, padding)
    image = np.pad(astronaut, (*padding, (0, 0)), constant_values=level)
    assert sm.score(sm.segment(image).mask, expected).f1 > 0.9


def test_distant_person_is_detected(astronaut):
    size, window = (160, 160), np.s_[500:660, 900:1060]
    image = np.array(Image.fromarray(data.brick()).convert("RGB").resize((1600, 1200)))
    expected = np.zeros(image.shape[:2], bool)
    image[window] = Image.fromarray(astronaut[:300, 75:375]).resize(size)
    expected[window] = Image.fromarray(sm.segment(astronaut).mask[:300, 75:375]).resize(size)
    assert sm.score(sm.segment(image).mask, expected).f1 > 0.9


def test_weights_give_same_probability_from_any_path(astronaut, tmp_path):
    copy_path = shutil.copy(BUNDLED_MODEL_PATH, tmp_path)
    for image in (astronaut, data.coffee()):
        expected = sm.segment(image).probability
        assert np.array_equal(sm.segment(image, classifier=copy_path).probability, expected)


def test_cat_is_not_skin():
    assert sm.segment(data.chelsea()).share < 0.01


def test_cheeks_are_face_and_neck_is_body(astronaut):
    face, body = (sm.segment(astronaut, part=part).mask for part in ("face", "body"))
    assert all(face[cheek].all() for cheek in CHEEKS)
    assert body[NECK].mean() > 0.9


def test_highest_scores_are_magnified_if_no_skin_was_found():
    scores = np.full((288, 288), 1e-4, np.float32)
    planes = np.random.default_rng(0).random((3, 288, 288))
    assert plan_second_pass(planes, scores, max_zoom=8) is None
    scores[100:110, 50:60] = 0.004
    plan = plan_second_pass(planes, scores, max_zoom=8)
    assert plan.zoom == 4
    assert (plan.candidates == (scores > 1e-3)).all()
