"""Opening a video file and reading the packets of its main video stream."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

from skinmask.array_types import PathLike
from skinmask.errors import ReadError, format_error
from skinmask.io.video_integrity import IntegrityChecker
from skinmask.limits import validate_image_size
from skinmask.optional import require_extra

_UNTIMED_FORMATS = ("h264", "hevc", "vvc")
_AVI_CHUNK_HEADER_SIZE = 8
# A muxer that writes to a pipe leaves these placeholders in the header.
_MIN_UNKNOWN_FRAME_COUNT = 2**30  # AVI and IVF.
_UNKNOWN_FILE_SIZES = (
    b"\x18\x53\x80\x67\x01" + b"\xff" * 7,  # Matroska's Segment element.
    b"\x08filesize" + bytes(9),  # FLV's metadata entry.
)
_HEADER_SIZE = 4096


def import_av() -> Any:
    """Return the PyAV module."""
    with require_extra("video", "Video"):
        import av
    return av


class Demuxer:
    """The main video stream of an open file.

    Attributes:
        frame_rate: The rate, in frames per second.
        time_base: The unit of the timestamps, in seconds.
        frame_count: The header's count, or an estimate from the duration; None if both are unknown.
        is_avi: AVI stores only decoding times, which each packet also carries as its `pts`.
        is_untimed: The stream is raw. The `pts` of a packet is the duration of those before it.
    """

    def __init__(self, path: PathLike, container: Any, stream: Any) -> None:
        av = import_av()
        self.path, self.stream, self._container = path, stream, container
        self.is_avi = container.format.name == "avi"
        self.is_untimed = container.format.name in _UNTIMED_FORMATS
        rates = [stream.average_rate, stream.guessed_rate]
        if self.is_avi or container.format.flags & av.format.Flags.no_timestamps.value:
            rates.reverse()  # The average counts empty chunks in AVI, and is 25 in a raw stream.
        self.frame_rate = Fraction(rates[0] or rates[1] or 25)
        self.time_base = Fraction(stream.time_base or 1 / self.frame_rate)
        self._duration = Fraction(container.duration or 0, av.time_base)
        self.frame_count = stream.frames or round(self._duration * self.frame_rate) or None
        if stream.frames >= _MIN_UNKNOWN_FRAME_COUNT or _has_unknown_size(path):
            self._duration, self.frame_count = Fraction(0), None
        self._checker = IntegrityChecker(container, stream, 1 / self.frame_rate)
        self._error: str | None = None

    def read_packets(self) -> Iterator[Any]:
        """Yield the video packets in decoding order, including the damaged ones."""
        if self.is_avi:
            return self._read_avi_packets()
        return self._read_untimed_packets() if self.is_untimed else self._read_checked_packets()

    def find_damage(self) -> str | None:
        """Describe any damage to the container. Call it last: it may reset the decoder."""
        return self._error or self._checker.find_damage(self._duration)

    def _read_checked_packets(self) -> Iterator[Any]:
        try:
            for packet in self._container.demux():
                self._checker.add_packet(packet)
                if packet.stream_index == self.stream.index and packet.size:
                    yield packet
        except import_av().FFmpegError as error:
            self._error = format_error(error)

    def _read_avi_packets(self) -> Iterator[Any]:
        """Take the timestamps from the index: FFmpeg's count of chunks omits the lost ones."""
        entries = self.stream.index_entries
        timestamps = {entry.pos + _AVI_CHUNK_HEADER_SIZE: entry.timestamp for entry in entries}
        for packet in self._read_checked_packets():
            packet.pts = packet.dts = timestamps.get(packet.pos, packet.dts)
            packet.duration = 0  # FFmpeg's value omits the empty chunks that follow.
            yield packet

    def _read_untimed_packets(self) -> Iterator[Any]:
        timestamp = 0
        for packet in self._read_checked_packets():
            packet.pts = timestamp
            timestamp += packet.duration or round(1 / (self.frame_rate * self.time_base))
            yield packet


@contextmanager
def open_demuxer(path: PathLike) -> Iterator[Demuxer]:
    """Open a video file. FFmpeg's errors and `ValueError` in the block become `ReadError`."""
    av = import_av()
    Path(path).stat()
    try:
        # A file name is never a protocol, and a playlist disguised as a video reaches no network.
        with av.open(f"file:{path}", container_options={"protocol_whitelist": "file"}) as container:
            stream = container.streams.best("video")
            if stream is None or stream.disposition & av.stream.Disposition.attached_pic:
                raise ValueError("the file has no video stream")
            if stream.codec_context is None:
                raise ValueError("its video codec is not supported")
            validate_image_size(stream.codec_context.width, stream.codec_context.height)
            yield Demuxer(path, container, stream)
    except av.FFmpegError as error:
        reason = f"not a readable video, or truncated ({format_error(error)})"
        raise ReadError(reason, str(path)) from error
    except ValueError as error:
        raise ReadError(format_error(error), str(path)) from error


def _has_unknown_size(path: PathLike) -> bool:
    """Return whether the header was never completed, so that its duration is only an estimate."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        header = file.read(_HEADER_SIZE)
    return any(placeholder in header for placeholder in _UNKNOWN_FILE_SIZES)
