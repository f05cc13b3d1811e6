"""Loading the object that a `classifier` argument names, and computing its scores."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skinmask.array_types import Array, FloatArray, PixelArray
from skinmask.classifiers.network import Network
from skinmask.classifiers.rules import RuleClassifier
from skinmask.classifiers.scores import ScoreMaps, validate_scores
from skinmask.classifiers.sessions import hash_model
from skinmask.config.classifiers import RULE_NAMES, Classifier, ClassifierLike
from skinmask.config.enums import ColorRule
from skinmask.errors import OptionError

_COLOR_BATCH_SIZE = 1 << 20
_NAMED_CLASSIFIERS: dict[str, Classifier] = {"network": Network()} | {
    name: RuleClassifier(ColorRule.from_choice(name)) for name in RULE_NAMES
}


@dataclass(frozen=True)
class _FunctionClassifier:
    score_picture: Callable[[PixelArray], Array]


def load_classifier(classifier: ClassifierLike) -> Classifier:
    if isinstance(classifier, str) and classifier in _NAMED_CLASSIFIERS:
        return _NAMED_CLASSIFIERS[classifier]
    if isinstance(classifier, str | os.PathLike):
        return Network(classifier)
    return classifier if isinstance(classifier, Classifier) else _FunctionClassifier(classifier)


def describe_classifier(classifier: Classifier) -> dict[str, Any] | None:
    """Return JSON data that changes whenever the scores can; None for user code."""
    if isinstance(classifier, RuleClassifier):
        return {"rule": classifier.rule.name}
    if type(classifier) is Network:
        return {"weights": hash_model(classifier.model_path), **classifier.get_options()}
    return None


def compute_color_scores(classifier: Any, colors: Array) -> FloatArray:
    """Return the validated scores of a `ColorClassifier` for (N, 3) colors."""
    if not len(colors):
        return np.empty(0, np.float32)
    scores = validate_scores(classifier.score_colors(colors.astype(np.float32)))
    if scores.shape != (len(colors),):
        raise OptionError(
            f"must return one score per color, not shape {scores.shape}", "classifier"
        )
    return scores


def compute_score_maps(classifier: Any, rgb: PixelArray) -> ScoreMaps:
    """Return the validated scores of any classifier for an image."""
    if isinstance(classifier, RuleClassifier):
        return ScoreMaps(classifier.score_colors(rgb))
    if type(classifier) is Network:
        return classifier.compute_score_maps(rgb)
    if hasattr(classifier, "score_picture"):
        scores = validate_scores(classifier.score_picture(rgb))
        if scores.ndim < 2 or scores.shape[:-2] not in ((), (2,)) or not scores.size:
            expected = "a 2-D map, or a stack of two"
            raise OptionError(f"must return {expected}, not shape {scores.shape}", "classifier")
        return ScoreMaps(*scores.reshape(-1, *scores.shape[-2:]))
    colors = rgb.reshape(-1, 3)
    scores = np.empty(len(colors), np.float32)
    for start in range(0, len(colors), _COLOR_BATCH_SIZE):
        batch = slice(start, start + _COLOR_BATCH_SIZE)
        scores[batch] = compute_color_scores(classifier, colors[batch])
    return ScoreMaps(scores.reshape(rgb.shape[:2]))
