"""From a stream of frames to a stream of masks."""

import os
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from itertools import compress
from typing import Any, TypeVar

from skinmask.array_types import Array, Box, PathLike
from skinmask.classifiers.loader import compute_score_maps, load_classifier
from skinmask.classifiers.scores import ScoreMaps
from skinmask.config.classifiers import is_color_classifier
from skinmask.config.options import OptionSpec
from skinmask.config.segmentation import MethodLike, SegmentationConfig
from skinmask.errors import OptionError
from skinmask.image.rgb_image import RGBImage
from skinmask.io.video_reader import FrameTiming, decode_video
from skinmask.parallel.prefetch import Stream, iterate_with_threads, prefetch
from skinmask.parallel.threads import get_thread_count
from skinmask.pipeline import run_pipeline
from skinmask.video.frame import Frame
from skinmask.video.sampling import MeanColorSampler
from skinmask.video.smoothing import TemporalSmoother
from skinmask.video.tracking import FaceTracker

T = TypeVar("T")

_FPS = OptionSpec(None, "Frames per second.", float, min_value=1e-6, max_value=1e6)


def segment_video(
    source: PathLike | Iterable[Array] | Iterable[tuple[float, Array]],
    method: MethodLike = SegmentationConfig.method,
    *,
    fps: float | None = None,
    channels: str = "rgb",
    steady: bool = True,
    box: Box | None = None,
    largest: bool = False,
    threads: int | None = None,
    **options: Any,
) -> Stream[Frame]:
    """Find the skin in each frame of a video.

    Args:
        source: A video file; or arrays, or (seconds, array) pairs, which are read one at a time.
        method: As for `segment`.
        fps: The frame rate of arrays that come without times.
        channels: "bgr" for arrays from OpenCV.
        steady: Smooth over time. With False, each frame gets the mask of a still image.
        box: (top, left, bottom, right) of the part that `Frame.mean_color` averages.
        largest: Restrict `Frame.mean_color` to one face, the largest, for as long as it is
            tracked. Without a face output, it is the largest region of each frame.
        threads: The thread count for this stream, overriding the `set_threads` setting.
        options: Further options of `segment`.

    Returns:
        A generator of frames. Closing it, or leaving a loop over it, stops all work.

    Raises:
        OptionError: An option is invalid.
        ReadError: The file is unreadable or, after its last decodable frame, was damaged.
        MissingExtraError: `source` is a file and the `video` extra is not installed.
    """
    config, sampler = SegmentationConfig(method, **options), MeanColorSampler(box, largest)
    fps, thread_count = _FPS.validate("fps", fps), get_thread_count(threads)
    if not isinstance(source, str | os.PathLike):
        scored = _score_images(_convert_arrays(source, fps, channels), config)
        frames = _segment_images(scored, config, steady, sampler)
        return _drop_timings(iterate_with_threads(frames, thread_count))
    if fps or channels != "rgb":
        raise OptionError("fps and channels apply only to arrays, not to a video file")
    return _drop_timings(segment_video_file(source, config, steady, sampler, thread_count))


def segment_video_file(
    path: PathLike,
    config: SegmentationConfig,
    steady: bool,
    sampler: MeanColorSampler,
    thread_count: int,
) -> Stream[tuple[FrameTiming, Frame]]:
    """Segment each frame. With several threads, decoding and the network run ahead."""

    def decode_images() -> Stream[tuple[FrameTiming, RGBImage]]:
        with closing(decode_video(path)) as frames:
            for timing, pixels in frames:
                yield timing, RGBImage.from_image(pixels)

    stage_threads = thread_count // 2
    images = prefetch(decode_images(), stage_threads) if stage_threads else decode_images()
    scored = _score_images(images, config)
    if stage_threads and not is_color_classifier(config.classifier):
        scored, thread_count = prefetch(scored, stage_threads), thread_count - stage_threads
    return iterate_with_threads(_segment_images(scored, config, steady, sampler), thread_count)


def _convert_arrays(
    source: Iterable[Any], fps: float | None, channels: str
) -> Stream[tuple[float, RGBImage]]:
    for index, item in enumerate(source):
        if isinstance(item, tuple | list):
            time, array = item
        elif fps:
            time, array = index / fps, item
        else:
            raise OptionError("is required unless the frames are (seconds, array) pairs", "fps")
        yield time, RGBImage.from_image(array, channels, copy=True)  # Cameras reuse their buffer.


def _score_images(
    images: Stream[tuple[T, RGBImage]], config: SegmentationConfig
) -> Stream[tuple[T, RGBImage, ScoreMaps | None]]:
    """Add the network's score map. It is a separate stage, since it needs no earlier frame."""
    classifier, is_by_color = (
        load_classifier(config.classifier),
        is_color_classifier(config.classifier),
    )
    with closing(images):
        for timing, image in images:
            yield timing, image, None if is_by_color else compute_score_maps(classifier, image.rgb)


def _segment_images(
    scored: Stream[tuple[T, RGBImage, ScoreMaps | None]],
    config: SegmentationConfig,
    steady: bool,
    sampler: MeanColorSampler,
) -> Stream[tuple[T, Frame]]:
    smoother, tracker, tracked_id = TemporalSmoother(), FaceTracker(), None
    with closing(scored):
        for timing, image, scores in scored:
            sampler.validate_shape(image.shape)
            if smoother.push_frame(image.rgb):
                tracker.reset()
            if steady:
                scores = scores and smoother.smooth_scores(scores)
                result = run_pipeline(
                    config, smoother.denoise_image(image), smoother.clusters, scores
                )
                result.image, smoother.clusters = image, result.clusters
            else:
                result = run_pipeline(config, image, scores=scores)
            time = float(timing.time if isinstance(timing, FrameTiming) else timing)  # type: ignore[arg-type]
            boxes = (
                [face.image_box for face in result.face_instances] if result.has_face_output else []
            )
            track_ids = tracker.assign_ids(boxes, time)
            if sampler.largest and result.has_face_output and config.part != "body":
                sampler = replace(sampler, tracks_face=True)
                if tracked_id not in tracker:
                    candidates = compress(track_ids, map(sampler.contains_center, boxes))
                    tracked_id = next(candidates, None)
            yield timing, Frame(time, result, sampler, track_ids, tracked_id)


def _drop_timings(frames: Stream[tuple[Any, Frame]]) -> Stream[Frame]:
    with closing(frames):
        for _, frame in frames:
            yield frame
