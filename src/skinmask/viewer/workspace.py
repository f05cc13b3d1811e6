"""The open files and their results, which are kept in bounded memory and nowhere else."""

import secrets
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from skinmask.array_types import PixelArray
from skinmask.config.segmentation import SegmentationConfig
from skinmask.image.rgb_image import RGBImage
from skinmask.io.masks import MaskFile, read_mask
from skinmask.parallel.cancellation import raise_if_cancelled
from skinmask.pipeline import time_pipeline
from skinmask.segmentation.render import render_errors
from skinmask.segmentation.result import Segmentation
from skinmask.viewer.cache import LRUCache
from skinmask.viewer.settings import GroundTruthSettings, Settings

MAX_FILE_COUNT = 4  # Applies separately to images and to ground truth files.
MAX_TOTAL_PIXELS = 100_000_000
ERRORS_LAYER = "errors"

_MAX_RESULTS_PER_IMAGE = 2
_MAX_LAYER_COUNT = 8
_MAX_CACHE_BYTES = 256 << 20  # Applies separately to ground truth files and to layers.


class UnknownImageError(LookupError):
    """An image key was evicted, or was issued by another server process."""


class TimedResult(NamedTuple):
    segmentation: Segmentation
    milliseconds: float


@dataclass(frozen=True, eq=False)
class OpenImage:
    """A decoded image with its latest results, which are evicted with it.

    Attributes:
        key: The unguessable name by which the client refers to it.
        path: Its path; of an upload, only the file name is known.
    """

    key: str
    path: str
    image: RGBImage
    _results: LRUCache[SegmentationConfig, TimedResult] = field(
        default_factory=lambda: LRUCache(_MAX_RESULTS_PER_IMAGE, MAX_TOTAL_PIXELS)
    )

    def compute_result(self, config: SegmentationConfig) -> TimedResult:
        """Run the pipeline at full resolution, unless its result is cached."""
        if (result := self._results.get(config)) is None:
            result = TimedResult(*time_pipeline(config, self.image))
            raise_if_cancelled()  # An obsolete result must not evict the current one.
            self._results.put(config, result, self.image.pixel_count)
        return result


class Workspace:
    """The files of every browser tab. Other users of the machine cannot guess their keys."""

    def __init__(self) -> None:
        self._images = LRUCache[str, OpenImage](MAX_FILE_COUNT, MAX_TOTAL_PIXELS)
        self._mask_files = LRUCache[str, bytes](MAX_FILE_COUNT, _MAX_CACHE_BYTES)
        self._ground_truths = LRUCache[Hashable, MaskFile](MAX_FILE_COUNT, MAX_TOTAL_PIXELS)
        self._layers = LRUCache[Hashable, PixelArray](_MAX_LAYER_COUNT, _MAX_CACHE_BYTES)

    def add_image(self, path: str, content: bytes) -> OpenImage:
        """Decode the file `content`, and keep the image under a new key."""
        open_image = OpenImage(_generate_key(), path, RGBImage.from_image(content))
        self._images.put(open_image.key, open_image, open_image.image.pixel_count)
        return open_image

    def get_image(self, key: str) -> OpenImage:
        if (open_image := self._images.get(key)) is None:
            raise UnknownImageError("the image is no longer open")
        return open_image

    def add_mask_file(self, content: bytes) -> str:
        """Keep a ground truth file undecoded, since its format can change; return its key."""
        self._mask_files.put(key := _generate_key(), content, len(content))
        return key

    def read_ground_truth(self, image: RGBImage, settings: GroundTruthSettings) -> MaskFile:
        """Return the ground truth, or raise `ValueError` if it is not a mask for `image`."""
        if (content := self._mask_files.get(settings.key)) is None:
            raise ValueError("the file is no longer open; choose it again")
        if (ground_truth := self._ground_truths.get(key := (image.shape, settings))) is None:
            ground_truth = read_mask(content, image.shape, settings.parse_format())
            self._ground_truths.put(key, ground_truth, image.pixel_count)
        return ground_truth

    def render_layer(self, open_image: OpenImage, settings: Settings, layer: str) -> PixelArray:
        """Return the full-resolution pixels of `layer`: an output kind, or `ERRORS_LAYER`."""
        truth_settings = settings.ground_truth if layer == ERRORS_LAYER else None
        key = open_image.key, settings.config, layer, truth_settings
        if (pixels := self._layers.get(key)) is None:
            result = open_image.compute_result(settings.config).segmentation
            if truth_settings:
                ground_truth = self.read_ground_truth(open_image.image, truth_settings)
                mask = ground_truth.clear_ignored(result.mask)
                pixels = render_errors(open_image.image.rgb, mask, ground_truth.skin)
            else:
                pixels = result.render(layer)
            self._layers.put(key, pixels, pixels.nbytes)
        return pixels


def _generate_key() -> str:
    return secrets.token_urlsafe(16)
