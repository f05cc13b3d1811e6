"""Options are declared once, as dataclass fields; the CLI, sweeps and the viewer read them."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cache
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from skinmask.errors import OptionError

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class OptionSpec:
    """The default, help text and valid values of one option."""

    default: Any
    help: str
    value_type: type
    min_value: float = 0
    max_value: float = 0
    choices: Sequence[str] = ()
    unit: str = ""
    slider_range: tuple[float, float] | None = None  # The commonly useful part of the range.
    # The option applies only while each option named here has one of the listed values.
    requires: Mapping[str, tuple[Any, ...]] | None = None

    def validate(self, name: str, value: Any) -> Any:
        """Return `value` as a built-in type, or raise an `OptionError` for the option `name`."""
        if value is None and self.default is None:
            return None
        is_bool = isinstance(value, bool | np.bool_)
        if self.choices:
            is_valid, expected = value in self.choices, f"one of {', '.join(self.choices)}"
        elif self.value_type is bool:
            is_valid, expected = is_bool, "True or False"
        else:
            base, noun = (Integral, "an integer") if self.value_type is int else (Real, "a number")
            is_valid = isinstance(value, base) and not is_bool
            is_valid = is_valid and self.min_value <= value <= self.max_value
            expected = f"{noun} from {self.min_value:.10g} to {self.max_value:.10g}"
        if not is_valid:
            raise OptionError(f"must be {expected}, not {value!r}", name)
        return self.value_type(value)


def option(default: T, help: str, *, value_type: type | None = None, **constraints: Any) -> T:
    """Declare a field of a `Config` dataclass. `constraints` are fields of `OptionSpec`."""
    spec = OptionSpec(default, help, value_type or type(default), **constraints)
    return dataclasses.field(default=default, metadata={"spec": spec})


class Config:
    """Base of frozen dataclasses whose `option` fields are validated on construction."""

    def __post_init__(self) -> None:
        for name, spec in self.get_option_specs().items():
            object.__setattr__(self, name, spec.validate(name, getattr(self, name)))

    @classmethod
    @cache
    def get_option_specs(cls) -> dict[str, OptionSpec]:
        fields = dataclasses.fields(cls)  # type: ignore[arg-type]
        return {field.name: field.metadata["spec"] for field in fields if field.metadata}

    def get_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.get_option_specs()}

    def get_non_default_options(self) -> dict[str, Any]:
        specs, options = self.get_option_specs(), self.get_options()
        return {name: value for name, value in options.items() if value != specs[name].default}


def get_flag(name: str) -> str:
    """Return the command-line flag of the option `name`."""
    return f"--{name.replace('_', '-')}"
