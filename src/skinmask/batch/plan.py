"""The input files of a job, and the output path of each."""

import errno
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from importlib.util import find_spec
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from skinmask.errors import OptionError
from skinmask.io import storage
from skinmask.io.paths import (
    get_name,
    get_path_parts,
    get_real_path,
    get_stem,
    get_suffix,
    is_url,
    join_path,
)
from skinmask.io.suffixes import VIDEO_SUFFIXES
from skinmask.io.walk import Listing, walk_directory
from skinmask.output.paths import get_output_stems, get_output_suffix
from skinmask.output.policy import ExistingFile

_OUTPUT_NAME = re.compile(r".+\.[a-z]+\.(png|npy|mkv|mp4)")
# A key in an object store may have the segments "", "." and "..", which a local path cannot.
_SPECIAL_SEGMENT = re.compile(r"(?<![^/])\.{0,2}/")


class Task(NamedTuple):
    """One input file and its output.

    Attributes:
        source: The input path or URL.
        target: The output path or URL.
        is_named: Whether the user chose the file name of `target`.
        alternate_target: The other name that the output has, or had, when stems collide.
        problem: Why the task cannot run; "" if it can.
    """

    source: str
    target: str
    is_named: bool = False
    alternate_target: str = ""
    problem: str = ""


class Plan:
    """The tasks for `inputs`, listed lazily and anew on each iteration.

    Args:
        inputs: Files and directories, as normalized paths or URLs.
        output_directory: Where the results go; directories keep their layout below it.
        kind: The kind of output, which is part of each name.
        suffixes: The suffixes of the input files in a directory.
    """

    def __init__(
        self, inputs: Sequence[str], output_directory: str, kind: str, suffixes: Collection[str]
    ) -> None:
        if os.path.isfile(output_directory):  # noqa: PTH113
            raise OptionError(f"must be a directory, but {output_directory} is a file", "output")
        self._output_directory, self._kind, self._suffixes = output_directory, kind, suffixes
        paths = {get_path_parts(path): path for path in inputs}
        directories = {parts for parts, path in paths.items() if _is_directory(path)}
        roots = [
            parts
            for parts in paths
            if not any(parts[:length] in directories for length in range(len(parts)))
        ]
        self._roots = set(roots)
        self._missing_files = [
            path
            for parts, path in paths.items()
            if parts not in self._roots and not is_url(path) and not os.path.lexists(path)
        ]
        self._real_sources: dict[bool, set[str]] = {}
        self._files: dict[PurePosixPath, str] = {}
        self._directories: dict[str, str] = {}
        for parts, relative_path in zip(roots, _get_distinct_tails(roots), strict=True):
            if parts not in directories:
                self._files[relative_path] = paths[parts]
            else:
                self._directories[paths[parts]] = str(relative_path) if len(roots) > 1 else ""

    def __iter__(self) -> Iterator[Task]:
        for listing, tasks in self._list_tasks():
            listing.log_skipped()
            for task in tasks:
                if not task.problem and self._is_input(task.target):
                    task = task._replace(problem=f"its output {task.target} is also an input")
                yield task

    def count_tasks(self) -> int:
        return sum(1 for _, tasks in self._list_tasks() for _ in tasks)

    def _is_input(self, target: str) -> bool:
        """Return whether writing `target` would replace an input, directly or through a link."""
        if is_url(target):
            parts = get_path_parts(target)
            if not any(parts[: length + 1] in self._roots for length in range(len(parts))):
                return False
        elif not os.path.exists(target):  # noqa: PTH110
            return False
        # Few inputs are named like outputs. The others are stored only if a link requires it.
        real_target = get_real_path(target)
        if (is_output_name := _has_output_name(real_target)) not in self._real_sources:
            sources = (task.source for _, tasks in self._list_tasks() for task in tasks)
            self._real_sources[is_output_name] = {
                path
                for path in map(get_real_path, sources)
                if _has_output_name(path) == is_output_name
            }
        return real_target in self._real_sources[is_output_name]

    def _list_tasks(self) -> Iterator[tuple[Listing, Iterator[Task]]]:
        arguments = Listing("arguments", "")
        yield arguments, iter(self._plan_files(arguments))
        output_parts = get_path_parts(get_real_path(self._output_directory))
        for root, prefix in self._directories.items():
            is_output_nested = len(get_path_parts(get_real_path(root))) < len(output_parts)
            for listing in walk_directory(root, self._suffixes):
                directory = join_path(
                    join_path(self._output_directory, prefix), listing.relative_path
                )
                if listing.error:
                    yield listing, iter([Task(listing.path, directory, problem=listing.error)])
                    continue
                parts = get_path_parts(get_real_path(listing.path))
                is_in_output = parts[: len(output_parts)] == output_parts
                names = self._select_inputs(listing, is_in_output, is_output_nested)
                sources = {name: join_path(listing.path, name) for name in names}
                yield listing, self._plan_directory(sources, directory)

    def _plan_files(self, arguments: Listing) -> list[Task]:
        sources_by_directory: dict[str, dict[str, str]] = defaultdict(dict)
        for relative_path, source in self._files.items():
            if len(self._files) > 1 and _is_generated_output(source):  # Matched by a wildcard.
                arguments.skipped[source] = "skinmask output"
            else:
                sources_by_directory["/".join(relative_path.parts[:-1])][relative_path.name] = (
                    source
                )
        problem = os.strerror(errno.ENOENT)
        tasks = [
            Task(path, self._output_directory, problem=problem) for path in self._missing_files
        ]
        for directory, sources in sources_by_directory.items():
            tasks += self._plan_directory(sources, join_path(self._output_directory, directory))
        return tasks

    def _plan_directory(self, sources: dict[str, str], directory: str) -> Iterator[Task]:
        """Yield a task for each of `sources`, which maps names in one directory to paths."""
        names_by_suffix = defaultdict(list)
        for name in sources:
            names_by_suffix[get_output_suffix(name, self._kind)].append(name)
        for suffix, names in names_by_suffix.items():
            for name, stem in get_output_stems(names).items():
                stems = stem, get_stem(name) if stem == name else name
                target, alternate = (_SPECIAL_SEGMENT.sub("_/", stem) + suffix for stem in stems)
                yield Task(
                    sources[name],
                    join_path(directory, target),
                    alternate_target=join_path(directory, alternate),
                )

    def _select_inputs(
        self, listing: Listing, is_in_output: bool, is_output_nested: bool
    ) -> list[str]:
        """Return the file names of `listing` without earlier results and the user's own masks."""
        mask_names = {
            stem + get_output_suffix(name, "mask")
            for name in listing.file_names
            for stem in (name, get_stem(name))
        }
        names, has_video_extra = [], find_spec("av") is not None
        for name in listing.file_names:
            may_be_result = is_in_output and name.endswith(get_output_suffix(name, self._kind))
            if _OUTPUT_NAME.fullmatch(name) and _is_generated_output(join_path(listing.path, name)):
                if not may_be_result:  # The results of this same job need no warning.
                    listing.skipped[name] = "skinmask output"
            elif name in mask_names:
                listing.skipped[name] = "mask of another file"
            elif may_be_result and is_output_nested:
                listing.skipped[name] = "named like a result, in the output directory"
            elif not has_video_extra and get_suffix(name) in VIDEO_SUFFIXES:
                listing.skipped[name] = "video needs the 'video' extra"
            else:
                names.append(name)
        return names


def _is_directory(path: str) -> bool:
    try:
        return storage.is_directory(path)
    except OSError:  # It fails again when it is read as a file, without ending the job.
        return False


def _has_output_name(path: str) -> bool:
    return bool(_OUTPUT_NAME.fullmatch(get_name(path)))


def _is_generated_output(path: str) -> bool:
    try:
        return _has_output_name(path) and ExistingFile.read(path).provenance is not None
    except OSError:
        return False


def _get_distinct_tails(paths: list[tuple[str, ...]]) -> list[PurePosixPath]:
    """Return the name of each path or, if two names are equal, all but their common prefix."""
    start = -1
    if len({parts[-1].casefold() for parts in paths}) < len(paths):
        levels = zip(*(parts[:-1] for parts in paths), strict=False)
        start = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [PurePosixPath("/".join(parts[start:]).lstrip("/")) for parts in paths]
