"""Reading and atomically writing local files, fsspec URLs and the standard streams."""

import mmap
import os
import posixpath
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from skinmask.array_types import PathLike
from skinmask.errors import format_error
from skinmask.io.paths import STANDARD_STREAM, get_absolute_path, is_url, normalize_path
from skinmask.optional import require_extra
from skinmask.parallel.interrupts import raise_if_interrupted

FileContent = bytes | mmap.mmap

_MIN_MAPPED_BYTES = 1 << 24


@contextmanager
def open_filesystem(url: str) -> Iterator[tuple[Any, str]]:
    """Yield the fsspec file system of `url` and the path in it; raise its errors as `OSError`."""
    with require_extra("dask", "A URL"):
        from fsspec.core import url_to_fs
    try:
        yield url_to_fs(url)
    except OSError:
        raise
    except Exception as error:  # Each file system has its own errors, such as for credentials.
        raise OSError(f"{url}: {format_error(error)}") from error


def is_directory(path: str) -> bool:
    if not is_url(path):
        return os.path.isdir(path)  # noqa: PTH112
    with open_filesystem(path) as (filesystem, inner_path):
        # Over HTTP, fsspec reports every URL that responds as a directory.
        if "http" in filesystem.protocol:
            return inner_path.partition("?")[0].endswith("/")
        return bool(filesystem.isdir(inner_path))


def is_same_file(first: str, second: str) -> bool:
    """Return whether two paths lead to one file, by name or through links."""
    if STANDARD_STREAM in (first, second):
        return False
    with suppress(OSError):
        return Path(first).samefile(second)
    return get_absolute_path(first) == get_absolute_path(second)


def is_stream(path: str) -> bool:
    """Return whether `path` must be appended to, since a shell may have opened the file."""
    if path == STANDARD_STREAM or path.startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/")):
        return True
    return not is_url(path) and (Path(path).is_char_device() or Path(path).is_fifo())


def read_bytes(path: str) -> bytes:
    if is_url(path):
        with open_filesystem(path) as (filesystem, inner_path):
            return bytes(filesystem.cat_file(inner_path))
    return sys.stdin.buffer.read() if path == STANDARD_STREAM else Path(path).read_bytes()


def read_content(path: str) -> FileContent:
    """Return the content of a file; a large local one, such as a video, is memory-mapped."""
    if is_url(path) or is_stream(path) or Path(path).stat().st_size < _MIN_MAPPED_BYTES:
        return read_bytes(path)
    with Path(path).open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def remove_file(path: str) -> None:
    with suppress(FileNotFoundError):
        if not is_url(path):
            return Path(path).unlink()
        with open_filesystem(path) as (filesystem, inner_path):
            filesystem.rm_file(inner_path)


def write_bytes(path: str, data: bytes) -> None:
    """Write `data` so that the file appears complete or not at all."""
    raise_if_interrupted()
    if is_url(path):
        _upload_bytes(path, data)
    elif path == STANDARD_STREAM:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    elif is_stream(path):
        with Path(path).open("ab") as stream:
            stream.write(data)
    else:
        with atomic_write(path) as temp_path:
            temp_path.write_bytes(data)


@contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """Yield a local temporary path that replaces `path` if the block succeeds."""
    if is_url(path := normalize_path(path)) or is_stream(path):
        with tempfile.TemporaryDirectory() as directory:
            yield (temp_path := Path(directory, _make_temp_name()))
            write_bytes(path, temp_path.read_bytes())
        return
    final_path = Path(os.path.realpath(path))
    temp_path = final_path.with_name(_make_temp_name())
    try:
        final_path.parent.mkdir(parents=True, exist_ok=True)
        yield temp_path
        raise_if_interrupted()
        if final_path.is_file():
            temp_path.chmod(final_path.stat().st_mode)  # A private file stays private.
        temp_path.replace(final_path)
    except OSError as error:
        if error.errno is None:  # The message already names its path.
            raise
        raise OSError(f"cannot write {path}: {format_error(error)}") from error
    finally:
        with suppress(OSError):
            temp_path.unlink()


def _upload_bytes(url: str, data: bytes) -> None:
    with open_filesystem(url) as (filesystem, path):
        if filesystem.async_impl:  # An object store, where an upload is atomic.
            filesystem.pipe_file(path, data)
            return
        filesystem.makedirs(directory := posixpath.dirname(path), exist_ok=True)
        filesystem.pipe_file(temp_path := posixpath.join(directory, _make_temp_name()), data)
        filesystem.mv(temp_path, path)


def _make_temp_name() -> str:
    return f".skinmask-{secrets.token_hex(6)}.part"
