"""The option choices that kernels branch on. A kernel takes the member's integer `value`."""

from enum import IntEnum, auto
from typing import Self


class ChoiceEnum(IntEnum):
    """An enum whose members users name in lower case, with hyphens for underscores."""

    @classmethod
    def get_choices(cls) -> tuple[str, ...]:
        return tuple(member.name.lower().replace("_", "-") for member in cls)

    @classmethod
    def from_choice(cls, choice: str) -> Self:
        return cls[choice.upper().replace("-", "_")]


class ColorSpace(ChoiceEnum):
    """A space in which color distances are measured."""

    RGB = auto()
    YCBCR = auto()
    LAB = auto()


class ChromaSpace(ChoiceEnum):
    """A space with two chrominance axes and one luminance axis, for CCD."""

    TPR = auto()
    HSV = auto()
    I1I2I3 = auto()


class KernelProfile(ChoiceEnum):
    """The weight that a mean shift window gives a point, as a function of distance."""

    UNIFORM = auto()
    EPANECHNIKOV = auto()
    GAUSSIAN = auto()


class ColorRule(ChoiceEnum):
    """A published rule that classifies a single color as skin."""

    KOVAC = auto()
    KOVAC_FLASH = auto()
    OSMAN = auto()
    YCBCR = auto()
