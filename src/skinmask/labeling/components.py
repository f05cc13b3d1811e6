"""The connected components of a mask."""

from functools import cached_property

import numpy as np

from skinmask.array_types import IntArray, LabelArray, MaskArray
from skinmask.labeling.runs import Runs


class MaskComponents:
    """The 8- or 4-connected components of an (H, W) mask, in row-major order of their first pixel.

    Attributes:
        count: The number of components.
    """

    def __init__(self, mask: MaskArray, connectivity: int = 8) -> None:
        self._runs = Runs.from_labels(np.ascontiguousarray(mask).view(np.int8))
        self._runs.labels[:] -= 1  # The background becomes IGNORE_LABEL.
        self._components, self.count = self._runs.label_components(connectivity)

    @cached_property
    def _spans(self) -> tuple[IntArray, IntArray, IntArray]:
        return self._runs.compute_spans()

    @cached_property
    def areas(self) -> IntArray:
        """The (count,) number of pixels in each component."""
        _, _, lengths = self._spans
        return np.bincount(self._components + 1, lengths, self.count + 1)[1:].astype(np.int64)

    @cached_property
    def boxes(self) -> IntArray:
        """The (count, 4) boxes as (top, left, bottom, right); the last two are exclusive."""
        rows, starts, _ = self._spans
        top, left = np.full((2, self.count + 1), np.iinfo(np.int32).max, np.int32)
        bottom, right = np.zeros((2, self.count + 1), np.int32)
        np.minimum.at(top, self._components, rows)
        np.minimum.at(left, self._components, starts)
        np.maximum.at(bottom, self._components, rows + 1)
        np.maximum.at(right, self._components, self._runs.stops)
        return np.column_stack([top, left, bottom, right])[:-1]  # The last row is the background.

    def compute_labels(self) -> LabelArray:
        """Return the (H, W) component index of each pixel, which is -1 for the background."""
        return self._runs.decode(self._components, np.arange(self.count), self.count)

    def select_by_area(self, min_fraction: float) -> MaskArray:
        """Return the mask of the components with at least `min_fraction` of the largest area."""
        is_selected = self.areas >= min_fraction * self.areas.max(initial=0)
        return self._runs.decode(self._components, is_selected, 2, fill_value=0).view(np.bool_)
