"""The sample layouts of TIFF files."""

import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from skinmask.io.isolated_pillow import import_pillow_module

TiffTags: TypeAlias = Mapping[int, Any]

RAW_MESSAGE = "a camera RAW file; convert it to JPEG or TIFF first"

_SAMPLE_FORMATS = {1: "unsigned integer", 2: "signed integer", 3: "floating-point"}
_LAYOUT_TAGS = (
    Tag.SamplesPerPixel,
    Tag.ExtraSamples,
    Tag.PhotometricInterpretation,
    Tag.PlanarConfiguration,
    Tag.Compression,
)
_CMYK, _YCBCR = 5, 6
_SEPARATE_PLANES = 2
_PREMULTIPLIED_ALPHA = 1
_JFIF_YCBCR_TAGS = {
    Tag.YCbCrCoefficients: (0.299, 0.587, 0.114),
    Tag.YCbCrSubSampling: (1, 1),
    Tag.ReferenceBlackWhite: (0, 255, 128, 255, 128, 255),
}
_RAW_PHOTOMETRICS = (32803, 34892)  # A color filter array, and linear RAW.


def get_tiff_tags(image: Image.Image) -> TiffTags:
    """Return the tags of a TIFF image; none for any other image."""
    return getattr(image, "tag_v2", {})


def read_tiff_tags(file: BinaryIO) -> TiffTags:
    """Return the tags of the first image in a TIFF file that Pillow could not open."""
    file.seek(0)
    header = file.read(16)
    with suppress(SyntaxError, struct.error):
        tags = import_pillow_module("TiffImagePlugin").ImageFileDirectory_v2(
            header if b"+" in header[2:4] else header[:8]  # BigTIFF has the longer header.
        )
        file.seek(tags.next)
        tags.load(file)
        return tags
    return {}


def validate_tiff(tags: TiffTags) -> None:
    """Raise `ValueError` if Pillow opens a file with these tags but cannot decode it correctly."""
    is_uncompressed = tags.get(Tag.Compression, 1) == 1  # Otherwise libtiff decodes the file.
    if _is_camera_raw(tags) or (is_uncompressed and _needs_libtiff(tags)):
        raise ValueError(describe_unsupported_tiff(tags))


def describe_unsupported_tiff(tags: TiffTags) -> str:
    """Return an error message that names the layout of a TIFF file."""
    if _is_camera_raw(tags):
        return RAW_MESSAGE
    depth = tags.get(Tag.BitsPerSample, (1,))[0]
    sample_format = _SAMPLE_FORMATS.get(tags.get(Tag.SampleFormat, (1,))[0], "complex or untyped")
    details = ", ".join(f"{tag.name}={tags[tag]}" for tag in _LAYOUT_TAGS if tag in tags)
    return (
        f"a TIFF file with {depth}-bit {sample_format} samples ({details}) is unsupported; "
        "convert it to 8- or 16-bit RGB first"
    )


def _needs_libtiff(tags: TiffTags) -> bool:
    photometric = tags.get(Tag.PhotometricInterpretation)
    if tags.get(Tag.SamplesPerPixel, 1) == 1:
        return False
    if tags.get(Tag.PlanarConfiguration) == _SEPARATE_PLANES:
        is_premultiplied = _PREMULTIPLIED_ALPHA in tags.get(Tag.ExtraSamples, ())
        is_deep_cmyk = photometric == _CMYK and tags[Tag.BitsPerSample][0] > 8
        return is_premultiplied or is_deep_cmyk or photometric == _YCBCR
    with suppress(ValueError):  # Pillow reads long tags on demand, and the file may be closed.
        return photometric == _YCBCR and not all(
            np.allclose(np.array(tags.get(tag, default), float), default, atol=1e-3)
            for tag, default in _JFIF_YCBCR_TAGS.items()
        )
    return False


def _is_camera_raw(tags: TiffTags) -> bool:
    is_preview = tags.get(Tag.NewSubfileType, 0) & 1
    photometric = tags.get(Tag.PhotometricInterpretation)
    return bool(is_preview) or Tag.DNGVersion in tags or photometric in _RAW_PHOTOMETRICS
