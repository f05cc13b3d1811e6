"""The scores of a data set, per image and in summary."""

import html
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skinmask.array_types import PathLike
from skinmask.color.tone import TONE_GROUPS
from skinmask.evaluation.display import Table
from skinmask.evaluation.scores import Score
from skinmask.io.paths import normalize_path
from skinmask.output.tables import check_table_path, escape_formula, open_csv_writer

METRICS = ("precision", "recall", "f1", "iou")
CSV_COLUMNS = ("path", "tone", *METRICS, "marked", "milliseconds", "problem")
_BOOTSTRAP_BATCH_COUNT, _BOOTSTRAP_BATCH_SIZE = 20, 100  # Batches bound the memory.


@dataclass(frozen=True, slots=True)
class Row:
    """The score of one image.

    Attributes:
        name: Its path within the image directory.
        score: Its pixel counts.
        tone: "dark", "brown", "medium" or "light"; None if its ground truth has no skin.
        milliseconds: The time from array to mask.
    """

    name: str
    score: Score
    tone: str | None
    milliseconds: float


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The scores of a data set.

    `precision`, `recall`, `f1` and `iou` are means over the images that have skin.

    Attributes:
        rows: The name, score, tone group and time of each scored image.
        problems: The reason for each image that was not scored, by name.
    """

    rows: list[Row] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)

    count = property(lambda self: len(self.rows), doc="The number of scored images.")
    precision = property(
        lambda self: _compute_mean(self._get_values("precision")), doc="The mean precision."
    )
    recall = property(
        lambda self: _compute_mean(self._get_values("recall")), doc="The mean recall."
    )
    f1 = property(lambda self: _compute_mean(self._get_values("f1")), doc="The mean F1.")
    iou = property(lambda self: _compute_mean(self._get_values("iou")), doc="The mean IoU.")

    def __repr__(self) -> str:
        parts = [f"{self.count} images"]
        if not math.isnan(self.f1):
            parts += (f"{name} {getattr(self, name):.3f}" for name in ("f1", "precision", "recall"))
        if not math.isnan(self.marked_without_skin):
            parts.append(f"{self.marked_without_skin:.2%} marked without skin")
        if self.problems:
            parts.append(f"{len(self.problems)} not scored")
        return f"<Evaluation of {', '.join(parts)}>"

    def _repr_html_(self) -> str:
        problems = Table(("Not scored", "Reason"), list(self.problems.items()))
        caption = f"<p>{html.escape(repr(self)[1:-1])}</p>"
        return caption + self.tabulate().to_html() + (problems.to_html() if self.problems else "")

    def tabulate(self) -> Table:
        """Return the mean, per-tone and pooled scores for display."""
        rows: list[tuple[Any, ...]] = [
            (
                name,
                evaluation.count,
                evaluation.precision,
                evaluation.recall,
                evaluation.f1,
                evaluation.f1_interval,
                evaluation.iou,
            )
            for name, evaluation in ({"mean": self} | self.by_tone()).items()
        ]
        pooled = self.pooled
        rows.append(("pooled", None, pooled.precision, pooled.recall, pooled.f1, (), pooled.iou))
        return Table(("", "Images", "Precision", "Recall", "F1", "95% interval", "IoU"), rows)

    @property
    def pooled(self) -> Score:
        """The score of all pixels together, in which large images weigh more."""
        return sum((row.score for row in self.rows), Score())

    @property
    def milliseconds(self) -> float:
        """The mean time from array to mask, on one thread."""
        return _compute_mean([row.milliseconds for row in self.rows])

    @property
    def marked_without_skin(self) -> float:
        """The mean fraction of predicted positives in the images that have no skin."""
        return _compute_mean([row.score.marked for row in self.rows if not row.score.has_skin])

    @property
    def f1_interval(self) -> tuple[float, float]:
        """The 95% bootstrap confidence interval of `f1`."""
        if not len(values := np.array(self._get_values("f1"))):
            return math.nan, math.nan
        rng, shape = np.random.default_rng(0), (_BOOTSTRAP_BATCH_SIZE, len(values))
        means = [rng.choice(values, shape).mean(axis=1) for _ in range(_BOOTSTRAP_BATCH_COUNT)]
        low, high = np.percentile(means, (2.5, 97.5))
        return float(low), float(high)

    def by_tone(self) -> "dict[str, Evaluation]":
        """Return an evaluation for each skin tone group that has images."""
        groups = {tone: [row for row in self.rows if row.tone == tone] for tone in TONE_GROUPS}
        return {tone: Evaluation(rows) for tone, rows in groups.items() if rows}

    def worst(self, count: int = 5) -> list[Row]:
        """Return the `count` rows with the lowest F1."""
        rows = [row for row in self.rows if row.score.has_skin]
        return sorted(rows, key=lambda row: row.score.f1)[:count]

    def summary(self) -> dict[str, Any]:
        """Return every figure as JSON data, with None for those that are undefined."""
        pooled = self.pooled
        details = {
            "pooled": {name: getattr(pooled, name) for name in METRICS},
            "milliseconds": self.milliseconds,
            "without_skin": self.count - len(self._get_values("f1")),
            "marked_without_skin": self.marked_without_skin,
            "tones": {tone: group._get_means() for tone, group in self.by_tone().items()},
            "worst": [{"name": row.name, "f1": row.score.f1} for row in self.worst()],
            "problems": self.problems,
        }
        return replace_nan(self._get_means() | details)

    def write_csv(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write one row per image.

        Args:
            path: The CSV file.
            overwrite: Replace a file that skinmask did not write, or that was edited since.

        Raises:
            FileExistsError: Such a file exists and `overwrite` is False.
        """
        check_table_path(normalize_path(path), CSV_COLUMNS, overwrite)
        with open_csv_writer(path, CSV_COLUMNS) as write_row:
            for row in self.rows:
                values = (getattr(row.score, name) if row.tone else None for name in METRICS)
                name = escape_formula(row.name)
                write_row((name, row.tone, *values, row.score.marked, row.milliseconds, ""))
            for name, problem in self.problems.items():
                write_row((escape_formula(name), *[None] * (len(CSV_COLUMNS) - 2), problem))

    def _get_means(self) -> dict[str, Any]:
        means = {name: getattr(self, name) for name in METRICS}
        return {"count": self.count, **means, "f1_interval": list(self.f1_interval)}

    def _get_values(self, metric: str) -> list[float]:
        return [getattr(row.score, metric) for row in self.rows if row.score.has_skin]


def replace_nan(value: Any) -> Any:
    """Return nested JSON data with NaN replaced by None."""
    if isinstance(value, dict):
        return {key: replace_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [replace_nan(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value


def _compute_mean(values: list[float]) -> float:
    return math.fsum(values) / len(values) if values else math.nan
