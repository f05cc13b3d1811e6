"""String operations on locations: local paths, fsspec URLs, and "-" for a standard stream."""

import hashlib
import os
import re
from pathlib import Path, PurePath
from urllib.parse import unquote

from skinmask.array_types import PathLike

STANDARD_STREAM = "-"

# The path of a URL follows its first protocol, and ends at the next link of an fsspec chain.
# The "::" within the brackets of an IPv6 address is not a link.
_URL = re.compile(
    r"(?P<head>.*?(?:(?P<http>https?)|\w+)://)(?P<path>.*?)(?=::(?![^\[/]*\])|(?(http)\?|$)|$)"
)


def normalize_path(path: PathLike) -> str:
    """Return `path` in the form that the functions of this package take."""
    path = os.fspath(path).removeprefix("file://")
    return STANDARD_STREAM if path in ("/dev/stdout", "/dev/stdin") else path


def is_url(path: str) -> bool:
    return "://" in path


def _split_url(url: str) -> tuple[str, str, str]:
    """Return the text before the path of `url`, the path, and its query or remaining links."""
    match = _URL.match(url)
    return (
        (match["head"], match["path"].rstrip("/"), url[match.end() :]) if match else ("", url, "")
    )


def get_absolute_path(path: str) -> str:
    if not is_url(path):
        return os.path.abspath(path)  # noqa: PTH100
    head, path, tail = _split_url(path)
    if tail.startswith("::"):  # The last link of a chain may be a local path.
        tail = f"::{get_absolute_path(tail[2:])}"
    return head + path + tail


def get_real_path(path: str) -> str:
    """Return the absolute path with symbolic links resolved."""
    return get_absolute_path(path) if is_url(path) else os.path.realpath(path)


def join_path(directory: str, relative_path: str) -> str:
    if not is_url(directory):
        return str(Path(directory, relative_path))
    head, path, tail = _split_url(directory)
    return f"{head}{path}{'/' if path and relative_path else ''}{relative_path}{tail}"


def get_path_parts(path: str) -> tuple[str, ...]:
    """Return the components of the absolute path, which differ between any two locations.

    Those of a URL start with its protocol, and then its outer links or a hash of its query.
    """
    if not is_url(path):
        return Path(get_absolute_path(path)).parts
    head, path, tail = _split_url(path)
    path = unquote(path) if head.endswith(("http://", "https://")) else path
    container: tuple[str, ...] = ()
    if tail.startswith("::"):
        container = get_path_parts(tail[2:])
    elif tail:  # A query may hold credentials.
        container = (hashlib.sha256(os.fsencode(tail)).hexdigest()[:12],)
    names = [name or "_" for name in path.lstrip("/").split("/")] if path else []
    return (head.removesuffix("://"), *container, *names)


def get_name(path: str) -> str:
    return get_path_parts(path)[-1]


def get_suffix(path: str) -> str:
    """Return the last suffix of the file name in lower case, such as ".jpg"."""
    return PurePath(get_name(path) if is_url(path) else path).suffix.lower()


def get_stem(name: str) -> str:
    return name.rpartition(".")[0] or name
