"""Flags that are generated from the option declarations, and flags that commands share."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

import typer

from skinmask.config.classifiers import CLASSIFIER_NAMES
from skinmask.config.masks import MaskFormat
from skinmask.config.methods import METHOD_NAMES, METHODS
from skinmask.config.options import OptionSpec
from skinmask.config.output import OutputConfig
from skinmask.config.segmentation import SegmentationConfig
from skinmask.errors import OptionError
from skinmask.parallel.threads import THREADS

Command = Callable[..., None]


class Flag(NamedTuple):
    value_type: type
    help: str
    panel: str


_FORM = MaskFormat.get_option_specs()["form"]
_VALUE_HELP = "An index, #rrggbb or R,G,B; repeat the flag for several."
_METAVARS = {int: "N", float: "X", str: "NAME"}
_DEFAULT_TEXTS = {"decision": "blend, or centroid for a color rule"}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

ThreadsFlag = Annotated[int | None, typer.Option(help=THREADS.help, metavar="N")]
OverwriteFlag = Annotated[
    bool, typer.Option("--overwrite", help=OutputConfig.get_option_specs()["overwrite"].help)
]
OutputFlag = Annotated[
    str | None,
    typer.Option(
        "--output", "-o", help="A file, a directory, or - for standard output.", metavar="PATH"
    ),
]
DatasetArgument = Annotated[str | None, typer.Argument(help="A directory with images/ and masks/.")]
ImagesFlag = Annotated[str | None, typer.Option(help="The image directory, instead of DATASET.")]
MasksFlag = Annotated[str | None, typer.Option(help="The ground truth directory, with --images.")]
MaskFormFlag = Annotated[str, typer.Option(help=_FORM.help, metavar="|".join(_FORM.choices))]
SkinValueFlag = Annotated[list[str] | None, typer.Option(help=f"Skin in a mask. {_VALUE_HELP}")]
IgnoreValueFlag = Annotated[list[str] | None, typer.Option(help=f"Not scored. {_VALUE_HELP}")]


def describe_option(spec: OptionSpec, default: str = "") -> str:
    """Return the help text of an option, with its choices, unit and default."""
    choices = f" One of {', '.join(spec.choices)}." if spec.choices else ""
    unit = f" Unit: {spec.unit}." if spec.unit else ""
    return f"{spec.help}{choices}{unit} Default: {default or _format_default(spec)}."


def _format_default(spec: OptionSpec) -> str:
    if spec.default is None or spec.value_type is bool:
        return "on" if spec.default else "off"
    return str(spec.default)


def _make_method_flags() -> dict[str, Flag]:
    specs_by_name: dict[str, dict[str, OptionSpec]] = {}
    for method in METHODS.values():
        for name, spec in method.get_option_specs().items():
            specs_by_name.setdefault(name, {})[method.name] = spec
    flags = {}
    for name, specs in sorted(specs_by_name.items(), key=lambda item: len(item[1]) > 1):
        (method_name, spec), *other_specs = specs.items()
        if not other_specs:
            flags[name] = Flag(
                spec.value_type, describe_option(spec), f"With --method {method_name}"
            )
            continue
        all_choices = (choice for method_spec in specs.values() for choice in method_spec.choices)
        choices = tuple(dict.fromkeys(all_choices))
        defaults = {method: _format_default(method_spec) for method, method_spec in specs.items()}
        text = ", ".join(f"{default} for {method}" for method, default in defaults.items())
        is_uniform = len(set(defaults.values())) == 1
        help_text = describe_option(replace(spec, choices=choices), "" if is_uniform else text)
        flags[name] = Flag(spec.value_type, help_text, "With several methods")
    return flags


METHOD_FLAGS = _make_method_flags()
_METHOD = OptionSpec(SegmentationConfig.method, "The clustering method.", str, choices=METHOD_NAMES)
_CLASSIFIER = OptionSpec(
    SegmentationConfig.classifier,
    "The classifier.",
    str,
    choices=(*CLASSIFIER_NAMES, "an ONNX file"),
)
SEGMENTATION_FLAGS = {
    name: Flag(spec.value_type, describe_option(spec, _DEFAULT_TEXTS.get(name, "")), "Skin")
    for name, spec in (
        {"method": _METHOD, "classifier": _CLASSIFIER} | SegmentationConfig.get_option_specs()
    ).items()
} | METHOD_FLAGS


def format_examples(*commands: str) -> str:
    """Return the epilog of a command. Typer keeps only line breaks between paragraphs."""
    return "\n\n".join(("[bold]Examples[/bold]", *(f"skinmask {line}" for line in commands)))


def add_flags(flags: dict[str, Flag], *, as_lists: bool = False) -> Callable[[Command], Command]:
    """Add `flags` to a command that takes `**options`, which gets only those that are given."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        parameters = [
            parameter
            for parameter in signature.parameters.values()
            if parameter.kind != parameter.VAR_KEYWORD
        ]
        for name, (value_type, help_text, panel) in flags.items():
            flag_type: Any = str if as_lists else value_type
            annotation: Any = Annotated[
                flag_type | None,
                typer.Option(
                    help=help_text,
                    rich_help_panel=panel,
                    metavar="LIST" if as_lists else _METAVARS.get(value_type),
                ),
            ]
            parameters.append(
                inspect.Parameter(
                    name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
                )
            )

        def run_command(**arguments: Any) -> None:
            options = {name: value for name in flags if (value := arguments.pop(name)) is not None}
            command(**arguments, **options)

        run_command.__name__, run_command.__doc__ = command.__name__, command.__doc__
        run_command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run_command.__annotations__ = {
            parameter.name: parameter.annotation for parameter in parameters
        }
        return run_command

    return decorate


def parse_value_list(name: str, text: str) -> list[Any]:
    """Return the comma-separated values of the flag for the option `name`."""
    value_type, words = (
        SEGMENTATION_FLAGS[name].value_type,
        [word.strip() for word in text.split(",")],
    )
    try:
        if value_type is bool:
            return [_BOOLEANS[word.lower()] for word in words]
        return [
            None if word == "none" and value_type is not str else value_type(word) for word in words
        ]
    except (KeyError, ValueError):
        expected = {bool: "true or false", int: "integers", float: "numbers"}[value_type]
        raise OptionError(f"must be {expected}, separated by commas, not {text!r}", name) from None
