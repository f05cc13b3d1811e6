"""Pairing images with masks."""

from pathlib import Path

import pytest

import skinmask as sm


def match_files(image_names, mask_names, mask_directory="masks"):
    """Create empty files; return the mask name, or the problem, for each image name."""
    for directory, names in (("images", image_names), (mask_directory, mask_names)):
        for path in (Path(directory, name) for name in names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
    samples = sm.Dataset("images", mask_directory).list_samples()
    return {sample.name: sample.problem or sample.truth.name for sample in samples}


@pytest.mark.parametrize(
    "mask_name", ["a.png", "A.BMP", "a.mask.png", "a.jpg.mask.png", "a_mask.png", "a-gt.tif"]
)
def test_documented_mask_names_are_matched(mask_name):
    assert match_files(["a.jpg"], [mask_name]) == {"a.jpg": mask_name}


@pytest.mark.parametrize("tag", ["_mask", "_skin", "-label", ".gt"])
def test_image_with_tagged_name_and_its_own_mask_is_a_sample(tag):
    expected = {"face.jpg": "face.png", f"face{tag}.jpg": f"face{tag}.png"}
    assert match_files(expected, expected.values()) == expected


def test_tagged_name_without_mask_is_skipped_with_warning(caplog):
    assert match_files(["a.jpg", "a_mask.jpg"], ["a.png"]) == {"a.jpg": "a.png"}
    assert caplog.messages == ["images: skipped (mask of another image): a_mask.jpg"]


def test_prediction_with_same_name_as_ground_truth_is_not_a_sample():
    assert match_files(["a.jpg", "a.mask.png"], ["a.mask.png"]) == {"a.jpg": "a.mask.png"}


@pytest.mark.parametrize(
    ("image_names", "mask_name"),
    [(["a.jpg", "a.webp"], "a.png"), (["a.jpg", "a_mask.jpg"], "a_mask.png")],
)
def test_mask_that_fits_two_images_is_used_for_neither(image_names, mask_name):
    problem = f"its mask could belong to any of {', '.join(image_names)}"
    assert match_files(image_names, [mask_name]) == dict.fromkeys(image_names, problem)


def test_several_masks_for_one_image_are_listed():
    problem = "several masks: a.png, a_gt.png"
    assert match_files(["a.jpg"], ["a.png", "a_gt.png"]) == {"a.jpg": problem}


@pytest.mark.parametrize(
    ("mask_directory", "mask_name"), [("images", "a_mask.png"), ("images/masks", "a.png")]
)
def test_masks_inside_image_directory_are_not_samples(mask_directory, mask_name):
    assert match_files(["a.jpg"], [mask_name], mask_directory) == {"a.jpg": mask_name}


def test_looping_links_do_not_hide_samples(caplog):
    Path("images").mkdir()
    Path("images/latest").symlink_to("latest")
    Path("images/here").symlink_to(".")
    assert match_files(["x/a.jpg"], ["x/a.png"]) == {"x/a.jpg": "a.png"}
    assert [message.rpartition(": ")[2] for message in caplog.messages] == ["here", "latest"]
