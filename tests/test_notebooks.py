"""The display of results in a notebook, and `save`."""

import io

import numpy as np
import pytest

import skinmask as sm
from tests.helpers import (
    RULE_OPTIONS,
    list_files,
    load_image,
    make_column_mask,
    make_two_color_image,
    run_segment,
    save_image,
    save_two_color_images,
)


@pytest.fixture
def result():
    return sm.segment(make_two_color_image(), **RULE_OPTIONS)


@pytest.fixture
def dataset():
    save_two_color_images("set/images/a.png", "set/images/<b>.png")
    save_image("set/masks/a.png", make_column_mask(34))
    return "set"


def test_segmentation_displays_as_overlay(result):
    assert np.array_equal(load_image(io.BytesIO(result._repr_png_())), result.render("overlay"))


def test_evaluation_displays_its_scores_and_escapes_names(dataset):
    evaluation = sm.evaluate(dataset, **RULE_OPTIONS)
    assert "<td>0.667</td>" in evaluation._repr_html_()
    assert "&lt;b&gt;.png" in evaluation._repr_html_()
    assert "1 not scored" in repr(evaluation)
    assert "f1 0.667" in repr(evaluation.by_tone())


def test_sweep_displays_a_row_per_setting(dataset):
    sweep = sm.sweep(dataset, method="kmeans", classifier="kovac", n_clusters=[1, 2])
    assert sweep._repr_html_().count("<tr>") == 3
    assert "best f1 0.667 at n_clusters = 2" in repr(sweep)


def test_contact_sheet_takes_truth_as_file_or_array():
    image, truth = make_two_color_image(), make_column_mask()
    from_array, from_file = (
        sm.compare(image, source) for source in (truth, save_image("t.png", truth))
    )
    assert np.array_equal(np.asarray(from_array)[50:], np.asarray(from_file)[50:])
    assert not np.array_equal(np.asarray(from_array)[50:], np.asarray(sm.compare(image))[50:])
    with pytest.raises(ValueError, match="truth has shape"):
        sm.compare(image, truth.T)


@pytest.mark.parametrize("kind", ["mask", "cutout"])
def test_save_writes_what_the_command_does(result, kind):
    save_two_color_images("photo.png")
    run_segment("photo.png", "--save", kind, "-o", "command.png")
    for _ in range(2):
        result.save("saved.png", kind)
    assert np.array_equal(load_image("saved.png"), load_image("command.png"))


def test_save_protects_other_files(result):
    save_two_color_images("photo.png")
    with pytest.raises(FileExistsError):
        result.save("photo.png")
    with pytest.raises(sm.OptionError, match="cannot be saved"):
        result.save("mask.jpg")
    assert list_files(".") == ["photo.png"]
    result.save("photo.png", overwrite=True)
    assert np.array_equal(load_image("photo.png"), make_column_mask())
