"""Decoding the packets of a video stream, and recovering from damaged ones."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from skinmask.io.video_demuxer import Demuxer, import_av, open_demuxer
from skinmask.parallel.threads import get_thread_count

_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # The default ones ignore WebM's alpha.
_CODECS_WITH_SILENT_ERRORS = ("hevc", "mjpeg")  # These conceal errors without flagging the frame.
# H.264 flags its frames reliably only on one thread. Its strict mode also rejects valid streams.
_CODECS_WITH_STRICT_MODE = (*_CODECS_WITH_SILENT_ERRORS, "h264")


class DecodedFrame(NamedTuple):
    """A PyAV frame, and the aspect ratio of its pixels."""

    frame: Any
    pixel_aspect: Fraction


class Decoder:
    """Iterates over every decodable frame of a stream.

    PyAV loses the frames that are queued behind an error in a threaded decoder, at the end of the
    stream even silently. So the threaded pass stops at the first error, and a second pass on one
    thread yields the remaining frames.

    Attributes:
        damage: The description of any damage, after the last frame.
    """

    def __init__(self, demuxer: Demuxer) -> None:
        self._demuxer = demuxer
        self.damage: str | None = None

    def __iter__(self) -> Iterator[DecodedFrame]:
        demuxer = self._demuxer
        can_reopen = Path(demuxer.path).is_file()  # A pipe can be read only once.
        strict = _DecodingPass(demuxer, get_thread_count(), is_strict=can_reopen)
        yield from strict
        if not can_reopen or (strict.is_drained and not strict.error):
            self.damage = demuxer.find_damage() or strict.error
            return
        with open_demuxer(demuxer.path) as reopened:
            tolerant = _DecodingPass(reopened, thread_count=1, is_strict=False)
            yield from itertools.islice(tolerant, strict.frame_count, None)
            self.damage = reopened.find_damage() or tolerant.error
        has_failed = strict.error or tolerant.frame_count > strict.frame_count
        if has_failed and demuxer.stream.codec_context.name in _CODECS_WITH_SILENT_ERRORS:
            self.damage = self.damage or strict.describe_failure()


class _DecodingPass:
    """Iterates over the frames of a stream; if `is_strict`, only until the first error.

    Attributes:
        frame_count: The number of frames yielded so far.
        error: The description of the first rejected packet or corrupt frame.
        is_drained: Whether the decoder has returned the frame of the latest packet.
    """

    def __init__(self, demuxer: Demuxer, thread_count: int, is_strict: bool) -> None:
        self._demuxer, self._is_strict = demuxer, is_strict
        self._context = _create_codec_context(demuxer.stream)
        self._context.thread_type, self._context.thread_count = "AUTO", thread_count
        self.frame_count, self.is_drained = 0, False
        self.error: str | None = None

    def __iter__(self) -> Iterator[DecodedFrame]:
        pixel_aspect = self._demuxer.stream.sample_aspect_ratio
        has_container_aspect = pixel_aspect and pixel_aspect != self._context.sample_aspect_ratio
        latest_pts = previous_pts = None
        for packet in itertools.chain(self._demuxer.read_packets(), [None]):
            if packet is not None and not packet.is_discard:
                previous_pts, latest_pts, self.is_drained = latest_pts, packet.pts, False
            frames = self._decode_packet(packet)
            if self.error and self._is_strict:
                return
            for frame in frames:
                is_field_pair = frame.interlaced_frame and frame.pts == previous_pts
                self.is_drained |= frame.pts == latest_pts or is_field_pair
                if frame.key_frame and not has_container_aspect:
                    pixel_aspect = self._context.sample_aspect_ratio
                self.frame_count += 1
                yield DecodedFrame(frame, Fraction(pixel_aspect or 1))

    def describe_failure(self) -> str:
        return self.error or f"decoding failed after {self.frame_count} frames"

    def _decode_packet(self, packet: Any) -> list[Any]:
        context, frames = self._context, []
        # A recording that starts between two keyframes lacks references, but is not damaged.
        is_initial_keyframe = not context.is_open and packet is not None and packet.is_keyframe
        if is_initial_keyframe and self._is_strict and context.name in _CODECS_WITH_STRICT_MODE:
            context.options = {"err_detect": "explode"}
        try:
            frames = context.decode(packet)
        except import_av().FFmpegError:
            self.error = self.describe_failure()
        if any(frame.is_corrupt for frame in frames):
            self.error = self.describe_failure()
        return frames


def _create_codec_context(stream: Any) -> Any:
    av, context = import_av(), stream.codec_context
    tags = {key.lower(): value for key, value in stream.metadata.items()}
    if tags.get("alpha_mode") == "1" and context.name in _ALPHA_DECODERS:
        context = av.CodecContext.create(_ALPHA_DECODERS[context.name], "r")
        for name in ("color_primaries", "color_trc", "colorspace", "sample_aspect_ratio"):
            setattr(context, name, getattr(stream.codec_context, name))
    context.flags |= av.codec.context.Flags.unaligned  # Otherwise a left crop is rounded down.
    return context
