"""The description from which the client builds its controls, derived from the option declarations.

A control's key is its option name, prefixed with "<method>." for a method's option. A requirement
maps the keys of other controls to the values that they must have.
"""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from skinmask.config.classifiers import CLASSIFIER_NAMES
from skinmask.config.masks import MaskFormat
from skinmask.config.methods import METHOD_NAMES, METHODS
from skinmask.config.options import OptionSpec
from skinmask.config.output import KINDS_FROM_CLUSTERS, OUTPUT_KIND
from skinmask.config.segmentation import SegmentationConfig
from skinmask.errors import OptionError

Control = dict[str, Any]
Requirement = dict[str, tuple[Any, ...]]

_HAS_CLUSTERS = {"method": tuple(name for name in METHOD_NAMES if name != "none")}
_METHOD = OptionSpec(
    SegmentationConfig.method, "How pixels are clustered.", str, choices=METHOD_NAMES
)
_CLASSIFIER = OptionSpec(
    SegmentationConfig.classifier, "The network, or a color rule.", str, choices=CLASSIFIER_NAMES
)
_MASK_VALUES = "Indices, #rrggbb or R,G,B, separated by spaces."


def describe_controls() -> list[Control]:
    """Return every control as JSON data, in display order."""
    return [
        _describe_control("method", "method", _METHOD),
        *(control for name in METHODS for control in _describe_method_controls(name)),
        _describe_control("skin", "classifier", _CLASSIFIER),
        *_describe_segmentation_controls(),
        *_describe_mask_format_controls(),
        _describe_control("output", "save", OUTPUT_KIND)
        | {"choice_requires": dict.fromkeys(KINDS_FROM_CLUSTERS, _HAS_CLUSTERS)},
        _describe_toggle("image", True, {}),
        _describe_toggle("clusters", False, _HAS_CLUSTERS),
        _describe_toggle("faces", True, _find_classifier_requirement("part", "face")),
    ]


def _describe_control(group: str, name: str, spec: OptionSpec, prefix: str = "") -> Control:
    return asdict(spec) | {
        "group": group,
        "key": prefix + name,
        "name": name,
        "label": name.replace("_", " ").capitalize(),
        "value_type": spec.value_type.__name__,
        "requires": {prefix + key: values for key, values in (spec.requires or {}).items()},
        "choice_requires": {},
    }


def _describe_method_controls(method_name: str) -> list[Control]:
    specs = METHODS[method_name].get_option_specs()
    return [
        _describe_control("method", name, specs[name], f"{method_name}.") | {"method": method_name}
        for name in sorted(specs, key=lambda name: name == "exact")
    ]


def _describe_segmentation_controls() -> list[Control]:
    specs = dict(SegmentationConfig.get_option_specs())
    specs["decision"] = replace(specs["decision"], requires=_HAS_CLUSTERS)
    controls = []
    for name, spec in specs.items():
        requires = {choice: _find_classifier_requirement(name, choice) for choice in spec.choices}
        controls.append(_describe_control("skin", name, spec) | {"choice_requires": requires})
    return controls


def _describe_mask_format_controls() -> list[Control]:
    specs = {
        "form": MaskFormat.get_option_specs()["form"],
        "skin_value": OptionSpec("", _MASK_VALUES, str, requires={"form": (MaskFormat.form,)}),
        "ignore_value": OptionSpec("", f"Not scored. {_MASK_VALUES}", str),
    }
    form, *value_controls = (_describe_control("mask_format", *item) for item in specs.items())
    return [form | {"label": "Mask form"}, *value_controls]


def _describe_toggle(name: str, default: bool, requires: Requirement) -> Control:
    spec = OptionSpec(default, "", bool, requires=requires)
    return _describe_control("display", f"show_{name}", spec) | {"label": name.capitalize()}


def _find_classifier_requirement(name: str, value: Any) -> Requirement:
    """Return the classifiers for which `SegmentationConfig` accepts `value` as option `name`."""
    accepted = []
    for classifier in CLASSIFIER_NAMES:
        with suppress(OptionError):
            SegmentationConfig(classifier=classifier, **{name: value})
            accepted.append(classifier)
    return {"classifier": tuple(accepted)}
