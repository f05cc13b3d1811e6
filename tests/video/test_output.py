"""The files that `skinmask segment` writes for videos."""

import os
import threading
from pathlib import Path

import av
import numpy as np
import pytest

import skinmask as sm
from tests.helpers import (
    BLUE,
    RULE_OPTIONS,
    SKIN,
    list_files,
    load_image,
    make_column_mask,
    make_two_color_image,
    read_csv_rows,
    read_files,
    run_segment,
    save_image,
    save_two_color_images,
)
from tests.video_helpers import make_noisy_frames, read_video_frames, write_video

parametrize_formats = pytest.mark.parametrize("target", ["out.mkv", "out.mov", "out.mp4"])


def write_lossless_video(path, frame_count=2):
    """Write the two-color image, and then frames without skin."""
    Path(path).parent.mkdir(exist_ok=True)
    images = [make_two_color_image(), *[np.full((24, 35, 3), BLUE, np.uint8)] * (frame_count - 1)]
    return Path(write_video(path, images, codec="png", pixel_format="rgb24"))


def remove_last_frame(path):
    """Edit a video as FFmpeg would, which preserves its metadata."""
    temp_path = Path(f"edited-{path}")
    with av.open(path) as source, av.open(str(temp_path), "w") as target:
        target.metadata.update(source.metadata)
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in [packet for packet in source.demux(video=0) if packet.size][:-1]:
            packet.stream = stream
            target.mux(packet)
    temp_path.replace(path)


def assert_protected(path, *arguments):
    original = read_files(".")
    assert f"kept {path}" in run_segment(*arguments, exit_code=1)
    assert read_files(".") == original
    run_segment(*arguments, "--overwrite")
    assert read_files(".").get(path) != original[path]


def test_directory_output_has_numbered_frames_and_table_has_a_row_per_frame():
    run_segment(write_lossless_video("a.mov"), "-o", "out/", "--stats", "stats.csv")
    assert list_files("out") == ["a.000000.mask.png", "a.000001.mask.png"]
    assert np.array_equal(load_image("out/a.000000.mask.png"), make_column_mask())
    first, second = (list(row.values()) for row in read_csv_rows("stats.csv"))
    assert list(map(float, first)) == [0, 0, 17 / 35, *SKIN]
    assert second == ["1", str(1 / 30), "0.0", "", "", ""]


@parametrize_formats
def test_named_video_is_replaced_by_any_input(target):
    for name, frame_count in (("a.mov", 3), ("b.mov", 2)):
        run_segment(write_lossless_video(name, frame_count), "-o", target)
        assert len(read_video_frames(target)) == frame_count


@parametrize_formats
def test_foreign_video_is_protected(target):
    write_video(target, [make_two_color_image(24, 36)])
    assert_protected(target, write_lossless_video("a.mov"), "-o", target)


@parametrize_formats
def test_edited_video_with_its_tag_is_protected(target):
    run_segment(write_lossless_video("a.mov"), "-o", target)
    remove_last_frame(target)
    assert b"written by skinmask" in Path(target).read_bytes()
    assert_protected(target, "a.mov", "-o", target)


def test_default_name_is_replaced_only_for_same_source():
    for frame_count in (3, 2):
        run_segment(write_lossless_video("a.mov", frame_count))
        assert len(read_video_frames("a.mask.mkv")) == frame_count
    assert_protected("a.mask.mkv", write_lossless_video("other/a.mov", 4))


def test_frames_of_longer_earlier_video_are_removed():
    run_segment(write_lossless_video("a.mov", 4), "-o", "out/")
    unrelated_names = ["a.000003.skin.png", "ab.000003.mask.png"]
    save_two_color_images(*(f"out/{name}" for name in unrelated_names))
    run_segment(write_lossless_video("a.mov", 2), "-o", "out/")
    assert list_files("out") == ["a.000000.mask.png", "a.000001.mask.png", *unrelated_names]


