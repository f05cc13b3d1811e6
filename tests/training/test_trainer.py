"""The parts of training/ that need PyTorch."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from typer.testing import CliRunner

import skinmask as sm

torch = pytest.importorskip("torch", reason="training/requirements.txt is not installed")

from training import runs  # noqa: E402
from training.cli import app  # noqa: E402
from training.crops import BACKGROUND, SKIN, CropSampler  # noqa: E402
from training.data import read_examples  # noqa: E402
from training.model import load_weights  # noqa: E402
from training.normalization import denormalize_convs, normalize_convs  # noqa: E402
from training.trainer import Schedule, Trainer, compute_loss  # noqa: E402


@pytest.fixture(autouse=True)
def _use_few_crops(monkeypatch):
    monkeypatch.setattr(runs, "_CALIBRATION_CROP_COUNT", 12)
    monkeypatch.setattr("training.trainer._STATISTICS_CROP_COUNT", 4)
    torch.set_num_threads(1)


def run_training(*arguments, exit_code=0):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def test_ignored_pixels_have_no_gradient():
    logits, targets = torch.zeros(1, 2, 4, 4, requires_grad=True), torch.zeros(1, 4, 4, 4)
    targets[0, SKIN, 0], targets[0, BACKGROUND, 1] = 1, 1
    compute_loss(logits, targets).backward()
    assert logits.grad[0, 0, :, 0].sign().tolist() == [-1, 1, 0, 0]
    assert not logits.grad[0, 1].any()


def test_normalization_preserves_the_output():
    model, images = load_weights(), torch.rand(2, 3, 64, 64, generator=torch.manual_seed(0))
    normalized = normalize_convs(model, images)
    for other in (normalized, denormalize_convs(normalized)):
        torch.testing.assert_close(other(images), model(images), atol=1e-2, rtol=1e-3)


def test_resumed_run_equals_uninterrupted_run(dataset):
    sampler, schedule = CropSampler([read_examples(dataset)], [1]), Schedule(3, batch_size=2)
    first, resumed = (Trainer(load_weights(), sampler, schedule) for _ in range(2))
    steps = first.run()
    next(steps)
    first.save_checkpoint(Path("checkpoint"))
    resumed.load_checkpoint(Path("checkpoint"))
    assert list(resumed.run()) == list(steps)


def test_float_export_is_standard_and_matches_the_bundled_model(astronaut):
    run_training("export", "--float", "-o", "float.onnx")
    assert {node.domain for node in onnx.load("float.onnx").graph.node} == {""}
    for part in ("all", "face"):
        expected = sm.segment(astronaut, part=part)
        assert (
            sm.score(sm.segment(astronaut, classifier="float.onnx", part=part), expected).f1 > 0.98
        )
    assert "--overwrite" in run_training("export", "--float", "-o", "float.onnx", exit_code=1)


def test_finetune_reports_scores_and_writes_a_usable_model(dataset, astronaut):
    output = run_training(
        "finetune", "set", "--ignore-value", "128", "--steps", "2", "-o", "a.onnx"
    )
    assert output.index("Before") < output.index("After")
    assert output.count("held out of set (1 images): F1 0.9") == 2
    assert len(sm.segment(astronaut, classifier="a.onnx").faces) == 1
    assert not np.array_equal(
        *(model.head.weight.detach() for model in (load_weights(), load_weights(Path("a.pt"))))
    )
