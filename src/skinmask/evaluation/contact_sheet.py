"""A contact sheet that shows every method side by side."""

import os

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from skinmask.array_types import Array, PathLike, PixelArray
from skinmask.config.classifiers import CONTACT_SHEET_CLASSIFIER, ClassifierLike
from skinmask.config.methods import METHODS
from skinmask.config.segmentation import SegmentationConfig
from skinmask.evaluation.runner import score_mask
from skinmask.image.conversion import convert_to_bool
from skinmask.image.resize import make_thumbnail
from skinmask.image.rgb_image import ImageLike, RGBImage
from skinmask.io.masks import MaskFile, read_mask
from skinmask.pipeline import run_pipeline, time_pipeline
from skinmask.segmentation.render import render_skin

_SIDE_LENGTH, _GAP, _LINE_HEIGHT = 300, 10, 20


def compare(
    image: ImageLike,
    truth: PathLike | Array | None = None,
    *,
    classifier: ClassifierLike = CONTACT_SHEET_CLASSIFIER,
    channels: str = "rgb",
) -> Image.Image:
    """Show the default and every clustering method side by side.

    Args:
        image: As for `segment`.
        truth: A ground truth mask, as a file or an array, against which each F1 is shown.
        classifier: The classifier for the methods, as for `segment`.
        channels: "bgr" for an array from OpenCV.

    Returns:
        The contact sheet as a Pillow image, which a notebook displays inline.

    Raises:
        OptionError: `classifier` is invalid.
        ValueError: `truth` is not a binary mask of the size of `image`.
    """
    rgb_image, ground_truth = RGBImage.from_image(image, channels), None
    if isinstance(truth, str | os.PathLike):
        ground_truth = read_mask(truth, rgb_image.shape)
    elif truth is not None:
        ground_truth = MaskFile(convert_to_bool(truth, "truth"))
        if ground_truth.skin.shape != rgb_image.shape:
            raise ValueError(f"truth has shape {ground_truth.skin.shape}, not {rgb_image.shape}")
    return Image.fromarray(render_contact_sheet(rgb_image, ground_truth, classifier))


def render_contact_sheet(
    image: RGBImage, ground_truth: MaskFile | None, classifier: ClassifierLike
) -> PixelArray:
    """Return columns for the image, the default, and each method with `classifier`."""
    configs = {"default (network)": SegmentationConfig()}
    label = classifier if isinstance(classifier, str) else type(classifier).__name__
    configs |= {f"{name} + {label}": SegmentationConfig(name, classifier) for name in METHODS}
    caption, true_skin = f"{image.shape[1]}x{image.shape[0]}", None
    if ground_truth:
        caption, true_skin = (
            f"{caption}, ground truth below",
            render_skin(image.rgb, ground_truth.skin),
        )
    columns = [_render_column("image", caption, image.rgb, true_skin)]
    for title, config in configs.items():
        run_pipeline(config, image)  # Compiles the kernels that this image needs.
        result, milliseconds = time_pipeline(config, image)
        caption = f"{len(result.clustering or ())} clusters, {milliseconds:.1f} ms"
        if ground_truth and ground_truth.skin.any():
            caption += f", F1 {score_mask(result.mask, ground_truth).f1:.3f}"
        columns.append(
            _render_column(title, caption, result.render("clusters"), result.render("skin"))
        )
    return np.hstack(columns)


def _render_column(title: str, caption: str, *images: PixelArray | None) -> PixelArray:
    thumbnails = [make_thumbnail(image, _SIDE_LENGTH) for image in images if image is not None]
    header_height, row_height = 2 * _LINE_HEIGHT + _GAP, len(thumbnails[0]) + _GAP
    column = Image.new(
        "RGB", (_SIDE_LENGTH + _GAP, header_height + len(images) * row_height), "white"
    )
    draw = ImageDraw.Draw(column)
    draw.text((_GAP // 2, 4), title, "black", ImageFont.load_default(16))
    draw.text((_GAP // 2, 4 + _LINE_HEIGHT), caption, "#444", ImageFont.load_default(14))
    for row, thumbnail in enumerate(thumbnails):
        column.paste(Image.fromarray(thumbnail), (_GAP // 2, header_height + row * row_height))
    return np.asarray(column)
