"""The scripts in examples/."""

import re
import runpy
import sys

import numpy as np
import pytest
from PIL import Image

import skinmask as sm
from tests.helpers import ROOT, load_image, save_image
from tests.video_helpers import make_noisy_frames, write_video

SKIN_PULSE_DIRECTION = np.array([0.33, 0.77, 0.53])  # Relative amplitudes of R, G and B.


@pytest.fixture
def run_example(monkeypatch, capsys):
    def run_script(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run_script


@pytest.fixture(scope="module")
def heart_rate():
    return runpy.run_path(str(ROOT / "examples/heart_rate.py"))


def make_track(times, bpm, amplitude=0.005):
    """Return (time, R, G, B) rows with a pulse, flickering light and noise."""
    pulse = amplitude * np.sin(2 * np.pi * bpm / 60 * times)[:, None] * SKIN_PULSE_DIRECTION
    light = 1 + 0.02 * np.sin(2 * np.pi * 2.2 * times)[:, None]
    noise = np.random.default_rng(0).normal(0, 0.05, pulse.shape)
    return np.column_stack([times, (180, 130, 100) * light * (1 + pulse) + noise])


def test_smoothing_removes_noise_from_skin_only(astronaut, run_example):
    (noisy,) = make_noisy_frames(astronaut, 1, deviation=6)
    run_example("smooth_skin.py", save_image("in.png", noisy), "out.png")
    smoothed, cheek = load_image("out.png"), np.s_[115:135, 190:205]
    before, after = (
        np.diff(pixels[cheek].astype(int), axis=0).std() for pixels in (noisy, smoothed)
    )
    assert after < 0.5 * before
    assert np.abs(smoothed.astype(int) - noisy)[280:400, 60:260].max() <= 2  # The suit.
    with pytest.raises(SystemExit, match="does not exist yet"):
        run_example("smooth_skin.py", "in.png", "out.png")


def test_tone_plot_has_a_point_per_face(astronaut, run_example):
    save_image("photos/a.png", astronaut)
    save_image("photos/b.png", np.hstack([astronaut, astronaut // 2]))
    assert run_example("plot_skin_tones.py", "photos", "tones.png") == "3 faces\n"
    with Image.open("tones.png") as plot:
        assert plot.size == (900, 400)


def test_heart_rate_follows_a_long_track(heart_rate):
    times = np.arange(0, 200, 1 / 24)
    track = np.where(times[:, None] < 150, make_track(times, 60), make_track(times, 95))
    rates = {start: rate for start, rate, _ in heart_rate["analyze_track"](track)}
    assert (rates[0], rates[140], rates[185]) == pytest.approx((60, 60, 95), abs=1)


def test_heart_rate_is_withheld_for_noise_and_gaps(heart_rate):
    times = np.arange(0, 60, 1 / 30)
    for track in (make_track(times, 70, amplitude=0), make_track(times[times % 8 < 6], 70)):
        assert {rate for _, rate, _ in heart_rate["analyze_track"](track)} == {None}


def test_heart_rate_is_reported_per_face(astronaut, run_example):
    portrait = np.asarray(Image.fromarray(astronaut[20:260, 110:350]).resize((96, 96)))
    mask, times = sm.segment(portrait).mask[..., None], np.arange(0, 10.1, 1 / 15)
    gains = [make_track(times, bpm, 0.02)[:, 1:] / (180, 130, 100) for bpm in (66, 90)]
    frames = [
        np.hstack([np.where(mask, portrait * gain, portrait) for gain in pair])
        for pair in zip(*gains, strict=True)
    ]
    frames = [make_noisy_frames(frame, 1, deviation=1)[0] for frame in frames]
    write_video("clip.mkv", frames, range(0, 2000 * len(frames), 2000), "ffv1", "bgr0")
    rates = re.findall(r"([\d.]+) bpm", run_example("heart_rate.py", "clip.mkv"))
    assert sorted(map(float, rates)) == pytest.approx([66, 90], abs=2)
