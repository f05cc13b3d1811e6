"""The distinct values of a mask image, as users name them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from PIL import Image

from skinmask.array_types import Array, MaskArray
from skinmask.config.masks import MaskValue


class Label(NamedTuple):
    """One distinct pixel value.

    Attributes:
        code: Its value in the array of `MaskLabels`.
        value: How a user names it: a gray level, an index of a color palette, or a color.
        color: How it is displayed; None for 16- and 32-bit values.
    """

    code: int
    value: MaskValue
    color: tuple[int, int, int] | None


class MaskLabels:
    """The pixels of a mask image by distinct value. Fully transparent pixels count as black."""

    def __init__(self, image: Image.Image) -> None:
        self.has_palette = image.mode == "P"
        if image.mode[0] in "IF":
            self._codes = np.asarray(image)
            self.labels = [Label(code, code, None) for code in _find_distinct(self._codes)[0]]
            return
        rgba = np.asarray(image.convert("RGBA")).view("<u4")[..., 0]
        packed_colors = np.where(rgba >> 24, rgba & 0xFFFFFF, 0)
        self._codes = np.asarray(image) if self.has_palette else packed_colors
        codes, offsets = _find_distinct(self._codes)
        colors = [(n & 255, n >> 8 & 255, n >> 16) for n in packed_colors.take(offsets).tolist()]
        is_gray = all(red == green == blue for red, green, blue in colors)
        is_gray = is_gray and len(set(colors)) == len(colors)
        self.labels = [
            Label(code, color[0] if is_gray else code if self.has_palette else color, color)
            for code, color in zip(codes, colors, strict=True)
        ]

    def find_labels(self, values: Collection[MaskValue]) -> list[Label]:
        """Return the labels that `values` name. In a gray palette, a level precedes an index."""
        labels = []
        for value in values:
            names = {value} if self.has_palette else {value, (value, value, value)}
            matches = [label for label in self.labels if names & {label.value, label.color}]
            by_index = [label for label in self.labels if self.has_palette and label.code == value]
            labels += matches or by_index
        return labels

    def select_pixels(self, labels: Collection[Label]) -> MaskArray:
        return np.isin(self._codes, [label.code for label in labels])


def _find_distinct(codes: Array) -> tuple[list[int], Array]:
    """Return the sorted distinct codes and a flat index of each, sorting only the run starts."""
    flat = codes.ravel()
    run_starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    distinct, indices = np.unique(flat[run_starts], return_index=True)
    return distinct.tolist(), run_starts[indices]
