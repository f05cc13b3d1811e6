"""`segment_video`: laziness, temporal smoothing and mean colors."""

import itertools
import threading

import numpy as np
import pytest

import skinmask as sm
from tests.helpers import (
    BLUE,
    RULE_OPTIONS,
    SKIN,
    make_two_color_image,
    parametrize_methods,
    read_csv_rows,
    run_cli,
)
from tests.video_helpers import make_noisy_frames, write_video


def list_prefetch_threads():
    return {thread for thread in threading.enumerate() if thread.name == "skinmask-prefetch"}


def is_same_result(first, second):
    return (
        np.array_equal(first.mask, second.mask)
        and np.array_equal(first.probability, second.probability)
        and np.array_equal(first.clustering.labels, second.clustering.labels)
        and np.array_equal(first.clustering.colors, second.clustering.colors)
    )


def test_leaving_loop_stops_prefetch_threads():
    write_video("a.mp4", [make_two_color_image(24, 36)] * 50)
    earlier_threads = list_prefetch_threads()
    for _ in sm.segment_video("a.mp4", threads=2):
        assert list_prefetch_threads() - earlier_threads
        break
    assert not list_prefetch_threads() - earlier_threads


def test_camera_buffer_is_copied_and_not_read_ahead():
    buffer, captured_levels = np.empty((4, 4, 3), np.uint8), []

    def capture_frames():
        for level in range(5):
            buffer[:] = (level, 0, 9)
            captured_levels.append(level)
            yield buffer

    frames = []
    for frame in sm.segment_video(capture_frames(), fps=10, channels="bgr"):
        frames.append(frame)
        assert len(captured_levels) == len(frames)
    assert [(frame.time, *frame.image[0, 0]) for frame in frames] == [
        (level / 10, 9, 0, level) for level in range(5)
    ]


def test_arrays_without_times_require_fps():
    with pytest.raises(sm.OptionError, match="fps is required"):
        next(sm.segment_video([make_two_color_image()]))


@parametrize_methods
@pytest.mark.parametrize("classifier", ["network", "kovac"])
def test_steady_mode_carries_state_within_shot_but_not_across_cut(face, method, classifier):
    first_shot, second_shot = make_noisy_frames(face, 3), make_noisy_frames(face[::-1], 2)

    def segment_frames(images, steady):
        frames = sm.segment_video(enumerate(images), method, classifier=classifier, steady=steady)
        return [frame.result for frame in frames]

    images = first_shot + second_shot
    expected = [sm.segment(image, method, classifier=classifier) for image in images]
    unsteady, steady = segment_frames(images, False), segment_frames(images, True)
    assert list(map(is_same_result, unsteady, expected)) == [True] * 5
    assert list(map(is_same_result, steady, expected)) == [True, False, False, True, False]
    assert list(map(is_same_result, steady[3:], segment_frames(second_shot, True))) == [True] * 2


@pytest.mark.parametrize(
    "method", [sm.KMeans(max_iterations=1), sm.SLIC(n_segments=20, max_iterations=1)]
)
def test_clustering_starts_from_previous_frame(face, method):
    first, second = sm.segment_video([face, face], method, classifier="kovac", fps=1)
    expected = sm.cluster(face, method, start=first.result.clustering).labels
    assert not np.array_equal(first.result.clustering.labels, expected)
    assert np.array_equal(second.result.clustering.labels, expected)


def test_masks_are_stable_under_noise(astronaut):
    masks = [frame.mask for frame in sm.segment_video(make_noisy_frames(astronaut, 12), fps=30)]
    assert np.mean([sm.score(*pair).iou for pair in itertools.pairwise(masks)]) >= 0.99


def test_moving_object_leaves_no_trail():
    images = np.full((8, 120, 400, 3), BLUE, np.uint8)
    for index, image in enumerate(images):
        image[40:80, 30 * index : 30 * index + 40] = SKIN
    frames = sm.segment_video(images, None, fps=30, classifier=lambda rgb: rgb[..., 0] > 100)
    assert np.array_equal([frame.mask for frame in frames], images[..., 0] > 100)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"largest": True}, SKIN),
        ({"box": (0, 50, 60, 90)}, (120, 80, 50)),
        ({"box": (50, 0, 60, 9)}, None),
    ],
)
def test_mean_color_excludes_boundary_and_unselected_regions(options, expected):
    image = np.full((60, 90, 3), BLUE, np.uint8)
    image[9:41, 9:41] = (150, 100, 90)
    image[10:40, 10:40] = SKIN
    image[10:20, 60:70] = (120, 80, 50)
    (frame,) = sm.segment_video([image], fps=1, **RULE_OPTIONS, **options)
    assert frame.mean_color == expected


def test_pulse_of_half_a_level_is_detected(astronaut):
    image, rng = astronaut[40:200, 150:310], np.random.default_rng(0)
    green_skin = sm.segment(image).mask[..., None] * np.array([0, 1, 0])
    pulse = 0.25 * np.sin(2 * np.pi * 1.2 * np.arange(150) / 15)
    images = (image + value * green_skin + rng.normal(0, 2, image.shape) for value in pulse)
    frames = [image.clip(0, 255).round().astype(np.uint8) for image in images]
    write_video("a.mov", frames, range(0, 300_000, 2000), "png", "rgb24")
    run_cli("segment", "a.mov", "--stats", "stats.csv", "--largest")
    signal = [float(row["mean_g"]) for row in read_csv_rows("stats.csv")]
    beats_per_minute, amplitudes = 60 * np.fft.rfftfreq(150, 1 / 15), np.abs(np.fft.rfft(signal))
    assert beats_per_minute[np.argmax(amplitudes * (beats_per_minute >= 40))] == pytest.approx(72)
