"""Opening an image and a ground truth, and the state that survives a reload or a restart."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from skinmask.viewer.app import EXAMPLE_PATH, Viewer
from skinmask.viewer.server import Server
from tests.helpers import EXAMPLE, make_column_mask, save_image
from tests.viewer.helpers import ViewerPage

FALSE_POSITIVE_COLOR, FALSE_NEGATIVE_COLOR = (255, 140, 0, 255), (30, 130, 255, 255)


def has_color(pixels, color):
    return (pixels == color).all(axis=2).any()


@pytest.fixture
def restart_server(ui):
    """Give `ui` its own server; return functions that stop it and start another on its port."""
    servers = [Server(Viewer(), 0)]
    ui.url = servers[0].url
    yield servers[0].stop, lambda: servers.append(Server(Viewer(), servers[0].port))
    servers[-1].stop()


def test_example_button_opens_the_bundled_image(ui):
    ui.load()
    ui.page.get_by_role("button", name="Try the example").click()
    ui.wait_for_result()
    expect(ui.page.locator("#image-field")).to_contain_text("astronaut.jpg 512 × 512")  # noqa: RUF001
    expect(ui.page.locator("#welcome")).to_be_hidden()
    assert EXAMPLE_PATH.read_bytes() == EXAMPLE.read_bytes()


def test_file_names_stay_text(ui):
    name = "<img src=x> & #1.png"
    ui.open_image(shutil.copy("two.png", name))
    ui.choose_ground_truth(name)
    expect(ui.message).to_contain_text(f"{name}: the mask is not binary")
    ui.page.reload()
    for selector in ("#image-name", "#ground-truth-name", "#command", "#message"):
        expect(ui.page.locator(selector)).to_contain_text(name)
    assert ui.page.locator("img[src=x]").count() == 0


def test_invalid_image_keeps_the_previous_one(ui):
    ui.open_image()
    Path("bad.jpg").write_text("notes")
    ui.choose_image("bad.jpg")
    expect(ui.message).to_contain_text("bad.jpg: not an image")
    ui.wait_for_result()
    expect(ui.message).to_be_visible()
    ui.set_control("threshold", 0.3)
    expect(ui.command).to_contain_text("two.png --method none --classifier kovac --threshold 0.3")
    expect(ui.message).to_be_hidden()


def test_reload_and_second_tab_have_the_same_state(ui):
    values = {"method": "slic", "slic.n_segments": "20", "save": "skin", "form": "black"}
    ui.open_image(settings={"method": "kmeans", "classifier": "kovac"})
    ui.choose_ground_truth(save_image("inverted.png", ~make_column_mask()))
    ui.set_control("kmeans.refit", False)
    for key, value in values.items():
        ui.set_control(key, value)
    ui.wait_for_result()
    command = ui.command.inner_text()

    ui.page.reload()
    with ui.page.context.new_page() as second_page:
        second_page.goto(ui.page.url)
        for tab in (ui, ViewerPage(second_page, ui.url)):
            expect(tab.status).to_contain_text("F1 1.000")
            assert tab.command.inner_text() == command
            assert {key: tab.get_control(key).input_value() for key in values} == values
            assert not tab.get_control("kmeans.refit").is_checked()
            expect(tab.page.locator("#ground-truth-name")).to_have_text("inverted.png")


def test_url_has_the_last_of_many_rapid_changes(ui):
    ui.load()
    ui.get_control("threshold").evaluate(
        """slider => {
            const replaceState = history.replaceState;
            history.replaceState = () => { throw new DOMException("rate limit", "SecurityError"); };
            for (slider.value of [0.1, 0.2]) slider.dispatchEvent(new Event("change"));
            history.replaceState = replaceState;
        }"""
    )
    expect(ui.page).to_have_url(re.compile("threshold=0.2$"))


def test_edited_url_is_loaded_without_its_invalid_values(ui):
    ui.open_image()
    ui.page.goto(f"{ui.page.url}&min_region=0.2&threshold=7&save=x&kmeans.seed=0.5&unknown=1")
    expect(ui.command).to_contain_text("--classifier kovac --min-region 0.2 --save mask")
    assert ui.page.url.endswith("classifier=kovac&min_region=0.2")


def test_ground_truth_of_wrong_size_has_no_scores_and_can_be_removed(ui):
    ui.open_image()
    ui.choose_ground_truth(save_image("valid.png", make_column_mask()))
    expect(ui.status).to_contain_text("F1 1.000")
    ui.choose_ground_truth(save_image("small.png", make_column_mask()[:5]))
    ui.set_control("threshold", 0.3)
    expect(ui.command).to_contain_text("--threshold 0.3")
    expect(ui.message).to_have_text(
        "small.png: the mask is 35x5, but the image is 35x24", use_inner_text=True
    )
    assert "F1" not in ui.status.inner_text()
    assert ui.get_pane("errors").count() == 0

    ui.page.get_by_role("button", name="Remove the ground truth").click()
    ui.wait_for_result()
    expect(ui.message).to_be_hidden()
    assert "F1" not in ui.status.inner_text()
    assert "ground_truth" not in ui.page.url


def test_ignored_pixels_are_not_scored_or_drawn_as_errors(ui):
    labels = np.zeros((24, 35), np.uint8)
    labels[:, :17], labels[:, :7] = 2, 9
    ui.open_image()
    ui.choose_ground_truth(save_image("labels.png", labels))
    expect(ui.message).to_contain_text("the values 0, 2, 9; set Skin value or Ignore value")
    ui.set_control("skin_value", "2")
    expect(ui.status).to_contain_text(f"precision {10 / 17:.3f} · recall 1.000")
    assert has_color(ui.read_pane("errors"), FALSE_POSITIVE_COLOR)

    ui.set_control("ignore_value", "5 9")
    expect(ui.status).to_contain_text("F1 1.000")
    assert not has_color(ui.read_pane("errors"), FALSE_POSITIVE_COLOR)
    ui.set_control("skin_value", "0 2")
    expect(ui.status).to_contain_text(f"recall {10 / 28:.3f}")
    assert has_color(ui.read_pane("errors"), FALSE_NEGATIVE_COLOR)


def test_dropped_file_is_the_ground_truth_only_on_its_field(ui):
    save_image("mask.png", make_column_mask())
    ui.open_image()
    ui.drop_file("#ground-truth-name", "mask.png")
    expect(ui.status).to_contain_text("F1 1.000")
    expect(ui.page.locator("#image-name")).to_have_text("two.png")

    ui.drop_file("#stage", "mask.png")
    expect(ui.command).to_contain_text("segment mask.png")
    assert "F1" not in ui.status.inner_text()  # The ground truth was for the previous image.


def test_server_restart_shows_recovery_steps_and_same_files_reload(ui, restart_server):
    stop_server, start_server = restart_server
    ui.open_image()
    ui.choose_ground_truth(save_image("mask.png", make_column_mask()))
    expect(ui.status).to_contain_text("F1 1.000")

    stop_server()
    ui.set_control("threshold", 0.3)
    port = ui.url.rstrip("/").rpartition(":")[2]
    expect(ui.message).to_contain_text(f"skinmask view --port {port}")
    assert ui.status.inner_text() == ""

    start_server()
    ui.page.get_by_role("button", name="Retry").click()
    expect(ui.message).to_contain_text(re.compile("two.png is no longer open.*Choose it again"))
    # A browser fires no change event if the chosen file is the one that the input already has.
    for selector in ("#image-file", "#ground-truth-file"):
        assert ui.page.input_value(selector) == ""
    ui.page.reload()
    expect(ui.message).to_contain_text("two.png is no longer open")

    with ui.page.expect_file_chooser() as chooser:
        ui.page.get_by_role("button", name="Choose an image").click()
    chooser.value.set_files("two.png")
    expect(ui.command).to_contain_text("--threshold 0.3")
    expect(ui.message).to_contain_text("mask.png: the file is no longer open; choose it again")
    ui.choose_ground_truth("mask.png")
    expect(ui.status).to_contain_text("F1 1.000")
    expect(ui.message).to_be_hidden()
