"""The HTTP interface: its protections and its limits."""

import gc
import io
import json
import os
import subprocess
import weakref
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest

from skinmask.viewer import bodies
from skinmask.viewer.cache import LRUCache
from skinmask.viewer.workspace import MAX_FILE_COUNT
from tests.helpers import (
    COMMAND,
    EXAMPLE,
    load_image,
    make_noise_image,
    run_cli,
    save_image,
    wait_until,
)
from tests.viewer.helpers import (
    RULE_SETTINGS,
    send_request,
    start_incomplete_upload,
    start_request,
    upload_image,
)


@pytest.fixture
def image_path(server):
    return upload_image(server.port, save_image("noise.png", make_noise_image(24, 35)))


def test_command_serves_its_image_on_loopback_and_exits_on_sigterm():
    arguments = [*COMMAND, "view", EXAMPLE, "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, text=True, **pipes) as process:
        try:
            url = urlsplit(process.stdout.readline().strip())
            response = send_request(url.port, f"/images/{url.fragment.removeprefix('image=')}")
            connections = psutil.Process(process.pid).net_connections()
            start_incomplete_upload(url.port).close()
            assert send_request(url.port, "/").status == 200
        finally:
            process.terminate()
        assert process.wait(60) == 130 and "Traceback" not in process.stderr.read()
    assert json.loads(response.content)["name"] == EXAMPLE.name
    addresses = [
        connection.laddr for connection in connections if connection.status == psutil.CONN_LISTEN
    ]
    assert addresses == [(url.hostname, url.port)] == [("127.0.0.1", url.port)]


def test_command_reports_an_invalid_image():
    Path("bad.jpg").write_text("notes")
    assert "bad.jpg: not an image" in run_cli("view", "bad.jpg", exit_code=1).stderr


@pytest.mark.parametrize("path", ["/", "/js/main.js", "/schema"])
def test_foreign_host_and_origin_are_rejected(server, path):
    response = send_request(server.port, path, headers={"Host": f"localhost:{server.port}"})
    assert response.status == 200
    assert "default-src 'self';" in response.headers["Content-Security-Policy"]
    assert response.headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert response.headers["Cache-Control"] == "no-store"
    for headers in ({"Host": "example.com"}, {"Origin": "http://example.com"}, {"Origin": "null"}):
        assert send_request(server.port, path, headers=headers).status == 403
        assert send_request(server.port, "/example", b"", headers).status == 403


@pytest.mark.parametrize("path", ["/app.py", "/../app.py", "/%2e%2e/app.py", "/js/../../app.py"])
def test_only_static_files_are_served(server, path):
    assert send_request(server.port, path).status == 404


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"options": {"classifier": str(EXAMPLE)}}, "classifier must be one of"),
        ({"options": {"threshold": 2}}, "threshold must be"),
        ({"options": {"method": "slic", "bins": 8}}, "bins is not an option of slic"),
        ({"options": []}, "options must be a JSON object"),
        ({"save": "x"}, "save must be one of"),
        (b"[]", "the request body must be a JSON object"),
        (b"{", "Expecting"),
    ],
)
def test_invalid_settings_are_rejected(server, image_path, body, expected):
    for action in ("summary", "download", "layers/mask/tile"):
        response = send_request(server.port, f"{image_path}/{action}", body)
        assert response.status == 400 and expected in json.loads(response.content)["error"]


def test_tile_is_cropped_and_reduced(server, image_path):
    path = f"{image_path}/tile?top=4&left=8&bottom=24&right=35&step="
    tiles = [load_image(io.BytesIO(send_request(server.port, path + n).content)) for n in "14"]
    assert np.array_equal(tiles[0], make_noise_image(24, 35)[4:, 8:])
    assert tiles[1].shape == (5, 7, 3)
    for invalid_path in (f"{path}0", f"{path}3", f"{path}x", path.replace("=35", "=36") + "1"):
        assert send_request(server.port, invalid_path).status == 400


