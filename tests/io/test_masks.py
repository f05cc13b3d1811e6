"""A mask is read if it is unambiguous, and otherwise rejected with a list of its values."""

import io
import re

import numpy as np
import pytest
from PIL import Image

import skinmask as sm
from skinmask.config.masks import MaskFormat
from skinmask.io.masks import read_mask
from tests.helpers import read_csv_rows, run_cli, save_image

SKIN = np.tri(64, k=-20, dtype=bool)
HAIR = SKIN.T
VOC_PALETTE = [0, 0, 0, 128, 0, 0, 0, 128, 0]


def paint_classes(background, skin, hair=None, dtype=np.uint8):
    values = np.array([background, skin, background if hair is None else hair], dtype)
    return Image.fromarray(values[SKIN + 2 * HAIR])


def add_palette(image, palette):
    image.putpalette(palette)
    return image


def make_antialiased_mask():
    large = Image.fromarray(SKIN.repeat(4, 0).repeat(4, 1) * np.uint8(255))
    return large.rotate(0.3, Image.Resampling.BICUBIC).resize((64, 64), Image.Resampling.LANCZOS)


def decode_mask(image, file_format="PNG", form="white", skin_value=None, ignore_value=None):
    image.save(file := io.BytesIO(), file_format, lossless=True)
    return read_mask(file.getvalue(), SKIN.shape, MaskFormat.parse(form, skin_value, ignore_value))


BINARY_MASKS = {
    "1-bit": (Image.fromarray(SKIN), "PNG", "white"),
    "0/1": (paint_classes(0, 1), "PNG", "white"),
    "0/1 as RGB": (paint_classes((0, 0, 0), (1, 1, 1)), "PNG", "white"),
    "0/255 as GIF": (paint_classes(0, 255), "GIF", "white"),
    "16-bit 0/1": (paint_classes(0, 1, dtype=np.uint16), "PNG", "white"),
    "16-bit white": (paint_classes(0, 65535, dtype=np.uint16), "PNG", "white"),
    "float": (paint_classes(0, 1, dtype=np.float32), "TIFF", "white"),
    "JPEG": (paint_classes(0, 255), "JPEG", "white"),
    "antialiased": (make_antialiased_mask(), "PNG", "white"),
    "VOC with one class": (add_palette(paint_classes(0, 1), VOC_PALETTE), "PNG", "white"),
    "white first in a palette": (
        add_palette(paint_classes(1, 0), [255] * 3 + [0] * 3),
        "PNG",
        "white",
    ),
    "indices with a blank palette": (
        add_palette(paint_classes(0, 1), [0, 0, 0, 0, 0, 1]),
        "PNG",
        "white",
    ),
    "red on black": (paint_classes((0, 0, 0), (255, 0, 0)), "PNG", "white"),
    "black layer": (paint_classes((0, 0, 0, 0), (0, 0, 0, 255)), "PNG", "white"),
    "translucent layer": (paint_classes((9, 9, 9, 0), (255, 0, 0, 102)), "PNG", "white"),
    "black on white": (paint_classes(255, 0), "BMP", "black"),
    "painted": (paint_classes((0, 0, 0), (90, 50, 30)), "PNG", "painted"),
}


@pytest.mark.parametrize(("image", "file_format", "form"), BINARY_MASKS.values(), ids=BINARY_MASKS)
def test_binary_mask_is_read(image, file_format, form):
    assert np.array_equal(decode_mask(image, file_format, form).skin, SKIN)


@pytest.mark.parametrize(("level", "is_skin"), [(0, False), (1, True), (255, True)])
def test_uniform_mask_is_read(level, is_skin):
    assert (decode_mask(paint_classes(level, level)).skin == is_skin).all()


@pytest.mark.parametrize(
    ("image", "values"),
    [
        (add_palette(paint_classes(0, 1, 2), VOC_PALETTE), "0, 1, 2"),
        (add_palette(paint_classes(0, 2), VOC_PALETTE), "0, 2"),
        (paint_classes(0, 1, 255), "0, 1, 255"),
        (paint_classes(0, 255, 128), "0, 128, 255"),
        (paint_classes(0, 128), "0, 128"),
        (paint_classes(0, 1, 300, np.uint16), "0, 1, 300"),
        (paint_classes((255, 255, 255), (255, 0, 0)), "(255, 0, 0), (255, 255, 255)"),
        (paint_classes((0, 0, 0), (250, 50, 83), (61, 245, 61)), "(61, 245, 61), (250, 50, 83)"),
        (
            paint_classes((0, 0, 0, 0), (255, 0, 0, 255), (0, 0, 255, 255)),
            "(255, 0, 0), (0, 0, 255)",
        ),
        (paint_classes((68, 1, 84), (68, 1, 84)), "(68, 1, 84)"),
        (
            Image.fromarray(np.arange(16, dtype=np.uint8).repeat(256).reshape(64, 64)),
            "11, and 4 more",
        ),
        (Image.linear_gradient("L").resize((64, 64)), "more"),
    ],
)
@pytest.mark.parametrize("form", ["white", "black"])
def test_ambiguous_mask_is_rejected_with_its_values(image, values, form):
    with pytest.raises(sm.ReadError, match=f"not binary: .*{re.escape(values)};"):
        decode_mask(image, form=form)


