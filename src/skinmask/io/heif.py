"""The HEIF container (ISO/IEC 23008-12) of HEIC and AVIF files."""

import math
import struct
from fractions import Fraction
from typing import Any

from PIL import Image

from skinmask.io.boxes import Box, FullBoxReader, find_box, iterate_boxes
from skinmask.io.isolated_pillow import import_pillow_module
from skinmask.io.source_bytes import read_source_bytes
from skinmask.optional import require_extra

# EXIF orientations by `imir` payload (none, top to bottom, left to right) and by `irot` angle.
_ORIENTATIONS = {None: (1, 8, 3, 6), 0: (4, 5, 2, 7), 1: (2, 7, 4, 5)}

_ImageFile: Any = import_pillow_module("ImageFile").ImageFile


class HeicImageFile(_ImageFile):
    """The upright primary image of a HEIC file.

    pillow-heif's own plugin returns black for a damaged file if the host tolerates truncation.
    """

    format = "HEIF"

    def _open(self) -> None:
        with require_extra("heic", "Reading HEIC"):
            from pillow_heif import open_heif, set_orientation
        self._heif = open_heif(self.fp, remove_stride=False)
        self._size, self._mode, self.info = self._heif.size, self._heif.mode, self._heif.info
        set_orientation(self.info)  # This resets the EXIF tag, which is only informative in HEIF.

    def load(self) -> Any:
        if self._im is None:
            self.im = self._heif.to_pillow().im
            self._size = self.im.size
            del self._heif
        return Image.Image.load(self)


def read_primary_properties(image: Image.Image) -> list[Box]:
    """Return the properties of the primary item; none for another format or without the file."""
    if image.format not in ("AVIF", "HEIF"):
        return []
    meta = find_box(read_source_bytes(image), b"meta")[4:]
    if not (primary_id := find_box(meta, b"pitm")[4:]):
        return []
    container = find_box(meta, b"iprp")
    properties = dict(enumerate(iterate_boxes(find_box(container, b"ipco")), start=1))
    reader = FullBoxReader(find_box(container, b"ipma"))
    index_size, index_mask = (2, 0x7FFF) if reader.flags & 1 else (1, 0x7F)
    for _ in range(reader.read_uint(4)):
        item_id = reader.read_uint(4 if reader.version else 2)
        indices = [reader.read_uint(index_size) & index_mask for _ in range(reader.read_uint(1))]
        if item_id == int.from_bytes(primary_id):
            return [properties[index] for index in indices if index in properties]
    return []


def read_heic_orientation(image: Image.Image) -> int:
    """Return the EXIF equivalent of the transformations that libheif applies. It ignores EXIF."""
    properties = dict(read_primary_properties(image))
    mirror_axis = properties[b"imir"][0] & 1 if b"imir" in properties else None
    return _ORIENTATIONS[mirror_axis][properties.get(b"irot", b"\0")[0] & 3]


def crop_to_clean_aperture(image: Image.Image, source: Image.Image) -> Image.Image:
    """Crop `image` by the `clap` property of `source`, unless it no longer has its coded size."""
    properties = dict(read_primary_properties(source))
    if b"clap" not in properties or properties[b"ispe"][4:] != struct.pack(">II", *image.size):
        return image
    fields = struct.unpack(">IIIIiIiI", properties[b"clap"])
    if all(denominators := fields[1::2]):
        width, height, dx, dy = map(Fraction, fields[::2], denominators)
        x, y = (image.width - width) / 2 + dx, (image.height - height) / 2 + dy
        left, top, right, bottom = map(math.floor, (x, y, x + width, y + height))
        if 0 <= left < right <= image.width and 0 <= top < bottom <= image.height:
            return image.crop((left, top, right, bottom))
    raise ValueError("the clean aperture (clap) is not a rectangle inside the image")


def validate_item_extents(data: bytes) -> None:
    """Raise `ValueError` if an item ends beyond the file; libheif would decode the rest green."""
    if not (locations := find_box(find_box(data, b"meta")[4:], b"iloc")):
        return
    reader = FullBoxReader(locations)
    offset_size, length_size = divmod(reader.read_uint(1), 16)
    base_size, index_size = divmod(reader.read_uint(1), 16)
    id_size = 4 if reader.version == 2 else 2
    for _ in range(reader.read_uint(id_size)):
        reader.read_uint(id_size + (4 if reader.version else 2))  # The ID and the data source.
        base_offset = reader.read_uint(base_size)
        for _ in range(reader.read_uint(2)):
            reader.read_uint(index_size if reader.version else 0)
            stop = base_offset + reader.read_uint(offset_size) + reader.read_uint(length_size)
            if stop > len(data):
                raise ValueError(f"the file is truncated: {len(data)} of at least {stop} bytes")
