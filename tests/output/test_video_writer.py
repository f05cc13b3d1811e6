"""Encoding video files: pixels, timestamps, provenance and changes of resolution."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import skinmask as sm
from skinmask.io.video_reader import FrameTiming, VideoInfo, decode_video
from skinmask.output.provenance import Provenance, has_valid_checksum, read_provenance
from skinmask.output.video_writer import LOSSY_SUFFIX, VIDEO_FORMATS, open_video_writer
from tests.helpers import (
    RULE_FLAGS,
    RULE_OPTIONS,
    SHARED,
    SKIN,
    list_files,
    list_format_samples,
    load_image,
    make_noise_image,
    make_two_color_image,
    requires_shared,
    run_cli,
)
from tests.video_helpers import TIME_BASE, read_video_frames, write_video

PERIOD = Fraction(1, 25)
PROVENANCE = Provenance("a" * 32, "b" * 32, "c" * 32)

parametrize_formats = pytest.mark.parametrize("suffix", VIDEO_FORMATS)
parametrize_lossless_formats = pytest.mark.parametrize("suffix", [".mkv", ".mov"])


def write_frames(path, images, pixel_aspects=None):
    with open_video_writer(path, VideoInfo(PERIOD, 1 / PERIOD, None), PROVENANCE) as write_frame:
        for index, image in enumerate(images):
            pixel_aspect = Fraction(pixel_aspects[index] if pixel_aspects else 1)
            write_frame(image, FrameTiming(index * PERIOD, PERIOD, pixel_aspect))
    return path


@requires_shared
@pytest.mark.parametrize("row", list_format_samples(is_video=True))
def test_mask_video_of_sample_has_exact_masks_and_times(row):
    path = SHARED / "formats" / row["path"]
    frames = list(sm.segment_video(path, **RULE_OPTIONS))
    run_cli("segment", path, "-o", "out.mov", *RULE_FLAGS)
    times, masks = zip(*read_video_frames("out.mov"), strict=True)
    assert list(times) == pytest.approx([frame.time for frame in frames], abs=1e-9)
    assert np.array_equal(masks, [frame.mask * np.uint8(255) for frame in frames])


@pytest.mark.parametrize(("suffix", "tolerance"), [(".mkv", 5.1e-4), (".mov", 0), (".mp4", 0)])
def test_uneven_timestamps_are_preserved(suffix, tolerance):
    pts = [0, 1001, 2002, 9000, 9500, 20_020]
    write_video("a.mov", [make_two_color_image()] * 6, pts, "png", "rgb24")
    run_cli("segment", "a.mov", "-o", f"out{suffix}", *RULE_FLAGS)
    times = [time for time, _ in read_video_frames(f"out{suffix}")]
    assert times == pytest.approx([float(tick * TIME_BASE) for tick in pts], abs=tolerance + 1e-9)


def test_lossy_video_pads_odd_side_and_preserves_colors():
    image = make_two_color_image(24, 35)
    ((_, pixels),) = decode_video(write_frames(f"a{LOSSY_SUFFIX}", [image]))
    assert pixels.shape == (24, 36, 3)
    np.testing.assert_allclose(pixels[5, [5, 30]], image[5, [5, 30]], atol=5)


@parametrize_formats
def test_sealed_video_is_decodable_and_has_valid_checksum(suffix):
    path = write_frames(f"a{suffix}", [make_two_color_image()] * 3)
    assert [timing.time for timing, _ in decode_video(path)] == [0, PERIOD, 2 * PERIOD]
    content = Path(path).read_bytes()
    assert read_provenance(content) == PROVENANCE and has_valid_checksum(content)
    assert not has_valid_checksum(content + b"\0")


@parametrize_formats
def test_pixel_aspect_is_preserved(suffix):
    path = write_frames(f"a{suffix}", [make_two_color_image(24, 36)], [Fraction(4, 3)])
    assert next(decode_video(path))[0].pixel_aspect == Fraction(4, 3)


@parametrize_formats
@pytest.mark.parametrize(
    ("shape", "pixel_aspect", "expected_window"),
    [
        ((96, 128), 1, np.s_[:, :]),
        ((30, 20), 1, np.s_[:, 16:48]),
        ((10, 40), 1, np.s_[16:32, :]),
        ((48, 64), Fraction(1, 2), np.s_[:, 16:48]),
        ((48, 32), 2, np.s_[:, :]),
    ],
)
def test_changed_frame_is_letterboxed(suffix, shape, pixel_aspect, expected_window, caplog):
    images = [np.zeros((48, 64, 3), np.uint8), np.full((*shape, 3), 255, np.uint8)]
    path = write_frames(f"a{suffix}", images, [1, pixel_aspect])
    expected = np.zeros((48, 64))
    expected[expected_window] = 255
    tolerance = 16 if suffix == LOSSY_SUFFIX else 0
    np.testing.assert_allclose(read_video_frames(path)[1][1], expected, atol=tolerance)
    assert f"{path}: scaled and padded 1 frames" in caplog.text


@parametrize_lossless_formats
@pytest.mark.parametrize("shape", [(17, 23), (160, 90), (1, 500)])
def test_letterboxed_mask_is_binary(suffix, shape):
    mask = (make_noise_image(*shape)[..., 0] > 127) * np.uint8(255)
    path = write_frames(f"a{suffix}", [np.zeros((48, 64), np.uint8), mask])
    assert np.unique(read_video_frames(path)[1][1]).tolist() == [0, 255]


@parametrize_lossless_formats
def test_letterboxed_cutout_has_transparent_padding(suffix):
    images = [np.full((8, width, 4), (*SKIN, 255), np.uint8) for width in (16, 8)]
    _, (_, pixels) = decode_video(write_frames(f"a{suffix}", images))
    assert np.array_equal(pixels, np.pad(images[1], [(0, 0), (4, 4), (0, 0)]))


def test_frames_keep_their_size_in_directory_and_segment_video():
    shapes = [(24, 36), (48, 72), (40, 20)]
    parts = [write_video(Path("a.h264"), [make_two_color_image(*s)]).read_bytes() for s in shapes]
    Path("a.h264").write_bytes(b"".join(parts))
    assert [frame.mask.shape for frame in sm.segment_video("a.h264")] == shapes
    run_cli("segment", "a.h264", "-o", "out/", *RULE_FLAGS)
    assert [load_image(Path("out", name)).shape for name in list_files("out")] == shapes
