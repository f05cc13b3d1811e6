"""Tiles: the parts of a full-resolution image that the client requests for display."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from PIL import Image

from skinmask.array_types import PixelArray


@dataclass(frozen=True)
class Tile:
    """A box of image pixels, reduced by `step` along each axis. `step` is a power of two."""

    top: int
    left: int
    bottom: int
    right: int
    step: int

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> Self:
        return cls(**{name: int(value) for name, value in query.items()})

    def encode(self, pixels: PixelArray) -> tuple[bytes, str]:
        """Return this tile of `pixels` as a file, and its media type. At step 1 it is lossless."""
        height, width = pixels.shape[:2]
        if not (0 <= self.top < self.bottom <= height and 0 <= self.left < self.right <= width):
            raise ValueError(f"{self} is not within the {width}x{height} image")
        if self.step < 1 or self.step.bit_count() != 1:
            raise ValueError(f"step must be a power of two, not {self.step}")
        # Averaging 2x2 samples, not every pixel, makes the time independent of the image size.
        stride, file = max(self.step // 2, 1), io.BytesIO()
        rows, columns = slice(self.top, self.bottom, stride), slice(self.left, self.right, stride)
        image = Image.fromarray(pixels[rows, columns]).reduce(self.step // stride)
        if self.step > 1 and image.mode == "RGB":
            image.save(file, "JPEG", quality=92, subsampling=0)
            return file.getvalue(), "image/jpeg"
        image.save(file, "PNG", compress_level=0)  # Compression is slower than a loopback socket.
        return file.getvalue(), "image/png"
