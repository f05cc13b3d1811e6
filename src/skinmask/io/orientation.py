"""EXIF orientations."""

import struct

from PIL import ExifTags, Image

# What Pillow raises for damaged EXIF, which viewers ignore.
EXIF_ERRORS = (AttributeError, KeyError, OSError, SyntaxError, TypeError, ValueError, struct.error)

# The operation that makes a stored image upright, by EXIF orientation.
TRANSPOSITIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_INVERSE_ORIENTATIONS = {6: 8, 8: 6}  # Every other orientation is its own inverse.


def read_exif_orientation(image: Image.Image) -> int:
    """Return the orientation tag of `image`, or 1 if it is absent or invalid."""
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except EXIF_ERRORS:
        return 1
    return orientation if orientation in TRANSPOSITIONS else 1


def apply_orientation(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(TRANSPOSITIONS[orientation]) if orientation in TRANSPOSITIONS else image


def revert_orientation(image: Image.Image, orientation: int) -> Image.Image:
    return apply_orientation(image, _INVERSE_ORIENTATIONS.get(orientation, orientation))
