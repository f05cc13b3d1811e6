"""The commands that write one image per input."""

import io
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

import skinmask as sm
from skinmask.config.output import OUTPUT_KINDS
from tests.helpers import (
    COMMAND,
    EXAMPLE,
    RULE_FLAGS,
    RULE_OPTIONS,
    SHARED,
    list_files,
    load_image,
    make_column_mask,
    make_two_color_image,
    requires_shared,
    run_cli,
    run_segment,
    save_image,
    save_two_color_images,
)


def test_default_output_is_mask_in_working_directory(astronaut):
    assert run_cli("segment", EXAMPLE).stdout == "astronaut.mask.png\n"
    expected = sm.segment(astronaut).mask * np.uint8(255)
    assert np.array_equal(load_image("astronaut.mask.png"), expected)


def test_flags_match_python_options(astronaut):
    flags = "--method ccd --markov --bins 48 --classifier osman --decision vote --min-region 0.05"
    run_cli("segment", EXAMPLE, "-o", "a.png", *flags.split())
    method = sm.CCD(markov=True, bins=48)
    expected = sm.segment(astronaut, method, classifier="osman", decision="vote", min_region=0.05)
    assert np.array_equal(load_image("a.png") > 0, expected.mask)


@pytest.mark.parametrize("kind", OUTPUT_KINDS)
def test_output_has_no_metadata_or_path_of_input(face, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "PrivateCamera"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    source = save_image("private.jpg", face, exif=exif, comment="PrivateComment")
    run_cli("segment", source, "--save", kind)
    target = Path(f"private.{kind}.png")
    assert np.array_equal(load_image(target), sm.segment(source).render(kind))
    assert b"private" not in target.read_bytes().lower()
    with Image.open(target) as image:
        assert not image.getexif()


@requires_shared
def test_cutout_preserves_colors_and_profile_of_source():
    source = SHARED / "formats/same-picture/display-p3.jpg"
    run_cli("segment", source, "--save", "cutout", "-o", "cutout.png")
    cutout = load_image("cutout.png")
    is_visible = cutout[..., 3] > 0
    assert is_visible.any()
    assert np.array_equal(cutout[is_visible, :3], load_image(source)[is_visible])
    with Image.open("cutout.png") as actual, Image.open(source) as expected:
        assert actual.info["icc_profile"] == expected.info["icc_profile"]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_stored_orientation_aligns_mask_with_stored_pixels(face, orientation, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    run_segment(save_image(f"a.{suffix}", face, exif=exif), "--orientation", "stored")
    assert np.array_equal(load_image("a.mask.png") > 0, sm.segment(face, **RULE_OPTIONS).mask)


def test_cluster_writes_mean_colors(astronaut):
    run_cli("cluster", EXAMPLE, "--n-clusters", "4")
    expected = sm.cluster(astronaut, sm.KMeans(n_clusters=4)).render()
    assert np.array_equal(load_image("astronaut.clusters.png"), expected)


def test_cluster_processes_directory_and_names_skipped_files():
    save_two_color_images("in/a.png", "in/nested/b.bmp")
    Path("in/video.mp4").touch()
    stderr = run_cli("cluster", "in", "-o", "out").stderr
    assert "in: skipped (unsupported file extension): video.mp4" in stderr
    assert list_files("out") == ["a.clusters.png", "nested/b.clusters.png"]
    assert np.array_equal(load_image("out/a.clusters.png"), make_two_color_image())


def test_compare_writes_one_column_per_method():
    save_two_color_images("a.png")
    run_cli("compare", "a.png", "--truth", save_image("truth.png", make_column_mask()))
    assert load_image("a.compare.png").shape[1] == 6 * 310


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("segment a.png --method slic --n-clusters 3", "--n-clusters is not an option of slic"),
        ("segment a.png --n-clusters 3", "choose the method kmeans"),
        ("segment a.png --decision centroid", "requires a color classifier"),
        ("segment a.png --threshold 2", "--threshold must be"),
        ("segment a.png --threads 0", "--threads must be"),
        ("segment a.png --method none --save clusters", "--save clusters requires a method"),
        ("segment a.png --save outline", "--save must be one of"),
        ("segment a.png --orientation sideways", "--orientation must be one of"),
        ("segment a.png --classifier b.png", "not a usable ONNX model"),
        ("segment . -o out --classifier b.png", "not a usable ONNX model"),
        ("segment a.png -o mask.jpg", "cannot be saved as '.jpg'"),
        ("segment a.png -o cutout.bmp --save cutout", "cannot be saved as '.bmp'"),
        ("segment a.png --stats other.jpg", "a table needs a file name"),
        ("segment a.png --largest", "only to video"),
        ("segment a.png b.png --no-steady", "only to video"),
        ("segment a.png b.png -o mask.png", "--output must be a directory"),
        ("segment a.png b.png -o -", "only one input"),
        ("segment a.png -", "only one input"),
        ("segment - -o out/", "--output must be a file"),
        ("segment - --stats -", "--stats cannot share standard output"),
        ("cluster a.png --method none", "--method must be one of"),
        ("compare .", "takes one image"),
        ("compare a.png --classifier b.png", "not a usable ONNX model"),
        ("compare a.png --truth b.png -o b.png --overwrite", "would be lost"),
    ],
)
def test_usage_error_exits_2_and_writes_nothing(arguments, message):
    save_two_color_images("a.png", "b.png")
    assert message in run_cli(*arguments.split(), exit_code=2).stderr
    assert list_files(".") == ["a.png", "b.png"]


