"""The COCO file that is made from the outcomes of a job."""

import itertools
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from skinmask.batch.outcome import Outcome
from skinmask.io.storage import atomic_write
from skinmask.output.provenance import Provenance, seal_file
from skinmask.segmentation.coco import Category


@contextmanager
def open_coco_writer(path: str) -> Iterator[Callable[[Outcome], None]]:
    """Yield a function that adds an outcome. Each frame of a video is one COCO image.

    No file is written unless an image was processed.
    """
    image_ids, annotation_ids = itertools.count(1), itertools.count(1)
    categories = {Category.FACE, Category.BODY}
    with tempfile.TemporaryFile("w+") as images, tempfile.TemporaryFile("w+") as annotations:

        def add_outcome(outcome: Outcome) -> None:
            for records in outcome.records:
                image = {"id": next(image_ids), "file_name": outcome.source}
                image |= {key: records["coco"][key] for key in ("width", "height")}
                image |= {key: records[key] for key in ("frame", "time") if key in records}
                _append_item(images, image)
                for annotation in records["coco"]["annotations"]:
                    ids = {"id": next(annotation_ids), "image_id": image["id"]}
                    _append_item(annotations, ids | annotation)
                    categories.add(Category(annotation["category_id"]))

        yield add_outcome
        if not images.tell():
            return
        info = {"description": Provenance().to_marker()}
        names = [
            {"id": category.value, "name": category.name.lower()} for category in sorted(categories)
        ]
        with atomic_write(path) as temp_path:
            with temp_path.open("w") as file:
                file.write(f'{{"info": {json.dumps(info)},\n"categories": {json.dumps(names)}')
                for key, spool in (("images", images), ("annotations", annotations)):
                    file.write(f',\n"{key}": [')
                    spool.seek(0)
                    shutil.copyfileobj(spool, file)
                    file.write("]")
                file.write(',\n"licenses": []}\n')
            seal_file(temp_path)


def _append_item(file: IO[str], item: dict[str, Any]) -> None:
    """Write one element of a JSON array whose ids count from 1."""
    file.write(f"{'' if item['id'] == 1 else ','}\n{json.dumps(item)}")
