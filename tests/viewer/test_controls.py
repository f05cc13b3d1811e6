"""The controls, the exports, and their accessibility."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import skinmask as sm
from skinmask.config.methods import METHODS
from tests.helpers import EXAMPLE, load_image, make_column_mask, run_cli, save_image

# Whether the element is in the window, with nothing on top of its center.
IS_UNOBSCURED_SCRIPT = """element => {
    const {left, top, right, bottom} = element.getBoundingClientRect();
    const isInWindow = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
    const topElement = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
    return isInWindow && element.contains(topElement);
}"""


def test_inapplicable_control_is_disabled_and_keeps_its_value(ui):
    ui.open_image(settings={"method": "kmeans", "classifier": "kovac"})
    slider = ui.get_control("kmeans.lightness_weight")
    expect(slider).to_be_disabled()
    expect(slider).to_have_accessible_description("Does not apply when Color space is rgb.")
    ui.set_control("kmeans.color_space", "lab")
    ui.set_control("kmeans.lightness_weight", 0.3)
    expect(ui.command).to_contain_text("--color-space lab --lightness-weight 0.3")

    ui.set_control("kmeans.color_space", "rgb")
    expect(ui.command).to_contain_text("--method kmeans --classifier kovac")
    expect(slider).to_have_value("1")
    ui.set_control("kmeans.color_space", "ycbcr")
    expect(ui.command).to_contain_text("--color-space ycbcr --lightness-weight 0.3")


def test_options_are_kept_per_method(ui):
    ui.open_image(settings={"method": "kmeans", "classifier": "kovac"})
    ui.set_control("kmeans.seed", 7)
    ui.set_control("method", "slic")
    expect(ui.command).to_contain_text("--method slic --classifier")
    expect(ui.get_control("kmeans.seed")).to_be_hidden()
    ui.set_control("slic.seed", 0)
    ui.set_control("method", "kmeans")
    expect(ui.command).to_contain_text("--method kmeans --seed 7")
    ui.set_control("method", "slic")
    expect(ui.command).to_contain_text("--method slic --seed 0")
    ui.get_control("slic.seed").press("ArrowLeft")
    expect(ui.command).to_contain_text("--method slic --classifier")


def test_inapplicable_choices_fall_back_to_the_default(ui):
    settings = {"classifier": "kovac", "decision": "centroid", "save": "clusters"}
    ui.open_image(settings=settings | {"show_clusters": "true"})
    ui.set_control("classifier", "network")
    expect(ui.command).to_have_text("skinmask segment two.png --save clusters")
    expect(ui.get_control("decision").locator("[value=centroid]")).to_be_disabled()
    ui.set_control("method", "none")
    expect(ui.command).to_have_text("skinmask segment two.png --method none --save mask")
    for key in ("decision", "show_clusters"):
        expect(ui.get_control(key)).to_be_disabled()


def test_face_boxes_and_part_need_the_network(ui):
    ui.open_image(EXAMPLE, {})
    boxes = ui.page.locator(".face-box")
    assert boxes.count() == len(faces := sm.segment(EXAMPLE).faces) > 0
    x, y, width, _ = ui.get_image_bounds("image")
    pane, actual = ui.get_pane("image").bounding_box(), boxes.first.bounding_box()
    corner = np.array([actual["y"] - pane["y"] - y, actual["x"] - pane["x"] - x])
    actual_box = np.append(corner, corner + np.array([actual["height"], actual["width"]]))
    assert actual_box * 512 / width == pytest.approx(faces[0].box, abs=0.5)
    ui.set_control("show_faces", False)
    assert boxes.count() == 0

    ui.set_control("show_faces", True)
    ui.set_control("part", "body")
    assert np.array_equal(ui.download()[1] > 0, sm.segment(EXAMPLE, part="body").mask)
    ui.set_control("classifier", "kovac")
    expect(ui.command).to_contain_text("--classifier kovac --save")
    assert boxes.count() == 0
    for key in ("part", "show_faces"):
        expect(ui.get_control(key)).to_be_disabled()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"save": "probability", "method": "none", "part": "face"},
        {"save": "cutout", "method": "slic", "decision": "vote", "threshold": 0.3},
        {"save": "clusters", "method": "kmeans", "kmeans.n_clusters": 5, "kmeans.refit": "false"},
        {"save": "overlay", "method": "ccd", "ccd.markov": "true", "classifier": "osman"},
        {"save": "boundaries", "method": "slic", "slic.seed": 3, "slic.compactness": 20},
        {"save": "skin", "method": "mean-shift", "classifier": "kovac", "min_region": 0.5},
    ],
    ids=lambda settings: settings.get("save", "mask"),
)
def test_copied_command_and_python_code_give_the_downloaded_pixels(ui, settings):
    ui.open_image(shutil.copy(EXAMPLE, "./-it's me.jpg"), settings)
    name, expected = ui.download()
    assert name == f"-it's me.{settings.get('save', 'mask')}.png"
    assert expected.min() < expected.max()

    program, *arguments = shlex.split(ui.copy_by_keyboard("Copy the command"))
    assert program == "skinmask"
    run_cli(*arguments)
    assert np.array_equal(load_image(name), expected)
    Path(name).unlink()
    exec(ui.copy_by_keyboard("Copy the Python code"), {})
    assert np.array_equal(load_image(name), expected)


def test_denied_clipboard_selects_the_snippet(ui):
    ui.open_image()
    ui.page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(); }")
    ui.page.click("#copy-command")
    expect(ui.message).to_contain_text("Copy the selected text")
    assert ui.page.evaluate("getSelection().toString()") == ui.command.inner_text()


def test_every_control_has_an_accessible_name(ui):
    ui.open_image()
    ui.choose_ground_truth(save_image("mask.png", make_column_mask()))
    expect(ui.status).to_contain_text("F1")
    for method, method_class in METHODS.items():
        ui.set_control("method", method)
        tree = ui.page.locator("body").aria_snapshot()
        roles = "(?:slider|combobox|checkbox|textbox|button)"
        assert re.findall(rf'- {roles}(?! ").*', tree) == []
        names = re.findall(rf'- {roles} "(.*?)"', tree.lower())
        assert {name.replace("_", " ") for name in method_class.get_option_specs()} < set(names)
    expect(ui.get_control("mean-shift.neighbors")).to_have_attribute("aria-valuetext", "off")


def test_focus_and_message_stay_in_view_in_a_narrow_window(ui):
    ui.page.set_viewport_size({"width": 390, "height": 700})
    ui.open_image(settings={"method": "kmeans", "classifier": "kovac"})
    assert ui.page.evaluate("document.documentElement.scrollWidth") == 390
    ui.page.focus("#python")
    focused_ids = []
    while "stage" not in focused_ids:
        ui.page.keyboard.press("Shift+Tab")
        focused_ids.append(ui.page.evaluate("document.activeElement.id"))
        assert ui.page.locator(":focus").evaluate(IS_UNOBSCURED_SCRIPT), focused_ids[-1]
    assert {"download", "control-threshold", "control-method", "choose-image"} < set(focused_ids)

    ui.page.focus("#python")
    Path("bad.jpg").write_text("notes")
    ui.choose_image("bad.jpg")
    expect(ui.page.get_by_role("alert")).to_contain_text("bad.jpg: not an image")
    assert ui.message.evaluate(IS_UNOBSCURED_SCRIPT)
