"""What a job reports for one input file."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from skinmask.array_types import Color

Status = Literal["done", "current", "kept", "failed"]
Records = dict[str, Any]  # JSON data for the tables, by name.

FRAME_COLUMNS = ("frame", "time")


@dataclass(frozen=True)
class Stats:
    """The skin in one image or frame.

    Attributes:
        width: The width of the upright image, in pixels.
        height: The height of the upright image, in pixels.
        skin_share: The fraction of the pixels that are skin.
        regions: The number of 8-connected regions.
        mean_color: The mean sRGB color of the skin, or None if there is none.
    """

    width: int
    height: int
    skin_share: float
    regions: int
    mean_color: Color | None

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        color = record["mean_color"] and tuple(record["mean_color"])
        return cls(
            record["width"], record["height"], record["skin_share"], record["regions"], color
        )


@dataclass(frozen=True)
class Outcome:
    """The result of a job for one input file.

    Attributes:
        source: The input path or URL.
        target: The output path or URL.
        status: "done"; "current" if the output was up to date; "kept" if a protected file is at
            `target`; or "failed".
        message: The reason for "kept" or "failed", or a warning.
        records: The table data of an image, or of each frame of a video.
    """

    source: str
    target: str
    status: Status
    message: str = ""
    records: list[Records] = field(default_factory=list, repr=False, hash=False)

    @property
    def stats(self) -> Stats | None:
        """The statistics of an image, if they were requested; None for a video."""
        if len(self.records) != 1 or "frame" in self.records[0] or "stats" not in self.records[0]:
            return None
        return Stats.from_record(self.records[0]["stats"])

    @property
    def faces(self) -> list[dict[str, Any]]:
        """If faces were requested, a row for each, with the columns of `--faces` but "path"."""
        return [
            {key: records[key] for key in FRAME_COLUMNS if key in records} | face
            for records in self.records
            for face in records.get("faces", ())
        ]
