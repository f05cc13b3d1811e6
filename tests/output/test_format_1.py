"""The files that release 0.1.0 wrote stay readable and are recognized."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import skinmask as sm
from skinmask.batch.outcome import Stats
from skinmask.output.provenance import compute_hash, has_valid_checksum, read_provenance
from tests.helpers import (
    EXAMPLE,
    ROOT,
    RULE_FLAGS,
    RULE_OPTIONS,
    load_image,
    make_column_mask,
    read_csv_rows,
    run_cli,
    run_segment,
    save_image,
    save_two_color_images,
)
from tests.video_helpers import read_video_frames

FIXTURES = ROOT / "tests/fixtures/format_1"
parametrize_masks = pytest.mark.parametrize("name", ["astronaut.mask.png", "astronaut.kovac.png"])


def copy_fixture(name, target=None):
    return Path(shutil.copyfile(FIXTURES / name, target or name))


@parametrize_masks
def test_png_decodes_and_has_valid_provenance(name):
    content = (FIXTURES / name).read_bytes()
    mask = sm.read_image(content)
    assert mask.shape == (512, 512, 3)
    assert np.unique(mask).tolist() == [0, 255]
    assert has_valid_checksum(content)
    assert read_provenance(content).input_hash == compute_hash(EXAMPLE.read_bytes())


def test_stored_stats_match_mask_and_table():
    path = FIXTURES / "astronaut.mask.png"
    stats = Stats.from_record(read_provenance(path.read_bytes()).records["stats"])
    (row,) = read_csv_rows(FIXTURES / "stats.csv")
    assert (stats.width, stats.height, stats.regions) == (512, 512, 2)
    assert stats.skin_share == float(row["skin_share"]) == (load_image(path) > 0).mean()
    assert stats.mean_color == tuple(float(row[f"mean_{channel}"]) for channel in "rgb")


@parametrize_masks
def test_png_is_replaced_for_same_input_bytes_and_then_resumes(name):
    path = copy_fixture(name, "astronaut.mask.png")
    for status in ("done", "current"):
        assert [outcome.status for outcome in sm.segment_files(EXAMPLE, **RULE_OPTIONS)] == [status]
    assert np.array_equal(load_image(path) > 0, sm.segment(EXAMPLE, **RULE_OPTIONS).mask)


def test_png_is_kept_for_other_input_bytes():
    path = copy_fixture("astronaut.mask.png")
    save_two_color_images("astronaut.jpg")
    assert "was made from another input" in run_segment("astronaut.jpg", exit_code=1)
    assert path.read_bytes() == (FIXTURES / path.name).read_bytes()


def test_png_is_not_an_input():
    copy_fixture("astronaut.mask.png")
    save_two_color_images("a.png")
    assert [outcome.source for outcome in sm.segment_files(".", **RULE_OPTIONS)] == ["a.png"]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("stats.csv", "segment set/images/a.png --stats stats.csv"),
        ("frames.csv", "segment astronaut.mp4 --stats frames.csv"),
        ("rows.csv", "evaluate set --csv rows.csv"),
        ("sweep.csv", "sweep set --method kmeans --n-clusters 4,12 -o ."),
    ],
)
def test_table_is_replaced_by_same_command_with_same_columns(name, arguments):
    save_two_color_images("set/images/a.png")
    save_image("set/masks/a.png", make_column_mask())
    copy_fixture("astronaut.mp4")
    old_rows = read_csv_rows(copy_fixture(name))
    command, *flags = arguments.split()
    run_cli(command, *RULE_FLAGS, *flags)
    new_rows = read_csv_rows(name)
    assert new_rows != old_rows
    assert list(map(list, new_rows)) == list(map(list, old_rows))


def test_video_decodes_and_matches_its_table():
    frames = list(sm.segment_video(FIXTURES / "astronaut.mask.mkv", **RULE_OPTIONS))
    rows = read_csv_rows(FIXTURES / "frames.csv")
    assert [(frame.time, (frame.image == 255).mean()) for frame in frames] == [
        (float(row["time"]), float(row["skin_share"])) for row in rows
    ]


def test_video_has_no_checksum_so_it_is_replaced_only_with_overwrite():
    source, path = copy_fixture("astronaut.mp4"), copy_fixture("astronaut.mask.mkv")
    assert "kept astronaut.mask.mkv" in run_segment(source, exit_code=1)
    assert path.read_bytes() == (FIXTURES / path.name).read_bytes()
    run_segment(source, "--overwrite")
    assert has_valid_checksum(path.read_bytes())
    assert len(read_video_frames(path)) == 4
