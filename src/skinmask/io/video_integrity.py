"""Detecting lost or incomplete video packets, for which FFmpeg returns no error."""

from contextlib import suppress
from fractions import Fraction
from typing import Any

_MATROSKA = "matroska,webm"
_FORMATS_WITH_DURATION = (_MATROSKA, "avi", "flv")  # It is stored in the header.
_FORMATS_WITH_RESYNC = (_MATROSKA, "flv")  # Their demuxers skip to the next valid header.
_MAX_HEADER_SIZE = 80  # In bytes, between consecutive packets of those formats.
_PARSER_DELAY = 2  # MPEG-TS flags a discontinuity up to this many packets before it.


class IntegrityChecker:
    """Compares the packets of a file with each other, with its index and with its duration."""

    def __init__(self, container: Any, stream: Any, frame_period: Fraction) -> None:
        self._container, self._stream, self._frame_period = container, stream, float(frame_period)
        self._can_resync = container.format.name in _FORMATS_WITH_RESYNC
        self._end_time = 0.0
        self._last_offset = self._end_offset = 0
        self._has_skipped_bytes = False  # Since the last video packet.
        # The following describe only the video stream.
        self._packet_count = 0
        self._last_dts: int | None = None
        self._last_time = 0.0
        self._corrupt_indices: list[int] = []
        self._gap_time: float | None = None

    def add_packet(self, packet: Any) -> None:
        """Record the next packet of any stream."""
        if packet.pos is None and not packet.size:  # PyAV appends an empty one to each stream.
            return
        unit = float(packet.time_base)
        time = (packet.pts or 0) * unit
        self._end_time = max(self._end_time, time + (packet.duration or 0) * unit)
        if self._can_resync and packet.pos is not None:
            self._add_byte_range(packet)
        if packet.stream_index == self._stream.index:
            self._add_video_packet(packet, time)

    def find_damage(self, duration: Fraction) -> str | None:
        """Describe any damage, after the last packet. `duration` is 0 if it is unknown."""
        container = self._container
        if self._corrupt_indices:
            return f"packet {self._corrupt_indices[0]} is incomplete"
        if self._gap_time is not None:
            return f"frames are missing after {self._gap_time:.2f} s"
        if container.format.name == _MATROSKA and self._is_first_keyframe_missing():
            return "its first frames are missing"
        if self._packet_count < (indexed_count := len(self._stream.index_entries)):
            return f"it has {self._packet_count} of the {indexed_count} packets in its index"
        if (
            container.format.name in _FORMATS_WITH_DURATION
            and container.duration_estimation_method != "bitrate"
            and self._end_time < duration - max(2 * self._frame_period, 0.1)
        ):
            return f"it ends at {self._end_time:.2f} s of {float(duration):.2f} s"
        return None

    def _is_first_keyframe_missing(self) -> bool:
        if not (start_time := self._stream.start_time):
            return False
        with suppress(OSError, ValueError):
            self._container.seek(0)  # Matroska's index is loaded by the first seek.
        return any(entry.timestamp < start_time for entry in self._stream.index_entries[:1])

    def _add_byte_range(self, packet: Any) -> None:
        if packet.pos != self._last_offset:  # Laced packets share one offset.
            if self._end_offset and packet.pos - self._end_offset > _MAX_HEADER_SIZE:
                self._has_skipped_bytes = True
            self._last_offset = self._end_offset = packet.pos
        self._end_offset += packet.size + sum(data.data_size for data in packet.iter_sidedata())

    def _add_video_packet(self, packet: Any, time: float) -> None:
        # Either sign alone is valid: padding or tags skip bytes, and a variable rate skips time.
        has_skipped_time = self._packet_count and time > self._last_time + 1.5 * self._frame_period
        if self._has_skipped_bytes and has_skipped_time and self._gap_time is None:
            self._gap_time = self._last_time
        if None not in (packet.dts, self._last_dts) and packet.dts < self._last_dts:
            # The timestamps restart where two complete streams were concatenated.
            start = self._packet_count - _PARSER_DELAY
            self._corrupt_indices = [index for index in self._corrupt_indices if index < start]
        if packet.is_corrupt:
            self._corrupt_indices.append(self._packet_count)
        self._has_skipped_bytes, self._last_dts = False, packet.dts
        self._last_time = max(self._last_time, time)
        self._packet_count += 1
