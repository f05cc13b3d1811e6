"""The viewer never exports an obsolete result, and never blocks on a running job."""

import threading
from contextlib import ExitStack, closing

import numpy as np
from playwright.sync_api import expect

import skinmask as sm
from skinmask.viewer import app
from skinmask.viewer.app import MAX_JOB_COUNT
from tests.helpers import make_noise_image, save_image, wait_until
from tests.viewer.helpers import SLOW_OPTIONS, start_incomplete_upload, start_request, upload_image


def test_new_setting_is_shown_and_downloaded_while_obsolete_job_is_blocked(ui, probe, face):
    ui.open_image(save_image("face.png", face), {"method": "mean-shift"})
    probe.block(lambda config: config.method.exact)
    ui.set_control("mean-shift.exact", True)
    ui.assert_busy()
    wait_until(lambda: probe.started[-1].method.exact)
    expect(ui.get_pane("mask").locator("canvas")).to_have_css("opacity", "0.45")

    ui.set_control("method", "slic")
    ui.set_control("classifier", "kovac")
    _, pixels = ui.download()
    assert np.array_equal(pixels > 0, sm.segment(face, "slic", classifier="kovac").mask)
    expect(ui.command).to_contain_text("--method slic --classifier kovac")
    expect(ui.get_pane("mask").locator("canvas")).to_have_css("opacity", "1")


def test_slow_job_is_cancelled_by_new_setting_and_by_leaving_the_page(ui, probe, viewer):
    settings = {f"mean-shift.{name}": str(value).lower() for name, value in SLOW_OPTIONS.items()}
    path = save_image("noise.png", make_noise_image(1000, 1000))
    ui.open_image(path, settings | {"method": "none", "classifier": "kovac"})
    ui.set_control("method", "mean-shift")
    wait_until(lambda: len(probe.started) == 2)
    ui.set_control("mean-shift.bandwidth", 0.29)
    wait_until(lambda: len(probe.started) == 3 and len(probe.cancelled) == 1)
    ui.page.goto("about:blank")
    wait_until(lambda: viewer.result_runner.limiter.borrowed_tokens == 0)
    assert probe.cancelled == probe.started[1:]


def test_obsolete_jobs_do_not_accumulate(ui, probe, viewer):
    ui.open_image()
    probe.started.clear()
    probe.block()
    for count in range(1, MAX_JOB_COUNT + 1):
        ui.set_control("threshold", count / 100)
        wait_until(lambda count=count: len(probe.started) == count)
    for threshold in (0.6, 0.7, 0.8):
        ui.set_control("threshold", threshold)
    limiter = viewer.result_runner.limiter
    wait_until(lambda: limiter.statistics().tasks_waiting == 1)
    assert len(probe.started) == limiter.borrowed_tokens == MAX_JOB_COUNT
    probe.release()
    ui.wait_for_result()
    expect(ui.command).to_contain_text("--threshold 0.8")


def drag_threshold(ui, values):
    ui.get_control("threshold").evaluate(
        """(slider, values) => {
            for (slider.value of values) slider.dispatchEvent(new Event("input"));
        }""",
        values,
    )


def test_result_that_arrives_during_a_drag_stays_busy(ui, probe):
    ui.open_image()
    probe.block(lambda config: config.threshold == 0.2)
    # Only the response can end the drag interval.
    ui.page.evaluate("() => { window.setTimeout = () => 1; }")
    drag_threshold(ui, [0.1, 0.2])
    wait_until(lambda: probe.started[-1].threshold == 0.2)
    assert probe.started[-2].threshold == 0.1
    ui.assert_busy()
    probe.release()
    expect(ui.command).to_contain_text("--threshold 0.2")


def test_drag_does_not_wait_for_a_slow_job(ui, probe):
    ui.open_image()
    probe.block(lambda config: config.threshold == 0.1)
    drag_threshold(ui, [0.1, 0.2])
    expect(ui.command).to_contain_text("--threshold 0.2")


def test_new_image_removes_the_previous_result(ui, probe, face):
    ui.open_image()
    probe.block()
    ui.choose_image(save_image("face.png", face))
    expect(ui.page.locator("#image-name")).to_have_text("face.png")
    ui.assert_busy()
    assert ui.read_pane("image").any()
    assert ui.command.inner_text() == ""
    expect(ui.get_pane("mask").locator(".image-area")).to_be_hidden()


def test_change_of_settings_cancels_a_download(ui, viewer, monkeypatch):
    ui.open_image()
    release_event, encode_image, names = threading.Event(), app.encode_image, []
    monkeypatch.setattr(
        app, "encode_image", lambda *args: release_event.wait() and encode_image(*args)
    )
    ui.page.on("download", lambda download: names.append(download.suggested_filename))
    try:
        ui.page.click("#download")
        expect(ui.page.locator("#download")).to_have_text("Preparing…")
        ui.set_control("save", "overlay")
        expect(ui.message).to_contain_text("The download was canceled")
    finally:
        release_event.set()
    wait_until(lambda: viewer.result_runner.limiter.borrowed_tokens == 0)
    ui.download()
    assert names == ["two.overlay.png"]


def test_failed_job_removes_the_result_and_can_be_retried(ui, probe):
    def raise_memory_error(config):
        raise MemoryError("cannot allocate 8 bytes")

    ui.open_image()
    probe.block(raise_memory_error)
    ui.set_control("threshold", 0.3)
    expect(ui.message).to_contain_text("cannot allocate 8 bytes")
    assert ui.status.inner_text() == ui.command.inner_text() == ""
    expect(ui.get_pane("mask").locator(".image-area")).to_be_hidden()
    expect(ui.page.locator("#download")).to_be_disabled()

    probe.block(lambda config: False)
    ui.page.get_by_role("button", name="Retry").click()
    expect(ui.command).to_contain_text("--threshold 0.3")
    expect(ui.message).to_be_hidden()


def test_page_reloads_during_slow_jobs_and_incomplete_uploads(ui, probe, server, viewer, face):
    ui.open_image()
    image_path, request_count = upload_image(server.port, "two.png"), 2 * MAX_JOB_COUNT
    probe.block()
    with ExitStack() as stack:
        for _ in range(request_count):
            stack.enter_context(closing(start_request(server.port, f"{image_path}/summary", {})))
            stack.enter_context(start_incomplete_upload(server.port, 1000))
        wait_until(lambda: viewer.body_reader.buffered_byte_count == request_count * 1002)

        ui.page.reload()
        assert ui.read_pane("image").any()
        ui.assert_busy()
        ui.choose_image(save_image("face.png", face))
        expect(ui.page.locator("#image-name")).to_have_text("face.png")
