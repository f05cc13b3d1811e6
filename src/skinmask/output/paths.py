"""The output path that belongs to each input."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from skinmask.config.output import NPY_LABELS
from skinmask.io.paths import get_stem, get_suffix
from skinmask.io.storage import is_directory
from skinmask.io.suffixes import VIDEO_SUFFIXES


def is_file_output(output: str | None) -> bool:
    """Return whether the output of a single input names a file, not a directory."""
    if not output or output.endswith("/") or is_directory(output):
        return False
    return output == "-" or bool(get_suffix(output)) or Path(output).exists()


def get_output_stems(names: Collection[str]) -> dict[str, str]:
    """Map "a.jpg" to "a", or to "a.jpg" if another of `names` could claim the shorter stem."""
    stem_counts = Counter(get_stem(name).casefold() for name in names)
    names_that_are_stems = {name.casefold() for name in names} & stem_counts.keys()
    stems = {}
    for name in names:
        stem = get_stem(name)
        is_another_name = stem != name and stem.casefold() in names_that_are_stems
        stems[name] = name if stem_counts[stem.casefold()] > 1 or is_another_name else stem
    return stems


def get_output_suffix(source_name: str, kind: str) -> str:
    """Return what follows the stem in the default name of an output, such as ".mask.png"."""
    if kind == NPY_LABELS:
        return f".{kind}"
    if get_suffix(source_name) not in VIDEO_SUFFIXES:
        return f".{'clusters' if kind == 'colors' else kind}.png"
    return f".{kind}.{'mp4' if kind == 'overlay' else 'mkv'}"