@pytest.mark.parametrize("command", ["segment", "cluster", "compare"])
def test_damaged_or_missing_file_is_reported_in_one_line(command):
    path = Path("[red]\x1b<b>.jpg")
    path.write_bytes(EXAMPLE.read_bytes()[:5000])
    (line,) = run_cli(command, path, exit_code=1).stderr.splitlines()
    assert line.startswith(r"skinmask: [red]\x1b<b>.jpg: ")
    assert "truncated" in line
    stderr = run_cli(command, "missing.jpg", exit_code=1).stderr
    assert stderr == "skinmask: missing.jpg: No such file or directory\n"


def test_directory_without_inputs_exits_1():
    Path("empty").mkdir()
    assert "found no input files" in run_segment("empty", exit_code=1)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("segment", "-", *RULE_FLAGS), make_column_mask()),
        (("segment", "a.png", "-o", "-", *RULE_FLAGS), make_column_mask()),
        (("cluster", "-"), make_two_color_image()),
    ],
)
def test_image_is_written_to_standard_output(arguments, expected):
    content = save_image("a.png", make_two_color_image()).read_bytes()
    stdout = run_cli(*arguments, stdin=content).stdout_bytes
    assert np.array_equal(load_image(io.BytesIO(stdout)), expected)
    assert list_files(".") == ["a.png"]


def test_invalid_standard_input_is_named():
    result = run_cli("segment", "-", stdin=b"text", exit_code=1)
    assert result.stderr.startswith("skinmask: standard input: not an image")
    assert result.stdout_bytes == b""


def test_open_standard_input_does_not_block():
    arguments = [*COMMAND, "segment", EXAMPLE, *RULE_FLAGS]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE) as process:
        assert process.wait(120) == 0


@pytest.mark.skipif(os.name != "posix", reason="requires /dev")
def test_file_descriptors_work_as_input_and_output():
    (input_reader, input_writer), (output_reader, output_writer) = os.pipe(), os.pipe()
    os.write(input_writer, save_image("a.png", make_two_color_image()).read_bytes())
    os.close(input_writer)
    run_segment(f"/dev/fd/{input_reader}", "-o", f"/dev/fd/{output_writer}")
    os.close(input_reader)
    os.close(output_writer)
    with os.fdopen(output_reader, "rb") as stream:
        assert np.array_equal(load_image(stream), make_column_mask())


@pytest.mark.skipif(os.name != "posix", reason="requires /dev")
def test_table_on_standard_output_appends_to_redirected_file():
    Path("log.csv").write_text("earlier\n")
    with Path("log.csv").open("a") as log:
        arguments = [*COMMAND, "segment", EXAMPLE, *RULE_FLAGS, "--stats", "/dev/stdout"]
        subprocess.run(arguments, stdout=log, check=True)
    earlier, header, row = Path("log.csv").read_text().splitlines()
    assert earlier == "earlier"
    assert header.startswith("path,")
    assert row.startswith(f"{EXAMPLE},512,512,")
