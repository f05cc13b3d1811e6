import json
from pathlib import Path

import pytest

import skinmask as sm
from tests.helpers import (
    RULE_FLAGS,
    make_column_mask,
    make_two_color_image,
    read_csv_rows,
    run_cli,
    run_segment,
    save_image,
    save_two_color_images,
)


def test_json_summary_and_csv_rows(dataset):
    stdout = run_cli("evaluate", dataset, "--json", "--csv", "rows.csv", *RULE_FLAGS).stdout
    summary = json.loads(stdout)
    assert (summary["count"], summary["f1"]) == (3, pytest.approx((1 + 34 / 51) / 2))
    assert summary["f1_interval"] == pytest.approx([34 / 51, 1])
    assert summary["pooled"]["precision"] == pytest.approx(2 / 3)
    assert summary["marked_without_skin"] == pytest.approx(17 / 35)
    assert summary["worst"][0]["name"] == "<b>.BMP"
    assert summary["tones"]["medium"]["f1"] == 1
    assert [row["f1"][:4] for row in read_csv_rows("rows.csv")] == ["0.66", "1.0", ""]


def test_summary_table_for_separate_directories(dataset):
    flags = ("--images", "set/Images", "--masks", "set/masks", *RULE_FLAGS)
    assert "0.833" in run_cli("evaluate", *flags).stdout


def test_output_of_directory_job_can_be_scored(dataset):
    save_two_color_images("set/Images/a.bmp")
    run_segment("set/Images", "-o", "out")
    evaluation = sm.evaluate(sm.Dataset("set/Images", "out"), predictions="out")
    assert (evaluation.count, evaluation.f1, evaluation.problems) == (4, 1, {})


def test_predictions_beside_their_images_are_scored(dataset):
    run_segment("set/Images", "-o", "set/Images")
    evaluation = sm.evaluate(dataset, predictions="set/Images")
    assert (evaluation.count, evaluation.f1, evaluation.problems) == (3, pytest.approx(5 / 6), {})


@pytest.mark.parametrize("command", ["evaluate", "sweep --threshold 0.4,0.6"])
def test_each_unscored_file_is_named_with_its_reason(dataset, command):
    save_two_color_images("set/Images/unlabeled.png")
    save_image("set/masks/A.PNG", make_column_mask()[:9])
    Path("set/Images/x/c.png").write_text("notes")
    Path("set/Images/notes.txt").touch()
    stderr = run_cli(*command.split(), dataset, *RULE_FLAGS, exit_code=1).stderr
    assert "unlabeled.png: not scored: no mask" in stderr
    assert "a.png: not scored: set/masks/A.PNG: the mask is 35x9, but the image is 35x24" in stderr
    assert "x/c.png: not scored: not an image" in stderr
    assert stderr.count("skipped (unsupported file extension): notes.txt") == 1


def test_classifier_error_affects_only_its_image(dataset):
    def classify(rgb):
        if len(rgb) == 9:
            raise RuntimeError("no result")
        return rgb[..., 0] > 100

    save_image("set/Images/d.png", make_two_color_image(height=9))
    save_image("set/masks/d.png", make_column_mask()[:9])
    evaluation = sm.evaluate(dataset, None, classifier=classify)
    assert (evaluation.count, evaluation.problems) == (3, {"d.png": "no result"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate", "pass either DATASET"),
        ("evaluate set/masks", "must have the subdirectories images and masks"),
        ("evaluate set --mask-form gray", "--mask-form must be one of"),
        ("evaluate set --predictions missing", "missing is not a directory"),
        ("evaluate set --predictions set/masks --method slic", "--predictions cannot be combined"),
        ("evaluate set --classifier set/masks/A.PNG", "not a usable ONNX model"),
        ("sweep set", "needs an option with a list of values"),
        ("sweep set --threshold 0.4,high", "--threshold must be numbers"),
        ("sweep set --threshold 0.4,0.6 -o set/masks/A.PNG", "--output must be a directory"),
    ],
)
def test_usage_error_exits_2(dataset, arguments, message):
    assert message in run_cli(*arguments.split(), exit_code=2).stderr
