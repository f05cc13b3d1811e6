"""The overwrite policy for each CSV file and for the report."""

import os
from pathlib import Path

import pytest

import skinmask as sm
from tests.helpers import (
    RULE_FLAGS,
    RULE_OPTIONS,
    list_files,
    make_column_mask,
    make_two_color_image,
    read_csv_rows,
    read_files,
    run_cli,
    run_segment,
    save_image,
    save_two_color_images,
)
from tests.model_helpers import write_linear_model
from tests.video_helpers import write_video

SWEEP = "sweep set --threshold 0.4,0.6 -o ."
TABLE_COMMANDS = {
    "stats.csv": "segment set/images -o out --stats stats.csv",
    "frames.csv": "segment a.mov --stats frames.csv",
    "rows.csv": "evaluate set --csv rows.csv",
    "sweep.csv": SWEEP,
}
parametrize_tables = pytest.mark.parametrize("name", TABLE_COMMANDS)
parametrize_outputs = pytest.mark.parametrize("name", [*TABLE_COMMANDS, "report.html"])


@pytest.fixture(autouse=True)
def _save_inputs(_use_empty_working_directory):
    save_two_color_images("set/images/a.png")
    save_image("set/masks/a.png", make_column_mask())
    write_video("a.mov", [make_two_color_image()], codec="png", pixel_format="rgb24")


def write_output(name, *flags, exit_code=0):
    arguments = TABLE_COMMANDS.get(name, SWEEP).split()
    return run_cli(*arguments, *RULE_FLAGS, *flags, exit_code=exit_code).stderr


def assert_protected(name):
    original = read_files(".")
    assert f"kept {name}, which is not an unmodified" in write_output(name, exit_code=1)
    assert read_files(".") == original


@parametrize_outputs
def test_foreign_file_is_replaced_only_with_overwrite(name):
    Path(name).write_bytes(b"name,value\r\nx,1\r\n")
    assert_protected(name)
    write_output(name, "--overwrite")
    assert b"name,value" not in Path(name).read_bytes()


@parametrize_outputs
def test_empty_file_and_unmodified_output_are_replaced(name):
    Path(name).touch()
    for _ in range(2):
        inode = Path(name).stat().st_ino
        write_output(name)
        assert Path(name).stat().st_ino != inode


@parametrize_outputs
def test_changed_value_is_protected(name):
    write_output(name)
    if name.endswith(".csv") and not (hasattr(os, "listxattr") and os.listxattr(name)):
        pytest.skip("requires extended attributes")
    head, _, tail = Path(name).read_bytes().rpartition(b"0")
    Path(name).write_bytes(head + b"7" + tail)
    assert_protected(name)


@parametrize_tables
@pytest.mark.parametrize("line_ending", [b",note\r\n", b"\n"], ids=["new column", "reformatted"])
def test_edited_table_without_extended_attributes_is_protected(name, line_ending):
    write_output(name)
    content = Path(name).read_bytes()
    Path(name).unlink()
    Path(name).write_bytes(content.replace(b"\r\n", line_ending))
    assert_protected(name)


def test_python_writers_obey_policy():
    sweep = sm.sweep("set", threshold=[0.5], **RULE_OPTIONS)
    for result in (sweep, sweep.evaluations[0]):
        Path("a.csv").write_text("notes")
        with pytest.raises(FileExistsError, match=r"kept a\.csv"):
            result.write_csv("a.csv")
        result.write_csv("a.csv", overwrite=True)
        result.write_csv("a.csv")
        assert [row["f1"] for row in read_csv_rows("a.csv")] == ["1.0"]


@pytest.mark.parametrize("command", ["segment set/images --stats", "evaluate set --csv"])
@pytest.mark.parametrize("target", ["set/images/a.png", "link.csv", "model.onnx", "set"])
def test_table_never_replaces_an_input(command, target):
    Path("link.csv").symlink_to("set/images/a.png")
    write_linear_model("model.onnx")
    original = read_files(".")
    run_cli(*command.split(), target, "--classifier", "model.onnx", "--overwrite", exit_code=2)
    assert read_files(".") == original


def test_video_without_result_does_not_replace_its_table():
    write_output("frames.csv")
    original = Path("frames.csv").read_bytes()
    Path("a.mov").write_text("notes")
    assert "a.mov: not a readable video" in write_output("frames.csv", exit_code=1)
    assert Path("frames.csv").read_bytes() == original


def test_table_and_output_cannot_share_a_path():
    assert "would be lost" in run_segment("set/images", "-o", "x", "--stats", "x", exit_code=2)
    assert list_files(".") == ["a.mov", "set/images/a.png", "set/masks/a.png"]
