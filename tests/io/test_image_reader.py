"""An image file is decoded correctly, or rejected with its cause."""

import io
import struct
import warnings
import zlib
from itertools import chain
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageFile, ImageOps, PngImagePlugin
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

import skinmask as sm
from skinmask.io.image_reader import decode_image, load_upright, open_image
from skinmask.io.orientation import revert_orientation
from tests.helpers import (
    EXAMPLE,
    RULE_OPTIONS,
    SHARED,
    SKIN,
    list_format_samples,
    make_noise_image,
    make_two_color_image,
    requires_shared,
    run_python,
    save_image,
)
from tests.io.image_files import (
    add_avif_property,
    encode_image,
    encode_tiff,
    insert_png_chunk,
    make_box,
    make_exif,
    make_png_chunk,
    make_solid_image,
    replace_jp2_color,
)

SAMPLES = SHARED / "formats"
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "AVIF", "JPEG2000", "QOI", "TGA")
parametrize_formats = pytest.mark.parametrize("image_format", [*FORMATS, "HEIF"])

RAMP = np.tile(np.arange(256), (8, 1))
UNTAGGED_PNG = encode_image(make_solid_image((200, 150, 120)), "PNG")
# The sRGB equivalents of (200, 150, 120).
FROM_ADOBE_RGB, FROM_DISPLAY_P3, FROM_LINEAR = (217, 151, 119), (209, 147, 115), (229, 202, 182)
ADOBE_RGB_PROFILE = imagecodecs.cms_profile("adobergb")


def assert_close(actual, expected, tolerance=1):
    assert np.abs(actual.astype(int) - expected).max() <= tolerance


def iterate_sources(data):
    """Yield `data`, and its Pillow image in each state in which its file can still be reached."""
    Path("image").write_bytes(data)
    yield data
    yield (image := Image.open(io.BytesIO(data)))
    yield image  # An earlier call must not affect the result.
    with Path("image").open("rb") as file:
        yield Image.open(file)
    with Image.open("image") as image:
        image.load()
    yield image


@requires_shared
@pytest.mark.parametrize("row", list_format_samples(is_video=False))
def test_sample_has_expected_size_and_pixels(row):
    path = SAMPLES / row["path"]
    if row["expect"] != "read":
        with pytest.raises(sm.ReadError, match="HDR"):
            sm.read_image(path)
        return
    image = sm.read_image(path)
    assert image.dtype == np.uint8 and image.shape[:2] == (int(row["height"]), int(row["width"]))
    if row["path"].startswith("same-picture"):
        assert np.abs(image - sm.read_image(path.with_name("reference.png")).astype(int)).mean() < 3


@requires_shared
def test_16_bit_gray_samples_are_scaled():
    assert 100 < sm.read_image(SAMPLES / "png/basn0g16.png").mean() < 180
    assert sm.read_image(SAMPLES / "common/16bit.cropped.tif").max() < 10


@requires_shared
@pytest.mark.parametrize(
    "name", ["png/tbbn3p08.png", "png/tbrn2c08.png", "png/basn4a08.png", "common/transparent.webp"]
)
def test_sample_keeps_transparency(name):
    assert sm.read_image(SAMPLES / name)[..., 3].min() == 0


# Orientation and cropping


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("image_format", ["PNG", "TIFF", "WEBP"])
def test_exif_orientation_is_applied_once(face, orientation, image_format):
    exif = make_exif({Tag.Orientation: orientation})
    expected = ImageOps.exif_transpose(Image.open(save_image("a.png", face, exif=exif)))
    data = encode_image(face, image_format, exif=exif, lossless=True)
    assert decode_image(data).orientation == orientation
    for source in iterate_sources(data):
        assert np.array_equal(decode_image(source).pixels, expected)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("image_format", ["HEIF", "AVIF"])
def test_container_rotation_is_the_stored_orientation(face, orientation, image_format):
    data = encode_image(face, image_format, exif=make_exif({Tag.Orientation: orientation}))
    entries = (struct.pack(">HHI", tag, 3, 1) for tag in (Tag.Orientation, Tag.ResolutionUnit))
    decoded = decode_image(data.replace(*entries))  # Only `irot` and `imir` remain.
    stored = revert_orientation(Image.fromarray(decoded.pixels), decoded.orientation)
    assert decoded.orientation == orientation
    assert np.abs(np.asarray(stored) - face.astype(int)).mean() < 8


