"""Resuming a job, and isolating the failure of one file."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import skinmask as sm
from tests.helpers import (
    COMMAND,
    RULE_FLAGS,
    RULE_OPTIONS,
    SKIN,
    list_files,
    load_image,
    make_noise_image,
    make_two_color_image,
    read_csv_rows,
    run_cli,
    run_segment,
    save_image,
    save_two_color_images,
    wait_until,
)
from tests.model_helpers import write_linear_model


def get_statuses(**options):
    return [outcome.status for outcome in sm.segment_files("in", "out", **RULE_OPTIONS | options)]


def test_damaged_file_fails_alone_and_has_a_table_row():
    names = ("=1+1.png", "b.png", "c.png")
    save_two_color_images(*names)
    Path("b.png").write_bytes(Path("b.png").read_bytes()[:60])
    for status in ("done", "current"):
        stderr = run_segment(*names, "-o", "out", "--stats", "stats.csv", exit_code=1)
        assert sum("b.png" in line for line in stderr.splitlines()) == 1
        rows = read_csv_rows("stats.csv")
        assert [(row["path"], row["status"]) for row in rows] == [
            ("./=1+1.png", status),
            ("b.png", "failed"),
            ("c.png", status),
        ]
        assert "truncated" in rows[1]["message"]
        assert list(map(float, list(rows[2].values())[1:8])) == [35, 24, 17 / 35, 1, *SKIN]
    assert list_files("out") == ["=1+1.mask.png", "c.mask.png"]


def test_invalid_model_output_for_one_image_is_not_a_usage_error():
    save_two_color_images("in/a.png", "in/c.png")
    save_image("in/b.png", np.full((24, 35, 3), 255, np.uint8))
    model = write_linear_model("model.onnx", (1.2, 0, 0))
    stderr = run_cli("segment", "in", "-o", "out", "--classifier", model, exit_code=1).stderr
    assert "in/b.png: " in stderr
    assert "must be in 0..1, not 0.5..1.2" in stderr
    assert list_files("out") == ["a.mask.png", "c.mask.png"]


@pytest.mark.parametrize("error_class", [RuntimeError, sm.OptionError, MemoryError])
def test_classifier_error_is_outcome_of_its_image(error_class):
    def classify(rgb):
        if len(rgb) == 9:
            raise error_class("no result")
        return rgb[..., 0] > 100

    save_two_color_images("in/a.png", "in/c.png")
    save_image("in/b.png", make_two_color_image(height=9))
    outcomes = sm.segment_files("in", "out", method=None, classifier=classify)
    assert [(outcome.status, outcome.message) for outcome in outcomes] == [
        ("done", ""),
        ("failed", "no result"),
        ("done", ""),
    ]


def test_only_changed_input_is_processed_again():
    save_two_color_images("in/a.bmp", "in/b.bmp")
    assert get_statuses() == ["done", "done"]
    original_status = Path("in/b.bmp").stat()
    save_image("in/b.bmp", make_two_color_image()[:, ::-1])
    os.utime("in/b.bmp", ns=(original_status.st_atime_ns, original_status.st_mtime_ns))
    assert get_statuses() == ["current", "done"]


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 0.2},
        {"min_region": 0.1},
        {"decision": "vote"},
        {"classifier": "osman"},
        {"orientation": "stored"},
        {"method": "slic"},
        {"method": sm.KMeans(seed=1)},
    ],
    ids=str,
)
def test_changed_option_invalidates_result(options):
    save_two_color_images("in/a.png")
    assert get_statuses(method="kmeans") == ["done"]
    for status in ("done", "current"):
        assert get_statuses(**{"method": "kmeans"} | options) == [status]


def test_result_of_python_classifier_is_never_current():
    save_two_color_images("in/a.png")
    options = {"classifier": lambda rgb: rgb[..., 0] > 100}
    assert get_statuses(**options) + get_statuses(**options) == ["done", "done"]


def test_stats_are_computed_for_current_result_that_lacks_them():
    save_two_color_images("in/a.png")
    assert get_statuses() == ["done"]
    (outcome,) = sm.segment_files("in", "out", stats=True, **RULE_OPTIONS)
    assert outcome.status == "current"
    assert (outcome.stats.skin_share, outcome.stats.mean_color) == (17 / 35, SKIN)


def test_iterator_is_lazy():
    save_two_color_images(*(f"in/{index}.png" for index in range(60)))
    outcomes = sm.segment_files("in", "out", threads=2, **RULE_OPTIONS)
    assert not Path("out").exists()
    next(outcomes)
    outcomes.close()
    assert 0 < len(list_files("out")) < 12


def test_killed_job_leaves_complete_files_and_resumes():
    for index in range(150):
        save_image(f"in/{index}.bmp", make_noise_image(300, 300, index))
    with subprocess.Popen([*COMMAND, "segment", "in", "-o", "out", *RULE_FLAGS]) as process:
        wait_until(lambda: len(list(Path().glob("out/*.png"))) >= 5 or process.poll() is not None)
        process.kill()
    shapes = [load_image(path).shape for path in Path("out").glob("*.png")]
    assert set(shapes) == {(300, 300)}
    assert f"{150 - len(shapes)} done, {len(shapes)} already" in run_segment("in", "-o", "out")


def test_failed_write_leaves_no_file():
    resource = pytest.importorskip("resource")
    save_image("a.png", make_noise_image(300, 300))
    run_segment("a.png")  # Fills the kernel cache, which the size limit would prevent.
    process = subprocess.run(
        [*COMMAND, "segment", "a.png", "-o", "out/", *RULE_FLAGS], capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )  # fmt: skip
    assert process.returncode == 1
    assert "cannot write out/a.mask.png" in process.stderr
    assert list_files("out") == []
