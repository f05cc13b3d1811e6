"""Images that show a clustering."""

import numpy as np

from skinmask.array_types import FloatArray, LabelArray, PixelArray
from skinmask.image.tint import UNCHANGED, tint_classes
from skinmask.labeling.boundaries import find_boundaries
from skinmask.labeling.morphology import dilate

_CHUNK_ROWS = 64  # `take` copies its indices to int64, so it gets few rows at a time.
_BOUNDARY_TINT = (0, 255, 255, 0)
_SIDE_LENGTH_PER_LINE_RADIUS = 1500  # Lines stay visible when a large image is shown reduced.


def create_palette(colors: FloatArray) -> PixelArray:
    """Return the rounded (K, 3) `colors`, followed by black for the label -1."""
    return np.vstack([np.rint(colors), np.zeros(3)]).astype(np.uint8)


def render_colors(labels: LabelArray, colors: FloatArray) -> PixelArray:
    palette, rgb = create_palette(colors), np.empty((*labels.shape, 3), np.uint8)
    for start in range(0, len(rgb), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        palette.take(labels[rows], 0, rgb[rows], mode="wrap")
    return rgb


def render_boundaries(labels: LabelArray, rgb: PixelArray) -> PixelArray:
    lines = dilate(find_boundaries(labels), min(labels.shape) // _SIDE_LENGTH_PER_LINE_RADIUS)
    return tint_classes(rgb, lines, UNCHANGED, _BOUNDARY_TINT)
