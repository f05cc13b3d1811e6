"""Encoding frames to a video file with the timestamps of their source."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from skinmask.array_types import PixelArray
from skinmask.io.paths import get_suffix
from skinmask.io.storage import atomic_write
from skinmask.io.video_demuxer import import_av
from skinmask.io.video_reader import FrameTiming, VideoInfo
from skinmask.output.provenance import Provenance, seal_file

LOSSY_SUFFIX = ".mp4"
# The container, codec and codec options by suffix. B-frames would shift the timestamps.
VIDEO_FORMATS = {
    ".mkv": ("matroska", "ffv1", {}),
    ".mov": ("mov", "png", {"compression_level": "1", "pred": "none"}),
    LOSSY_SUFFIX: ("mp4", "libx264", {"preset": "superfast", "crf": "20", "bf": "0"}),
}
_PIXEL_FORMATS = {1: "gray", 3: "rgb24", 4: "rgba"}  # By channel count.
_FFV1_PIXEL_FORMATS = {"gray": "gray", "rgb24": "bgr0", "rgba": "bgra"}
_BT709, _LIMITED_RANGE, _FULL_RANGE = 1, 1, 2

FrameWriter = Callable[[PixelArray, FrameTiming], None]

_logger = logging.getLogger(__name__)


class _Geometry(NamedTuple):
    width: int
    height: int
    pixel_aspect: Fraction


@contextmanager
def open_video_writer(path: str, info: VideoInfo, provenance: Provenance) -> Iterator[FrameWriter]:
    """Yield a function that appends a frame. The file appears when the block succeeds.

    A frame that differs from the first in size or pixel aspect is letterboxed, with a warning.
    """
    container_format, codec, codec_options = VIDEO_FORMATS[get_suffix(path)]
    # Matroska's own CRC would cover the provenance marker, which is completed afterward.
    options = {"write_crc32": "0"} if container_format == "matroska" else {}
    with atomic_write(path) as temp_path:
        with import_av().open(f"file:{temp_path}", "w", container_format, options) as container:
            container.metadata["comment"] = provenance.to_marker()
            encoder = _Encoder(container, info, codec, codec_options)
            yield encoder.write_frame
            encoder.encode(None)
        seal_file(temp_path)
    if encoder.letterboxed_count:
        _logger.warning(
            "%s: scaled and padded %d frames to the size of the first; an output directory keeps "
            "the size of each frame", path, encoder.letterboxed_count,
        )  # fmt: skip


class _Encoder:
    def __init__(
        self, container: Any, info: VideoInfo, codec: str, options: dict[str, str]
    ) -> None:
        self._container, self._time_base, self._codec = container, info.time_base, codec
        self._stream = container.add_stream(codec, info.frame_rate, dict(options))
        self._is_lossless = codec != "libx264"
        self._reformatter = import_av().video.reformatter.VideoReformatter()
        self._durations: dict[int, int] = {}
        self._geometry: _Geometry | None = None
        self.letterboxed_count = 0

    def write_frame(self, pixels: PixelArray, timing: FrameTiming) -> None:
        geometry = _Geometry(pixels.shape[1], pixels.shape[0], timing.pixel_aspect)
        self._geometry = self._geometry or geometry
        if geometry != self._geometry:
            # Interpolation would invent values: gray in a mask, or colors of no cluster.
            resample = Image.Resampling.NEAREST if self._is_lossless else Image.Resampling.BILINEAR
            pixels = _letterbox(pixels, geometry, self._geometry, resample)
            self.letterboxed_count += 1
        frame = self._convert_pixels(pixels)
        if not self._stream.codec_context.is_open:
            self._configure_stream(frame, timing.pixel_aspect)
        frame.time_base, frame.pts = self._time_base, round(timing.time / self._time_base)
        self._durations[frame.pts] = round(timing.duration / self._time_base)
        self.encode(frame)

    def encode(self, frame: Any) -> None:
        """Encode and mux `frame`; None flushes the encoder."""
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts, 0)
            self._container.mux(packet)

    def _convert_pixels(self, pixels: PixelArray) -> Any:
        """Return a PyAV frame in the pixel format of the codec."""
        layout = _PIXEL_FORMATS[pixels.shape[2] if pixels.ndim == 3 else 1]
        target = {"format": _FFV1_PIXEL_FORMATS[layout] if self._codec == "ffv1" else layout}
        if not self._is_lossless:
            target = {"format": "yuv420p", "dst_colorspace": "ITU709", "dst_color_range": "MPEG"}
            if pixels.shape[0] % 2 or pixels.shape[1] % 2:  # Common players need even dimensions.
                padding = (0, pixels.shape[0] % 2), (0, pixels.shape[1] % 2), (0, 0)
                pixels = np.pad(pixels, padding, "edge")
        frame = import_av().VideoFrame.from_numpy_buffer(pixels, layout)
        return self._reformatter.reformat(frame, threads=1, **target)

    def _configure_stream(self, frame: Any, pixel_aspect: Fraction) -> None:
        context = self._stream.codec_context
        context.width, context.height = frame.width, frame.height
        context.pix_fmt = frame.format.name
        self._stream.time_base = context.time_base = self._time_base
        context.sample_aspect_ratio = pixel_aspect
        context.color_range = _FULL_RANGE if self._is_lossless else _LIMITED_RANGE
        if not self._is_lossless:
            context.colorspace = context.color_primaries = context.color_trc = _BT709


def _letterbox(
    pixels: PixelArray, source: _Geometry, target: _Geometry, resample: Image.Resampling
) -> PixelArray:
    """Scale `pixels` to fit `target` at their display aspect ratio, and center them on zeros."""
    width = source.width * source.pixel_aspect / target.pixel_aspect
    scale = min(target.width / width, Fraction(target.height, source.height))
    size = max(round(width * scale), 1), max(round(source.height * scale), 1)
    image = Image.fromarray(pixels).resize(size, resample)
    canvas = Image.new(image.mode, (target.width, target.height), 0)
    canvas.paste(image, ((target.width - image.width) // 2, (target.height - image.height) // 2))
    return np.array(canvas)
