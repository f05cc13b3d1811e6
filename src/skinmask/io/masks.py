"""Reading ground truth and predicted masks. docs/evaluation.md states the rule."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from skinmask.array_types import MaskArray, PixelArray, Shape
from skinmask.config.masks import MaskFormat, MaskValue
from skinmask.io.image_reader import ImageSource, load_upright, open_image
from skinmask.io.mask_labels import Label, MaskLabels
from skinmask.labeling.morphology import erode

_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)
_COLOR_TOLERANCE = 15  # In levels: JPEG noise on painted black, or rounding under low opacity.
_JPEG_FORMATS = ("JPEG", "MPO")
_LOSSY_FORMATS = (*_JPEG_FORMATS, "WEBP", "AVIF", "HEIF", "JPEG2000")
_LOSSY_TOLERANCE = 32  # In levels.
_MAX_CLASS_COUNT = 8  # More distinct values than this can be antialiasing.
_MAX_EDGE_RADIUS = 3  # Antialiasing never fills a square of this radius.
_MAX_LISTED_VALUES = 12
_DEFAULT_FORMAT = MaskFormat()


class MaskFile(NamedTuple):
    """The content of a mask file.

    Attributes:
        skin: (H, W) bool; False where `ignored`.
        ignored: (H, W) bool, or None if no pixel is ignored.
        skin_color: The color that was taken for skin because it is the only one on black, if any.
    """

    skin: MaskArray
    ignored: MaskArray | None = None
    skin_color: MaskValue | None = None

    def clear_ignored(self, mask: MaskArray) -> MaskArray:
        return mask if self.ignored is None else mask & ~self.ignored


def read_mask(
    source: ImageSource, shape: Shape, mask_format: MaskFormat = _DEFAULT_FORMAT
) -> MaskFile:
    """Read a mask for an image of `shape`; raise `ReadError` if it is ambiguous or another size."""
    with open_image(source) as (file, _):
        image, _ = load_upright(file)
        if image.size != shape[::-1]:
            sizes = f"{image.width}x{image.height}, but the image is {shape[1]}x{shape[0]}"
            raise ValueError(f"the mask is {sizes}")
        return _interpret_mask(image, mask_format, file.format)


def _interpret_mask(
    image: Image.Image, mask_format: MaskFormat, file_format: str | None
) -> MaskFile:
    form, labels = mask_format.form, MaskLabels(image)
    is_jpeg = file_format in _JPEG_FORMATS
    if is_jpeg and (mask_format.skin_values or mask_format.ignore_values):
        raise ValueError("JPEG does not preserve exact values; save the mask as PNG")
    ignored_labels = labels.find_labels(mask_format.ignore_values)
    scored_labels = [label for label in labels.labels if label not in ignored_labels]
    ignored, skin_color = labels.select_pixels(ignored_labels) if ignored_labels else None, None

    if mask_format.skin_values:
        skin = labels.select_pixels(labels.find_labels(mask_format.skin_values))
    elif form == "painted":
        skin = _composite_on_black(image).max(axis=2) > _COLOR_TOLERANCE
    elif not ignored_labels and (layer := _read_layer(image, form)) is not None:
        skin = layer
    elif (foreground := _find_foreground(scored_labels, labels.has_palette, is_jpeg)) is not None:
        skin = labels.select_pixels(foreground) != (form == "black")
        skin_color = next((label.value for label in foreground if _is_chromatic(label.value)), None)
    elif (white := _threshold_antialiased(image, scored_labels, file_format)) is not None:
        skin = white != (form == "black")
    else:
        raise ValueError(_describe_ambiguity(scored_labels))
    return MaskFile(skin if ignored is None else skin & ~ignored, ignored, skin_color)


def _read_layer(image: Image.Image, form: str) -> MaskArray | None:
    """Return the painted pixels of a transparent layer with one color; None for other masks."""
    if not image.has_transparency_data:
        return None
    rgba = np.asarray(image.convert("RGBA"))
    painted = rgba[..., 3] > rgba[..., 3].max() // 2
    if not painted.any():
        return painted
    colors = rgba[painted, :3]
    if painted.all() or np.ptp(colors, axis=0).max() > _COLOR_TOLERANCE:
        return None
    if tuple(colors[0]) == (_WHITE if form == "black" else _BLACK) and painted.mean() > 0.9:
        raise ValueError("the mask is ambiguous: a layer nearly filled with the background color")
    return painted


def _find_foreground(labels: list[Label], has_palette: bool, is_jpeg: bool) -> list[Label] | None:
    """Return the label on the black background of a binary mask, or None if it is not binary."""
    foreground = [label for label in labels if (label.color or label.code) not in (_BLACK, 0)]
    if len(foreground) > 1 or len(labels) - len(foreground) > 1:
        return None
    for label in foreground:
        is_white = label.color == _WHITE or (label.color is None and label.code in (255, 65535))
        is_color_on_black = len(labels) == 2 and not has_palette and _is_chromatic(label.value)
        if not is_white and (is_jpeg or not (label.value == 1 or is_color_on_black)):
            return None
    return foreground


def _threshold_antialiased(
    image: Image.Image, labels: list[Label], file_format: str | None
) -> MaskArray | None:
    """Return the white of a black and white mask whose other values occur only along edges."""
    tolerance = _LOSSY_TOLERANCE if file_format in _LOSSY_FORMATS else 0
    if labels[0].color is None or (
        len(labels) <= _MAX_CLASS_COUNT and file_format not in _JPEG_FORMATS
    ):
        return None
    red, green, blue = np.moveaxis(_composite_on_black(image), 2, 0)
    highest = np.maximum(np.maximum(red, green), blue)
    is_white = np.minimum(np.minimum(red, green), blue) >= 255 - tolerance
    if not is_white.any() or erode((highest > tolerance) & ~is_white, _MAX_EDGE_RADIUS).any():
        return None
    return highest > 127


def _composite_on_black(image: Image.Image) -> PixelArray:
    rgba = np.asarray(image.convert("RGBA"))
    return rgba[..., :3] * (rgba[..., 3:] > 127)


def _is_chromatic(value: MaskValue) -> bool:
    return isinstance(value, tuple) and len(set(value)) > 1


def _describe_ambiguity(labels: list[Label]) -> str:
    values = [str(label.value) for label in labels[:_MAX_LISTED_VALUES]]
    if len(labels) > len(values):
        values.append(f"and {len(labels) - len(values)} more")
    hint = "set --skin-value or --ignore-value"
    if len(labels) > 256:
        hint = "for an image painted black, set --mask-form painted"
    return f"the mask is not binary: it has the values {', '.join(values)}; {hint}"
