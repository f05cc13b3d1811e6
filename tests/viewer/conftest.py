import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from skinmask.viewer import workspace
from skinmask.viewer.app import Viewer
from skinmask.viewer.server import Server
from tests.helpers import make_two_color_image, save_image, wait_until
from tests.viewer.helpers import TIMEOUT_SECONDS, PipelineProbe, ViewerPage


@pytest.fixture(scope="package")
def viewer():
    return Viewer()


@pytest.fixture(scope="package")
def server(viewer):
    yield (server := Server(viewer, 0))
    server.stop()


@pytest.fixture(scope="package")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=1000 * TIMEOUT_SECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def browser_context(browser):
    context = browser.new_context(
        viewport={"width": 1280, "height": 800},
        permissions=["clipboard-read", "clipboard-write"],
        has_touch=True,
    )
    context.set_default_timeout(1000 * TIMEOUT_SECONDS)
    return context


@pytest.fixture
def page(browser_context):
    """A tab in which an uncaught exception or a violation of the security policy fails the test."""
    page, problems = browser_context.new_page(), []
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on(
        "console",
        lambda message: "Content Security" in message.text and problems.append(message.text),
    )
    yield page
    page.close()
    assert problems == []


@pytest.fixture
def ui(page, server):
    """The viewer, with no image yet. "two.png" is in the working directory."""
    save_image("two.png", make_two_color_image())
    return ViewerPage(page, server.url)


@pytest.fixture
def probe(viewer, monkeypatch):
    wait_until(lambda: viewer.result_runner.limiter.borrowed_tokens == 0)
    probe = PipelineProbe(workspace.time_pipeline)
    monkeypatch.setattr(workspace, "time_pipeline", probe.run_pipeline)
    yield probe
    probe.release()
