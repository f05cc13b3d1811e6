"""The options that determine how a result is written."""

from dataclasses import dataclass, replace

from skinmask.config.options import Config, OptionSpec, option

OUTPUT_KINDS = ("mask", "probability", "skin", "cutout", "overlay", "clusters", "boundaries")
KINDS_FROM_CLUSTERS = ("clusters", "boundaries")
OUTPUT_KIND = OptionSpec("mask", "What to write.", str, choices=OUTPUT_KINDS)
CLUSTER_OUTPUT_KIND = replace(
    OUTPUT_KIND, default="colors", choices=("colors", "boundaries", "labels")
)
NPY_LABELS = "labels.npy"  # Labels whose default file name ends in .npy, not .png.
NO_OUTPUT = "none"


@dataclass(frozen=True, kw_only=True)
class OutputConfig(Config):
    """What is written for each image or frame."""

    save: str = option(
        OUTPUT_KIND.default,
        "What to write; none writes only the tables.",
        choices=(*OUTPUT_KINDS, NO_OUTPUT),
    )
    orientation: str = option(
        "upright",
        "Align the output with the image as displayed or as stored.",
        choices=("upright", "stored"),
    )
    overwrite: bool = option(False, "Replace files that skinmask did not write, or edited ones.")

    @property
    def default_suffix(self) -> str:
        """That of the format for an image whose path has no suffix."""
        return ".npy" if self.save == NPY_LABELS else ".png"


@dataclass(frozen=True, kw_only=True)
class ClusterOutputConfig(OutputConfig):
    """What `skinmask cluster` writes."""

    save: str = option(
        CLUSTER_OUTPUT_KIND.default,
        CLUSTER_OUTPUT_KIND.help,
        choices=(*CLUSTER_OUTPUT_KIND.choices, NPY_LABELS),
    )


@dataclass(frozen=True, kw_only=True)
class ContactSheetOutputConfig(OutputConfig):
    """What `skinmask compare` writes."""

    save: str = "compare"
