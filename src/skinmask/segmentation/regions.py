"""Regions of skin: the connected components of a mask, and faces."""

import math
from collections.abc import Callable
from dataclasses import InitVar, dataclass, replace
from functools import cached_property, partial

import numpy as np

from skinmask.array_types import Box, Color, FloatArray, LabelArray, MaskArray, PixelArray, Shape
from skinmask.color.spaces import convert_to_lab
from skinmask.color.tone import compute_ita
from skinmask.labeling.boxes import get_bounding_box, get_window, offset_box
from skinmask.labeling.components import MaskComponents
from skinmask.labeling.stats import compute_label_stats, compute_mean_color
from skinmask.optional import require_extra


@dataclass(frozen=True)
class Region:
    """An 8-connected region of skin, or the skin of one face.

    Attributes:
        area: Its pixel count.
        box: (top, left, bottom, right), such that `image[top:bottom, left:right]` holds it.
        mean_color: Its mean sRGB color, in 0..255.
        ita: The individual typology angle of that color, in degrees; lower is darker. It
            measures the skin as it was lit, not a person's complexion or ancestry.
        track_id: For a face in a video, a number that persists across frames; otherwise None.
    """

    area: int
    box: Box
    mean_color: Color
    ita: float
    track_id: int | None = None
    _load_mask: InitVar[Callable[[], MaskArray] | None] = None

    def __post_init__(self, _load_mask: Callable[[], MaskArray] | None) -> None:
        object.__setattr__(self, "_load_mask", _load_mask)

    @cached_property
    def mask(self) -> MaskArray:
        """The bool mask of this region alone, with the shape of `box`."""
        return vars(self)["_load_mask"]()

    @cached_property
    def lab(self) -> Color:
        """The mean color in CIELAB, as (L*, a*, b*)."""
        return tuple(convert_to_lab(np.array(self.mean_color)).tolist())

    @property
    def hue_angle(self) -> float:
        """The CIELAB hue angle of the mean color, in degrees: 0 is red and 90 is yellow."""
        return math.degrees(math.atan2(self.lab[2], self.lab[1])) % 360

    @cached_property
    def polygons(self) -> list[FloatArray]:
        """The outlines, longest first and with those of holes, as (N, 2) arrays of (x, y).

        Pixel centers have integer coordinates in the image. This needs the `polygons` extra.
        """
        with require_extra("polygons", "Region.polygons"):
            from contourpy import contour_generator
        # A level below 0.5 keeps diagonal neighbors connected.
        generator = contour_generator(z=np.pad(self.mask, 1), line_type="Separate")
        lines = map(np.asarray, generator.lines(0.5 - 1e-9))
        origin = np.array([self.box[1] - 1, self.box[0] - 1])
        return sorted((np.round(line[:-1], 3) + origin for line in lines), key=len, reverse=True)


def find_regions(rgb: PixelArray, mask: MaskArray) -> list[Region]:
    """Return the 8-connected regions of `mask`, largest first."""
    components = MaskComponents(mask)
    labels = components.compute_labels()
    colors, areas = compute_label_stats(rgb, labels, components.count)
    order = np.argsort(-areas, kind="stable")
    columns = (areas, components.boxes, colors, compute_ita(convert_to_lab(colors)))
    rows = zip(order.tolist(), *(column[order].tolist() for column in columns), strict=True)
    return [
        Region(
            area, tuple(box), tuple(color), ita, None, partial(_select_label, labels, label, box)
        )
        for label, area, box, color, ita in rows
    ]


def create_region(
    rgb: PixelArray, mask: MaskArray, box: Box, track_id: int | None
) -> Region | None:
    """Return the region of `mask`, which covers `box` of the image; None if it is empty."""
    if (color := compute_mean_color(rgb[get_window(box)], mask)) is None:
        return None
    inner_box, ita = get_bounding_box(mask), float(compute_ita(convert_to_lab(np.array(color))))
    area, load_mask = int(np.count_nonzero(mask)), mask[get_window(inner_box)].copy
    return Region(area, offset_box(inner_box, box), color, ita, track_id, load_mask)


def revert_region_orientation(region: Region, shape: Shape, orientation: int) -> Region:
    """Map a region of an upright image of `shape` to pixels stored in the EXIF `orientation`."""
    if orientation == 1:
        return region
    (top, left, bottom, right), mask = region.box, region.mask
    if orientation in (3, 4, 7, 8):
        top, bottom, mask = shape[0] - bottom, shape[0] - top, mask[::-1]
    if orientation in (2, 3, 6, 7):
        left, right, mask = shape[1] - right, shape[1] - left, mask[:, ::-1]
    if orientation in (5, 6, 7, 8):
        top, left, bottom, right, mask = left, top, right, bottom, mask.T
    return replace(region, box=(top, left, bottom, right), _load_mask=mask.copy)


def _select_label(labels: LabelArray, label: int, box: Box) -> MaskArray:
    return labels[get_window(box)] == label
