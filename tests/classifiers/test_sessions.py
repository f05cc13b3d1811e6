"""A change to any file of a model invalidates its session and its results."""

import os
from pathlib import Path

import numpy as np
import pytest

import skinmask as sm
from tests.helpers import load_image, make_column_mask, save_two_color_images
from tests.model_helpers import BLUE_WEIGHTS, write_linear_model


@pytest.mark.parametrize(
    "external_name", [None, "weights.data", "w" * 200], ids=["embedded", "external", "long name"]
)
def test_changed_weights_invalidate_results(external_name):
    def get_status():
        (outcome,) = sm.segment_files("a.png", "out", classifier=path)
        return outcome.status

    save_two_color_images("a.png")
    Path("models").mkdir()
    path = write_linear_model("models/model.onnx", external_name=external_name)
    assert [get_status(), get_status()] == ["done", "current"]
    assert np.array_equal(load_image("out/a.mask.png"), make_column_mask())
    original_status = Path(path).stat()
    write_linear_model(path, BLUE_WEIGHTS, external_name=external_name)
    if external_name:  # Only the weight file differs.
        os.utime(path, ns=(original_status.st_atime_ns, original_status.st_mtime_ns))
    assert get_status() == "done"
    assert np.array_equal(load_image("out/a.mask.png"), 255 - make_column_mask())


def test_missing_weight_file_is_named_before_any_input_is_processed():
    write_linear_model("model.onnx", external_name="weights.data")
    Path("weights.data").unlink()
    with pytest.raises(sm.OptionError, match=r"weights\.data: No such file"):
        sm.segment_files("a.png", classifier="model.onnx")
