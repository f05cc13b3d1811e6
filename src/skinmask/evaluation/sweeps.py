"""Scoring one data set at many settings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skinmask.array_types import MaskArray, PathLike, PixelArray, get_bin_center_indices
from skinmask.evaluation.dataset import Dataset, Sample
from skinmask.evaluation.display import Table
from skinmask.evaluation.report import render_report
from skinmask.evaluation.results import METRICS, Evaluation
from skinmask.evaluation.runner import ProgressCallback, create_predictor, score_predictors
from skinmask.evaluation.settings import expand_settings, format_setting, get_swept_names
from skinmask.image.resize import make_thumbnail
from skinmask.image.rgb_image import RGBImage
from skinmask.io.masks import MaskFile
from skinmask.io.paths import normalize_path
from skinmask.output.tables import check_table_path, escape_formula, open_csv_writer
from skinmask.parallel.threads import get_thread_count
from skinmask.segmentation.render import render_errors

_ATTRIBUTE_COLUMNS = ("count", *METRICS, "milliseconds", "marked_without_skin")
SCORE_COLUMNS = (*_ATTRIBUTE_COLUMNS, "f1_low", "f1_high")
_EXAMPLE_IMAGE_COUNT, _EXAMPLE_SETTING_COUNT, _EXAMPLE_SIDE_LENGTH = 3, 12, 280


@dataclass(frozen=True, repr=False)
class Sweep:
    """The evaluations of one data set at several settings.

    Attributes:
        fixed: The options that were not swept.
        settings: For each evaluation, the value of each swept option.
        evaluations: One per setting.
        examples: Small error maps for a few images, by image name and setting index.
    """

    fixed: dict[str, Any]
    settings: list[dict[str, Any]]
    evaluations: list[Evaluation]
    examples: dict[str, dict[int, PixelArray]]

    def __repr__(self) -> str:
        best = int(np.nan_to_num([evaluation.f1 for evaluation in self.evaluations]).argmax())
        summary = (
            f"best f1 {self.evaluations[best].f1:.3f} at {format_setting(self.settings[best])}"
        )
        return f"<Sweep of {len(self.settings)} settings, {summary}>"

    def _repr_html_(self) -> str:
        return self.tabulate().to_html()

    def tabulate(self) -> Table:
        """Return the scores and the time of each setting for display."""
        names = get_swept_names(self.settings)
        rows = [
            (
                *(str(setting.get(name, "")) for name in names),
                *(evaluation.precision, evaluation.recall, evaluation.f1),
                f"{evaluation.milliseconds:.1f}",
            )
            for setting, evaluation in zip(self.settings, self.evaluations, strict=True)
        ]
        return Table((*names, "Precision", "Recall", "F1", "ms"), rows)

    def write_csv(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write one row per setting.

        Args:
            path: The CSV file.
            overwrite: Replace a file that skinmask did not write, or that was edited since.

        Raises:
            FileExistsError: Such a file exists and `overwrite` is False.
        """
        check_table_path(normalize_path(path), SCORE_COLUMNS, overwrite)
        names = get_swept_names(self.settings)
        with open_csv_writer(path, (*names, *SCORE_COLUMNS)) as write_row:
            for setting, evaluation in zip(self.settings, self.evaluations, strict=True):
                values = (escape_formula(str(setting.get(name, ""))) for name in names)
                scores = (getattr(evaluation, name) for name in _ATTRIBUTE_COLUMNS)
                write_row((*values, *scores, *evaluation.f1_interval))

    def report(self) -> str:
        """Return a self-contained HTML page with plots and examples.

        Raises:
            MissingExtraError: The `report` extra is not installed.
        """
        return render_report(self.fixed, self.settings, self.evaluations, self.examples)


def sweep(
    dataset: PathLike | Dataset,
    *,
    threads: int | None = None,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> Sweep:
    """Evaluate every combination of options, decoding each image once.

    Args:
        dataset: A directory that has images/ and masks/, or a `Dataset`.
        threads: The number of images to process at once.
        progress: Called with the number of images done and their total.
        options: Options of `segment` or of its method. Those given as a list are swept, as in
            `method="kmeans", n_clusters=[4, 8, 12], seed=range(5)`. With several methods, each
            gets only the options that it has.

    Returns:
        An evaluation for each setting.

    Raises:
        OptionError: An option is invalid, none is a list, or there are over 10,000 settings.
    """
    fixed, settings, configs = expand_settings(options)
    dataset, thread_count = Dataset.from_directory(dataset), get_thread_count(threads)
    samples = dataset.list_samples()
    example_names = _sample_evenly(
        [sample.name for sample in samples if sample.truth], _EXAMPLE_IMAGE_COUNT
    )
    first_seed = next((setting["seed"] for setting in settings if "seed" in setting), None)
    indices = [
        index
        for index, setting in enumerate(settings)
        if setting.get("seed", first_seed) == first_seed
    ]
    example_indices = _sample_evenly(indices, _EXAMPLE_SETTING_COUNT)
    examples: dict[str, dict[int, PixelArray]] = defaultdict(dict)

    def store_example(
        sample: Sample, image: RGBImage, ground_truth: MaskFile, index: int, mask: MaskArray
    ) -> None:
        if sample.name in example_names and index in example_indices:
            errors = render_errors(image.rgb, ground_truth.clear_ignored(mask), ground_truth.skin)
            examples[sample.name][index] = make_thumbnail(errors, _EXAMPLE_SIDE_LENGTH)

    predictors = list(map(create_predictor, configs))
    evaluations = score_predictors(
        samples, dataset.mask_format, predictors, thread_count, progress, store_example
    )
    return Sweep(fixed, settings, evaluations, dict(sorted(examples.items())))


def _sample_evenly(items: Sequence[Any], count: int) -> set[Any]:
    return {items[index] for index in get_bin_center_indices(len(items), min(count, len(items)))}
