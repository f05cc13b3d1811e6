"""The options that determine how a ground truth mask file is interpreted."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self, TypeAlias

from skinmask.config.options import Config, option
from skinmask.errors import OptionError

# A gray level or palette index, or an RGB color.
MaskValue: TypeAlias = int | tuple[int, int, int]
MaskValuesLike: TypeAlias = MaskValue | str | Iterable[MaskValue | str] | None


@dataclass(frozen=True)
class MaskFormat(Config):
    """Which pixels of a mask file are skin, and which are not scored."""

    form: str = option(
        "white",
        "Skin in a binary mask: white, black, or all of an image that is not painted black.",
        choices=("white", "black", "painted"),
    )
    skin_values: tuple[MaskValue, ...] = ()
    ignore_values: tuple[MaskValue, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.skin_values and self.form != "white":
            raise OptionError(f"cannot be combined with the form {self.form}", "skin_value")
        if shared := set(self.skin_values) & set(self.ignore_values):
            raise OptionError(f"{shared.pop()} is also a skin value", "ignore_value")

    @classmethod
    def parse(cls, form: str, skin_value: MaskValuesLike, ignore_value: MaskValuesLike) -> Self:
        skin_values = _parse_mask_values("skin_value", skin_value)
        return cls(form, skin_values, _parse_mask_values("ignore_value", ignore_value))


def _parse_mask_values(name: str, values: MaskValuesLike) -> tuple[MaskValue, ...]:
    """Return the values of the option `name`: one value, or a list or set of several.

    A value is an integer, a tuple (R, G, B), or a string such as "2", "#ff0000" or "255,0,0".
    """
    is_color = isinstance(values, tuple) and len(values) == 3 and isinstance(values[0], Integral)
    if is_color or not isinstance(values, Iterable) or isinstance(values, str):
        return () if values is None else (_parse_mask_value(name, values),)
    return tuple(_parse_mask_value(name, value) for value in values)


def _parse_mask_value(name: str, value: Any) -> Any:
    parts = list(value) if isinstance(value, Iterable) else [value]
    if isinstance(value, str):
        if re.fullmatch("#[0-9a-fA-F]{6}", value):
            return tuple(bytes.fromhex(value[1:]))
        parts = [int(part) if part.strip().isdecimal() else part for part in value.split(",")]
    if all(isinstance(part, Integral) for part in parts) and min(parts, default=0) >= 0:
        if len(parts) == 1:
            return int(parts[0])
        if len(parts) == 3 and max(parts) <= 255:
            return tuple(map(int, parts))
    raise OptionError(f"must be an index, #rrggbb or R,G,B, not {value!r}", name)
