"""Reading video files as timed, cropped, upright sRGB frames."""

import struct
from collections.abc import Generator, Iterator
from fractions import Fraction
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from skinmask.array_types import PathLike, PixelArray
from skinmask.color.encoding import HDR_TRANSFERS, ColorEncoding
from skinmask.color.srgb import convert_to_srgb
from skinmask.io.video_decoder import DecodedFrame, Decoder
from skinmask.io.video_demuxer import Demuxer, import_av, open_demuxer
from skinmask.limits import validate_image_size

_UNSPECIFIED_MATRIX = 2
_B_FRAME = 3


class VideoInfo(NamedTuple):
    """The header of a video stream."""

    time_base: Fraction
    frame_rate: Fraction
    frame_count: int | None


class FrameTiming(NamedTuple):
    """When a frame is shown, in seconds, and the aspect ratio of its pixels."""

    time: Fraction
    duration: Fraction
    pixel_aspect: Fraction


def read_video_info(path: PathLike) -> VideoInfo:
    with open_demuxer(path) as demuxer:
        return VideoInfo(demuxer.time_base, demuxer.frame_rate, demuxer.frame_count)


def decode_video(path: PathLike) -> Generator[tuple[FrameTiming, PixelArray], None, None]:
    """Yield each frame as RGB or RGBA, possibly strided; then raise `ReadError` for any damage."""
    with open_demuxer(path) as demuxer:
        side_data = demuxer.stream.codec_context.coded_side_data
        reformatter = import_av().video.reformatter.VideoReformatter()
        decoder, frame_count = Decoder(demuxer), 0
        for timing, frame in _time_frames(decoder, demuxer):
            validate_image_size(frame.width, frame.height)
            if not frame_count:
                matrix = frame.side_data.get("DISPLAYMATRIX") or side_data.get("display_matrix")
                is_transposed, dy, dx = _get_display_transform(matrix)
            pixels = _crop_pixels(
                _convert_frame(frame, reformatter), side_data.get("frame_cropping")
            )
            if is_transposed:
                pixels = pixels.swapaxes(0, 1)
                timing = timing._replace(pixel_aspect=1 / timing.pixel_aspect)
            yield timing, pixels[::dy, ::dx]
            frame_count += 1
        if decoder.damage:
            raise ValueError(
                f"damaged or truncated ({decoder.damage}); decoded {frame_count} frames in total"
            )
        if not frame_count:
            raise ValueError("no frame could be decoded")


def _time_frames(decoder: Decoder, demuxer: Demuxer) -> Iterator[tuple[FrameTiming, Any]]:
    """Yield the frames at increasing times. One with no valid time follows its predecessor."""
    frames: Iterator[Any] = chain(_read_frame_times(decoder, demuxer), [(None, None)])
    timing = None
    for (time, decoded), (next_time, _) in pairwise(frames):
        if timing is not None:
            min_time = timing.time + demuxer.time_base
            is_outlier = None not in (time, next_time) and min_time <= next_time < time
            if time is None or time < min_time or is_outlier:
                time = timing.time + timing.duration
        duration = (decoded.frame.duration or 0) * demuxer.time_base or 1 / demuxer.frame_rate
        timing = FrameTiming(time or Fraction(0), duration, decoded.pixel_aspect)
        yield timing, decoded.frame


def _read_frame_times(
    decoder: Decoder, demuxer: Demuxer
) -> Iterator[tuple[Fraction | None, DecodedFrame]]:
    """Yield each frame with the time that the file gives it, if any."""
    delay = demuxer.stream.video_delay / demuxer.frame_rate if demuxer.is_avi else 0
    max_pts = 0
    for decoded in decoder:
        frame = decoded.frame
        timestamp = frame.dts if demuxer.is_avi else frame.pts
        if demuxer.is_untimed:
            # An I- or P-frame is displayed when the last B-frame before it is decoded.
            max_pts = max(max_pts, timestamp or 0)
            timestamp = None if frame.pict_type == _B_FRAME else max_pts
        yield None if timestamp is None else timestamp * demuxer.time_base - delay, decoded


def _get_display_transform(matrix: Any) -> tuple[bool, int, int]:
    """Return whether to transpose, and the row and column steps. An angle would omit mirroring."""
    if matrix is None:
        return False, 1, 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    is_transposed = abs(b) > abs(a)
    dy, dx = (b, c) if is_transposed else (d, a)
    return is_transposed, -1 if dy < 0 else 1, -1 if dx < 0 else 1


def _crop_pixels(pixels: PixelArray, cropping: bytes | None) -> PixelArray:
    """Apply the container's crop (Matroska PixelCrop, MOV clap), unless no pixel would remain."""
    top, bottom, left, right = struct.unpack_from("<4I", cropping) if cropping else (0, 0, 0, 0)
    cropped = pixels[top : -bottom or None, left : -right or None]
    return cropped if cropped.size else pixels


def _convert_frame(frame: Any, reformatter: Any) -> PixelArray:
    encoding, matrix = ColorEncoding(frame.color_primaries, frame.color_trc), None
    if frame.colorspace == _UNSPECIFIED_MATRIX and not frame.format.is_rgb:
        if frame.format.components[0].bits > 8 and frame.side_data.get("DOVI_METADATA") is not None:
            raise ValueError("HDR in Dolby Vision profile 5; export it as SDR, HLG or HDR10 first")
        is_hd = max(frame.width, frame.height) >= 1280 or min(frame.width, frame.height) > 576
        matrix = "ITU709" if is_hd else "ITU601"

    def convert_to(layout: str) -> Any:
        converted = reformatter.reformat(frame, format=layout, src_colorspace=matrix, threads=1)
        return converted.to_ndarray()

    has_alpha = any(component.is_alpha for component in frame.format.components)
    if encoding.is_srgb:
        return convert_to("rgba" if has_alpha else "rgb24")
    is_hdr = encoding.transfer in HDR_TRANSFERS
    rgb = convert_to_srgb(convert_to("rgb48le" if is_hdr else "rgb24"), encoding)
    return np.dstack([rgb, convert_to("rgba")[..., 3]]) if has_alpha else rgb
