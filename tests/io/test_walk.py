import os
from pathlib import Path

import pytest

from skinmask.io.walk import walk_directory

pytestmark = pytest.mark.skipif(os.name != "posix", reason="requires links and named pipes")


def create_files(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def list_tree():
    return {listing.relative_path: listing for listing in walk_directory("root", {".png"})}


def test_walk_is_sorted_and_depth_first():
    create_files("root/b/c.png", "root/a/x/d.PNG", "root/z.png", "root/y.png")
    assert [(path, listing.file_names) for path, listing in list_tree().items()] == [
        ("", ["y.png", "z.png"]),
        ("a", []),
        ("a/x", ["d.PNG"]),
        ("b", ["c.png"]),
    ]


def test_each_skipped_entry_has_a_reason():
    create_files("root/a.png", "root/notes.txt", "root/.b.png", "root/.cache/c.png")
    create_files("root/._a.png", "root/.DS_Store")
    os.mkfifo("root/pipe.png")
    for name, target in {"self": "self", "here": ".", "device.png": os.devnull}.items():
        Path("root", name).symlink_to(target)
    (listing,) = list_tree().values()
    assert listing.file_names == ["a.png"]
    assert listing.skipped == {
        ".b.png": "hidden",
        ".cache": "hidden",
        "device.png": "broken link or special file",
        "here": "link to a parent directory",
        "notes.txt": "unsupported file extension",
        "pipe.png": "broken link or special file",
        "self": "broken link or special file",
    }


def test_links_are_followed_until_they_form_a_cycle():
    create_files("root/a.png", "outside/b.png")
    Path("root/link").symlink_to("../outside")
    Path("outside/back").symlink_to("../root")
    listings = list_tree()
    assert list(listings) == ["", "link"]
    assert listings["link"].file_names == ["b.png"]
    assert listings["link"].skipped == {"back": "link to a parent directory"}


def test_unlistable_directory_does_not_end_walk():
    create_files("root/b/c.png")
    Path("root/a").mkdir()
    listings = walk_directory("root", {".png"})
    next(listings)
    Path("root/a").rmdir()
    assert [(listing.error, listing.file_names) for listing in listings] == [
        ("No such file or directory", []),
        ("", ["c.png"]),
    ]


def test_skipped_entries_are_logged_by_reason(caplog):
    create_files("root/b.txt", "root/a.txt", "root/.c.png")
    list_tree()[""].log_skipped()
    assert [(record.levelname, record.message) for record in caplog.records] == [
        ("WARNING", "root: skipped (hidden): .c.png"),
        ("WARNING", "root: skipped (unsupported file extension): a.txt, b.txt"),
    ]
