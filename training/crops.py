"""Random training crops, including rare cases: tiny faces, close-ups, only skin."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from skinmask.array_types import Array, FloatArray, MaskArray
from training import augmentation
from training.augmentation import draw_log_uniform, mix_images
from training.data import Example

# The target planes of a crop. Each is the fraction of a pixel that is known to have the label, so
# they stay valid under interpolation and compositing. An ignored pixel is 0 in all of them.
SKIN, BACKGROUND, FACE, BODY = range(4)

THUMBNAIL_SIZE = 128  # Small images are enlarged to this size at inference.
_MAX_SCENE_SCALE, _MAX_LIMB_SCALE = 1.4, 3.5  # A larger magnification adds only blur.
_MIN_PATCH_SIDE_LENGTH = 28  # In source pixels.
_PADDING_PROBABILITY = 0.25
_ANCHORS_PER_IMAGE = 32
_ANCHOR_GRID_STEP = 4


class Crop(NamedTuple):
    """(S, S, 3) RGB and (S, S, 4) targets, as float32 in 0..1."""

    image: FloatArray
    targets: FloatArray

    def overlay(self, other: "Crop", alpha: FloatArray) -> "Crop":
        return Crop(*(mix_images(*pair, alpha) for pair in zip(self, other, strict=True)))


class _Source(NamedTuple):
    rgb: Array
    targets: Array  # (H, W, 4) uint8.
    skin_anchors: Array  # Rows of (x, y, half the side of the largest square of one label).
    body_anchors: Array
    skin_patch_anchors: Array
    background_anchors: Array


class CropSampler:
    """Draws augmented crops from several data sets; `weights` scale the probability of each."""

    def __init__(self, datasets: Sequence[list[Example]], weights: Sequence[float]) -> None:
        self._sources = [_prepare_source(example) for dataset in datasets for example in dataset]
        # A small data set is oversampled slightly, or its kind of image is barely learned.
        sizes = np.array([len(dataset) for dataset in datasets])
        self._weights = np.repeat(weights * sizes**-0.2, sizes)
        self._has_anchors = {
            field: np.array([len(getattr(source, field)) > 0 for source in self._sources])
            for field in _Source._fields[2:]
        }

    def draw_crop(self, rng: Generator, size: int) -> Crop:
        probabilities = {  # For a full crop, and for a thumbnail.
            self._draw_scene: (0.58, 0.0),
            self._draw_distant_scene: (0.15, 0.25),
            self._draw_two_scenes: (0.06, 0.0),
            self._draw_limb: (0.05, 0.07),
            self._draw_pasted_skin: (0.07, 0.0),
            self._draw_silhouette_negative: (0.035, 0.0),
            self._draw_skin_patch: (0.015, 0.22),
            self._draw_background_patch: (0.04, 0.46),
        }
        column = [pair[size == THUMBNAIL_SIZE] for pair in probabilities.values()]
        image, targets = list(probabilities)[rng.choice(len(column), p=column)](rng, size)
        return Crop(augmentation.augment_image(rng, image, targets[..., SKIN]), targets)

    def _draw_scene(
        self,
        rng: Generator,
        size: int,
        side_range: tuple[int, int] = (230, 520),
        padding_probability: float = _PADDING_PROBABILITY,
    ) -> Crop:
        """Crop an image that is scaled to the area of a square with a side in `side_range`."""
        source = self._sources[
            rng.choice(len(self._sources), p=self._weights / self._weights.sum())
        ]
        extent = np.array(source.rgb.shape[1::-1])
        scale = min(draw_log_uniform(rng, *side_range) / math.sqrt(extent.prod()), _MAX_SCENE_SCALE)
        center, radius = rng.uniform(0, extent), size / scale / 2
        if len(source.skin_anchors) and rng.random() < 0.7:
            center = rng.normal(rng.choice(source.skin_anchors)[:2], radius / 2.5)
        # The window stays inside the image or, if it is the larger, the image inside the window.
        center = center.clip(
            np.minimum(radius, extent - radius), np.maximum(radius, extent - radius)
        )
        angle = rng.choice([0, rng.normal(0, 12), rng.uniform(0, 360)], p=(0.55, 0.35, 0.1))
        return _warp_source(rng, source, center, scale, angle, size, padding_probability)

    def _draw_distant_scene(self, rng: Generator, size: int) -> Crop:
        return self._draw_scene(rng, size, (60, 230), padding_probability=0.55)

    def _draw_two_scenes(self, rng: Generator, size: int) -> Crop:
        """Put people beside animals and objects, so that neither implies the other's absence."""
        first, second = (self._draw_scene(rng, size, (150, 400)) for _ in range(2))
        return first.overlay(second, (augmentation.draw_field(rng, size) > 0.5).astype(np.float32))

    def _draw_limb(self, rng: Generator, size: int) -> Crop:
        if not (choice := self._draw_anchor(rng, "body_anchors")):
            return self._draw_scene(rng, size)
        source, center, inradius = choice
        side_length = max(inradius * draw_log_uniform(rng, 5, 16), size / _MAX_LIMB_SCALE)
        center = rng.normal(center, side_length / 8)
        return _warp_source(rng, source, center, size / side_length, rng.uniform(0, 360), size)

    def _draw_pasted_skin(self, rng: Generator, size: int) -> Crop:
        """Show bare skin in front of clutter, darkness or an untextured wall."""
        foreground = (self._draw_limb if rng.random() < 0.6 else self._draw_scene)(rng, size)
        image, targets = self._draw_background_patch(rng, size)
        if (choice := rng.random()) < 0.25:
            image = augmentation.draw_wall(rng, size)
        elif choice < 0.4:
            image = image * np.float32(draw_log_uniform(rng, 0.02, 0.3))
        return Crop(image, targets).overlay(foreground, foreground.targets[..., SKIN])

    def _draw_silhouette_negative(self, rng: Generator, size: int) -> Crop:
        """Fill a body's outline with other content, so that an outline never implies skin."""
        outline = (self._draw_limb if rng.random() < 0.5 else self._draw_scene)(rng, size)
        background, fill = (self._draw_background_patch(rng, size) for _ in range(2))
        return background.overlay(fill, outline.targets[..., SKIN])

    def _draw_skin_patch(self, rng: Generator, size: int) -> Crop:
        return self._draw_patch(rng, size, "skin_patch_anchors")

    def _draw_background_patch(self, rng: Generator, size: int) -> Crop:
        image, targets = self._draw_patch(rng, size, "background_anchors")
        if not targets[..., SKIN].any() and (choice := rng.random()) < 0.3:
            image = (
                augmentation.draw_wall(rng, size)
                if choice < 0.06
                else augmentation.tint_like_skin(rng, image)
            )
        return Crop(image, targets)

    def _draw_patch(self, rng: Generator, size: int, anchor_field: str) -> Crop:
        if not (choice := self._draw_anchor(rng, anchor_field)):
            return self._draw_scene(rng, size)
        source, center, inradius = choice
        max_side_length = min(2 * inradius, 1.2 * size)
        side_length = rng.uniform(
            max(_MIN_PATCH_SIDE_LENGTH, max_side_length / 2.5), max_side_length
        )
        return _warp_source(
            rng, source, center, size / side_length, 90 * int(rng.integers(4)), size
        )

    def _draw_anchor(self, rng: Generator, field: str) -> tuple[_Source, Array, float] | None:
        """Return an image, a point and its inradius; None if no image has such an anchor."""
        weights = self._weights * self._has_anchors[field]
        if not weights.any():
            return None
        source = self._sources[rng.choice(len(weights), p=weights / weights.sum())]
        anchor = rng.choice(getattr(source, field))
        return source, anchor[:2], anchor[2]


