"""The boxes of the ISO base media file format, which HEIC, AVIF and JPEG 2000 files consist of."""

import io
import struct
from collections.abc import Iterator
from typing import TypeAlias

Box: TypeAlias = tuple[bytes, bytes]  # The type and the payload.


def iterate_boxes(data: bytes) -> Iterator[Box]:
    """Yield the consecutive boxes in `data`."""
    offset = 0
    while offset + 8 <= len(data):
        size, box_type = struct.unpack_from(">I4s", data, offset)
        start = offset + 8
        if size == 1:  # A 64-bit size follows.
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        offset = offset + size if size else len(data)
        yield box_type, data[start:offset]


def find_box(data: bytes, box_type: bytes) -> bytes:
    """Return the payload of the first box of `box_type` in `data`, or b"" if there is none."""
    return next((payload for name, payload in iterate_boxes(data) if name == box_type), b"")


class FullBoxReader:
    """A sequential reader of a payload that starts with a version and flags."""

    def __init__(self, payload: bytes) -> None:
        self._stream = io.BytesIO(payload)
        self.version, self.flags = self.read_uint(1), self.read_uint(3)

    def read_uint(self, byte_count: int) -> int:
        if len(field := self._stream.read(byte_count)) < byte_count:
            raise ValueError("the file is truncated, or its header is damaged")
        return int.from_bytes(field)
