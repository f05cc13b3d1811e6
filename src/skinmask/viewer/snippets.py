"""The command and the Python code that reproduce a result."""

import shlex
from typing import Any

from skinmask.config.methods import Auto, Method
from skinmask.config.options import get_flag
from skinmask.config.segmentation import SegmentationConfig
from skinmask.io.paths import get_name, get_stem
from skinmask.output.paths import get_output_suffix


def get_output_name(path: str, output_kind: str) -> str:
    """Return the name of the file that the command writes for the image at `path`."""
    return get_stem(get_name(path)) + get_output_suffix(path, output_kind)


def format_command(path: str, config: SegmentationConfig, output_kind: str) -> str:
    """Return a command line for a POSIX shell."""
    options: dict[str, Any] = {}
    if not isinstance(method := config.method, Method):
        options = {"method": "none"}
    elif not isinstance(method, Auto):
        options = {"method": method.name, **method.get_non_default_options()}
    words = ["skinmask", "segment", f"./{path}" if path.startswith("-") else path]
    for name, value in (options | _get_changed_options(config) | {"save": output_kind}).items():
        if isinstance(value, bool):
            words.append(get_flag(name if value else f"no_{name}"))
        else:
            words += [get_flag(name), str(value)]
    return shlex.join(words)


def format_python(path: str, config: SegmentationConfig, output_kind: str) -> str:
    """Return a script."""
    arguments = [repr(path)]
    if not isinstance(method := config.method, Method):
        arguments.append("method=None")
    elif not isinstance(method, Auto):
        keywords = ", ".join(_format_keywords(method.get_non_default_options()))
        arguments.append(f"sm.{type(method).__name__}({keywords})")
    arguments += _format_keywords(_get_changed_options(config))
    return (
        "import skinmask as sm\n"
        f"result = sm.segment({', '.join(arguments)})\n"
        f"result.save({get_output_name(path, output_kind)!r}, {output_kind!r})"
    )


def _get_changed_options(config: SegmentationConfig) -> dict[str, Any]:
    """Return the classifier and the options, except for those that have their default value."""
    defaults = SegmentationConfig(classifier=config.classifier).get_options()
    defaults["classifier"] = SegmentationConfig.classifier
    options = {"classifier": config.classifier, **config.get_options()}
    return {name: value for name, value in options.items() if value != defaults[name]}


def _format_keywords(options: dict[str, Any]) -> list[str]:
    return [f"{name}={value!r}" for name, value in options.items()]
