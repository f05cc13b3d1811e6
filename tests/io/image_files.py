"""Builders of image files with a given layout or metadata."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
import tifffile
from PIL import Image


def encode_image(pixels, image_format, **options):
    image, file = Image.fromarray(pixels), io.BytesIO()
    if image_format == "HEIF":
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.save(file, image_format, **options)
    return file.getvalue()


def encode_tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


def make_solid_image(color, dtype=np.uint8):
    return np.full((16, 16, len(color)), color, dtype)


def make_exif(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif.tobytes()


def make_box(box_type, payload):
    return struct.pack(">I4s", len(payload) + 8, box_type) + payload


def make_png_chunk(name, payload):
    checksum = zlib.crc32(name + payload)
    return struct.pack(">I", len(payload)) + name + payload + struct.pack(">I", checksum)


def insert_png_chunk(data, name, payload, before=b"IDAT"):
    offset = data.index(before) - 4
    return data[:offset] + make_png_chunk(name, payload) + data[offset:]


def add_to_uint32(data, offset, increment):
    struct.pack_into(">I", data, offset, struct.unpack_from(">I", data, offset)[0] + increment)


def add_avif_property(data, box, is_associated=True):
    """Put `box` first among the properties of a single-item AVIF that Pillow wrote."""
    data = bytearray(data)
    meta, iloc, iprp, ipco, ipma = (
        data.index(name) - 4 for name in (b"meta", b"iloc", b"iprp", b"ipco", b"ipma")
    )
    start, stop = ipma + 19, ipma + 19 + data[ipma + 18]
    association = b"\x81" * is_associated  # An essential property with the index 1.
    data[start:stop] = bytes(index + 1 for index in data[start:stop]) + association
    data[ipma + 18] += is_associated
    extent_offset = iloc + int.from_bytes(data[iloc : iloc + 4]) - 8
    for offset in (meta, iprp, extent_offset):
        add_to_uint32(data, offset, len(box) + is_associated)
    add_to_uint32(data, ipco, len(box))
    add_to_uint32(data, ipma, is_associated)
    return bytes(data[: ipco + 8] + box + data[ipco + 8 :])


def replace_jp2_color(data, specification):
    data = bytearray(data)
    header, color = data.index(b"jp2h") - 4, data.index(b"colr") - 4
    old_size, box = int.from_bytes(data[color : color + 4]), make_box(b"colr", specification)
    data[color : color + old_size] = box
    add_to_uint32(data, header, len(box) - old_size)
    return bytes(data)
