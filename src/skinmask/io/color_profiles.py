"""The color space that an image file declares."""

import io
import logging
import re
import struct
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms

from skinmask.color.encoding import ADOBE_RGB, HDR_TRANSFERS, ColorEncoding
from skinmask.io.boxes import find_box
from skinmask.io.heif import read_primary_properties
from skinmask.io.orientation import EXIF_ERRORS
from skinmask.io.source_bytes import read_source_bytes

_logger = logging.getLogger(__name__)

_ICC_SPACES = {"RGB": b"RGB ", "L": b"GRAY", "CMYK": b"CMYK"}
_ICC_CODE_POINTS = re.compile(rb"(?s)cicp\0\0\0\0(.)(.)\0[\0\1]")
_NCLX_CODE_POINTS = re.compile(rb"(?s)colrnclx(..)(..)")
_UNSUPPORTED_TRANSFERS = {9: "logarithmic", 10: "logarithmic", 17: "SMPTE ST 428"}
_XYZ_PRIMARIES = 10
_JPEG2000_COLOR_SPACES = {12: "CMYK", 16: "sRGB", 17: "gray", 18: "sYCC"}
_EXIF_SRGB, _EXIF_ADOBE_RGB = 1, 2  # The second is not in the standard, but cameras write it.
# Parsing is slow, so EXIF is first searched for the DCF index and for the entry ColorSpace=2.
_ADOBE_RGB_MARKERS = (b"R03", b"\xa0\1\0\3\0\0\0\1\0\2", b"\1\xa0\3\0\1\0\0\0\2\0")


def read_color_encoding(image: Image.Image) -> ColorEncoding | None:
    """Return the H.273 code points of a file, which Pillow discards; raise if unsupported."""
    encoding = _read_png_encoding(image) if image.format == "PNG" else _read_heif_encoding(image)
    profile_encoding = _search_code_points(_ICC_CODE_POINTS, image.info.get("icc_profile") or b"")
    for primaries, transfer in filter(None, (encoding, profile_encoding)):
        if transfer in HDR_TRANSFERS:
            raise ValueError(f"an HDR image ({HDR_TRANSFERS[transfer]}); export it as SDR first")
        if transfer in _UNSUPPORTED_TRANSFERS or primaries == _XYZ_PRIMARIES:
            name = _UNSUPPORTED_TRANSFERS.get(transfer, "CIE XYZ")
            raise ValueError(f"the {name} color encoding is unsupported; export it as sRGB first")
    return encoding


def read_exif_encoding(image: Image.Image) -> ColorEncoding | None:
    """Return Adobe RGB if EXIF declares it, as cameras do instead of a profile (DCF 2.0)."""
    data = image.info.get("exif")
    has_no_marker = data and not any(marker in data for marker in _ADOBE_RGB_MARKERS)
    if has_no_marker or image.mode == "CMYK" or "srgb" in image.info:
        return None
    try:
        exif = image.getexif()
        color_space = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace)
        if color_space == _EXIF_SRGB:
            return None
        is_adobe_rgb = (
            color_space == _EXIF_ADOBE_RGB
            or exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
        )
    except EXIF_ERRORS:
        return None
    return ADOBE_RGB if is_adobe_rgb else None


def read_icc_profile(image: Image.Image) -> bytes | None:
    """Return the embedded profile. Pillow ignores the color specification of a JP2 file."""
    if image.format == "JPEG2000":
        specification = find_box(find_box(read_source_bytes(image), b"jp2h"), b"colr")
        method, content = int.from_bytes(specification[:1]), specification[3:]
        if method in (2, 3):
            return content
        if method == 1 and (code := int.from_bytes(content[:4])) not in _JPEG2000_COLOR_SPACES:
            names = ", ".join(_JPEG2000_COLOR_SPACES.values())
            raise ValueError(f"the JPEG 2000 color space {code} is none of {names}")
    return image.info.get("icc_profile")


@lru_cache(maxsize=16)
def build_srgb_transform(profile: bytes, mode: str) -> Callable[[Image.Image], Image.Image] | None:
    """Return the conversion from an ICC profile to sRGB, or None if there is none to apply."""
    if profile[16:20] != _ICC_SPACES[mode]:  # Editors leave RGB profiles on gray images.
        return None
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError) as error:
        _logger.warning("assuming sRGB for a damaged ICC profile: %s", error)
        return None
    if mode == "RGB":
        samples = (np.indices((6, 6, 6)).reshape(3, 1, -1).T * 51).astype(np.uint8)
        converted = np.asarray(transform.apply(Image.fromarray(samples))).astype(int)
        if np.abs(converted - samples).max() <= 1:
            return None
    return transform.apply


def _read_png_encoding(image: Image.Image) -> ColorEncoding | None:
    tiles = getattr(image, "tile", None)
    data, offset = read_source_bytes(image, tiles[0].offset if tiles else -1), 8
    while offset + 12 <= len(data):
        size, name = struct.unpack_from(">I4s", data, offset)
        if name == b"cICP":
            primaries, transfer, _, is_full_range = data[offset + 8 : offset + 12]
            if not is_full_range and transfer not in HDR_TRANSFERS:
                raise ValueError("a narrow-range PNG is unsupported; export it in full range first")
            return ColorEncoding(primaries, transfer)
        if name == b"IDAT":
            break
        offset += size + 12
    return None


def _read_heif_encoding(image: Image.Image) -> ColorEncoding | None:
    if nclx := image.info.get("nclx_profile"):
        return ColorEncoding(nclx["color_primaries"], nclx["transfer_characteristics"])
    colors = [payload for name, payload in read_primary_properties(image) if name == b"colr"]
    if not colors and image.format == "AVIF":  # A grid's tiles, or a track, may have the box.
        return _search_code_points(_NCLX_CODE_POINTS, read_source_bytes(image))
    payload = next((payload for payload in colors if payload.startswith(b"nclx")), None)
    return ColorEncoding(*struct.unpack_from(">HH", payload, 4)) if payload else None


def _search_code_points(pattern: re.Pattern[bytes], data: bytes) -> ColorEncoding | None:
    match = pattern.search(data)
    return ColorEncoding(*map(int.from_bytes, match.groups())) if match else None