def test_heic_exif_orientation_without_container_rotation_is_ignored(face):
    data = encode_image(face, "HEIF", exif=make_exif({Tag.Orientation: 1}))
    entry = struct.pack(">HHI", Tag.Orientation, 3, 1)
    assert entry + b"\0\1" in data
    decoded = decode_image(data.replace(entry + b"\0\1", entry + b"\0\6"))
    assert decoded.orientation == 1 and np.array_equal(decoded.pixels, sm.read_image(data))


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.jpg"])
def test_damaged_exif_is_ignored(name):
    path = save_image(name, make_two_color_image(), exif=b"Exif\0\0garbage!R03", dpi=(72, 72))
    assert sm.read_image(path).shape == (24, 35, 3)


@pytest.mark.parametrize(("orientation", "quarter_turns"), [(1, 0), (8, 1)])
def test_avif_clean_aperture_is_applied_before_rotation(orientation, quarter_turns):
    pixels = make_noise_image(48, 64)
    data = encode_image(pixels, "AVIF", exif=make_exif({Tag.Orientation: orientation}))
    aperture = make_box(b"clap", struct.pack(">8i", 40, 1, 20, 1, -12, 2, 4, 1))
    expected = np.rot90(sm.read_image(encode_image(pixels, "AVIF"))[18:38, 6:46], quarter_turns)
    for source in iterate_sources(add_avif_property(data, aperture)):
        assert np.array_equal(decode_image(source).pixels, expected)


@pytest.mark.parametrize("width", [(80, 1), (8, 0)])
def test_invalid_clean_aperture_is_rejected(width):
    aperture = make_box(b"clap", struct.pack(">8i", *width, 8, 1, 0, 1, 0, 1))
    with pytest.raises(sm.ReadError, match="clean aperture"):
        sm.read_image(add_avif_property(encode_image(make_solid_image(SKIN), "AVIF"), aperture))


# Color


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({Tag.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}, FROM_ADOBE_RGB),
        ({Tag.ColorSpace: 2}, FROM_ADOBE_RGB),
        ({Tag.ColorSpace: 1, IFD.Interop: {1: "R03"}}, (200, 150, 120)),
        ({Tag.ColorSpace: 0xFFFF, IFD.Interop: {1: "R98"}}, (200, 150, 120)),
        ({Tag.ColorSpace: 0xFFFF, Tag.LensModel: "R03"}, (200, 150, 120)),
    ],
)
def test_exif_color_space_is_applied(image_format, tags, expected):
    options = {"exif": make_exif({IFD.Exif: tags}), "quality": 100, "lossless": True}
    data = encode_image(make_solid_image((200, 150, 120)), image_format, **options)
    for source in iterate_sources(data):
        assert_close(decode_image(source).pixels, expected)


def test_icc_profile_overrides_exif_color_space():
    exif = make_exif({IFD.Exif: {Tag.ColorSpace: 0xFFFF, IFD.Interop: {1: "R03"}}})
    profile = imagecodecs.cms_profile("srgb")
    data = encode_image(make_solid_image(SKIN), "PNG", exif=exif, icc_profile=profile)
    assert_close(sm.read_image(data), SKIN, 0)


@pytest.mark.parametrize(
    ("code_points", "expected"), [((12, 13), FROM_DISPLAY_P3), ((1, 8), FROM_LINEAR)]
)
def test_png_code_points_are_applied_after_long_metadata(code_points, expected):
    data = insert_png_chunk(UNTAGGED_PNG, b"cICP", bytes([*code_points, 0, 1]))
    data = insert_png_chunk(data, b"tEXt", b"note\0" + b"IDAT" * 50_000, before=b"cICP")
    for source in iterate_sources(data):
        assert_close(decode_image(source).pixels, expected)


@pytest.mark.parametrize(
    ("payload", "message"),
    [
        ((9, 16, 0, 1), r"HDR image \(PQ\)"),
        ((9, 18, 0, 0), r"HDR image \(HLG\)"),
        ((10, 13, 0, 1), "CIE XYZ"),
        ((1, 1, 0, 0), "narrow-range"),
    ],
)
def test_unsupported_png_encoding_is_rejected_from_every_source(payload, message):
    data = insert_png_chunk(UNTAGGED_PNG, b"cICP", bytes(payload))
    (loaded := Image.open(io.BytesIO(data))).load()
    for source in chain([loaded], iterate_sources(data)):
        with pytest.raises(sm.ReadError, match=message):
            decode_image(source)


