"""The files that --stats, --faces and --coco name."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager

from skinmask.batch import tables
from skinmask.batch.coco_writer import open_coco_writer
from skinmask.batch.outcome import Outcome
from skinmask.errors import OptionError
from skinmask.io.paths import STANDARD_STREAM
from skinmask.output.policy import ExistingFile, check_not_input
from skinmask.output.tables import check_table_name, check_table_path


def prepare_table_writers(
    paths: Mapping[str, str],
    inputs: Sequence[str | None],
    outputs: Sequence[str | None],
    is_single_video: bool,
    overwrite: bool,
) -> Sequence[AbstractContextManager[Callable[[Outcome], None]]]:
    """Check that `paths`, by option name, may be written; return an unopened writer for each."""
    formats = {
        "stats": tables.SINGLE_VIDEO_STATS_TABLE if is_single_video else tables.STATS_TABLE,
        "faces": tables.FACES_TABLE,
    }
    writers, outputs = [], list(outputs)
    for name, path in paths.items():
        if path == STANDARD_STREAM and path in outputs:
            raise OptionError("cannot share standard output with another output", name)
        check_not_input(path, *inputs, *outputs)
        outputs.append(path)
        if name in formats:
            check_table_path(path, formats[name].columns[1:], overwrite)
            writers.append(formats[name].open_writer(path))
            continue
        check_table_name(path, "regions.json")
        if not overwrite:
            ExistingFile.read(path).check_replaceable()
        writers.append(open_coco_writer(path))
    return writers
