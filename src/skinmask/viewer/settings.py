"""The validated settings that the client sends with each request for a result."""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

from skinmask.config.classifiers import CLASSIFIER_NAMES
from skinmask.config.masks import MaskFormat
from skinmask.config.output import OUTPUT_KIND
from skinmask.config.segmentation import SegmentationConfig
from skinmask.errors import OptionError


@dataclass(frozen=True)
class GroundTruthSettings:
    """The key of an uploaded mask file, and the text of the controls for its format."""

    key: str
    form: str = MaskFormat.form
    skin_value: str = ""
    ignore_value: str = ""

    def parse_format(self) -> MaskFormat:
        values = (_split_values(self.skin_value), _split_values(self.ignore_value))
        return MaskFormat.parse(self.form, *values)


@dataclass(frozen=True)
class Settings:
    """What determines a result, its output and its scores."""

    config: SegmentationConfig
    output_kind: str
    ground_truth: GroundTruthSettings | None

    @classmethod
    def from_json(cls, body: bytes) -> Self:
        """Parse an object whose optional members are "options", "save" and "ground_truth"."""
        members = _validate_object("the request body", json.loads(body))
        options = _validate_object("options", members.get("options", {}))
        # Any other classifier would be opened as a path.
        if options.get("classifier", SegmentationConfig.classifier) not in CLASSIFIER_NAMES:
            raise OptionError(f"must be one of {', '.join(CLASSIFIER_NAMES)}", "classifier")
        ground_truth = members.get("ground_truth")
        return cls(
            SegmentationConfig.from_flat_options(options),
            OUTPUT_KIND.validate("save", members.get("save", OUTPUT_KIND.default)),
            GroundTruthSettings(**ground_truth) if ground_truth else None,
        )


def _validate_object(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise TypeError(f"{name} must be a JSON object, not {type(value).__name__}")
    return value


def _split_values(text: str) -> list[str]:
    """Split `text` at white space, except around the commas of a color."""
    return re.sub(r"\s*,\s*", ",", text).split()