def test_hdr_avif_is_rejected_from_every_source():
    data = bytearray(encode_image(make_solid_image(SKIN), "AVIF"))
    struct.pack_into(">HH", data, data.index(b"nclx") + 4, 9, 16)
    for source in iterate_sources(bytes(data)):
        with pytest.raises(sm.ReadError, match="HDR"):
            decode_image(source)


def test_hdr_heic_is_rejected_as_file_and_as_pillow_image():
    options = {"color_primaries": 9, "transfer_characteristics": 18}
    data = encode_image(make_solid_image(SKIN), "HEIF", **options)
    for source in (data, pillow_heif.open_heif(data).to_pillow()):
        with pytest.raises(sm.ReadError, match="HLG"):
            decode_image(source)


def test_hdr_property_of_another_avif_item_is_ignored():
    color = make_box(b"colr", b"nclx" + struct.pack(">3HB", 9, 16, 9, 0x80))
    data = encode_image(make_solid_image(SKIN), "AVIF")
    assert_close(sm.read_image(add_avif_property(data, color, is_associated=False)), SKIN, 2)


def test_hdr_icc_profile_is_rejected():
    profile = ADOBE_RGB_PROFILE + b"cicp\0\0\0\0" + bytes([9, 16, 0, 1])
    with pytest.raises(sm.ReadError, match="HDR"):
        sm.read_image(encode_image(make_solid_image(SKIN), "JPEG", icc_profile=profile))


def test_jp2_color_specification_is_applied_or_rejected():
    data = encode_image(make_solid_image((200, 150, 120)), "JPEG2000")
    for source in iterate_sources(replace_jp2_color(data, b"\2\0\0" + ADOBE_RGB_PROFILE)):
        assert_close(decode_image(source).pixels, FROM_ADOBE_RGB)
    with pytest.raises(sm.ReadError, match="color space 21"):
        sm.read_image(replace_jp2_color(data, b"\1\0\0" + (21).to_bytes(4)))


# Sample layouts

GRAY_FILES = {
    "12-bit tiff": encode_tiff(np.uint16(RAMP * 4095 / 255), bitspersample=12),
    "big-endian tiff": encode_tiff(np.uint16(RAMP * 257), byteorder=">"),
    "float tiff": encode_tiff(np.float32(RAMP / 255)),
    "inverted 8-bit tiff": encode_tiff(np.uint8(255 - RAMP), photometric="miniswhite"),
    "inverted 16-bit tiff": encode_tiff(np.uint16(65535 - RAMP * 257), photometric="miniswhite"),
    "inverted float tiff": encode_tiff(np.float32(1 - RAMP / 255), photometric="miniswhite"),
    "8-bit palette tiff": encode_tiff(np.uint8(RAMP), colormap=np.uint16(RAMP[:3])),
    "ycbcr tiff": encode_tiff(
        np.uint8(np.dstack([RAMP, *np.full((2, *RAMP.shape), 128)])), photometric="ycbcr"
    ),
    "10-bit pgm": b"P5 256 8 1023\n" + (RAMP * 1023 / 255).astype(">u2").tobytes(),
    "12-bit jp2": imagecodecs.jpeg2k_encode(np.uint16(RAMP * 4095 / 255), bitspersample=12),
    "16-bit jp2": imagecodecs.jpeg2k_encode(np.uint16(RAMP * 257)),
}
UNSUPPORTED_FILES = {
    "8-bit signed integer": encode_tiff(np.int8(RAMP - 128)),
    "16-bit signed integer": encode_tiff(np.int16(RAMP)),
    "32-bit signed integer": encode_tiff(np.int32(RAMP)),
    "32-bit unsigned integer": encode_tiff(np.uint32(RAMP)),
    "32-bit floating-point": encode_tiff(make_solid_image((0.5,) * 3, "f4"), photometric="rgb"),
    "64-bit floating-point": encode_tiff(RAMP / 255, bigtiff=True),
    r"outside 0\.\.1": encode_tiff(np.float32(RAMP)),
    "Compression=34712": encode_tiff(np.uint8(RAMP), compression="jpeg2000"),
    "PhotometricInterpretation=6": encode_tiff(
        make_solid_image((16, 128, 128)),
        photometric="ycbcr",
        extratags=[(532, 5, 6, (16, 1, 235, 1, 128, 1, 240, 1, 128, 1, 240, 1))],
    ),
    "PlanarConfiguration=2": encode_tiff(
        np.zeros((4, 8, 8), np.uint16), photometric="separated", planarconfig="separate"
    ),
    "16-bit RGB JPEG 2000": imagecodecs.jpeg2k_encode(make_solid_image((65535,) * 3, "u2")),
    "12-bit RGB JPEG 2000": imagecodecs.jpeg2k_encode(
        make_solid_image((4095,) * 3, "u2"), bitspersample=12, codecformat="j2k"
    ),
    "1-bit gray JPEG 2000": imagecodecs.jpeg2k_encode(np.uint8(RAMP > 9), bitspersample=1),
    "JPEG file.*12-bit": imagecodecs.jpeg8_encode(np.uint16(RAMP), bitspersample=12),
}


