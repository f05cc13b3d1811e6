"""The meaning of decoded samples, where a Pillow mode alone does not convey it."""

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from skinmask.io.source_bytes import read_source_bytes
from skinmask.io.tiff import describe_unsupported_tiff, get_tiff_tags

_WHITE_IS_ZERO = 0
_SIGNED_INTEGER = 2
_TGA_FOOTER_SIGNATURE = b"TRUEVISION-XFILE.\0"
_TGA_ATTRIBUTES_TYPE_OFFSET = 494  # In the extension area; the types 0 to 2 are not alpha.


def get_gray_range(image: Image.Image) -> tuple[int, int] | None:
    """Return the values of black and white in a gray image of more than 8 bits, or else None."""
    tags = get_tiff_tags(image)
    # Pillow scales a PGM to 16 bits, although it gives it the 32-bit mode.
    has_unknown_range = image.mode == "I" and image.format != "PPM"
    if tags and (has_unknown_range or _SIGNED_INTEGER in tags.get(Tag.SampleFormat, ())):
        raise ValueError(describe_unsupported_tiff(tags))
    if has_unknown_range:
        raise ValueError("mode I (32-bit integers) has no defined range; convert it to L or I;16")
    if image.mode[0] not in "IF":
        return None
    white = 1 if image.mode == "F" else 2 ** tags.get(Tag.BitsPerSample, (16,))[0] - 1
    return (white, 0) if tags.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO else (0, white)


def scale_to_8_bits(image: Image.Image, black: int, white: int) -> Image.Image:
    """Scale deep gray to the mode L or LA. Pillow's own conversion would clip it."""
    values = np.asarray(image)
    if image.mode == "F" and not 0 <= values.min() <= values.max() <= 1:
        raise ValueError("a floating-point image with values outside 0..1 has no defined range")
    scale = np.float32(255 / (white - black))
    gray = Image.fromarray((values * scale + (0.5 - black * scale)).astype(np.uint8))
    if (transparent_value := image.info.get("transparency")) is not None:
        gray.putalpha(Image.fromarray((values != transparent_value) * np.uint8(255)))
    return gray


def correct_samples(image: Image.Image, source: Image.Image) -> Image.Image:
    """Return `image`, the pixels of `source`, with the palette and alpha that the file means."""
    palette = get_tiff_tags(source).get(Tag.ColorMap) if image.mode == "P" else None
    if palette and max(palette) < 256:
        image = image.copy()  # libtiff too takes such a palette for 8 bits instead of 16.
        image.putpalette(bytes(palette), "RGB;L")
    key = image.info.get("transparency")
    if image.mode == "RGB" and isinstance(key, tuple) and max(key) > 255:
        # Pillow keeps the high bytes of a 16-bit PNG's pixels, but would compare the low ones.
        image.info["transparency"] = tuple(value >> 8 for value in key)
    if source.format == "TGA" and image.has_transparency_data and not _has_tga_alpha(source):
        return image.convert("L" if image.mode == "LA" else "RGB")
    return image.convert(image.mode.upper()) if image.mode in ("La", "RGBa") else image


def _has_tga_alpha(image: Image.Image) -> bool:
    if not (data := read_source_bytes(image)):
        return image.getbbox() is not None  # Without the header, alpha 0 throughout is padding.
    if data.endswith(_TGA_FOOTER_SIGNATURE) and (offset := int.from_bytes(data[-26:-22], "little")):
        return int.from_bytes(data[offset + _TGA_ATTRIBUTES_TYPE_OFFSET :][:1]) > 2
    palette_depth, alpha_depth = data[7], data[17] & 0xF
    return alpha_depth > 0 or (image.mode == "P" and palette_depth == 32)
