"""Scoring a model through skinmask itself, as it is deployed."""

import math
import tempfile
from collections.abc import Mapping
from pathlib import Path

from skinmask.classifiers.network import Network
from skinmask.config.segmentation import SegmentationConfig
from skinmask.evaluation.results import Evaluation, Row
from skinmask.evaluation.runner import score_mask
from skinmask.image.rgb_image import RGBImage
from skinmask.io.masks import MaskFile
from skinmask.parallel.pool import map_ordered
from skinmask.parallel.threads import get_thread_count
from skinmask.pipeline import time_pipeline
from training.data import Example


def validate_model(onnx_model: bytes, example_sets: Mapping[str, list[Example]]) -> str:
    """Return a line per set: its mean F1 or, if it has no skin, its false positive rate."""
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "model.onnx")).write_bytes(onnx_model)
        config = SegmentationConfig(classifier=Network(path))

        def score_example(example: Example) -> Row:
            result, milliseconds = time_pipeline(config, RGBImage.from_image(example.rgb))
            ground_truth = MaskFile(example.skin, ~(example.skin | example.background))
            return Row(example.name, score_mask(result.mask, ground_truth), None, milliseconds)

        lines = []
        for name, examples in example_sets.items():
            evaluation = Evaluation(list(map_ordered(score_example, examples, get_thread_count())))
            has_skin = not math.isnan(evaluation.f1)
            score = (
                f"F1 {evaluation.f1:.4f}"
                if has_skin
                else f"{evaluation.marked_without_skin:.2%} marked"
            )
            lines.append(f"  {name} ({evaluation.count} images): {score}")
    return "\n".join(lines)