@pytest.mark.parametrize("data", GRAY_FILES.values(), ids=GRAY_FILES)
def test_gray_ramp_spans_black_to_white(data):
    for source in iterate_sources(data):
        assert_close(decode_image(source).pixels, RAMP[..., None])


@pytest.mark.parametrize("message", UNSUPPORTED_FILES)
def test_unsupported_layout_is_rejected_by_name(message):
    with pytest.raises(sm.ReadError, match=message):
        sm.read_image(UNSUPPORTED_FILES[message])


@pytest.mark.parametrize("dtype", ["u2", "i2", "u4", "i4"])
def test_load_upright_keeps_label_values(dtype):
    with open_image(encode_tiff(RAMP.astype(dtype))) as (image, _):
        assert np.array_equal(load_upright(image)[0], RAMP)


@pytest.mark.parametrize("mode", ["LAB", "HSV", "YCbCr", "CMYK", "RGBX", "RGBa"])
def test_pillow_mode_is_converted(mode):
    assert_close(decode_image(Image.new("RGB", (4, 4), SKIN).convert(mode)).pixels, SKIN, 3)


def test_premultiplied_gray_is_divided_by_alpha():
    assert_close(decode_image(Image.new("La", (4, 4), (50, 128))).pixels, (100, 100, 100, 128))


def test_invalid_pillow_image_is_rejected_with_its_cause():
    with Image.open(EXAMPLE) as unloaded:
        pass
    images = {"closed": unloaded, "mode I": Image.new("I", (4, 4)), "empty": Image.new("L", (0, 4))}
    for message, image in images.items():
        with pytest.raises(ValueError, match=message):
            decode_image(image)


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("color", [(*SKIN, 0), (*SKIN, 77), (90, 0)])
def test_tga_has_alpha_only_if_declared(color, is_compressed):
    data = bytearray(encode_image(make_solid_image(color), "TGA", rle=is_compressed))
    assert_close(sm.read_image(data)[..., 3], color[-1], 0)
    data[17] &= 0xF0
    for source in iterate_sources(bytes(data)):
        assert_close(decode_image(source).pixels, color[:-1], 0)


def test_16_bit_png_color_key_is_transparent():
    key = (0x1280, 0x3400, 0x56FF)
    data = imagecodecs.png_encode(np.uint16([[key, (0x8000, 0, 0xFF00)]]))
    data = insert_png_chunk(data, b"tRNS", struct.pack(">3H", *key))
    assert sm.read_image(data)[0, :, 3].tolist() == [0, 255]


# Limits and the host program's settings


