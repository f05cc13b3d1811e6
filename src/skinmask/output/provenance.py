"""The record by which an output is later recognized as generated, unmodified and up to date.

A PNG holds it as JSON in a text chunk, with a checksum of the pixels. Every other format holds a
one-line marker in a comment field, with a checksum of the whole file.
"""

import hashlib
import io
import json
import mmap
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from PIL import Image, PngImagePlugin

from skinmask.io.paths import get_real_path
from skinmask.io.storage import FileContent, atomic_write, is_stream, read_content

FORMAT_VERSION = 2

_PNG_KEY = "skinmask"
_PNG_SIGNATURE, _PNG_END = b"\x89PNG", b"IEND\xaeB`\x82"
_HASH_LENGTH = 32
_MARKER = re.compile(
    rb"written by skinmask: format=\d+ input=(\w*) options=(\w*) source=(\w*) checksum=(\w{32})"
)


@dataclass(frozen=True)
class Provenance:
    """How an output was made. It holds hashes only, never a path.

    Attributes:
        input_hash: The hash of the bytes of the input file.
        options_hash: The hash of the version, the weights and the options.
        source_hash: The hash of the input's location, salted with `input_hash`; not in format 1.
        records: Table data by name, so that a resumed job need not recompute it. PNG only.
    """

    input_hash: str = ""
    options_hash: str = ""
    source_hash: str = ""
    records: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_input(cls, source: str, content: FileContent, options_hash: str = "") -> Self:
        input_hash = compute_hash(content)
        return cls(input_hash, options_hash, _hash_source(source, input_hash))

    def is_from_input(self, source: str, input_hash: str) -> bool:
        """Return whether the output was made from these input bytes or from this location."""
        if self.input_hash == input_hash:
            return True
        return self.source_hash == _hash_source(source, self.input_hash)

    def to_png_info(self, image: Image.Image) -> PngImagePlugin.PngInfo:
        hashes = {
            "input": self.input_hash,
            "options": self.options_hash,
            "source": self.source_hash,
        }
        entries = {"format": FORMAT_VERSION, "pixels": _compute_pixel_checksum(image), **hashes}
        info = PngImagePlugin.PngInfo()
        info.add_text(_PNG_KEY, json.dumps(entries | self.records))
        return info

    def to_marker(self) -> str:
        """Return the marker with a blank checksum, which `seal_marker` fills in."""
        return (
            f"written by skinmask: format={FORMAT_VERSION} input={self.input_hash} "
            f"options={self.options_hash} source={self.source_hash} checksum={'0' * _HASH_LENGTH}"
        )


def compute_hash(data: FileContent) -> str:
    return hashlib.sha256(data).hexdigest()[:_HASH_LENGTH]


def seal_marker(content: bytearray | mmap.mmap) -> None:
    """Write the checksum of `content` into its marker."""
    if match := _MARKER.search(content):
        content[match.start(4) : match.end(4)] = _compute_content_checksum(match).encode()


def invalidate_output(path: str) -> None:
    """Clear the options hash in the marker of a file, so that it is never up to date."""
    if is_stream(path):
        return
    with atomic_write(path) as temp_path:
        temp_path.write_bytes(read_content(path))
        with temp_path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
            if match := _MARKER.search(content):
                content[match.start(2) : match.end(2)] = b"0" * len(match[2])
            seal_marker(content)


def is_png(content: FileContent) -> bool:
    return content[:4] == _PNG_SIGNATURE


def seal_file(path: Path) -> None:
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        seal_marker(content)


def read_provenance(content: FileContent) -> Provenance | None:
    """Return the provenance in a file, or None if it has none."""
    if not is_png(content):
        match = _MARKER.search(content)
        return (
            Provenance(match[1].decode(), match[2].decode(), match[3].decode()) if match else None
        )
    if (entries := _read_png_entries(content)) is None:
        return None
    hashes = [entries.pop(key, "") for key in ("input", "options", "source")]
    if content[-len(_PNG_END) :] != _PNG_END:  # A truncated output is never up to date.
        hashes[1] = ""
    return Provenance(hashes[0], hashes[1], hashes[2], entries)


def has_valid_checksum(content: FileContent) -> bool:
    """Return whether a file is as skinmask wrote it. An editor may preserve the provenance."""
    if not is_png(content):
        match = _MARKER.search(content)
        return match is not None and match[4].decode() == _compute_content_checksum(match)
    if (entries := _read_png_entries(content)) is None:
        return False
    try:
        image = PngImagePlugin.PngImageFile(io.BytesIO(content))
        return _compute_pixel_checksum(image) == entries.get("pixels")
    except (OSError, SyntaxError):
        return True  # The output is damaged, so replacing it loses nothing.


def _read_png_entries(content: FileContent) -> dict[str, Any] | None:
    try:
        entries = json.loads(PngImagePlugin.PngImageFile(io.BytesIO(content)).info[_PNG_KEY])
    except (OSError, SyntaxError, KeyError, ValueError):
        return None
    return entries if isinstance(entries, dict) else None


def _hash_source(source: str, salt: str) -> str:
    return compute_hash(f"{salt}{get_real_path(source)}".encode(errors="surrogateescape"))


def _compute_pixel_checksum(image: Image.Image) -> int:
    return zlib.crc32(bytes(image.getpalette() or ()), zlib.crc32(image.tobytes()))


def _compute_content_checksum(marker: re.Match[bytes]) -> str:
    """Hash the file that holds `marker`, except for the marker's checksum field."""
    with memoryview(marker.string) as content:
        digest = hashlib.sha256(content[: marker.start(4)])
        digest.update(content[marker.end(4) :])
    return digest.hexdigest()[:_HASH_LENGTH]
