"""The result for one video frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skinmask.array_types import Color, MaskArray, PixelArray
from skinmask.labeling.boxes import get_window
from skinmask.segmentation.regions import Region
from skinmask.segmentation.result import Segmentation
from skinmask.video.sampling import MeanColorSampler


@dataclass(frozen=True, eq=False)
class Frame:
    """One video frame and its skin.

    Attributes:
        time: The presentation time, in seconds.
        result: The frame's `Segmentation`.
    """

    time: float
    result: Segmentation
    _sampler: MeanColorSampler
    _track_ids: list[int]
    _tracked_id: int | None

    def __repr__(self) -> str:
        return f"<Frame at {self.time:.3f} s, {self.result.share:.1%} skin>"

    @property
    def image(self) -> PixelArray:
        """The upright (H, W, 3) sRGB pixels. They are read-only; copy them to draw."""
        return self.result.image.rgb

    @property
    def mask(self) -> MaskArray:
        """The (H, W) skin mask."""
        return self.result.mask

    @cached_property
    def faces(self) -> list[Region]:
        """The faces, largest first, each with a `track_id` that persists until a scene cut.

        Raises:
            OptionError: The classifier has no face output.
        """
        return self.result.create_faces(self._track_ids)

    @cached_property
    def mean_color(self) -> Color | None:
        """The unrounded mean RGB of the eroded mask, or None if there is no skin to average."""
        if not self._sampler.tracks_face:
            return self._sampler.compute_mean(self.image, self.mask)
        mask = np.zeros_like(self.mask)
        for face in self.faces:
            if face.track_id == self._tracked_id:
                mask[get_window(face.box)] = face.mask
        return self._sampler.compute_mean(self.image, mask)
