"""Encoding result images. No metadata of the input is copied, except a requested ICC profile."""

import base64
import io
import zlib
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from skinmask.array_types import Array, PathLike, PixelArray
from skinmask.config.output import NPY_LABELS
from skinmask.errors import OptionError
from skinmask.io.orientation import revert_orientation
from skinmask.io.paths import get_suffix, normalize_path
from skinmask.output.policy import write_output
from skinmask.output.provenance import Provenance, seal_marker

_JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}
_TIFF = {"format": "TIFF", "compression": "tiff_adobe_deflate"}
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 1, "compress_type": zlib.Z_RLE},
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".webp": {"format": "WEBP", "lossless": True, "exact": True, "method": 0},
    ".bmp": {"format": "BMP"},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
}
_EXCLUDED_FORMATS = {"mask": ("JPEG",), "probability": ("JPEG",), "cutout": ("JPEG", "BMP")}
_LABEL_SUFFIXES = {"labels": [".png", ".npy"], NPY_LABELS: [".npy"]}
_PNG_IGNORE_LABEL = 65535  # -1 as uint16.


class OutputImage(NamedTuple):
    """Upright uint8 pixels with an ICC profile, indices into an (N, 3) palette, or int32 labels."""

    pixels: Array
    icc_profile: bytes | None = None
    palette: PixelArray | None = None


def validate_format(suffix: str, kind: str) -> None:
    """Raise `OptionError` unless a file with `suffix` can hold an output of `kind`."""
    excluded = _EXCLUDED_FORMATS.get(kind, ())
    suffixes = [key for key, value in _SAVE_OPTIONS.items() if value["format"] not in excluded]
    if suffix not in (suffixes := _LABEL_SUFFIXES.get(kind, suffixes)):
        raise OptionError(f"'{kind}' cannot be saved as '{suffix}'; use {', '.join(suffixes)}")


def encode_image(
    output: OutputImage, suffix: str, provenance: Provenance, orientation: int = 1
) -> bytes:
    """Return a file in the format of `suffix`, with its pixels stored in the EXIF `orientation`."""
    marker, file = provenance.to_marker(), io.BytesIO()
    if suffix == ".npy":  # NumPy ignores trailing bytes.
        np.save(file, output.pixels)
        return seal_content(file.getvalue() + marker.encode())
    image = revert_orientation(_convert_to_pillow(output, suffix), orientation)
    options = dict(_SAVE_OPTIONS[suffix])
    if output.icc_profile:
        options["icc_profile"] = output.icc_profile
    if suffix == ".png":
        image.save(file, pnginfo=provenance.to_png_info(image), **options)
        return file.getvalue()
    if suffix == ".webp":
        options["xmp"] = f'<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="{marker}"/>'.encode()
    image.save(file, comment=marker, description=marker, **options)  # For JPEG and for TIFF.
    if suffix == ".bmp":  # It has no comment field, but readers ignore trailing bytes.
        file.write(marker.encode())
    return seal_content(file.getvalue())


def _convert_to_pillow(output: OutputImage, suffix: str) -> Image.Image:
    if output.pixels.dtype == np.int32:
        if output.pixels.max() >= _PNG_IGNORE_LABEL:
            raise ValueError(f"a PNG stores at most {_PNG_IGNORE_LABEL} labels; save more as .npy")
        return Image.fromarray(output.pixels.astype(np.uint16))
    image = Image.fromarray(output.pixels)
    if output.palette is None:
        return image
    image.putpalette(output.palette.tobytes())
    return image if suffix == ".png" else image.convert("RGB")


def save_image(path: PathLike, output: OutputImage, kind: str, overwrite: bool) -> None:
    """Write an output of `kind` to a path that the user chose, subject to the overwrite policy."""
    path = normalize_path(path)
    validate_format(suffix := get_suffix(path), kind)
    # The input hash matches no file, so that no directory job takes this for its own result.
    write_output(path, encode_image(output, suffix, Provenance(input_hash="0")), overwrite)


def encode_preview(pixels: PixelArray) -> bytes:
    """Return a PNG for display in a notebook."""
    return encode_image(OutputImage(pixels), ".png", Provenance())


def seal_content(content: bytes) -> bytes:
    """Return `content` with the checksum of its provenance marker filled in."""
    seal_marker(sealed := bytearray(content))
    return bytes(sealed)


def to_data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def to_jpeg_url(pixels: PixelArray) -> str:
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=88)
    return to_data_url("image/jpeg", file.getvalue())
