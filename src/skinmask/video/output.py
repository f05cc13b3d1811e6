"""Where the rendered frames of a video go: a video file, or a directory of numbered PNGs."""

import itertools
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from skinmask.array_types import PixelArray
from skinmask.config.output import OutputConfig
from skinmask.errors import OptionError
from skinmask.io import storage
from skinmask.io.paths import get_name, get_stem, get_suffix, join_path
from skinmask.io.suffixes import MEDIA_SUFFIXES
from skinmask.io.video_reader import FrameTiming, VideoInfo
from skinmask.io.walk import list_directory
from skinmask.output.encoding import OutputImage, encode_image
from skinmask.output.policy import ExistingFile, check_not_input
from skinmask.output.provenance import Provenance
from skinmask.output.video_writer import LOSSY_SUFFIX, VIDEO_FORMATS, FrameWriter, open_video_writer

_LOSSLESS_KINDS = ("mask", "probability", "cutout")


def validate_video_target(target: str, kind: str) -> None:
    """Raise `OptionError` unless `target` is a directory, or a video that can hold `kind`."""
    suffix = get_suffix(target)
    if suffix in MEDIA_SUFFIXES and suffix not in VIDEO_FORMATS:
        raise OptionError(
            f"a video needs {', '.join(VIDEO_FORMATS)} or a directory, not '{suffix}'"
        )
    if suffix == LOSSY_SUFFIX and kind in _LOSSLESS_KINDS:
        raise OptionError(f"{suffix} is lossy; save '{kind}' as .mkv, .mov or to a directory")


def open_frame_writer(
    source: str, target: str, info: VideoInfo, output: OutputConfig, provenance: Provenance
) -> AbstractContextManager[FrameWriter]:
    if get_suffix(target) in VIDEO_FORMATS:
        return open_video_writer(target, info, provenance)
    return _open_sequence_writer(source, target, output, provenance)


@contextmanager
def _open_sequence_writer(
    source: str, directory: str, output: OutputConfig, provenance: Provenance
) -> Iterator[FrameWriter]:
    """Check every frame of an earlier run first, and finally remove those not replaced."""
    stem, indices = get_stem(get_name(source)), itertools.count()
    pattern = re.compile(rf"{re.escape(stem)}\.\d{{6,}}\.{output.save}\.png")
    names = list_directory(directory) if storage.is_directory(directory) else {}
    stale_paths = {join_path(directory, name) for name in names if pattern.fullmatch(name)}
    for path in sorted(stale_paths):
        check_not_input(path, source)
        if not output.overwrite:
            ExistingFile.read(path).check_replaceable((source, provenance))

    def write_frame(pixels: PixelArray, _: FrameTiming) -> None:
        path = join_path(directory, f"{stem}.{next(indices):06}.{output.save}.png")
        storage.write_bytes(path, encode_image(OutputImage(pixels), ".png", provenance))
        stale_paths.discard(path)

    yield write_frame
    for path in stale_paths:
        storage.remove_file(path)
