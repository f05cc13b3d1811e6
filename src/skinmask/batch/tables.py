"""The CSV files that are made from the outcomes of a job."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from skinmask.batch.outcome import FRAME_COLUMNS, Outcome
from skinmask.batch.records import COLOR_COLUMNS, FACE_COLUMNS
from skinmask.output.tables import escape_formula, open_csv_writer

Row = dict[str, Any]


@dataclass(frozen=True)
class TableFormat:
    """The layout of a table.

    Attributes:
        columns: The columns of every such table.
        video_columns: The columns that follow "path" once the table has a row for a video.
        get_rows: Returns the rows of an outcome.
        lists_failures: Whether the file is written even if no input was processed.
    """

    columns: Sequence[str]
    video_columns: Sequence[str]
    get_rows: Callable[[Outcome], Iterator[Row]]
    lists_failures: bool = False

    @contextmanager
    def open_writer(self, path: str) -> Iterator[Callable[[Outcome], None]]:
        """Yield a function that adds an outcome. Rows are spooled until the columns are known."""
        columns, has_records, has_video = list(self.columns), False, False
        with tempfile.TemporaryFile("w+") as spool:

            def add_outcome(outcome: Outcome) -> None:
                nonlocal has_records, has_video
                has_records |= bool(outcome.records)
                has_video |= any("frame" in records for records in outcome.records)
                spool.writelines(f"{json.dumps(row)}\n" for row in self.get_rows(outcome))

            yield add_outcome
            if not (has_records or self.lists_failures):
                return
            columns[1:1] = self.video_columns if has_video else ()
            spool.seek(0)
            with open_csv_writer(path, columns) as write_row:
                for row in map(json.loads, spool):
                    write_row(map(row.get, columns))


def _get_stats_rows(outcome: Outcome) -> Iterator[Row]:
    row = {
        "path": escape_formula(outcome.source),
        "status": outcome.status,
        "message": outcome.message,
    }
    for records in outcome.records or [{}]:
        stats = records.get("stats", {})
        yield (
            row
            | {key: records.get(key) for key in FRAME_COLUMNS}
            | stats
            | dict(zip(COLOR_COLUMNS, stats.get("mean_color") or (), strict=False))
        )


def _get_frame_rows(outcome: Outcome) -> Iterator[Row]:
    if outcome.records:
        yield from _get_stats_rows(outcome)


def _get_face_rows(outcome: Outcome) -> Iterator[Row]:
    return ({"path": escape_formula(outcome.source)} | face for face in outcome.faces)


STATS_TABLE = TableFormat(
    ("path", "width", "height", "skin_share", "regions", *COLOR_COLUMNS, "status", "message"),
    FRAME_COLUMNS,
    _get_stats_rows,
    lists_failures=True,
)
SINGLE_VIDEO_STATS_TABLE = TableFormat(
    (*FRAME_COLUMNS, "skin_share", *COLOR_COLUMNS), (), _get_frame_rows
)
FACES_TABLE = TableFormat(("path", *FACE_COLUMNS), (*FRAME_COLUMNS, "track_id"), _get_face_rows)
