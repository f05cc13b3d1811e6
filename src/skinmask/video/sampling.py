"""The mean skin color of a frame, as pulse estimation needs it."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from skinmask.array_types import Box, Color, MaskArray, PixelArray, Shape
from skinmask.errors import OptionError
from skinmask.labeling.components import MaskComponents
from skinmask.labeling.morphology import erode
from skinmask.labeling.stats import compute_mean_color

_SIDE_LENGTH_PER_ERODED_PIXEL = 270


@dataclass(frozen=True)
class MeanColorSampler:
    """Averages the eroded mask, since pixels on its boundary mix with the background."""

    box: Box | None = None
    largest: bool = False
    tracks_face: bool = False  # With `largest`: the caller passes the mask of one face.

    def __post_init__(self) -> None:
        if (box := self.box) is None:
            return
        has_four_integers = len(box) == 4 and all(isinstance(bound, Integral) for bound in box)
        if not (has_four_integers and 0 <= box[0] < box[2] and 0 <= box[1] < box[3]):
            raise OptionError(f"must be (top, left, bottom, right) in pixels, not {box}", "box")

    def validate_shape(self, shape: Shape) -> None:
        if self.box and (self.box[0] >= shape[0] or self.box[1] >= shape[1]):
            raise OptionError(f"{self.box} is outside the {shape[1]}x{shape[0]} frame", "box")

    def contains_center(self, box: Box) -> bool:
        """Return whether the center of `box` is in the sampled part of the frame."""
        y, x = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
        return not self.box or (self.box[0] <= y < self.box[2] and self.box[1] <= x < self.box[3])

    def compute_mean(self, rgb: PixelArray, mask: MaskArray) -> Color | None:
        interior = erode(mask, max(1, min(mask.shape) // _SIDE_LENGTH_PER_ERODED_PIXEL))
        top, left, bottom, right = self.box or (0, 0, *mask.shape)
        window = slice(top, bottom), slice(left, right)
        rgb, mask, interior = rgb[window], mask[window], interior[window]
        if self.largest and not self.tracks_face:
            mask = MaskComponents(np.ascontiguousarray(mask)).select_by_area(1)
            interior = interior & mask
        return compute_mean_color(rgb, interior if interior.any() else mask)