@pytest.mark.parametrize("index", [1, 3], ids=["replaced", "removed"])
def test_edited_frame_is_protected_before_any_frame_is_written(index):
    run_segment(write_lossless_video("a.mov", 4), "-o", "out/")
    save_image(path := f"out/a.{index:06}.mask.png", make_column_mask(3))
    assert_protected(path, write_lossless_video("a.mov", 2), "-o", "out/")


def test_frames_of_another_video_with_same_stem_are_protected():
    run_segment(write_lossless_video("day1/a.mov", 3), "-o", "out/")
    assert_protected("out/a.000000.mask.png", write_lossless_video("day2/a.mov", 2), "-o", "out/")


def test_frame_that_links_to_input_is_never_replaced():
    original = write_lossless_video("a.mov").read_bytes()
    Path("a.000001.mask.png").symlink_to("a.mov")
    assert "would be lost" in run_segment("a.mov", "-o", ".", "--overwrite", exit_code=2)
    assert Path("a.mov").read_bytes() == original


def test_damaged_video_is_reported_by_every_run(astronaut):
    path = Path(write_video("a.mkv", make_noisy_frames(astronaut[:128, :128], 30)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    for _ in range(2):
        (outcome,) = sm.segment_files(path, **RULE_OPTIONS)
        assert outcome.status == "failed"
        assert 10 < len(read_video_frames("a.mask.mkv")) < 20


def test_directory_of_videos_and_images_resumes_and_has_one_table():
    write_lossless_video("in/a.mov")
    write_lossless_video("in/a.avi", 1)
    save_two_color_images("in/a.png")
    Path("in/b.mp4").write_text("notes")
    for status in ("done", "current"):
        stderr = run_segment("in", "-o", "in", "--stats", "stats.csv", exit_code=1)
        assert "in/b.mp4: not a readable video" in stderr
        rows = read_csv_rows("stats.csv")
        assert sorted((row["path"], row["frame"], row["status"]) for row in rows) == [
            ("in/a.avi", "0", status),
            ("in/a.mov", "0", status),
            ("in/a.mov", "1", status),
            ("in/a.png", "", status),
            ("in/b.mp4", "", "failed"),
        ]
    outputs = [name for name in list_files("in") if ".mask." in name]
    assert outputs == ["a.avi.mask.mkv", "a.mask.png", "a.mov.mask.mkv"]
    masks = [pixels for _, pixels in read_video_frames("in/a.mov.mask.mkv")]
    assert np.array_equal(masks, [make_column_mask(), make_column_mask(0)])


def test_overlay_video_in_input_directory_is_not_an_input():
    write_lossless_video("in/a.mov")
    for _ in range(2):
        run_segment("in", "-o", "in", "--save", "overlay")
    assert list_files("in") == ["a.mov", "a.overlay.mp4"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="requires named pipes")
def test_video_is_read_from_named_pipe():
    content = write_lossless_video("a.mov").read_bytes()
    os.mkfifo(path := Path("pipe.mov"))
    threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()
    run_segment(path)
    assert len(read_video_frames("pipe.mask.mkv")) == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o out.avi", "a video needs .mkv, .mov, .mp4 or a directory"),
        ("-o out.png", "a video needs"),
        ("-o out.mp4 --save mask", ".mp4 is lossy"),
        ("-o -", "--output must be a file or a directory"),
        ("-o a.mov --overwrite", "would be lost"),
        ("--orientation stored", "--orientation must be upright"),
        ("--box 1,2,3", "--box must be (top, left, bottom, right)"),
        ("--box 30,0,40,9 --stats stats.csv", "--box (30, 0, 40, 9) is outside the 35x24 frame"),
    ],
)
def test_usage_error_exits_2_and_writes_nothing(flags, message):
    assert message in run_segment(write_lossless_video("a.mov"), *flags.split(), exit_code=2)
    assert list_files(".") == ["a.mov"]