def _warp_source(
    rng: Generator,
    source: _Source,
    center: Array,
    scale: float,
    degrees: float,
    size: int,
    padding_probability: float = _PADDING_PROBABILITY,
) -> Crop:
    """Scale, rotate, stretch and randomly mirror around `center`.

    Outside the image is its reflection or, with `padding_probability`, a uniform gray border.
    """
    oversampling = math.ceil(0.8 / scale)  # Prevents aliasing of thin detail.
    linear = cv2.getRotationMatrix2D((0, 0), float(degrees), float(scale * oversampling))[:, :2]
    linear *= rng.uniform(0.93, 1.07, (2, 1)) * [[rng.choice([-1, 1])], [1]]
    side_length = size * oversampling
    matrix = np.column_stack([linear, (side_length - 1) / 2 - linear @ center])
    border = cv2.BORDER_CONSTANT if rng.random() < padding_probability else cv2.BORDER_REFLECT
    gray, background = float(np.clip(rng.uniform(-255, 510), 0, 255)), 255.0 * np.eye(4)[BACKGROUND]

    def warp_planes(planes: Array, fill: Sequence[float]) -> FloatArray:
        warped = cv2.warpAffine(
            planes, matrix, (side_length, side_length), borderMode=border, borderValue=fill
        )
        return cv2.resize(warped, (size, size), interpolation=cv2.INTER_AREA) * np.float32(1 / 255)

    return Crop(
        warp_planes(source.rgb, [gray] * 3), warp_planes(source.targets, background.tolist())
    )


def _prepare_source(example: Example) -> _Source:
    rng, grid = np.random.default_rng(0), np.s_[::_ANCHOR_GRID_STEP, ::_ANCHOR_GRID_STEP]

    def compute_inradii(mask: MaskArray) -> Array:
        distances = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_C, 3)
        return distances[1:-1, 1:-1][grid] - 0.5

    def draw_anchors(inradii: Array, weights: Array) -> Array:
        if not (total := weights.sum(dtype=float)):
            return np.empty((0, 3))
        indices = rng.choice(weights.size, _ANCHORS_PER_IMAGE, p=weights.ravel() / total)
        ys, xs = np.unravel_index(indices, weights.shape)
        return np.column_stack([xs * _ANCHOR_GRID_STEP, ys * _ANCHOR_GRID_STEP, inradii[ys, xs]])

    skin, background = compute_inradii(example.skin), compute_inradii(example.background)
    red, _, blue = np.moveaxis(example.rgb[grid].astype(int), 2, 0)
    color_weights = 0.1 + (red > blue + 12)  # Skin-colored pixels are hard negatives.
    labels = (example.skin, example.background, example.face, example.body)
    return _Source(
        example.rgb,
        np.dstack(labels) * np.uint8(255),
        draw_anchors(skin, skin > 0),
        draw_anchors(skin, example.body[grid] & (skin > 8)),
        draw_anchors(skin, skin > _MIN_PATCH_SIDE_LENGTH / 2),
        draw_anchors(
            background, color_weights * background * (background > _MIN_PATCH_SIDE_LENGTH / 2)
        ),
    )
