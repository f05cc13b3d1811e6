"""The size of the panes, and their linked zoom and pan."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.helpers import BLUE, EXAMPLE, SKIN, make_two_color_image, save_image
from tests.viewer.helpers import RULE_SETTINGS


def get_shared_bounds(ui):
    """Return the image's bounds, which must be the same in both panes."""
    bounds = ui.get_image_bounds("image")
    assert np.array_equal(bounds, ui.get_image_bounds("mask"))
    return bounds


def locate_in_image(bounds, point):
    """Return the position of a point of the pane, in fractions of the image size."""
    return (point - bounds[:2]) / bounds[2:]


def get_pane_origin(ui, layer):
    box = ui.get_pane(layer).bounding_box()
    return np.array([box["x"], box["y"]])


def test_images_fill_the_window(ui):
    ui.open_image(EXAMPLE)
    assert get_shared_bounds(ui)[2] > 480
    assert ui.page.evaluate("document.documentElement.scrollHeight") == 800
    ui.choose_image(save_image("wide.png", make_two_color_image(20, 80)))
    expect(ui.command).to_contain_text("wide.png")
    assert get_shared_bounds(ui)[2] > 960  # The panes are stacked.
    ui.page.set_viewport_size({"width": 1000, "height": 800})
    expect(ui.page.locator("#zoom-level")).to_have_text("870%")


def test_wheel_zooms_at_the_pointer_and_drag_pans(ui):
    ui.open_image(EXAMPLE)
    fitted, point, mouse = get_shared_bounds(ui), np.array([150, 250]), ui.page.mouse
    mouse.move(*(get_pane_origin(ui, "mask") + point))
    mouse.wheel(0, -600)
    expect(ui.page.locator("#zoom-level")).to_have_text(f"{400 * fitted[2] / 512:.0f}%")
    zoomed = get_shared_bounds(ui)
    assert locate_in_image(zoomed, point) == pytest.approx(locate_in_image(fitted, point), abs=0.01)

    mouse.down()
    mouse.move(*(get_pane_origin(ui, "mask") + point + (40, -30)))
    mouse.up()
    mouse.move(0, 0)
    assert get_shared_bounds(ui) - zoomed == pytest.approx((40, -30, 0, 0), abs=0.1)


def test_pinch_zooms_and_one_finger_pans(ui):
    ui.open_image(EXAMPLE)
    session, origin = ui.page.context.new_cdp_session(ui.page), get_pane_origin(ui, "image")

    def send_gesture(start_offsets, stop_offsets):
        # The browser takes over a gesture after its first move, unless the page prevents that.
        moves = [("Move", offsets) for offsets in np.linspace(start_offsets, stop_offsets, 5)[1:]]
        for phase, offsets in (("Start", start_offsets), *moves, ("End", ())):
            points = [{"x": origin[0] + offset, "y": origin[1] + 300} for offset in offsets]
            session.send(
                "Input.dispatchTouchEvent", {"type": f"touch{phase}", "touchPoints": points}
            )

    fitted = get_shared_bounds(ui)
    send_gesture((200, 300), (100, 400))
    zoomed = get_shared_bounds(ui)
    assert zoomed[2] == pytest.approx(3 * fitted[2], rel=0.01)
    send_gesture((200,), (260,))
    assert get_shared_bounds(ui) - zoomed == pytest.approx((60, 0, 0, 0), abs=0.1)


def test_keyboard_zooms_and_pans_within_the_image(ui):
    ui.open_image(EXAMPLE)
    fitted = get_shared_bounds(ui)
    ui.stage.press("ArrowLeft")
    assert get_shared_bounds(ui) == pytest.approx(fitted)
    for key in "+++-":
        ui.stage.press(key)
    zoomed = get_shared_bounds(ui)
    assert zoomed[2] == pytest.approx(1.5**2 * fitted[2], abs=0.1)
    for key in ("ArrowRight", "ArrowUp"):
        ui.stage.press(key)
    assert get_shared_bounds(ui) - zoomed == pytest.approx((-60, 60, 0, 0), abs=0.1)
    ui.page.get_by_role("button", name="Fit", exact=True).press("Enter")
    assert get_shared_bounds(ui) == pytest.approx(fitted)


def test_zoom_shows_the_exact_pixels_of_a_12_megapixel_image(ui):
    is_skin = np.zeros((3000, 4000), bool)
    is_skin[1000:2000, 1500:2500] = np.random.default_rng(0).random((1000, 1000)) < 0.5
    image = np.uint8([BLUE, SKIN]).take(is_skin, axis=0)
    ui.open_image(save_image("large.png", image, compress_level=1), RULE_SETTINGS)

    def assert_pane_equals(layer, expected):
        actual = ui.read_pane(layer)[..., :3]
        x, y, width, _ = ui.get_image_bounds(layer)
        scale = width / 4000
        # Compare the pane pixel at the center of each visible image pixel.
        rows, columns = ((np.arange(n) + 0.5) * scale + o for n, o in ((3000, y), (4000, x)))
        has_row = (rows > 0) & (rows < actual.shape[0])
        has_column = (columns > 0) & (columns < actual.shape[1])
        actual = actual[np.ix_(rows[has_row].astype(int), columns[has_column].astype(int))]
        assert actual.std() > 0 and np.array_equal(actual, expected[np.ix_(has_row, has_column)])

    for key in "1++++":
        ui.stage.press(key)
    assert_pane_equals("image", image)
    assert_pane_equals("mask", np.dstack([is_skin * np.uint8(255)] * 3))
    ui.stage.press("ArrowDown")
    assert_pane_equals("image", image)
    ui.set_control("save", "skin")
    assert_pane_equals("skin", image * is_skin[..., None])
