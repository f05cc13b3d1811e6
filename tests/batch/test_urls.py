"""Inputs and outputs that are fsspec URLs. Every server is a mock on loopback."""

import http.server
import io
import shutil
import threading
import uuid
from functools import partial
from pathlib import Path

import fsspec
import numpy as np
import pytest

import skinmask as sm
from tests.helpers import (
    RULE_OPTIONS,
    list_files,
    load_image,
    make_column_mask,
    make_two_color_image,
    read_files,
    run_cli,
    run_segment,
    save_image,
    save_two_color_images,
)
from tests.video_helpers import read_video_frames, write_video

MASK_NAMES = ["a.mask.png", "nested/b.mask.png"]


class FileHandler(http.server.SimpleHTTPRequestHandler):
    """Serves files; "/get.png?name=X" serves the file X."""

    def translate_path(self, path):
        return super().translate_path(path.replace("get.png?name=", ""))

    def log_message(self, *_):
        """Keep standard error free for the messages of the command."""


@pytest.fixture
def http_url(tmp_path):
    handler = partial(FileHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(params=["memory", "s3"])
def remote_url(request):
    """An empty, writable directory."""
    if request.param == "s3":
        return request.getfixturevalue("bucket_url")
    return f"memory://{uuid.uuid4().hex}"


@pytest.fixture(autouse=True)
def _save_inputs(_use_empty_working_directory):
    save_two_color_images("in/a.png")
    save_image("in/nested/b.png", make_two_color_image()[:, ::-1])
    shutil.make_archive("2024", "zip", base_dir="in")


def upload_file(path, url):
    with fsspec.open(url, "wb") as file:
        file.write(Path(path).read_bytes())


def download_bytes(url):
    with fsspec.open(url) as file:
        return file.read()


def assert_is_mask_of_a(content):
    assert np.array_equal(load_image(io.BytesIO(content)), make_column_mask())


@pytest.mark.parametrize(
    "template",
    [
        "{http}/in/a.png",
        "{http}/in/a.png?token=x.y/z",
        "simplecache::{http}/in/a.png",
        "zip://in/a.png::2024.zip",
        "zip://in/a.png::simplecache::{http}/2024.zip",
        "file://{directory}/in/a.png",
    ],
)
def test_file_url_is_read_as_by_fsspec_open(http_url, template):
    url = template.format(http=http_url, directory=Path.cwd())
    assert download_bytes(url) == Path("in/a.png").read_bytes()
    run_segment(url, "-o", "out/")
    assert list_files("out") == ["a.mask.png"]
    assert_is_mask_of_a(Path("out/a.mask.png").read_bytes())


@pytest.mark.parametrize(
    "template", ["{http}/in/", "zip://in::2024.zip", "zip://in/::simplecache::{http}/2024.zip"]
)
def test_directory_url_is_walked_and_resumes(http_url, template):
    url = template.format(http=http_url)
    assert "2 done" in run_segment(url, "-o", "out")
    assert list_files("out") == MASK_NAMES
    assert_is_mask_of_a(Path("out/a.mask.png").read_bytes())
    assert "2 already up to date" in run_segment(url, "-o", "out")


def test_archive_root_is_a_directory():
    run_segment("zip://::2024.zip", "-o", "out")
    assert list_files("out") == [f"in/{name}" for name in MASK_NAMES]


def test_percent_encoding_is_decoded_in_output_name(http_url):
    save_two_color_images("a b.png")
    run_segment(f"{http_url}/a%20b.png", "-o", "out")
    assert list_files("out") == ["a b.mask.png"]


def test_urls_that_differ_only_in_query_or_archive_are_distinct_inputs(http_url):
    shutil.copy("in/nested/b.png", "in/nested/a.png")
    shutil.make_archive("first", "zip", "in")
    shutil.make_archive("second", "zip", "in/nested")
    for urls in (
        [f"{http_url}/get.png?name=in/{name}" for name in ("a.png", "nested/a.png")],
        ["zip://a.png::first.zip", "zip://a.png::second.zip"],
    ):
        first, second = sm.segment_files(urls, "out", **RULE_OPTIONS)
        assert np.array_equal(load_image(first.target), make_column_mask())
        assert np.array_equal(load_image(second.target), make_column_mask()[:, ::-1])
    assert not any("name=" in name for name in list_files("out"))


@pytest.mark.parametrize(
    "template", ["{http}/missing.png", "zip://b.png::missing.zip", "unknown://b.png"]
)
def test_unreadable_url_fails_alone_in_one_line(http_url, template):
    url = template.format(http=http_url)
    (line,) = run_segment(url, exit_code=1).splitlines()
    assert line.startswith("skinmask: ")
    stderr = run_segment(url, "in/a.png", "-o", "out", exit_code=1)
    assert f"skinmask: {url}: " in stderr
    assert list_files("out") == ["a.mask.png"]


def test_output_in_archive_fails_and_preserves_archive():
    original = read_files(".")
    assert "in/a.png: " in run_segment("in/a.png", "-o", "zip://mask.png::2024.zip", exit_code=1)
    assert read_files(".") == original


@pytest.mark.parametrize("prefix", ["", "simplecache::"])
def test_remote_directory_job_resumes_and_writes_table(remote_url, prefix):
    for name in list_files("in"):
        upload_file(f"in/{name}", f"{remote_url}/in/{name}")
    url = prefix + remote_url
    for status in ("done", "current"):
        run_segment(f"{url}/in", "-o", f"{url}/in/out", "--stats", f"{remote_url}/stats.csv")
        assert download_bytes(f"{remote_url}/stats.csv").count(f",{status},".encode()) == 2
    assert_is_mask_of_a(download_bytes(f"{remote_url}/in/out/a.mask.png"))


def test_remote_output_obeys_overwrite_policy(remote_url):
    target = f"{remote_url}/out/a.mask.png"
    upload_file("in/a.png", target)
    for output in (target, f"{remote_url}/out/"):
        assert f"kept {target}" in run_segment("in/a.png", "-o", output, exit_code=1)
    assert download_bytes(target) == Path("in/a.png").read_bytes()
    run_segment("in/a.png", "-o", target, "--overwrite")
    assert_is_mask_of_a(download_bytes(target))
    run_cli("cluster", "in/a.png", "-o", target)
    assert np.array_equal(sm.read_image(download_bytes(target)), make_two_color_image())


def test_remote_output_never_replaces_an_input(remote_url):
    for name in ("a.png", "a.skin.png"):
        upload_file("in/a.png", f"{remote_url}/in/{name}")
    directory = f"{remote_url}/in"
    stderr = run_segment(directory, "-o", directory, "--save", "skin", "--overwrite", exit_code=1)
    assert "is also an input" in stderr
    assert download_bytes(f"{directory}/a.skin.png") == Path("in/a.png").read_bytes()


def test_remote_video_is_read_and_written(remote_url):
    write_video("a.mov", [make_two_color_image()] * 2, codec="png", pixel_format="rgb24")
    upload_file("a.mov", source := f"{remote_url}/a.mov")
    run_segment(source, "-o", f"{remote_url}/a.mkv")
    Path("a.mkv").write_bytes(download_bytes(f"{remote_url}/a.mkv"))
    masks = [pixels for _, pixels in read_video_frames("a.mkv")]
    assert np.array_equal(masks, [make_column_mask()] * 2)
    upload_file("2024.zip", source)
    assert run_segment(source, exit_code=1).startswith(f"skinmask: {source}: not a readable video")


def test_keys_with_empty_segments_are_processed(s3, bucket_url):
    for key in ("in/a.png", "in//a.png", "in/nested//b.png", "in///c.png", "in//../../d.png"):
        s3.pipe_file(f"{bucket_url}/{key}", Path("in/a.png").read_bytes())
    run_segment(f"{bucket_url}/in", "-o", "out")
    assert list_files("out") == [
        "_/_/_/d.mask.png",
        "_/_/c.mask.png",
        "_/a.mask.png",
        "a.mask.png",
        "nested/_/b.mask.png",
    ]


def test_directory_marker_objects_are_not_inputs(s3, bucket_url):
    for key in ("in/", "in/nested/"):
        s3.call_s3("put_object", Bucket=bucket_url.removeprefix("s3://"), Key=key)
    upload_file("in/a.png", f"{bucket_url}/in/nested/a.png")
    assert run_segment(f"{bucket_url}/in", "-o", "out") == "skinmask: 1 done\n"
