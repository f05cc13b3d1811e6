"""Which files a job processes, and where their outputs go."""

from pathlib import Path

import numpy as np
import pytest

import skinmask as sm
from tests.helpers import (
    RULE_OPTIONS,
    edit_png,
    list_files,
    load_image,
    make_column_mask,
    make_two_color_image,
    read_files,
    run_segment,
    save_image,
    save_two_color_images,
)


def test_directory_layout_is_preserved_and_skipped_entries_are_named():
    save_two_color_images("in/a.jpg", "in/a.png", "in/deep/B.PNG", "in/.hidden/c.png")
    Path("in/notes.txt").write_text("notes")
    Path("in/deep/loop").symlink_to("..")
    Path("in/latest").symlink_to("latest")
    assert run_segment("in", "-o", "out").splitlines()[-5:] == [
        "skinmask: in: skipped (hidden): .hidden",
        "skinmask: in: skipped (broken link or special file): latest",
        "skinmask: in: skipped (unsupported file extension): notes.txt",
        "skinmask: in/deep: skipped (link to a parent directory): loop",
        "skinmask: 3 done",
    ]
    assert list_files("out") == ["a.jpg.mask.png", "a.png.mask.png", "deep/B.mask.png"]


def test_python_caller_gets_skipped_entries_as_warnings(caplog):
    save_two_color_images("in/a.png", "in/a.mask.png")
    assert [outcome.status for outcome in sm.segment_files("in", "out", **RULE_OPTIONS)] == ["done"]
    assert [(record.levelname, record.message) for record in caplog.records] == [
        ("WARNING", "in: skipped (mask of another file): a.mask.png")
    ]


@pytest.mark.parametrize("link_target", ["b.png", "missing.png"], ids=["looping", "dangling"])
def test_broken_link_with_image_suffix_fails_alone(link_target):
    save_two_color_images("in/a.png", "in/nested/c.png")
    Path("in/b.png").symlink_to(link_target)
    stderr = run_segment("in", "-o", "out", exit_code=1)
    assert "skinmask: in/b.png: " in stderr
    assert list_files("out") == ["a.mask.png", "nested/c.mask.png"]


def test_missing_file_inside_input_directory_is_reported():
    save_two_color_images("in/a.png")
    assert "in/b.png: No such file" in run_segment("in", "in/b.png", "-o", "out", exit_code=1)
    assert list_files("out") == ["a.mask.png"]


def test_inputs_with_equal_names_get_distinct_outputs():
    save_two_color_images("x/a.png", "y/a.png", "x/in/b.png", "y/in/b.png")
    run_segment("x/a.png", "y/a.png", "x/in", "y/in", "x/in/b.png", "./x/a.png", "-o", "out")
    expected = ["x/a.mask.png", "x/in/b.mask.png", "y/a.mask.png", "y/in/b.mask.png"]
    assert list_files("out") == expected


@pytest.mark.parametrize("output", ["in/masks", "in"])
def test_outputs_inside_input_directory_are_not_inputs(output):
    save_two_color_images("in/a.png", "in/venetian.mask.png")
    run_segment("in", "-o", output)
    expected = list_files("in")
    assert len(expected) == 4
    assert run_segment("in", "-o", output) == "skinmask: 0 done, 2 already up to date\n"
    assert list_files("in") == expected


def test_outputs_of_another_job_are_named_as_skipped():
    save_two_color_images("in/a.png")
    run_segment("in", "-o", "in", "--save", "cutout")
    for inputs in (["in"], ["in/a.png", "in/a.cutout.png"]):
        stderr = run_segment(*inputs, "-o", "out")
        assert "skipped (skinmask output): " in stderr
        assert "a.cutout.png" in stderr
        assert list_files("out") == ["a.mask.png"]


def test_nested_output_directory_has_its_images_processed_but_not_its_masks():
    save_two_color_images("in/a.png", "in/a.skin.png", "in/out/b.png", "in/out/manual.mask.png")
    stderr = run_segment("in", "-o", "in/out")
    assert "in the output directory): manual.mask.png" in stderr
    assert "3 done" in stderr
    assert {"a.skin.mask.png", "out/b.mask.png"} < set(list_files("in/out"))


