"""The processing of one file, which is the same locally and on a Dask worker."""

import json
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from skinmask import __version__
from skinmask.batch.outcome import Outcome, Records
from skinmask.batch.plan import Task
from skinmask.config.masks import MaskFormat
from skinmask.config.methods import Method
from skinmask.config.output import NO_OUTPUT, NPY_LABELS, OutputConfig
from skinmask.errors import OptionError, OutputExistsError, format_error
from skinmask.evaluation.contact_sheet import render_contact_sheet
from skinmask.image.rgb_image import RGBImage
from skinmask.io import storage
from skinmask.io.masks import read_mask
from skinmask.io.paths import get_suffix
from skinmask.output.encoding import OutputImage, encode_image
from skinmask.output.policy import ExistingFile
from skinmask.output.provenance import Provenance, compute_hash
from skinmask.parallel.interrupts import raise_if_interrupted
from skinmask.pipeline import cluster

Renderer = Callable[[], OutputImage]


@dataclass(frozen=True, kw_only=True)
class Job(ABC):
    """Turns each input file into an output file, resuming and obeying the overwrite policy.

    Attributes:
        output: What to write.
        raises_option_errors: Raise an `OptionError` instead of making it the file's outcome.
    """

    output: OutputConfig
    raises_option_errors: bool = False

    @abstractmethod
    def describe_options(self) -> dict[str, Any] | None:
        """Return JSON data that changes whenever the result can; None if that is unknown."""

    @abstractmethod
    def process_image(self, image: RGBImage) -> tuple[Renderer, Records]:
        """Return a function that draws the output for `image`, and the table data."""

    @property
    def record_names(self) -> set[str]:
        """The keys of the table data that `process_image` returns."""
        return set()

    @cached_property
    def options_hash(self) -> str:
        options = self.describe_options() or secrets.token_hex()
        output = {"save": self.output.save, "orientation": self.output.orientation}
        description = {"version": __version__, "options": options, **output}
        return compute_hash(json.dumps(description, sort_keys=True).encode())

    def run_task(self, task: Task) -> Outcome:
        """Process one file. Any error becomes its outcome, so that the other files continue."""
        if self.output.save == NO_OUTPUT:
            task = task._replace(target="")
        try:
            return self._run_checked(task)
        except Exception as error:  # Remote file systems and user classifiers raise any type.
            raise_if_interrupted()
            if self.raises_option_errors and isinstance(error, OptionError):
                raise
            status: Any = "kept" if isinstance(error, OutputExistsError) else "failed"
            filename = getattr(error, "filename", None)
            prefix = (
                f"{filename}: "
                if filename and not storage.is_same_file(str(filename), task.source)
                else ""
            )
            return Outcome(task.source, task.target, status, prefix + format_error(error))

    def _run_checked(self, task: Task) -> Outcome:
        if task.problem:
            raise ValueError(task.problem)
        if not task.target:
            return self._process_file(task, storage.read_content(task.source), None)
        if storage.is_same_file(task.source, task.target):
            raise ValueError(f"its output {task.target} is the input itself")
        content = storage.read_content(task.source)
        provenance = Provenance.from_input(task.source, content, self.options_hash)
        existing = self._read_existing(task)
        if existing.provenance and existing.is_current(provenance, self.output.overwrite):
            stored = existing.provenance.records
            if self.record_names <= stored.keys():
                records = [{name: stored[name] for name in self.record_names}]
            elif (outcome := self._process_file(task, content, None)).message:
                return outcome
            else:
                records = outcome.records
            return Outcome(task.source, task.target, "current", records=records)
        if not self.output.overwrite:
            existing.check_replaceable(None if task.is_named else (task.source, provenance))
        outcome = self._process_file(task, content, provenance)
        return replace(outcome, message=outcome.message or _remove_outdated(task, provenance))

    def _read_existing(self, task: Task) -> ExistingFile:
        return ExistingFile.read(task.target)

    def _process_file(
        self, task: Task, content: storage.FileContent, provenance: Provenance | None
    ) -> Outcome:
        """Compute the table data and, unless `provenance` is None, write the output."""
        image = RGBImage.from_image(bytes(content))
        render_output, records = self.process_image(image)
        if provenance:
            suffix, orientation = (
                get_suffix(task.target) or self.output.default_suffix,
                self._get_orientation(image),
            )
            provenance = replace(provenance, records=records)
            data = encode_image(render_output(), suffix, provenance, orientation)
            storage.write_bytes(task.target, data)
        return Outcome(task.source, task.target, "done", records=[records])

    def _get_orientation(self, image: RGBImage) -> int:
        """Return the EXIF orientation in which the results of `image` are stored."""
        is_stored = self.output.orientation == "stored"
        return image.source.orientation if is_stored and image.source else 1


@dataclass(frozen=True, kw_only=True)
class ClusterJob(Job):
    """Writes the clusters of each image."""

    method: Method
    mask_file: bytes | None = None

    def describe_options(self) -> dict[str, Any]:
        return describe_method(self.method) | {"mask": compute_hash(self.mask_file or b"")}

    def process_image(self, image: RGBImage) -> tuple[Renderer, Records]:
        mask = None if self.mask_file is None else read_mask(self.mask_file, image.shape).skin
        kind = "labels" if self.output.save == NPY_LABELS else self.output.save
        return partial(cluster(image, self.method, mask=mask).render_output, kind), {}


@dataclass(frozen=True, kw_only=True)
class ContactSheetJob(Job):
    """Writes a contact sheet of every method."""

    truth: str | None
    mask_format: MaskFormat
    classifier: str

    def describe_options(self) -> None:
        """A contact sheet shows timings, so it is never up to date."""

    def process_image(self, image: RGBImage) -> tuple[Renderer, Records]:
        ground_truth = read_mask(self.truth, image.shape, self.mask_format) if self.truth else None
        return lambda: OutputImage(render_contact_sheet(image, ground_truth, self.classifier)), {}


def describe_method(method: Method) -> dict[str, Any]:
    return {"method": method.name, **method.get_options()}


def _remove_outdated(task: Task, provenance: Provenance) -> str:
    """Remove this input's earlier result under its other name; return a warning if it is kept."""
    if not task.alternate_target or task.alternate_target == task.target:
        return ""
    try:
        existing = ExistingFile.read(task.alternate_target)
    except OSError:  # For example, the longer name exceeds the limit of the file system.
        return ""
    if existing.provenance is None:
        return ""
    if existing.is_from_input(task.source, provenance):
        if existing.is_unmodified:
            storage.remove_file(existing.path)
            return ""
    elif existing.provenance.source_hash:  # It belongs to another input.
        return ""
    return f"its result is now {task.target}; {existing.path} is kept, but is no longer updated"
