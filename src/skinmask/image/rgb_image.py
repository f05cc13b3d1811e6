"""The one validated image type to which every input is converted."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from PIL import Image

from skinmask.array_types import Array, MaskArray, PathLike, PixelArray, Shape, get_read_only_view
from skinmask.buffer_pool import allocate_pooled
from skinmask.errors import OptionError
from skinmask.image.conversion import (
    ACCEPTED_ARRAYS,
    TRANSPARENT_LEVEL,
    convert_array,
    convert_to_bool,
    validate_array,
)
from skinmask.image.tint import UNCHANGED, tint_classes
from skinmask.io.image_reader import DecodedImage, decode_image

ImageLike: TypeAlias = "PathLike | bytes | Image.Image | Array | RGBImage"


@dataclass(frozen=True, eq=False)
class RGBImage:
    """An upright sRGB image.

    Attributes:
        rgb: (H, W, 3) uint8, C-contiguous and read-only.
        alpha: (H, W) uint8, or None if the image is opaque.
        source: The decoded file, if the image came from one.
    """

    rgb: PixelArray
    alpha: PixelArray | None = None
    source: DecodedImage | None = None

    @cached_property
    def transparent_mask(self) -> MaskArray | None:
        """The (H, W) mask of the pixels with alpha 0, or None if there are none."""
        if self.alpha is None or self.alpha.min() > 0:
            return None
        return np.logical_not(self.alpha, allocate_pooled(self.shape, np.bool_))

    @property
    def shape(self) -> Shape:
        return self.rgb.shape[:2]

    @property
    def pixel_count(self) -> int:
        return self.rgb.size // 3

    @property
    def has_visible_pixels(self) -> bool:
        return self.transparent_mask is None or not self.transparent_mask.all()

    def fill_transparent(self, plane: Array, value: int) -> None:
        """Set the pixels of the (H, W) `plane` to `value` where the image is fully transparent."""
        if self.transparent_mask is not None:
            np.copyto(plane, plane.dtype.type(value), where=self.transparent_mask)

    def apply_mask(self, mask: Array) -> "RGBImage":
        """Return this image, made fully transparent outside the (H, W) `mask`."""
        if (mask := convert_to_bool(mask, "mask")).shape != self.shape:
            raise ValueError(f"mask must be shaped {self.shape} like image, not {mask.shape}")
        rgb = tint_classes(self.rgb, mask, (0, *(TRANSPARENT_LEVEL,) * 3), UNCHANGED)
        alpha = np.multiply(mask, np.uint8(255) if self.alpha is None else self.alpha, order="C")
        return RGBImage(get_read_only_view(rgb), alpha)

    @classmethod
    def from_image(
        cls, image: ImageLike, channels: str = "rgb", *, copy: bool = False
    ) -> "RGBImage":
        """Validate and convert any accepted image.

        With `copy`, the result never shares memory with an array that its owner might change.
        """
        if channels not in ("rgb", "bgr"):
            raise OptionError(f"must be rgb or bgr, not {channels!r}", "channels")
        if isinstance(image, RGBImage):
            return image
        if isinstance(image, np.ndarray):
            array, source = validate_array(np.asarray(image)), None
        elif not isinstance(
            image, str | os.PathLike | bytes | bytearray | memoryview | Image.Image
        ):
            raise TypeError(
                f"image must be a path, bytes, a Pillow image or an array ({ACCEPTED_ARRAYS}), "
                f"not {type(image).__name__}"
            )
        elif channels == "bgr":
            raise OptionError("bgr applies only to NumPy arrays", "channels")
        else:
            source = decode_image(image)
            array, copy = source.pixels, False
        is_packed = array.shape[2] == 3 and array.dtype.char == "B" and array.flags.c_contiguous
        if is_packed and channels == "rgb" and not copy:
            return cls(get_read_only_view(array), None, source)
        rgb, alpha = convert_array(array, is_bgr=channels == "bgr")
        return cls(get_read_only_view(rgb), alpha, source)
