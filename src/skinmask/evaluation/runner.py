"""Scoring a labeled data set."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skinmask.array_types import MaskArray, PathLike
from skinmask.color.spaces import convert_to_lab
from skinmask.color.tone import compute_ita, get_tone_group
from skinmask.config.masks import MaskFormat, MaskValue
from skinmask.config.segmentation import MethodLike, SegmentationConfig
from skinmask.errors import OptionError, format_error
from skinmask.evaluation.dataset import Dataset, Sample, match_masks
from skinmask.evaluation.results import Evaluation, Row
from skinmask.evaluation.scores import Score, score
from skinmask.image.rgb_image import RGBImage
from skinmask.io.masks import MaskFile, read_mask
from skinmask.parallel.interrupts import raise_if_interrupted
from skinmask.parallel.pool import map_ordered
from skinmask.parallel.threads import get_thread_count, override_threads
from skinmask.pipeline import time_pipeline, warm_up_pipeline

Predictor = Callable[[Sample, RGBImage], tuple[MaskArray, float]]  # Also returns milliseconds.
PredictionCallback = Callable[[Sample, RGBImage, MaskFile, int, MaskArray], None]
ProgressCallback = Callable[[int, int], object]

_MAX_TONE_PIXELS = 500_000


def evaluate(
    dataset: PathLike | Dataset,
    method: MethodLike = SegmentationConfig.method,
    *,
    predictions: PathLike | None = None,
    threads: int | None = None,
    progress: ProgressCallback | None = None,
    **options: Any,
) -> Evaluation:
    """Score `segment`, or the masks of another tool, against a data set's ground truth.

    Args:
        dataset: A directory that has images/ and masks/, or a `Dataset`.
        method: As for `segment`.
        predictions: A directory of binary masks (white is skin) to score instead of `segment`.
        threads: The number of images to process at once.
        progress: Called with the number of images done and their total.
        options: Further options of `segment`.

    Returns:
        The scores. An image that cannot be scored is listed in `problems`.

    Raises:
        OptionError: An option is invalid, or the data set has no images.
    """
    config, dataset = SegmentationConfig(method, **options), Dataset.from_directory(dataset)
    if predictions is not None and config != SegmentationConfig():
        raise OptionError("cannot be combined with a method or its options", "predictions")
    samples, thread_count = dataset.list_samples(), get_thread_count(threads)
    if predictions is None:
        predictor = create_predictor(config)
    else:
        predictor = _create_file_predictor(Path(dataset.images), samples, predictions)
    return score_predictors(samples, dataset.mask_format, [predictor], thread_count, progress)[0]


def create_predictor(config: SegmentationConfig) -> Predictor:
    with override_threads(1):
        warm_up_pipeline(config)

    def predict(_: Sample, image: RGBImage) -> tuple[MaskArray, float]:
        result, milliseconds = time_pipeline(config, image)
        return result.mask, milliseconds

    return predict


def _create_file_predictor(root: Path, samples: list[Sample], directory: PathLike) -> Predictor:
    matches = match_masks(root, [sample.name for sample in samples], directory)
    matches_by_name = {match.name: match for match in matches}

    def predict(sample: Sample, image: RGBImage) -> tuple[MaskArray, float]:
        if (match := matches_by_name[sample.name]).truth is None:
            raise ValueError(match.problem)
        return read_mask(match.truth, image.shape).skin, math.nan

    return predict


def score_predictors(
    samples: list[Sample],
    mask_format: MaskFormat,
    predictors: Sequence[Predictor],
    thread_count: int,
    progress: ProgressCallback | None,
    on_prediction: PredictionCallback | None = None,
) -> list[Evaluation]:
    """Return an evaluation for each predictor, decoding each image only once."""
    skin_colors: dict[str, MaskValue] = {}

    def score_sample(sample: Sample) -> list[Row] | str:
        """Return a row per predictor, or the reason why the sample cannot be scored."""
        if sample.truth is None:
            return sample.problem
        try:
            image, rows = RGBImage.from_image(sample.image), []
            ground_truth = read_mask(sample.truth, image.shape, mask_format)
            if ground_truth.skin_color:
                skin_colors[sample.name] = ground_truth.skin_color
            tone = classify_tone(image, ground_truth.skin)
            for index, predict in enumerate(predictors):
                mask, milliseconds = predict(sample, image)
                if on_prediction:
                    on_prediction(sample, image, ground_truth, index, mask)
                rows.append(Row(sample.name, score_mask(mask, ground_truth), tone, milliseconds))
        except Exception as error:  # A user's classifier can raise any type.
            raise_if_interrupted()
            filename = getattr(error, "filename", None)
            prefix = "" if filename in (None, str(sample.image)) else f"{filename}: "
            return prefix + format_error(error)
        return rows

    outcomes = {}
    for sample, outcome in zip(
        samples, map_ordered(score_sample, samples, thread_count), strict=True
    ):
        outcomes[sample.name] = outcome
        if progress:
            progress(len(outcomes), len(samples))
    if len(colors := sorted(set(skin_colors.values()))) > 1:  # One class in each mask.
        problem = f"the masks have the colors {', '.join(map(str, colors))}; set --skin-value"
        outcomes |= dict.fromkeys(skin_colors, problem)
    problems = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str)}
    scored = [rows for rows in outcomes.values() if isinstance(rows, list)]
    return [
        Evaluation([rows[n] for rows in scored], dict(problems)) for n in range(len(predictors))
    ]


def score_mask(mask: MaskArray, ground_truth: MaskFile) -> Score:
    """Score the pixels that `ground_truth` does not ignore."""
    if ground_truth.ignored is None:
        return score(mask, ground_truth.skin)
    is_scored = ~ground_truth.ignored
    return score(mask[is_scored], ground_truth.skin[is_scored])


def classify_tone(image: RGBImage, skin: MaskArray) -> str | None:
    """Return the tone group of the median Lab color of `skin`, or None if it is empty."""
    if not len(indices := np.flatnonzero(skin)):
        return None
    colors = image.rgb.reshape(-1, 3).take(indices[:: len(indices) // _MAX_TONE_PIXELS + 1], 0)
    return get_tone_group(float(compute_ita(np.median(convert_to_lab(colors), axis=0))))
