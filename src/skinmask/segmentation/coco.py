"""Regions as annotations in the COCO format."""

from enum import IntEnum
from typing import Any

import numpy as np

from skinmask.array_types import Shape
from skinmask.segmentation.regions import Region


class Category(IntEnum):
    """The COCO category ids. SKIN is for a classifier that has no face output."""

    FACE = 1
    BODY = 2
    SKIN = 3


def create_annotation(region: Region, category: Category, shape: Shape) -> dict[str, Any]:
    """Return the annotation of `region` in an image of `shape`, without its two ids."""
    top, left, bottom, right = region.box
    return {
        "category_id": category.value,
        "segmentation": {"size": list(shape), "counts": _encode_runs(_count_runs(region, shape))},
        "area": region.area,
        "bbox": [left, top, right - left, bottom - top],
        "iscrowd": 0,
    }


def _count_runs(region: Region, shape: Shape) -> list[int]:
    """Return the alternating lengths of background and region runs, in column-major order."""
    columns, rows = np.nonzero(np.diff(region.mask.T, prepend=False, append=False))
    offsets = (columns + region.box[1]) * shape[0] + rows + region.box[0]
    offsets, counts = np.unique(offsets, return_counts=True)
    offsets = offsets[counts == 1]  # A run that continues in the next column has no boundary.
    lengths = np.diff(offsets, prepend=0, append=shape[0] * shape[1]).tolist()
    return lengths if lengths[-1] else lengths[:-1]


def _encode_runs(lengths: list[int]) -> str:
    """Return COCO's compressed string: signed deltas, in 5-bit groups with a continuation bit."""
    characters = bytearray()
    for index, length in enumerate(lengths):
        value = length - lengths[index - 2] if index > 2 else length
        while not -16 <= value < 16:
            characters.append(48 + (value & 31 | 32))
            value >>= 5
        characters.append(48 + (value & 31))
    return characters.decode()
