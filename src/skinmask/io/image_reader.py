"""Decoding image files to upright sRGB."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from skinmask.array_types import PathLike, PixelArray
from skinmask.color.encoding import ColorEncoding
from skinmask.color.srgb import convert_to_srgb
from skinmask.errors import MissingExtraError, ReadError, format_error
from skinmask.io.color_profiles import (
    build_srgb_transform,
    read_color_encoding,
    read_exif_encoding,
    read_icc_profile,
)
from skinmask.io.heif import crop_to_clean_aperture, read_heic_orientation
from skinmask.io.image_formats import open_image_file, validate_header
from skinmask.io.isolated_pillow import isolate_image
from skinmask.io.orientation import apply_orientation, read_exif_orientation
from skinmask.io.samples import correct_samples, get_gray_range, scale_to_8_bits
from skinmask.io.source_bytes import load_keeping_source
from skinmask.parallel.pool import parallel_for

ImageSource: TypeAlias = PathLike | bytes | bytearray | memoryview

_STRIP_PIXELS = 1 << 18


@dataclass(frozen=True)
class DecodedImage:
    """The pixels of an image file, and what is needed to write a result that matches the file.

    Attributes:
        pixels: Upright sRGB, (H, W, 3) uint8, or (H, W, 4) if any pixel is not opaque.
        orientation: The EXIF orientation in which the pixels were stored.
        icc_profile: The file's RGB profile, if the pixels were converted from it.
        original_rgb: With `icc_profile`, the upright pixels before that conversion.
    """

    pixels: PixelArray
    orientation: int = 1
    icc_profile: bytes | None = None
    original_rgb: PixelArray | None = None


def read_image(source: ImageSource) -> PixelArray:
    """Decode an image file, applying its orientation and color profile.

    Args:
        source: The path or the bytes of the file.

    Returns:
        Upright sRGB as uint8: (H, W, 3), or (H, W, 4) if any pixel is not opaque.

    Raises:
        ReadError: The file is damaged, unsupported, HDR, a video or over 250 megapixels.
        MissingExtraError: The file is HEIC and the `heic` extra is not installed.
        OSError: The file cannot be opened.
    """
    return decode_image(source).pixels


def decode_image(source: ImageSource | Image.Image) -> DecodedImage:
    """Decode a file, or convert a Pillow image by the same rules without changing it."""
    with open_image(source) as (image, encoding):
        return _convert_image(image, encoding)


@contextmanager
def open_image(
    source: ImageSource | Image.Image,
) -> Iterator[tuple[Image.Image, ColorEncoding | None]]:
    """Yield an image whose header is validated; raise any error in the block as a `ReadError`."""
    filename = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    with nullcontext(source) if filename is None else Path(filename).open("rb") as content:
        try:
            image = content if isinstance(content, Image.Image) else open_image_file(content)
            validate_header(image)
            yield image, read_color_encoding(image)
        except (MissingExtraError, MemoryError):
            raise
        except Exception as error:  # Decoders raise almost any type on damaged input.
            raise ReadError(format_error(error), filename) from error


def load_upright(source: Image.Image) -> tuple[Image.Image, int]:
    """Return the upright image, with unscaled values, and the EXIF orientation it was stored in."""
    # Loading a TIFF makes it upright and removes its tag; libheif makes a HEIC upright too.
    applied_orientation = read_exif_orientation(source) if source.format == "TIFF" else 1
    if source.format == "HEIF":
        applied_orientation = read_heic_orientation(source)
    load_keeping_source(source)
    image = correct_samples(isolate_image(source), source)
    if source.format == "AVIF":
        image = crop_to_clean_aperture(image, source)
    if (orientation := read_exif_orientation(source)) == 1:
        return image, applied_orientation
    return apply_orientation(image, orientation), orientation


def _convert_image(source: Image.Image, encoding: ColorEncoding | None) -> DecodedImage:
    """Decode, then convert in strips, which fit in the CPU cache and run in parallel."""
    gray_range = get_gray_range(source)
    image, orientation = load_upright(source)
    is_gray = gray_range or image.mode in ("1", "L", "LA")
    mode = "L" if is_gray else "CMYK" if image.mode == "CMYK" else "RGB"
    profile = read_icc_profile(source)
    transform = build_srgb_transform(profile, mode) if profile else None
    width, height = image.size
    pixels = np.empty((height, width, 3), np.uint8)
    alpha = np.empty((height, width), np.uint8) if image.has_transparency_data else None
    original_rgb = np.empty_like(pixels) if transform and mode == "RGB" else None

    def convert_strip(start: int, stop: int) -> None:
        strip: Any = image.crop((0, start, width, stop))
        strip = scale_to_8_bits(strip, *gray_range) if gray_range else strip
        if alpha is not None:
            strip = strip.convert("RGBA")
            alpha[start:stop] = strip.getchannel("A")
        strip = strip if strip.mode == mode else strip.convert(mode)
        if original_rgb is not None:
            original_rgb[start:stop] = strip
        strip = transform(strip) if transform else strip
        pixels[start:stop] = strip if strip.mode == "RGB" else strip.convert("RGB")

    ns_per_row, strip_height = width * (20 if transform else 1), max(1, _STRIP_PIXELS // width)
    parallel_for(convert_strip, height, ns_per_item=ns_per_row, max_chunk_size=strip_height)
    encoding = None if profile else encoding or read_exif_encoding(source)
    if encoding and not encoding.is_srgb:
        pixels = convert_to_srgb(pixels, encoding)
    if alpha is not None and alpha.min() < 255:
        pixels = np.dstack([pixels, alpha])
    return DecodedImage(
        pixels, orientation, None if original_rgb is None else profile, original_rgb
    )
