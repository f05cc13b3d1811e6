"""The latency of the viewer."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.common import load_kodak_images, print_table
from benchmarks.interfaces import use_temp_directory

# Returns the milliseconds until the new result is displayed, and those of segmentation alone.
SET_THRESHOLD_SCRIPT = """async (value) => {
    const slider = document.querySelector("[name=threshold]");
    const displayed = new Promise((resolve) => {
        const resolveIfReady = () => document.body.dataset.status === "ready" && resolve();
        new MutationObserver(resolveIfReady).observe(document.body, {attributes: true});
    });
    const startTime = performance.now();
    slider.value = value;
    slider.dispatchEvent(new Event("change"));
    await displayed;
    const status = document.getElementById("status").textContent;
    return [performance.now() - startTime, parseFloat(status.match(/[0-9.]+ ms/)[0])];
}"""


@contextmanager
def start_viewer() -> Iterator[str]:
    """Yield the address of a viewer that runs until the block ends."""
    arguments = [sys.executable, "-m", "skinmask", "view", "--no-browser"]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@use_temp_directory()
def benchmark_viewer() -> None:
    """From a slider event to the new images, in headless Chromium on the same two cores."""
    rows = []
    with start_viewer() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(address)
        page.wait_for_selector("[name=method]")
        for size in ((768, 512), (4000, 3000)):
            Image.fromarray(load_kodak_images(size, step=14)[1]).save(name := f"{size[0]}.jpg")
            page.set_input_files("#image-file", name)
            page.wait_for_selector(f"#image-name:text('{name}')")
            for method in ("auto", "slic"):
                page.select_option("[name=method]", method)
                page.wait_for_selector("[data-status=ready]", timeout=0)
                durations = [
                    page.evaluate(SET_THRESHOLD_SCRIPT, 0.25 + step / 100) for step in range(21)
                ]
                rows.append((size, method, *np.median(durations, axis=0)))
    print_table("Viewer latency in ms", ("Image", "Method", "Total", "Segmentation"), rows)