@pytest.mark.parametrize(
    ("arguments", "images", "links"),
    [
        ("a.png a.mask.png", ["a.png", "a.mask.png"], {}),
        ("in out/in/a.mask.png -o out", ["in/a.png", "out/in/a.mask.png"], {}),
        ("a.png out -o out", ["a.png", "out/a.mask.png"], {}),
        ("in -o .", ["in/in/a.png", "in/a.mask.png"], {}),
        ("in -o in --save skin", ["in/a.png", "in/a.skin.png"], {}),
        ("in -o out", ["in/a.png", "in/b.png"], {"out/a.mask.png": "../in/b.png"}),
        ("in -o out", ["in/a.png", "out/a.mask.png"], {"in/b.png": "../out/a.mask.png"}),
        ("in -o out", ["in/x/a.png", "in/a.mask.png"], {"out/x": "../in"}),
        ("a.png", ["a.png"], {"a.mask.png": "a.png"}),
    ],
    ids=[
        "file and file",
        "directory and file",
        "file and directory",
        "output above input",
        "same directory",
        "output is a link",
        "input is a link",
        "linked directory",
        "link to own source",
    ],
)
def test_output_never_replaces_an_input_even_with_overwrite(arguments, images, links):
    save_two_color_images(*images)
    for path, target in links.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).symlink_to(target)
    original = read_files(".")
    stderr = run_segment(*arguments.split(), "--overwrite", exit_code=1)
    assert stderr.count("is also an input") == 1
    assert original.items() <= read_files(".").items()


@pytest.mark.parametrize("output", ["out", "in"])
def test_user_mask_is_replaced_only_with_overwrite(output):
    save_two_color_images("in/a.png")
    path = save_image(f"{output}/a.mask.png", make_column_mask(3))
    assert f"kept {path}" in run_segment("in", "-o", output, exit_code=1)
    assert np.array_equal(load_image(path), make_column_mask(3))
    run_segment("in", "-o", output, "--overwrite")
    assert np.array_equal(load_image(path), make_column_mask())


def test_second_directory_does_not_replace_masks_of_first():
    save_two_color_images("day1/IMG_1.png", "day2/IMG_2.png")
    save_image("day2/IMG_1.png", make_two_color_image()[:, ::-1])
    run_segment("day1", "-o", "masks")
    stderr = run_segment("day2", "-o", "masks", exit_code=1)
    assert "day2/IMG_1.png: kept masks/IMG_1.mask.png, which was made from another input" in stderr
    assert "1 done, 1 kept" in stderr
    assert np.array_equal(load_image("masks/IMG_1.mask.png"), make_column_mask())
    assert b"day1" not in Path("masks/IMG_1.mask.png").read_bytes()


def test_output_is_renamed_when_stem_collision_starts_and_ends():
    save_two_color_images("in/a.bmp")
    run_segment("in", "-o", "out")
    save_image("in/a.bmp", make_two_color_image()[:, ::-1])
    save_two_color_images("in/a.png")
    run_segment("in", "-o", "out")
    assert list_files("out") == ["a.bmp.mask.png", "a.png.mask.png"]
    Path("in/a.png").unlink()
    run_segment("in", "-o", "out")
    assert list_files("out") == ["a.mask.png", "a.png.mask.png"]
    assert np.array_equal(load_image("out/a.mask.png"), make_column_mask()[:, ::-1])


def test_edited_output_is_kept_and_reported_when_stem_collision_starts():
    save_two_color_images("in/a.bmp")
    run_segment("in", "-o", "out")
    edit_png("out/a.mask.png", make_column_mask(3))
    save_image("in/a.png", make_two_color_image()[:, ::-1])
    assert "out/a.mask.png is kept, but is no longer updated" in run_segment("in", "-o", "out")
    assert np.array_equal(load_image("out/a.mask.png"), make_column_mask(3))


def test_stem_collision_does_not_remove_user_mask_or_result_of_another_input():
    save_image("other/a.png", make_two_color_image()[:, ::-1])
    run_segment("other", "-o", "out")
    save_image("out/b.mask.png", make_column_mask(3))
    original = read_files("out")
    save_two_color_images("in/a.bmp", "in/a.png", "in/b.bmp", "in/b.png")
    assert "4 done" in run_segment("in", "-o", "out", "--overwrite")
    assert original.items() < read_files("out").items()


def test_name_near_file_system_limit_is_processed():
    stem = "a" * (255 - len(".mask.png"))
    save_two_color_images(f"in/{stem}.png")
    run_segment("in", "-o", "out")
    assert list_files("out") == [f"{stem}.mask.png"]
