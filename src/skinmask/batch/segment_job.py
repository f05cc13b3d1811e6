"""The job that finds the skin in images and videos."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from skinmask.batch.jobs import Job, Renderer, describe_method
from skinmask.batch.outcome import Outcome, Records
from skinmask.batch.plan import Task
from skinmask.batch.records import compute_records
from skinmask.classifiers.loader import describe_classifier, load_classifier
from skinmask.classifiers.network import Network
from skinmask.config.methods import Method
from skinmask.config.output import KINDS_FROM_CLUSTERS, NO_OUTPUT
from skinmask.config.segmentation import NO_FACE_OUTPUT, SegmentationConfig
from skinmask.errors import OptionError, ReadError, attach_filename, format_error
from skinmask.image.rgb_image import RGBImage
from skinmask.io import storage
from skinmask.io.paths import get_suffix, is_url
from skinmask.io.suffixes import VIDEO_SUFFIXES
from skinmask.io.video_reader import read_video_info
from skinmask.labeling.stats import compute_mean_color
from skinmask.output.policy import ExistingFile
from skinmask.output.provenance import Provenance, invalidate_output
from skinmask.output.video_writer import VIDEO_FORMATS
from skinmask.parallel.interrupts import raise_if_interrupted
from skinmask.parallel.prefetch import prefetch
from skinmask.parallel.threads import get_thread_count
from skinmask.pipeline import run_pipeline
from skinmask.video.frame import Frame
from skinmask.video.output import open_frame_writer
from skinmask.video.sampling import MeanColorSampler
from skinmask.video.stream import segment_video_file


@dataclass(frozen=True, kw_only=True)
class SegmentJob(Job):
    """Writes the skin of each image or video.

    Attributes:
        config: The options of `segment`.
        tables: The names of the table data to compute.
        steady: Whether video is smoothed over time.
        sampler: The part of a video frame whose mean color is reported.
        report_frame: Called with the number of frames done and their total, if it is known.
    """

    config: SegmentationConfig
    tables: frozenset[str] = frozenset()
    steady: bool = True
    sampler: MeanColorSampler = field(default_factory=MeanColorSampler)
    report_frame: Callable[[int, int | None], None] | None = None

    def __post_init__(self) -> None:
        if self.output.save in KINDS_FROM_CLUSTERS and self.config.method is None:
            raise OptionError(f"{self.output.save} requires a method, not none", "save")
        if self.output.save == NO_OUTPUT and not self.tables:
            raise OptionError("none writes only tables, but no table is requested", "save")
        if "faces" in self.tables:
            self.config.require_face_output("faces")
        # An unusable model fails here, once, and its path becomes absolute for Dask workers.
        classifier = load_classifier(self.config.classifier)
        if isinstance(classifier, Network) and classifier.path:
            if classifier.count_channels() == 1 and "faces" in self.tables:
                raise OptionError(NO_FACE_OUTPUT, "faces")
            if classifier.count_channels() == 1 and self.config.part != "all":
                raise OptionError(NO_FACE_OUTPUT, "part")
            object.__setattr__(self, "config", replace(self.config, classifier=classifier))

    @property
    def record_names(self) -> set[str]:
        return set(self.tables)

    def describe_options(self) -> dict[str, Any] | None:
        method = self.config.method
        classifier = describe_classifier(load_classifier(self.config.classifier))
        if classifier is None or not isinstance(method, Method | None):
            return None
        options = {"classifier": classifier, "steady": self.steady, **self.config.get_options()}
        return options | {"method": method and describe_method(method)}

    def process_image(self, image: RGBImage) -> tuple[Renderer, Records]:
        result = run_pipeline(self.config, image)
        get_mean_color = partial(compute_mean_color, image.rgb, result.mask)
        records = compute_records(
            self.tables, result, get_mean_color, lambda: result.faces, self._get_orientation(image)
        )
        return partial(result.render_output, self.output.save), records

    def _measure_frame(self, frame: Frame) -> Records:
        return compute_records(
            self.tables, frame.result, lambda: frame.mean_color, lambda: frame.faces
        )

    def _read_existing(self, task: Task) -> ExistingFile:
        is_sequence = _is_video(task) and get_suffix(task.target) not in VIDEO_FORMATS
        return ExistingFile(task.target) if is_sequence else super()._read_existing(task)

    def _process_file(
        self, task: Task, content: storage.FileContent, provenance: Provenance | None
    ) -> Outcome:
        if not _is_video(task):
            return super()._process_file(task, content, provenance)
        if self.output.orientation != "upright":
            raise OptionError("must be upright for a video", "orientation")
        if is_url(task.source) or storage.is_stream(task.source):  # A pipe is readable once.
            with tempfile.TemporaryDirectory() as directory, attach_filename(task.source):
                (path := Path(directory, f"input{get_suffix(task.source)}")).write_bytes(content)
                outcome = self._process_video(task, str(path), provenance)
        else:
            outcome = self._process_video(task, task.source, provenance)
        if provenance and outcome.status == "failed" and get_suffix(task.target) in VIDEO_FORMATS:
            invalidate_output(task.target)  # The next run must report the damage again.
        return outcome

    def _process_video(self, task: Task, path: str, provenance: Provenance | None) -> Outcome:
        """Process the local file `path`. A damaged video keeps its decodable frames."""
        info, thread_count = read_video_info(path), get_thread_count()
        records: list[Records] = []
        with ExitStack() as stack:
            write_frame = provenance and stack.enter_context(
                open_frame_writer(task.source, task.target, info, self.output, provenance)
            )
            frames = segment_video_file(path, self.config, self.steady, self.sampler, thread_count)
            frames = prefetch(frames, thread_count) if thread_count > 1 else frames
            try:
                for timing, frame in stack.enter_context(closing(frames)):
                    raise_if_interrupted()
                    if write_frame:
                        write_frame(frame.result.render(self.output.save), timing)
                    position = {"frame": len(records), "time": frame.time}
                    records.append(position | self._measure_frame(frame))
                    if self.report_frame:
                        self.report_frame(len(records), info.frame_count)
            except ReadError as error:
                if not records:
                    raise
                return Outcome(task.source, task.target, "failed", format_error(error), records)
        return Outcome(task.source, task.target, "done", records=records)


def _is_video(task: Task) -> bool:
    return get_suffix(task.source) in VIDEO_SUFFIXES
