"""Access to the file behind a Pillow image, for the metadata that Pillow does not report."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image


def read_source_bytes(image: Image.Image, size: int = -1) -> bytes:
    """Return the file of `image`, or at least its first `size` bytes; b"" if it is unavailable."""
    path = getattr(image, "filename", "")
    for attribute in ("fp", "_fp"):  # Multi-frame formats keep the second after loading.
        with suppress(AttributeError, OSError, ValueError):  # The file is absent or closed.
            file = getattr(image, attribute)
            path = path or getattr(file, "name", "")
            return file.getvalue() if isinstance(file, io.BytesIO) else _peek_bytes(file, size)
    with suppress(OSError, TypeError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return file.read(size)
    return b""


def load_keeping_source(image: Image.Image) -> None:
    """Load `image` and keep its reference to its file, so that a second call reads the same."""
    file = getattr(image, "fp", None)
    try:
        image.load()
    except AssertionError:
        raise ValueError("the file of this Pillow image was closed before image.load()") from None
    if file is not None:
        image.fp = file  # type: ignore[attr-defined]


def _peek_bytes(file: Any, size: int) -> bytes:
    offset = file.tell()
    file.seek(0)
    data = file.read(size)
    file.seek(offset)
    return data
