"""Drivers for the viewer's page and its HTTP interface."""

import base64
import http.client
import io
import json
import socket
import threading
from concurrent.futures import CancelledError
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import expect

from tests.helpers import load_image

TIMEOUT_SECONDS = 120  # A request may compile kernels.
RULE_SETTINGS = {"method": "none", "classifier": "kovac"}
# On an image of noise with a megapixel, this takes hours.
SLOW_OPTIONS = {"method": "mean-shift", "exact": True, "bandwidth": 0.3, "kernel": "gaussian"}

_DROP_SCRIPT = """(element, [name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    for (const type of ["dragover", "drop"])
        element.dispatchEvent(new DragEvent(type, {dataTransfer, bubbles: true, cancelable: true}));
}"""


class ViewerPage:
    """The actions of a user. None of them waits for a result, except `open_image`."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.status, self.message = page.locator("#status"), page.locator("#message")
        self.command, self.stage = page.locator("#command"), page.locator("#stage")

    def load(self, settings=RULE_SETTINGS):
        self.page.goto(f"{self.url}#{urlencode(settings)}")
        expect(self.get_control("method")).to_be_visible()

    def open_image(self, path="two.png", settings=RULE_SETTINGS):
        self.load(settings)
        self.choose_image(path)
        self.wait_for_result()

    def choose_image(self, path):
        self.page.set_input_files("#image-file", path)

    def choose_ground_truth(self, path):
        self.page.set_input_files("#ground-truth-file", path)

    def drop_file(self, selector, path):
        self.page.locator(selector).evaluate(_DROP_SCRIPT, [path, list(Path(path).read_bytes())])

    def get_control(self, key):
        return self.page.locator(f'[name="{key}"]')

    def set_control(self, key, value):
        control = self.get_control(key)
        if isinstance(value, bool):
            control.set_checked(value)
        elif control.evaluate("element => element.tagName") == "SELECT":
            control.select_option(value)
        else:
            control.fill(str(value))

    def get_pane(self, layer):
        return self.page.locator(f'.pane[data-layer="{layer}"]')

    def wait_for_result(self):
        self.page.wait_for_selector("[data-status=ready]")

    def read_pane(self, layer):
        """Return the RGBA pixels of a pane, once it has every tile that it needs."""
        expect(self.get_pane(layer)).to_have_attribute("aria-busy", "false")
        url = self.get_pane(layer).locator("canvas").evaluate("canvas => canvas.toDataURL()")
        return load_image(io.BytesIO(base64.b64decode(url.partition(",")[2])))

    def get_image_bounds(self, layer):
        """Return the (x, y, width, height) of the whole image, relative to its pane."""
        script = "({style}) => [style.left, style.top, style.width, style.height].map(parseFloat)"
        inset_bounds = self.get_pane(layer).locator(".image-area").evaluate(script)
        return np.add(inset_bounds, (-1, -1, 2, 2))

    def download(self):
        """Press Download, and return the name and the pixels of the file."""
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="Download").click()
        return download.value.suggested_filename, load_image(download.value.path())

    def copy_by_keyboard(self, button_name):
        button = self.page.get_by_role("button", name=button_name)
        button.press("Enter")
        expect(button).to_have_text("Copied")
        return self.page.evaluate("navigator.clipboard.readText()")

    def assert_busy(self):
        """Assert, without waiting, that the result is marked busy and cannot be exported."""
        assert self.stage.get_attribute("aria-busy") == "true"
        assert self.status.inner_text() in ("Computing…", "Loading…")
        for button in self.page.locator("#export button").all():
            assert button.is_disabled()


class PipelineProbe:
    """Records the server's runs of the pipeline, and can block them like a long kernel call."""

    def __init__(self, time_pipeline):
        self._time_pipeline, self._release_event = time_pipeline, threading.Event()
        self._is_blocked = lambda config: False
        self.started, self.cancelled = [], []

    def block(self, predicate=lambda config: True):
        self._is_blocked = predicate

    def release(self):
        self._release_event.set()

    def run_pipeline(self, config, image):
        self.started.append(config)
        if self._is_blocked(config):
            self._release_event.wait()
        try:
            return self._time_pipeline(config, image)
        except CancelledError:
            self.cancelled.append(config)
            raise


def start_request(port, path, body=None, headers=None):
    """Send a request, and return the connection. A dict is sent as JSON."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS)
    body = json.dumps(body) if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", path, body, headers or {})
    return connection


def send_request(port, path, body=None, headers=None):
    """Return the response, with its body as `content`."""
    connection = start_request(port, path, body, headers)
    response = connection.getresponse()
    response.content = response.read()
    connection.close()
    return response


def upload_image(port, path):
    """Return the URL path of the uploaded image."""
    response = send_request(port, f"/images?{urlencode({'name': path})}", Path(path).read_bytes())
    return f"/images/{json.loads(response.content)['key']}"


def start_incomplete_upload(port, sent_byte_count=2):
    connection = socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS)
    head = f"POST /images HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nContent-Length: 100000\r\n\r\n"
    connection.sendall(head.encode() + bytes(sent_byte_count))
    return connection
