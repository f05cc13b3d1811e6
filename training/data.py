"""Labeled images in memory."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skinmask.array_types import MaskArray, PixelArray
from skinmask.config.masks import MaskFormat
from skinmask.errors import format_error
from skinmask.evaluation.dataset import Dataset, Sample, match_masks
from skinmask.image.resize import make_preview, resize_nearest
from skinmask.image.rgb_image import RGBImage
from skinmask.io.masks import read_mask
from skinmask.parallel.pool import map_ordered
from skinmask.parallel.threads import get_thread_count

IGNORE_VALUE = 128  # Marks the pixels in faces/ whose part is unknown.

_FACE_FORMAT = MaskFormat(ignore_values=(IGNORE_VALUE,))
_MAX_SIDE_LENGTH = 896  # Training never uses more detail.


@dataclass(frozen=True)
class Example:
    """An image and its (H, W) labels. A pixel in neither `skin` nor `background` is ignored.

    `face` and `body` are the skin pixels whose part is known.
    """

    name: str
    rgb: PixelArray
    skin: MaskArray
    background: MaskArray
    face: MaskArray
    body: MaskArray


def read_examples(dataset: Dataset) -> list[Example]:
    """Read every image, with the face labels in faces/ beside the masks, if that exists.

    Raises:
        ValueError: An image has no usable mask. The message names each such image.
    """
    samples, face_paths = dataset.list_samples(), {}
    if (face_directory := Path(dataset.masks).with_name("faces")).is_dir():
        matches = match_masks(
            Path(dataset.images), [sample.name for sample in samples], face_directory
        )
        face_paths = {match.name: match.truth for match in matches}

    def try_read_example(sample: Sample) -> Example | str:
        try:
            return _read_example(sample, dataset.mask_format, face_paths.get(sample.name))
        except (OSError, ValueError) as error:
            return f"{getattr(error, 'filename', None) or sample.image}: {format_error(error)}"

    results = list(map_ordered(try_read_example, samples, get_thread_count()))
    if problems := [result for result in results if isinstance(result, str)]:
        raise ValueError("\n".join(problems))
    return [result for result in results if isinstance(result, Example)]


def _read_example(sample: Sample, mask_format: MaskFormat, face_path: Path | None) -> Example:
    if sample.truth is None:
        raise ValueError(sample.problem)
    image = RGBImage.from_image(sample.image)
    ground_truth = read_mask(sample.truth, image.shape, mask_format)
    skin, background = ground_truth.skin, ground_truth.clear_ignored(~ground_truth.skin)
    face = body = np.zeros_like(skin)
    if face_path:
        parts = read_mask(face_path, image.shape, _FACE_FORMAT)
        face, body = skin & parts.skin, parts.clear_ignored(skin & ~parts.skin)
    rgb = make_preview(image.rgb, _MAX_SIDE_LENGTH)
    masks = (resize_nearest(mask, rgb.shape[:2]) for mask in (skin, background, face, body))
    return Example(sample.name, rgb, *masks)
