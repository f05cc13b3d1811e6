"""Boxes of the form (top, left, bottom, right), whose last two values are exclusive."""

import numpy as np

from skinmask.array_types import Box, MaskArray, Shape


def get_window(box: Box) -> tuple[slice, slice]:
    top, left, bottom, right = box
    return slice(top, bottom), slice(left, right)


def get_bounding_box(mask: MaskArray) -> Box:
    """Return the box of a mask that is not empty."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return int(rows[0]), int(columns[0]), int(rows[-1]) + 1, int(columns[-1]) + 1


def offset_box(box: Box, parent: Box) -> Box:
    """Convert `box` from coordinates within `parent` to those of `parent` itself."""
    return box[0] + parent[0], box[1] + parent[1], box[2] + parent[0], box[3] + parent[1]


def expand_box(box: Box, margin: int, shape: Shape) -> Box:
    """Add `margin` on every side, within a plane of `shape`."""
    top, left = max(box[0] - margin, 0), max(box[1] - margin, 0)
    return top, left, min(box[2] + margin, shape[0]), min(box[3] + margin, shape[1])
