"""Identifying the format of an image file, and rejecting by name what Pillow would misread."""

import io
import re
from contextlib import suppress
from typing import Any, BinaryIO

from PIL import Image
from PIL.ExifTags import Base as Tag

from skinmask.io.boxes import find_box
from skinmask.io.heif import HeicImageFile, validate_item_extents
from skinmask.io.isolated_pillow import import_pillow_module
from skinmask.io.source_bytes import read_source_bytes
from skinmask.io.tiff import (
    RAW_MESSAGE,
    describe_unsupported_tiff,
    get_tiff_tags,
    read_tiff_tags,
    validate_tiff,
)
from skinmask.limits import validate_image_size

# Pillow supports more formats, but some of those start other programs or are not photographic.
_PLUGINS = {
    "JPEG": "Jpeg", "PNG": "Png", "BMP": "Bmp", "GIF": "Gif", "PPM": "Ppm", "WEBP": "WebP",
    "TIFF": "Tiff", "AVIF": "Avif", "JPEG2000": "Jpeg2K", "QOI": "Qoi",
}  # fmt: skip
_HEADER_BYTES = 1024
_HEIC_SIGNATURE = re.compile(rb"(?s)....ftyp(hei[cxms]|hev[cx]|mif1|msf1)(?!.{,52}avi[fs])")
_CANON_RAW_SIGNATURE = re.compile(rb"(?s)II\*\0....CR\x02\0|....ftypcrx ")
_VIDEO_SIGNATURE = re.compile(
    rb"""(?sx)
      ....(ftyp|moov|mdat|wide|free)                     # MP4, QuickTime
    | \x1a\x45\xdf\xa3 | \x30\x26\xb2\x75 | \x06\x0e\x2b\x34  # Matroska, ASF, MXF
    | RIFF....AVI | FLV\x01 | OggS | DKIF | YUV4MPEG2
    | \0\0\0?\x01                                        # MPEG program stream, raw H.26x
    | (G.{187}){4} | (....G.{187}){4}                    # MPEG transport streams
    """
)
_JPEG2000_CODESTREAM_SIGNATURE = b"\xff\x4f\xff\x51"


def open_image_file(file: Any) -> Image.Image:
    """Return the undecoded image in a binary file or in bytes, or raise `ValueError`."""
    if not isinstance(file, io.IOBase):
        file = io.BytesIO(file)
    elif not file.seekable():
        file = io.BytesIO(file.read())
    if not (header := file.read(_HEADER_BYTES)):
        raise ValueError("the file is empty")
    file.seek(0)
    if _CANON_RAW_SIGNATURE.match(header):
        raise ValueError(RAW_MESSAGE)
    if _HEIC_SIGNATURE.match(header):
        return HeicImageFile(file)
    for image_format, plugin in _PLUGINS.items():
        import_pillow_module(f"{plugin}ImagePlugin")
        factory, accept = import_pillow_module("Image").OPEN[image_format]
        if accept(header):
            try:
                return factory(file)
            except (OSError, SyntaxError) as error:
                raise ValueError(_describe_failure(image_format, file, error)) from error
    if _VIDEO_SIGNATURE.match(header):
        raise ValueError("a video, not an image; use segment_video")
    with suppress(SyntaxError):  # TGA has no signature.
        return import_pillow_module("TgaImagePlugin").TgaImageFile(file)
    raise ValueError("not an image in a supported format")


def validate_header(image: Image.Image) -> None:
    """Raise `ValueError` if `image` has an invalid size, or would silently decode wrongly."""
    if 0 in image.size:
        raise ValueError(f"image is empty: its size is {image.width}x{image.height}")
    validate_image_size(*image.size)
    if image.format == "TIFF":
        validate_tiff(get_tiff_tags(image))
    elif image.format == "HEIF":
        validate_item_extents(read_source_bytes(image))
    elif image.format == "JPEG2000":
        _validate_jpeg2000_depth(read_source_bytes(image), image.mode)


def _describe_failure(image_format: str, file: BinaryIO, error: Exception) -> str:
    if image_format == "TIFF" and Tag.ImageWidth in (tags := read_tiff_tags(file)):
        return describe_unsupported_tiff(tags)
    return f"a damaged or unsupported {image_format} file: {error}"


def _validate_jpeg2000_depth(data: bytes, mode: str) -> None:
    """Pillow shifts samples to the depth of `mode`: deeper ones overflow, shallower ones darken."""
    is_codestream = data.startswith(_JPEG2000_CODESTREAM_SIGNATURE)
    codestream = data if is_codestream else find_box(data, b"jp2c")
    component_count = int.from_bytes(codestream[40:42])
    for depth_code in codestream[42 : 42 + 3 * component_count : 3]:
        depth = (depth_code & 0x7F) + 1
        if not 8 <= depth <= (16 if mode == "I;16" else 8):
            layout = f"{depth}-bit {'gray' if component_count == 1 else mode}"
            raise ValueError(f"a {layout} JPEG 2000 file is unsupported; convert it to PNG first")
