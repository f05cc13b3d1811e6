"""A complete run: training with checkpoints and progress reports, then export."""

import sys
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from skinmask.cli.console import show_progress
from skinmask.io.storage import write_bytes
from training.crops import CropSampler
from training.data import Example
from training.export import export_float, export_quantized
from training.model import SkinNet, save_weights
from training.trainer import Schedule, Trainer, draw_batch
from training.validation import validate_model

ExampleSets = Mapping[str, list[Example]]

_CHECKPOINT_INTERVAL, _VALIDATION_INTERVAL = 250, 12_000  # In steps.
_CALIBRATION_CROP_COUNT, _CALIBRATION_CROP_SIZE = 160, 192
_HOLDOUT_INTERVAL, _MAX_HOLDOUT_COUNT = 5, 50


def split_holdout(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """Return the examples to train on, and up to a fifth of them to validate on."""
    interval = max(_HOLDOUT_INTERVAL, len(examples) // _MAX_HOLDOUT_COUNT)
    training = [example for index, example in enumerate(examples, 1) if index % interval]
    return training, examples[interval - 1 :: interval]


def train_model(
    model: SkinNet,
    sampler: CropSampler,
    validation_sets: ExampleSets,
    schedule: Schedule,
    output: Path,
) -> None:
    """Train, resuming from a checkpoint beside `output`; write its weights and ONNX model."""
    trainer, checkpoint_path = Trainer(model, sampler, schedule), output.with_suffix(".checkpoint")
    if checkpoint_path.exists():
        trainer.load_checkpoint(checkpoint_path)
        print(f"Resuming from {checkpoint_path} at step {trainer.step}")
    losses, start_time = [], time.monotonic()
    with show_progress("steps") as update_progress:
        for loss in trainer.run():
            losses.append(loss)
            update_progress(trainer.step, schedule.step_count)
            if trainer.step % _CHECKPOINT_INTERVAL == 0 or trainer.step == schedule.step_count:
                trainer.save_checkpoint(checkpoint_path)
                minutes = (time.monotonic() - start_time) / 60
                position = f"step {trainer.step} of {schedule.step_count}"
                print(f"{position}: loss {np.mean(losses):.4f}, {minutes:.1f} min", file=sys.stderr)
                losses.clear()
            if trainer.step % _VALIDATION_INTERVAL == 0 and validation_sets:
                print(
                    validate_model(export_float(trainer.get_model()), validation_sets),
                    file=sys.stderr,
                )
    model = trainer.get_model()
    save_weights(model, output.with_suffix(".pt"))
    write_bytes(str(output), onnx_model := quantize_model(model, sampler))
    checkpoint_path.unlink(missing_ok=True)  # The same command then starts a new run.
    print_scores("After", onnx_model, validation_sets)
    print(f"Wrote {output} and {output.with_suffix('.pt')}")


def quantize_model(model: SkinNet, sampler: CropSampler) -> bytes:
    rng = np.random.default_rng(0)
    images, _ = draw_batch(sampler, rng, _CALIBRATION_CROP_COUNT, _CALIBRATION_CROP_SIZE)
    return export_quantized(model, images)


def print_scores(title: str, onnx_model: bytes, validation_sets: ExampleSets) -> None:
    if validation_sets:
        print(f"{title}:\n{validate_model(onnx_model, validation_sets)}", flush=True)
