"""The options that determine a mask."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from skinmask.config.classifiers import ClassifierLike, is_color_classifier, validate_classifier
from skinmask.config.methods import Auto, Method, PrecomputedClustering, create_method
from skinmask.config.options import Config, option
from skinmask.errors import OptionError

MethodLike: TypeAlias = str | Method | PrecomputedClustering | None

NO_FACE_OUTPUT = "requires a classifier with a face output, such as the default network"


@dataclass(frozen=True)
class SegmentationConfig(Config):
    """The validated options of `segment`, and the only place where their defaults are declared.

    After construction `method` is not a string, and `decision` is not None.
    """

    method: MethodLike = Auto.name
    classifier: ClassifierLike = "network"
    decision: str | None = option(
        None,
        "How clusters and scores are combined.",
        value_type=str,
        choices=("blend", "vote", "centroid"),
    )
    threshold: float = option(0.5, "Probability above which a pixel is skin.", max_value=1)
    min_region: float = option(0.0, "Drop regions below this fraction of the largest.", max_value=1)
    part: str = option(
        "all", "The part of the skin to include in the mask.", choices=("all", "face", "body")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        validate_classifier(self.classifier)
        if not isinstance(self.method, Method | PrecomputedClustering | None):
            object.__setattr__(self, "method", create_method(self.method))
        is_by_color = is_color_classifier(self.classifier)
        if self.decision is None:
            object.__setattr__(self, "decision", "centroid" if is_by_color else "blend")
        elif self.decision == "centroid" and not is_by_color:
            raise OptionError("centroid requires a color classifier; use blend or vote", "decision")
        if self.part != "all":
            self.require_face_output("part")

    def require_face_output(self, option_name: str) -> None:
        """Raise `OptionError` for `option_name` if the classifier is known to have no faces."""
        if is_color_classifier(self.classifier):
            raise OptionError(NO_FACE_OUTPUT, option_name)

    @classmethod
    def from_flat_options(cls, options: Mapping[str, Any]) -> Self:
        """Build a configuration from a mapping that also holds the method's options."""
        method_options = dict(options)
        fields = {key: method_options.pop(key) for key in cls.__match_args__ if key in options}
        if method_options:
            method = fields.get("method", cls.method) or "none"
            if isinstance(method, Method):
                method_options = method.get_non_default_options() | method_options
                method = method.name
            fields["method"] = create_method(method, **method_options)
        return cls(**fields)
