import numpy as np
import pytest

import skinmask as sm
from tests.helpers import BLUE, FACE, SKIN, classify_faces, draw_faces
from tests.model_helpers import write_linear_model


def segment(image, **options):
    return sm.segment(image, classifier=classify_faces, **options)


@pytest.fixture
def person():
    """A face, its neck and a separate hand."""
    image = draw_faces((40, 60))
    image[66:90, 52:68] = image[20:100, 150:200] = SKIN
    return image


@pytest.mark.parametrize("part", ["all", "face", "body"])
def test_faces_exclude_body_whatever_part_is(person, part):
    (face,) = segment(person, part=part, min_region=1).faces
    assert face.box == (15, 41, 66, 80)
    assert np.array_equal(face.mask, (person[15:66, 41:80] == FACE).all(2))
    assert face.mean_color == FACE
    assert face.track_id is None


def test_face_and_body_partition_the_skin(astronaut):
    all_skin, face, body = (sm.segment(astronaut, part=part) for part in ("all", "face", "body"))
    assert np.array_equal(face.mask | body.mask, all_skin.mask)
    assert not (face.mask & body.mask).any()
    for result in (face, body):
        assert np.array_equal(result.mask, result.probability > 0.5)


@pytest.mark.parametrize("rows", [np.s_[50:58], np.s_[46:60], np.s_[70:76]])
def test_horizontal_occlusion_does_not_split_a_face(rows):
    image = draw_faces((60, 60))
    image[rows] = BLUE
    result = segment(image)
    assert len(result.regions) == 2
    assert [face.area for face in result.faces] == [result.mask.sum()]


@pytest.mark.parametrize("offset", [(0, 37), (12, 36), (0, 45), (50, 0)])
def test_adjacent_faces_are_separate(offset):
    result = segment(draw_faces((30, 60), (30 + offset[0], 60 + offset[1])))
    first, second = result.faces
    assert first.area + second.area == result.mask.sum()
    assert first.area >= second.area > 0.85 * first.area


def test_image_without_skin_has_no_faces():
    assert segment(draw_faces()).faces == []


def test_network_finds_each_face_of_a_group(astronaut):
    assert len(sm.segment(astronaut).faces) == 1
    assert len(sm.segment(np.tile(astronaut[:300, 100:350], (2, 3, 1))).faces) == 6


@pytest.mark.parametrize("kind", ["rule", "model", "function"])
def test_classifier_without_face_output_is_a_usage_error(person, kind):
    model_path = write_linear_model("red.onnx")
    classifier = {"rule": "kovac", "model": model_path}.get(kind, lambda rgb: rgb[..., 0] / 255)
    result = sm.segment(person, classifier=classifier)
    assert result.mask.any()
    with pytest.raises(sm.OptionError, match="faces requires a classifier with a face output"):
        _ = result.faces
    with pytest.raises(sm.OptionError, match="part requires a classifier with a face output"):
        sm.segment(person, classifier=classifier, part="face")
