from pathlib import Path

import pytest

from skinmask.io.paths import get_absolute_path, get_name, get_path_parts, get_suffix, join_path


@pytest.mark.parametrize(
    ("directory", "expected"),
    [
        ("s3://bucket/in/", "s3://bucket/in/a.PNG"),
        ("memory://", "memory://a.PNG"),
        ("http://127.0.0.1:1/in/?key=b.c/d", "http://127.0.0.1:1/in/a.PNG?key=b.c/d"),
        ("http://[::1]:1/in", "http://[::1]:1/in/a.PNG"),
        ("simplecache::s3://bucket/in", "simplecache::s3://bucket/in/a.PNG"),
        ("zip://in::2024.zip", "zip://in/a.PNG::2024.zip"),
        ("zip://::s3://bucket/b.zip", "zip://a.PNG::s3://bucket/b.zip"),
    ],
)
def test_name_precedes_query_and_outer_links(directory, expected):
    assert join_path(directory, "a.PNG") == expected
    assert (get_name(expected), get_suffix(expected)) == ("a.PNG", ".png")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("http://127.0.0.1/a.png?id=1", "http://127.0.0.1/a.png?id=2"),
        ("zip://a.png::first.zip", "zip://a.png::second.zip"),
        ("s3://bucket/in/a.png", "s3://bucket/in//a.png"),
    ],
)
def test_different_locations_have_different_parts(first, second):
    assert get_path_parts(first) != get_path_parts(second)


def test_local_link_of_chain_becomes_absolute():
    assert get_absolute_path("zip://a.png::b.zip") == f"zip://a.png::{Path.cwd() / 'b.zip'}"