@pytest.mark.parametrize("before", [b"IDAT", b"IEND"])
@pytest.mark.parametrize(
    ("name", "prefix"), [(b"zTXt", b"note\0\0"), (b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0")]
)
def test_large_png_text_is_read(name, prefix, before):
    text = zlib.compress(b'tiff:Orientation="3"'.rjust(3 << 20))
    decoded = decode_image(insert_png_chunk(UNTAGGED_PNG, name, prefix + text, before))
    assert_close(decoded.pixels, (200, 150, 120), 0)
    assert decoded.orientation == (3 if name == b"iTXt" else 1)


def test_large_png_profile_is_applied():
    payload = b"profile\0\0" + zlib.compress(ADOBE_RGB_PROFILE.ljust(3 << 20, b"\0"))
    assert_close(sm.read_image(insert_png_chunk(UNTAGGED_PNG, b"iCCP", payload)), FROM_ADOBE_RGB)


def test_size_above_limit_is_rejected_from_header():
    png_header = make_png_chunk(b"IHDR", struct.pack(">II", 45_000, 40_000) + UNTAGGED_PNG[24:29])
    jpeg = bytearray(encode_image(make_solid_image(SKIN), "JPEG"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 40_000, 45_000)
    for data in (UNTAGGED_PNG[:8] + png_header + UNTAGGED_PNG[33:], jpeg):
        with pytest.raises(sm.ReadError, match="45000x40000 exceeds the limit of 250 megapixels"):
            sm.read_image(data)


def test_size_above_default_pillow_limit_is_read_without_warning():
    Image.new("1", (15_000, 12_000)).save("large.png")
    with warnings.catch_warnings(action="error"):
        assert sm.read_image("large.png").shape == (12_000, 15_000, 3)


@parametrize_formats
def test_host_limits_do_not_apply(face, image_format, monkeypatch):
    data = encode_image(face, image_format, icc_profile=ADOBE_RGB_PROFILE)
    expected = sm.read_image(data)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    monkeypatch.setattr(PngImagePlugin, "MAX_TEXT_CHUNK", 10)
    with warnings.catch_warnings(action="error"):
        assert np.array_equal(sm.read_image(data), expected)
        assert np.array_equal(decode_image(Image.fromarray(face)).pixels, face)


def test_host_settings_are_never_written(face):
    for image_format in (*FORMATS, "HEIF"):
        Path(f"image.{image_format}").write_bytes(encode_image(face, image_format))
    code = """
import pathlib, types, pillow_heif
from PIL import Image, ImageFile, PngImagePlugin

class ReadOnlyModule(types.ModuleType):
    def __setattr__(self, name, value):
        raise SystemExit(f"{self.__name__}.{name} was written")

for module in (Image, ImageFile, PngImagePlugin, pillow_heif.options):
    module.__class__ = ReadOnlyModule
plugins = dict(Image.OPEN)
import skinmask
for path in pathlib.Path().glob("image.*"):
    skinmask.read_image(path)
print(Image.OPEN == plugins)
"""
    assert run_python(code) == "True"


# Files that hold no readable image


@parametrize_formats
@pytest.mark.parametrize("fraction", [0.5, 0.9])
def test_truncated_file_is_rejected_even_if_host_tolerates_it(image_format, fraction, monkeypatch):
    data = encode_image(make_noise_image(96, 128), image_format)
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    with pytest.raises(sm.ReadError):
        sm.read_image(data[: int(len(data) * fraction)])


def test_truncated_heic_is_rejected_without_media_data_size():
    data = bytearray(encode_image(make_noise_image(96, 128), "HEIF"))
    struct.pack_into(">I", data, data.index(b"mdat") - 4, 0)  # The box ends with the file.
    assert sm.read_image(data).shape == (96, 128, 3)
    half = bytes(data[: len(data) // 2])
    for source in (half, pillow_heif.HeifImageFile(io.BytesIO(half))):
        with pytest.raises(sm.ReadError, match="truncated"):
            decode_image(source)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"some notes", "not an image"),
        (b"II*\0\x08", "damaged or unsupported TIFF"),
        (EXAMPLE.read_bytes()[:9000], "truncated"),
    ],
    ids=["empty", "text", "header", "truncated"],
)
def test_error_names_file_and_cause(data, message):
    Path("bad.jpg").write_bytes(data)
    with pytest.raises(sm.ReadError, match=rf"^bad\.jpg: .*{message}"):
        sm.read_image("bad.jpg")


def test_camera_raw_is_rejected_by_name():
    preview = encode_tiff(make_two_color_image(), subfiletype=1)
    mosaic = encode_tiff(np.uint16(RAMP), photometric="cfa")
    for data in (preview, mosaic, b"II*\0\x10\0\0\0CR\2\0", make_box(b"ftyp", b"crx \0\0\0\1")):
        with pytest.raises(sm.ReadError, match="camera RAW"):
            sm.read_image(data)


@pytest.mark.parametrize(
    "suffix", ["mp4", "mov", "mkv", "avi", "mpg", "ts", "m2ts", "wmv", "flv", "h264"]
)
def test_video_error_names_segment_video(suffix):
    av = pytest.importorskip("av")
    with av.open(path := f"clip.{suffix}", "w") as container:
        stream = container.add_stream("libx264", rate=25, width=64, height=48)
        frame = av.VideoFrame.from_ndarray(make_noise_image(48, 64))
        container.mux(stream.encode(frame) + stream.encode())
    for source in (path, Path(path).read_bytes()):
        with pytest.raises(sm.ReadError, match="segment_video"):
            sm.segment(source, **RULE_OPTIONS)
