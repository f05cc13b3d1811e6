"""The table data of one result, as JSON data."""

from collections.abc import Callable, Collection
from typing import Any

from skinmask.array_types import Color
from skinmask.batch.outcome import Records
from skinmask.labeling.components import MaskComponents
from skinmask.segmentation.coco import create_annotation
from skinmask.segmentation.regions import Region, revert_region_orientation
from skinmask.segmentation.result import Segmentation

COLOR_COLUMNS = ("mean_r", "mean_g", "mean_b")
FACE_COLUMNS = (
    *("top", "left", "bottom", "right", "area", *COLOR_COLUMNS),
    *("lab_l", "lab_a", "lab_b", "ita", "hue_angle"),
)

_FIRST_TRANSPOSING_ORIENTATION = 5


def compute_records(
    names: Collection[str],
    result: Segmentation,
    get_mean_color: Callable[[], Color | None],
    get_faces: Callable[[], list[Region]],
    orientation: int = 1,
) -> Records:
    """Return those of "stats", "faces" and "coco" that are in `names`.

    Boxes and masks are in the coordinates of pixels that are stored in the EXIF `orientation`.
    """
    records: Records = {}
    height, width = shape = result.image.shape
    if "stats" in names:
        records["stats"] = {
            "width": width,
            "height": height,
            "skin_share": result.share,
            "regions": MaskComponents(result.mask).count,
            "mean_color": get_mean_color(),
        }
    if "faces" in names:
        faces = (revert_region_orientation(face, shape, orientation) for face in get_faces())
        records["faces"] = list(map(_describe_face, faces))
    if "coco" in names:
        if orientation >= _FIRST_TRANSPOSING_ORIENTATION:
            height, width = width, height
        annotations = [
            create_annotation(
                revert_region_orientation(region, shape, orientation), category, (height, width)
            )
            for region, category in result.list_categorized_regions()
        ]
        records["coco"] = {"width": width, "height": height, "annotations": annotations}
    return records


def _describe_face(face: Region) -> dict[str, Any]:
    values = (*face.box, face.area, *face.mean_color, *face.lab, face.ita, face.hue_angle)
    row = dict(zip(FACE_COLUMNS, values, strict=True))
    return row if face.track_id is None else {"track_id": face.track_id} | row
