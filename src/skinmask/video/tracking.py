"""Assigning persistent ids to the faces of a video."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from skinmask.array_types import Box, FloatArray

_MAX_MISSING_SECONDS = 2.0
_MAX_MISSING_FRAMES = 5  # A track of a slow frame rate lasts at least this long.
_MAX_DISTANCE = 1.2  # The matching radius around the predicted center, in face sizes.
_MAX_DRIFT_PER_SECOND = 1.5  # The growth of that radius, for at most one second.
_VELOCITY_DECAY = 0.6  # The weight of the previous velocity.


@dataclass
class _Track:
    center: FloatArray
    size: float
    time: float
    velocity: FloatArray  # In pixels per second.
    missing_frame_count: int = 0

    def compute_cost(self, center: FloatArray, size: float, time: float) -> float:
        """Return the cost of matching a face to this track; infinity if it is out of range."""
        elapsed = time - self.time
        # While it was occluded, the face may have kept moving or may have stopped.
        predicted = self.center + self.velocity * elapsed
        distance = min(math.dist(center, predicted), math.dist(center, self.center) + self.size / 2)
        distance /= max(size, self.size)
        if distance > _MAX_DISTANCE + _MAX_DRIFT_PER_SECOND * min(elapsed, 1):
            return math.inf
        return distance + abs(math.log(size / self.size))

    def update(self, center: FloatArray, size: float, time: float) -> None:
        if time > self.time:
            velocity = (center - self.center) / (time - self.time)
            self.velocity = velocity + _VELOCITY_DECAY * (self.velocity - velocity)
        self.center, self.size, self.time, self.missing_frame_count = center, size, time, 0


class FaceTracker:
    """Matches each face to the nearest track under constant velocity. Ids are never reused."""

    def __init__(self) -> None:
        self._tracks: dict[int, _Track] = {}
        self._new_ids = itertools.count()

    def __contains__(self, track_id: int | None) -> bool:
        return track_id in self._tracks

    def reset(self) -> None:
        self._tracks.clear()

    def assign_ids(self, boxes: list[Box], time: float) -> list[int]:
        """Return the track id of each face of the next frame, which is shown at `time` seconds."""
        for track_id, track in list(self._tracks.items()):
            track.missing_frame_count += 1
            is_expired = time - track.time > _MAX_MISSING_SECONDS
            if is_expired and track.missing_frame_count > _MAX_MISSING_FRAMES:
                del self._tracks[track_id]
        faces = [
            (np.array([top + bottom, left + right]) / 2, math.sqrt((bottom - top) * (right - left)))
            for top, left, bottom, right in boxes
        ]
        candidates = sorted(
            (track.compute_cost(center, size, time), index, track_id)
            for index, (center, size) in enumerate(faces)
            for track_id, track in self._tracks.items()
        )
        ids: dict[int, int] = {}
        for cost, index, track_id in candidates:
            if cost < math.inf and index not in ids and self._tracks[track_id].missing_frame_count:
                ids[index] = track_id
                self._tracks[track_id].update(*faces[index], time)
        for index, (center, size) in enumerate(faces):
            if index not in ids:
                ids[index] = next(self._new_ids)
                self._tracks[ids[index]] = _Track(center, size, time, np.zeros(2))
        return [ids[index] for index in range(len(faces))]
