"""The combinations of option values that a sweep evaluates."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from skinmask.config.methods import METHODS, Method
from skinmask.config.segmentation import SegmentationConfig
from skinmask.errors import OptionError

Setting = dict[str, Any]

MAX_SETTINGS = 10_000


def expand_settings(
    options: Mapping[str, Any],
) -> tuple[Setting, list[Setting], list[SegmentationConfig]]:
    """Return the fixed options, each combination of the listed ones, and its configuration."""
    swept = {
        name: list(dict.fromkeys(values))
        for name, values in options.items()
        if isinstance(values, list | tuple | range) or np.ndim(values) == 1
    }
    if not swept or not all(swept.values()):
        raise OptionError("a sweep needs an option with a list of values, such as 4,8,12")
    fixed = {name: value for name, value in options.items() if name not in swept}

    methods = swept.get("method", [fixed.get("method", SegmentationConfig.method)])
    known_names = set().union(*map(_get_option_names, methods))
    settings: list[Setting] = []
    configs = []
    for method in methods:
        foreign_names = known_names - _get_option_names(method)
        lists = {name: values for name, values in swept.items() if name not in foreign_names}
        lists |= {"method": [method]} if "method" in swept else {}
        if len(settings) + math.prod(map(len, lists.values())) > MAX_SETTINGS:
            raise OptionError(f"the sweep exceeds the limit of {MAX_SETTINGS} settings")
        applicable = {name: value for name, value in fixed.items() if name not in foreign_names}
        for values in itertools.product(*lists.values()):
            settings.append(dict(zip(lists, values, strict=True)))
            configs.append(SegmentationConfig.from_flat_options(applicable | settings[-1]))
    return fixed, settings, configs


def get_swept_names(settings: list[Setting]) -> list[str]:
    return list(dict.fromkeys(itertools.chain(*settings)))


def format_setting(setting: Setting) -> str:
    return ", ".join(f"{name} = {value}" for name, value in setting.items())


def _get_option_names(method: Any) -> set[str]:
    method_class = METHODS.get(method.name if isinstance(method, Method) else method)
    return set(method_class.get_option_specs()) if method_class else set()
