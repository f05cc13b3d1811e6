"""The JSON data that describes an image and a result to the client."""

import math
import re
from typing import Any

from skinmask.errors import MissingExtraError, format_error
from skinmask.evaluation.runner import score_mask
from skinmask.io.paths import get_name
from skinmask.viewer.settings import Settings
from skinmask.viewer.snippets import format_command, format_python, get_output_name
from skinmask.viewer.workspace import OpenImage, Workspace

_SCORE_NAMES = ("precision", "recall", "f1", "iou")
_MASK_OPTION = re.compile(r"(?:--)?\b(skin|ignore|mask)[-_](value|form)\b")


def describe_image(open_image: OpenImage) -> dict[str, Any]:
    (height, width), name = open_image.image.shape, get_name(open_image.path)
    return {"key": open_image.key, "name": name, "width": width, "height": height}


def summarize_result(
    workspace: Workspace, open_image: OpenImage, settings: Settings
) -> dict[str, Any]:
    """Compute a result and describe it. An unusable ground truth fails only the scores."""
    path, config, output_kind = open_image.path, settings.config, settings.output_kind
    result, milliseconds = open_image.compute_result(config)
    summary: dict[str, Any] = {
        "milliseconds": milliseconds,
        "skin_fraction": result.share,
        "cluster_count": None if result.clusters is None else len(result.clusters),
        "face_boxes": [face.box for face in result.faces] if result.has_face_output else None,
        "command": format_command(path, config, output_kind),
        "python": format_python(path, config, output_kind),
        "output_name": get_output_name(path, output_kind),
    }
    if settings.ground_truth is None:
        return summary
    try:
        ground_truth = workspace.read_ground_truth(open_image.image, settings.ground_truth)
    except (ValueError, MissingExtraError) as error:
        return summary | {"ground_truth_error": _replace_option_names(format_error(error))}
    score = score_mask(result.mask, ground_truth)
    values = {name: getattr(score, name) for name in _SCORE_NAMES}
    scores = {name: None if math.isnan(value) else value for name, value in values.items()}
    return summary | {"scores": scores}


def _replace_option_names(message: str) -> str:
    """Replace each flag or parameter of the mask format with the label of its control."""
    return _MASK_OPTION.sub(lambda match: f"{match[1].capitalize()} {match[2]}", message)