def test_tiles_and_download_reuse_the_result(server, image_path, probe):
    tile = "layers/skin/tile?top=0&left=0&bottom=1&right=1&step=1"
    for action in ("summary", tile, "download"):
        response = send_request(server.port, f"{image_path}/{action}", {"options": RULE_SETTINGS})
        assert response.status == 200
    assert len(probe.started) == 1


@pytest.mark.skipif(os.name != "posix", reason="requires file names of arbitrary bytes")
def test_file_name_that_is_not_utf8_is_described(server, viewer):
    key = viewer.workspace.add_image(name := os.fsdecode(b"\xff.jpg"), EXAMPLE.read_bytes()).key
    assert json.loads(send_request(server.port, f"/images/{key}").content)["name"] == name


def test_oversized_upload_is_rejected_before_it_is_read(server):
    response = send_request(server.port, "/images", b"x", {"Content-Length": str(1 << 30)})
    assert response.status == 413 and b"256 MB" in response.content


def test_oversized_body_without_content_length_is_rejected(server, image_path):
    chunks = iter([bytes(bodies.MAX_SETTINGS_BYTES + 1)])
    assert send_request(server.port, f"{image_path}/summary", chunks).status == 413


def test_incomplete_uploads_share_a_memory_limit(server, viewer, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_BUFFERED_BYTES", 1500)
    with start_incomplete_upload(server.port, 1000):
        wait_until(lambda: viewer.body_reader.buffered_byte_count == 1000)
        assert send_request(server.port, "/ground-truths", bytes(1000)).status == 503
        assert send_request(server.port, "/schema").status == 200
    wait_until(lambda: viewer.body_reader.buffered_byte_count == 0)
    assert send_request(server.port, "/ground-truths", bytes(1000)).status == 200


def test_stalled_upload_times_out(server, monkeypatch):
    monkeypatch.setattr(bodies, "IDLE_TIMEOUT_SECONDS", 0.01)
    with start_incomplete_upload(server.port) as connection:
        assert connection.makefile("rb").readline().startswith(b"HTTP/1.1 408")


def test_queued_job_never_starts_after_its_client_disconnects(server, viewer, image_path, probe):
    limiter, path = viewer.result_runner.limiter, f"{image_path}/summary"
    body = {"options": RULE_SETTINGS}
    probe.block()
    running = [start_request(server.port, path, body) for _ in range(limiter.total_tokens)]
    wait_until(lambda: len(probe.started) == len(running))
    queued = start_request(server.port, path, {})
    wait_until(lambda: limiter.statistics().tasks_waiting == 1)
    queued.close()
    wait_until(lambda: limiter.statistics().tasks_waiting == 0)
    probe.release()
    assert {connection.getresponse().status for connection in running} == {200}
    assert len(probe.started) == len(running)


def test_evicted_image_is_gone_and_freed_without_garbage_collection(server, viewer, image_path):
    reference = weakref.ref(viewer.workspace.get_image(image_path.rpartition("/")[2]).image)
    gc.disable()
    try:
        for body in ({}, {"ground_truth": {"key": "x"}}, {"save": "x"}):
            send_request(server.port, f"{image_path}/summary", body)
        paths = {upload_image(server.port, "noise.png") for _ in range(MAX_FILE_COUNT)}
        wait_until(lambda: reference() is None)
    finally:
        gc.enable()
    assert send_request(server.port, image_path).status == 410
    assert {send_request(server.port, path).status for path in paths} == {200}
    assert len(paths) == MAX_FILE_COUNT and min(map(len, paths)) >= len("/images/") + 22


def test_cache_evicts_least_recently_used_by_count_and_size():
    cache = LRUCache(max_count=2, max_size=10)
    cache.put("a", "A", 1)
    cache.put("b", "B", 1)
    cache.get("a")
    cache.put("c", "C", 1)
    assert [cache.get(key) for key in "abc"] == ["A", None, "C"]
    cache.put("d", "D", 11)
    assert [cache.get(key) for key in "acd"] == [None, None, "D"]
