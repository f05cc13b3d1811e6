import numpy as np
import pytest

import skinmask as sm
from tests.helpers import FACE, SKIN, classify_faces, draw_faces


def segment_frames(images, **options):
    return list(sm.segment_video(images, fps=30, classifier=classify_faces, **options))


def get_ids(frame):
    """Return the track ids from top to bottom."""
    return [face.track_id for face in sorted(frame.faces, key=lambda face: face.box)]


@pytest.mark.parametrize("step", [3, 18])
@pytest.mark.parametrize("steady", [True, False])
def test_crossing_faces_keep_their_ids(step, steady):
    images = [draw_faces((30, x), (90, 240 - x)) for x in range(25, 215, step)]
    ids = [tuple(get_ids(frame)) for frame in segment_frames(images, steady=steady)]
    assert set(ids) in ({(0, 1)}, {(1, 0)})


@pytest.mark.parametrize(("occluded_count", "expected_ids"), [(15, {0}), (90, {0, 1})])
def test_id_survives_only_a_brief_occlusion(occluded_count, expected_ids):
    visible = [draw_faces((60, 60))] * 3
    frames = segment_frames(visible + [draw_faces()] * occluded_count + [draw_faces((60, 75))] * 3)
    assert {face.track_id for frame in frames for face in frame.faces} == expected_ids


@pytest.mark.parametrize("steady", [True, False])
def test_ids_change_at_a_cut(steady):
    first = draw_faces((60, 60))
    second = np.where((first == FACE).all(2, keepdims=True), first, np.uint8(240))
    frames = segment_frames([first, first, second, second], steady=steady)
    assert list(map(get_ids, frames)) == [[0], [0], [1], [1]]


def test_largest_tracks_one_face_past_a_larger_face_and_hand():
    images = [draw_faces((60, 40), shape=(240, 480)) for _ in range(8)]
    for image in images[2:]:
        image[20:90, 90:140], image[10:110, 170:235] = np.add(FACE, 10), SKIN
    frames = segment_frames(images, largest=True)
    assert len(frames[-1].faces) == 2
    assert {frame.mean_color for frame in frames} == {FACE}


def test_color_rule_has_no_faces():
    (frame,) = sm.segment_video([draw_faces((60, 60))], fps=30, classifier="kovac")
    with pytest.raises(sm.OptionError, match="face output"):
        _ = frame.faces
