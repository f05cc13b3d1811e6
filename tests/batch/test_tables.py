"""--faces, --coco and --save none."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from pycocotools.coco import COCO

import skinmask as sm
from tests.helpers import list_files, load_image, read_csv_rows, run_cli, save_image
from tests.model_helpers import write_linear_model
from tests.video_helpers import write_video

TABLE_FLAGS = ("--faces", "faces.csv", "--coco", "regions.json")


@pytest.fixture
def portrait(astronaut):
    image = astronaut[:256, 100:340]
    save_image("photos/one.png", image)
    save_image("photos/two.png", np.hstack([image, image[:, ::-1]]))
    save_image("photos/wall.png", np.zeros_like(image))
    return image


def merge_annotations(coco, image_id):
    annotations = coco.loadAnns(coco.getAnnIds(image_id))
    return sum(map(coco.annToMask, annotations))


def test_faces_table_has_a_row_per_face(portrait):
    run_cli("segment", "photos", "--faces", "faces.csv", "--save", "none")
    assert list_files(".") == ["faces.csv", "photos/one.png", "photos/two.png", "photos/wall.png"]
    rows, (face,) = read_csv_rows("faces.csv"), sm.segment(portrait).faces
    assert [row.pop("path") for row in rows] == ["photos/one.png", *["photos/two.png"] * 2]
    columns = "top left bottom right area mean_r mean_g mean_b lab_l lab_a lab_b ita hue_angle"
    values = (*face.box, face.area, *face.mean_color, *face.lab, face.ita, face.hue_angle)
    expected = dict(zip(columns.split(), values, strict=True))
    assert {key: float(value) for key, value in rows[0].items()} == expected
    (outcome,) = sm.segment_files("photos/one.png", save="none", faces=True)
    assert (outcome.target, outcome.faces) == ("", [expected])


def test_coco_file_decodes_to_the_masks(portrait):
    run_cli("segment", "photos", "-o", "out", "--coco", "regions.json")
    coco = COCO("regions.json")
    assert [category["name"] for category in coco.cats.values()] == ["face", "body"]
    assert len(coco.getAnnIds(catIds=1)) == 3
    for image, name in zip(coco.imgs.values(), ("one", "two", "wall"), strict=True):
        assert image["file_name"] == f"photos/{name}.png"
        mask = load_image(f"out/{name}.mask.png")
        assert (image["height"], image["width"]) == mask.shape
        assert (merge_annotations(coco, image["id"]) == mask // 255).all()


def test_resumed_job_writes_same_tables_without_inference(portrait, monkeypatch):
    run_cli("segment", "photos", "-o", "out")
    arguments, paths = ("segment", "photos", "-o", "out", *TABLE_FLAGS), TABLE_FLAGS[1::2]
    run_cli(*arguments)  # The masks are up to date, but have no table data.
    expected = [Path(path).read_text() for path in paths]
    run_cli(*arguments[:3], "new", *TABLE_FLAGS)
    monkeypatch.delattr("skinmask.batch.segment_job.run_pipeline")
    assert "3 already up to date" in run_cli(*arguments[:3], "new", *TABLE_FLAGS).stderr
    assert [Path(path).read_text() for path in paths] == expected


def test_video_rows_have_frame_time_and_track_id(portrait):
    write_video("photos/clip.mp4", [portrait] * 3)
    run_cli("segment", "photos", "--save", "none", *TABLE_FLAGS)
    rows = [(row["path"], row["frame"], row["track_id"]) for row in read_csv_rows("faces.csv")]
    assert rows[:4] == [*(("photos/clip.mp4", frame, "0") for frame in "012"), (rows[3][0], "", "")]
    assert float(read_csv_rows("faces.csv")[2]["time"]) == pytest.approx(2 / 30)
    assert [image.get("frame") for image in COCO("regions.json").imgs.values()][:4] == [
        *range(3),
        None,
    ]


def test_stored_orientation_applies_to_tables(portrait):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    save_image("rotated.png", np.rot90(portrait), exif=exif)
    run_cli("segment", "rotated.png", "--orientation", "stored", "--part", "face", *TABLE_FLAGS)
    mask, (row,) = load_image("rotated.mask.png"), read_csv_rows("faces.csv")
    assert (merge_annotations(COCO("regions.json"), 1) == mask // 255).all()
    box = (int(row[key]) for key in ("left", "top", "right", "bottom"))
    assert np.count_nonzero(Image.fromarray(mask).crop(tuple(box))) >= int(row["area"])


@pytest.mark.parametrize("name", ["=1+1.png", 'a",\nb.png', "<é>\\.png"])
def test_file_names_stay_text(portrait, name):
    save_image(name, portrait)
    run_cli("segment", name, "--save", "none", *TABLE_FLAGS)
    (row,) = read_csv_rows("faces.csv")
    assert row["path"] == (f"./{name}" if name[0] == "=" else name)
    assert json.loads(Path("regions.json").read_text())["images"][0]["file_name"] == name


@pytest.mark.parametrize("flag", ["--faces", "--coco"])
def test_edited_table_is_kept_and_failed_job_writes_none(portrait, flag):
    arguments = ("segment", "photos/one.png", "--save", "none", flag, path := Path("table"))
    run_cli(*arguments)
    content = path.read_bytes()
    run_cli("segment", "missing.png", *arguments[2:], exit_code=1)
    assert path.read_bytes() == content
    path.write_bytes(edited := content + b" ")
    assert "--overwrite" in run_cli(*arguments, exit_code=1).stderr
    assert path.read_bytes() == edited


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--faces f.csv --classifier kovac", "--faces requires a classifier with a face output"),
        ("--faces f.csv --classifier red.onnx", "--faces requires a classifier with a face output"),
        ("--part face --classifier red.onnx", "--part requires a classifier with a face output"),
        ("--save none", "no table is requested"),
        ("--save none -o out --faces f.csv", "cannot be combined with --save none"),
        ("--faces f.csv --stats f.csv", "would be lost"),
        ("--faces - --coco -", "cannot share standard output"),
        ("--coco photos/one.png", "needs a file name"),
    ],
)
def test_invalid_combination_is_a_usage_error(portrait, flags, message):
    write_linear_model("red.onnx")
    files = list_files(".")
    assert message in run_cli("segment", "photos", *flags.split(), exit_code=2).stderr
    assert list_files(".") == files