@pytest.mark.parametrize(
    "image",
    [paint_classes(0, 1), paint_classes(0, 255, 128), paint_classes((255, 255, 255), (255, 0, 0))],
)
def test_ambiguous_jpeg_is_rejected(image):
    with pytest.raises(sm.ReadError, match="not binary"):
        decode_mask(image, "JPEG")


def test_painted_image_is_rejected_with_hint(astronaut):
    with pytest.raises(sm.ReadError, match="--mask-form painted"):
        decode_mask(Image.fromarray(astronaut[80:144, 190:254] * SKIN[..., None]), "JPEG")


def test_black_mask_with_a_transparent_corner_is_rejected():
    layer = np.full((64, 64, 4), (0, 0, 0, 255), np.uint8)
    layer[0, 0] = 0
    with pytest.raises(sm.ReadError, match="ambiguous"):
        decode_mask(Image.fromarray(layer))


@pytest.mark.parametrize(
    ("image", "skin_value", "hair_value"),
    [
        (add_palette(paint_classes(0, 1, 2), VOC_PALETTE), 1, "2"),
        (add_palette(paint_classes(0, 1, 2), VOC_PALETTE), "#800000", (0, 128, 0)),
        (add_palette(paint_classes(0, 2, 1), [0] * 3 + [128] * 3 + [255] * 3), 255, 128),
        (paint_classes(0, 1, 255), 1, 255),
        (paint_classes(0, 700, 300, np.uint16), 700, 300),
        (paint_classes((255, 255, 255), (250, 50, 83), (9, 9, 9)), "250,50,83", 9),
    ],
)
def test_values_select_skin_and_ignored_pixels(image, skin_value, hair_value):
    mask = decode_mask(image, skin_value=skin_value, ignore_value=hair_value)
    assert np.array_equal(mask.skin, SKIN) and np.array_equal(mask.ignored, HAIR)
    assert np.array_equal(decode_mask(image, skin_value=[skin_value, hair_value]).skin, SKIN | HAIR)


@pytest.mark.parametrize("value", ["red", "1,2", "0,0,256", -1, 1.5, "#12345"])
def test_invalid_value_is_rejected(value):
    with pytest.raises(sm.OptionError, match="skin_value must be an index"):
        MaskFormat.parse("white", value, None)


def write_dataset(*masks):
    for index, mask in enumerate(masks):
        save_image(f"set/images/{index}.jpg", np.zeros((64, 64), np.uint8))
        save_image(f"set/masks/{index}.png", np.asarray(mask))
        save_image(f"predictions/{index}.png", SKIN | HAIR)


def test_ignored_pixels_are_not_scored():
    write_dataset(paint_classes(0, 1, 255))
    arguments = ("evaluate", "set", "--predictions", "predictions", "--csv", "rows.csv")
    assert "0, 1, 255" in run_cli(*arguments, exit_code=1).stderr
    for flag, value, precision in (("--ignore-value", 255, 1), ("--skin-value", 1, 0.5)):
        run_cli(*arguments, flag, value)
        (row,) = read_csv_rows("rows.csv")
        assert (float(row["precision"]), float(row["recall"])) == (precision, 1)
    dataset = sm.Dataset("set/images", "set/masks", skin_value=[1, 255])
    assert sm.evaluate(dataset, predictions="predictions").f1 == 1


def test_masks_with_one_different_color_each_are_not_scored():
    write_dataset(paint_classes((0, 0, 0), (255, 0, 0)), paint_classes((0, 0, 0), (0, 255, 0)))
    evaluation = sm.evaluate("set", predictions="predictions")
    assert evaluation.count == 0 and "(0, 255, 0), (255, 0, 0)" in evaluation.problems["0.jpg"]
