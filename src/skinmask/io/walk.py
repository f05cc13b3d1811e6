"""The one directory walker."""

import logging
import os
import posixpath
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from skinmask.errors import format_error
from skinmask.io.paths import get_real_path, get_suffix, is_url, join_path
from skinmask.io.storage import open_filesystem

_logger = logging.getLogger(__name__)


@dataclass
class Listing:
    """The contents of one directory of a tree.

    Attributes:
        path: The directory, as a path or URL.
        relative_path: Its POSIX path from the root of the tree; "" for the root.
        file_names: The sorted names of its files that have a requested suffix.
        skipped: The reason for each other entry that a user might expect to be an input.
        error: Why the directory could not be listed; "" if it could.
    """

    path: str
    relative_path: str
    file_names: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    error: str = ""

    def log_skipped(self) -> None:
        """Log a warning for each reason, with the names of the skipped entries."""
        names_by_reason = defaultdict(list)
        for name, reason in sorted(self.skipped.items()):
            names_by_reason[reason].append(name)
        for reason, names in names_by_reason.items():
            _logger.warning("%s: skipped (%s): %s", self.path, reason, ", ".join(names))


def walk_directory(root: str, suffixes: Collection[str]) -> Iterator[Listing]:
    """Lazily yield `root` and the directories below it, depth first, following symbolic links."""
    stack = [(Listing(root, ""), frozenset[str]())]
    while stack:
        listing, ancestors = stack.pop()
        ancestors |= {get_real_path(listing.path)}
        children = []
        try:
            entries = list_directory(listing.path)
        except OSError as error:
            listing.error, entries = format_error(error), {}
        for name, mode in sorted(entries.items()):
            has_suffix = get_suffix(name) in suffixes
            if name.startswith("."):
                # "._" files are AppleDouble metadata of macOS.
                if (has_suffix or stat.S_ISDIR(mode)) and not name.startswith("._"):
                    listing.skipped[name] = "hidden"
            elif stat.S_ISDIR(mode):
                path = join_path(listing.path, name)
                if get_real_path(path) in ancestors:
                    listing.skipped[name] = "link to a parent directory"
                else:
                    children.append(Listing(path, posixpath.join(listing.relative_path, name)))
            elif has_suffix and (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
                listing.file_names.append(name)  # A broken link fails when it is read.
            elif stat.S_ISREG(mode):
                listing.skipped[name] = "unsupported file extension"
            else:
                listing.skipped[name] = "broken link or special file"
        yield listing
        stack += ((child, ancestors) for child in reversed(children))


def list_directory(directory: str) -> dict[str, int]:
    """Return the `stat` file type of each entry, which is S_IFLNK only for a broken link."""
    if is_url(directory):
        return _list_remote_directory(directory)
    with os.scandir(directory) as entries:
        return {entry.name: _get_file_type(entry) for entry in entries}


def _get_file_type(entry: os.DirEntry[str]) -> int:
    try:
        return stat.S_IFREG if entry.is_file() else stat.S_IFMT(entry.stat().st_mode)
    except OSError:
        return stat.S_IFLNK


def _list_remote_directory(url: str) -> dict[str, int]:
    entries = {}
    with open_filesystem(url) as (filesystem, path):
        filesystem.invalidate_cache()
        prefix = path.rstrip("/") + "/" if path.strip("/") else path
        for entry in filesystem.ls(path, detail=True):
            is_child_directory = entry["type"] == "directory"
            name = f"{entry['name'].rstrip('/')}/".removeprefix(prefix).rstrip("/")
            if name and "/" not in name:
                entries[name] = stat.S_IFDIR if is_child_directory else stat.S_IFREG
            elif is_child_directory and not name:
                # An object store lists keys with "//" under an unnamed directory, which no path
                # can address. They become files whose names start with "/".
                keys = (key for key in filesystem.find(path) if key.startswith(prefix + "/"))
                entries |= {key.removeprefix(prefix): stat.S_IFREG for key in keys}
    return entries
