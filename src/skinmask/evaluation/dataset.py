"""Pairing images with their ground truth masks."""

import posixpath
import re
from collections import defaultdict
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skinmask.array_types import PathLike
from skinmask.config.masks import MaskFormat, MaskValuesLike
from skinmask.errors import OptionError
from skinmask.io.paths import get_stem
from skinmask.io.suffixes import IMAGE_SUFFIXES
from skinmask.io.walk import Listing, walk_directory

_MASK_TAG = re.compile(r"[._-](mask|gt|truth|skin|seg|label)$")


class Sample(NamedTuple):
    """One image of a data set.

    Attributes:
        name: The image's path within its directory.
        image: The image file.
        truth: The mask file, or None if there is no unique one.
        problem: Why `truth` is None.
    """

    name: str
    image: Path
    truth: Path | None
    problem: str = ""


@dataclass(frozen=True)
class Dataset:
    """A directory of images and a directory of ground truth masks with matching names.

    Attributes:
        images: The directory of images.
        masks: The directory of masks, which may be the same one.
        form: What is skin in a binary mask: "white", "black", or "painted" for all of an image
            that is not painted black.
        skin_value: The value of skin in a mask with several classes, or a list of such values.
            A value is a gray level or palette index, an (R, G, B) tuple, or "#rrggbb".
        ignore_value: The value, or a list of values, of pixels that are not scored.

    Raises:
        OptionError: A directory does not exist, or an option is invalid.
    """

    images: PathLike
    masks: PathLike
    form: str = MaskFormat.form
    _: KW_ONLY
    skin_value: MaskValuesLike = None
    ignore_value: MaskValuesLike = None

    def __post_init__(self) -> None:
        _ = self.mask_format  # Validates the options.
        for directory in (self.images, self.masks):
            _validate_directory(directory)

    @cached_property
    def mask_format(self) -> MaskFormat:
        return MaskFormat.parse(self.form, self.skin_value, self.ignore_value)

    @classmethod
    def from_directory(
        cls, directory: "PathLike | Dataset", **options: MaskValuesLike
    ) -> "Dataset":
        """Return the data set in the subdirectories images/ and masks/, in any letter case.

        Args:
            directory: The parent of both. A `Dataset` is returned as it is.
            options: `form`, `skin_value` and `ignore_value`.

        Raises:
            OptionError: One of the subdirectories is missing.
        """
        if isinstance(directory, Dataset):
            return directory
        children = {path.name.lower(): path for path in Path(directory).glob("*")}
        if not {"images", "masks"} <= children.keys():
            raise OptionError(f"{directory} must have the subdirectories images and masks")
        return cls(children["images"], children["masks"], **options)  # type: ignore[arg-type]

    def list_samples(self) -> list[Sample]:
        """Return every image with its mask or with the reason why it has none."""
        root, is_shared = Path(self.images), Path(self.images).samefile(self.masks)
        names, errors = _list_images(root, exclude=None if is_shared else Path(self.masks))
        keys = {key for name in names for key in (_get_key(name), name.casefold())}
        # A name such as a_mask.png beside a.jpg is a mask, unless it has a mask of its own.
        tagged_names = {name for name in names if _get_tagged_key(name) in keys}
        mask_names = tagged_names
        if not is_shared:
            candidates = [name for name in tagged_names if not _get_key(name).endswith(".mask")]
            matches = match_masks(root, candidates, self.masks, log_skipped=False)
            mask_names = tagged_names - {sample.name for sample in matches if sample.truth}
            skipped = dict.fromkeys(mask_names, "mask of another image")
            Listing(str(root), "", skipped=skipped).log_skipped()
        samples = match_masks(root, [name for name in names if name not in mask_names], self.masks)
        samples += (Sample(name, root / name, None, error) for name, error in errors.items())
        if not samples:
            raise OptionError(f"{root} has no images")
        return samples


def match_masks(
    image_directory: Path, names: list[str], mask_directory: PathLike, log_skipped: bool = True
) -> list[Sample]:
    """Find a.png, a.mask.png, a_mask.png or a.jpg.mask.png for a.jpg, in any letter case."""
    _validate_directory(mask_directory)
    is_shared = image_directory.samefile(mask_directory)
    mask_names, _ = _list_images(Path(mask_directory), log_skipped=log_skipped and not is_shared)
    images_by_key, masks_by_key, masks_by_tagged_key = (
        defaultdict[str, list[str]](list) for _ in range(3)
    )
    for name in names:
        images_by_key[_get_key(name)].append(name)
    for name in sorted(set(mask_names).difference(names if is_shared else ())):
        masks_by_key[_get_key(name)].append(name)
        if (tagged_key := _get_tagged_key(name)) is not None:
            masks_by_tagged_key[tagged_key].append(name)

    def find_mask(name: str) -> tuple[Path | None, str]:
        key = _get_key(name)
        # If a.png exists, a_mask.png is left to an image called a_mask.jpg.
        tagged = masks_by_tagged_key[key]
        if masks_by_key[key]:
            tagged = [mask for mask in tagged if not images_by_key[_get_key(mask)]]
        candidates = masks_by_tagged_key[name.casefold()] or masks_by_key[name.casefold()]
        if not candidates:
            candidates = masks_by_key[key] + tagged
            if candidates and len(images_by_key[key]) > 1:
                if name not in candidates:
                    return None, _describe_shared_mask(images_by_key[key])
                candidates = [name]
        if len(candidates) > 1:
            return None, f"several masks: {', '.join(candidates)}"
        if not candidates:
            return None, f"no mask in {mask_directory}"
        return Path(mask_directory, candidates[0]), ""

    samples = [Sample(name, image_directory / name, *find_mask(name)) for name in names]
    images_by_mask = defaultdict(list)
    for sample in samples:
        images_by_mask[sample.truth].append(sample.name)
    return [
        sample._replace(truth=None, problem=_describe_shared_mask(images_by_mask[sample.truth]))
        if sample.truth and len(images_by_mask[sample.truth]) > 1
        else sample
        for sample in samples
    ]


def _describe_shared_mask(image_names: list[str]) -> str:
    return f"its mask could belong to any of {', '.join(image_names)}"


def _validate_directory(directory: PathLike) -> None:
    if not Path(directory).is_dir():
        raise OptionError(f"{directory} is not a directory")


def _get_key(name: str) -> str:
    return get_stem(name).casefold()


def _get_tagged_key(name: str) -> str | None:
    """Return "a" for a name such as "a_mask.png", or None if `name` has no such tag."""
    key, tag_count = _MASK_TAG.subn("", _get_key(name))
    return key if tag_count else None


def _list_images(
    root: Path, exclude: Path | None = None, log_skipped: bool = True
) -> tuple[list[str], dict[str, str]]:
    """Return the relative paths of the images, and the error of each unreadable directory."""
    names: list[str] = []
    errors = {}
    excluded = (
        exclude.resolve()
        if exclude and not root.resolve().is_relative_to(exclude.resolve())
        else None
    )
    for listing in walk_directory(str(root), IMAGE_SUFFIXES):
        if excluded and Path(listing.path).resolve().is_relative_to(excluded):
            continue
        if listing.error:
            errors[listing.relative_path or "."] = listing.error
        if log_skipped:
            listing.log_skipped()
        names += (posixpath.join(listing.relative_path, name) for name in listing.file_names)
    return names, errors
