"""The commands `train`, `finetune` and `export`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import cv2
import torch
import typer

from skinmask.cli import flags
from skinmask.cli.console import handle_errors
from skinmask.config.masks import MaskFormat
from skinmask.errors import OptionError, OutputExistsError
from skinmask.evaluation.dataset import Dataset
from skinmask.io.storage import write_bytes
from training import runs
from training.crops import CropSampler
from training.data import Example, read_examples
from training.export import export_float
from training.model import BUNDLED_WEIGHTS_PATH, DEFAULT_ENCODER, SkinNet, load_weights
from training.trainer import Schedule

DatasetsArgument = Annotated[
    list[Path], typer.Argument(help="Directories with images/, masks/ and optionally faces/.")
]
OutputFlag = Annotated[Path, typer.Option("--output", "-o", help="The ONNX file to write.")]
StepsFlag = Annotated[int, typer.Option(min=1, help="Optimizer steps.")]
SeedFlag = Annotated[int, typer.Option(min=0, help="Seed of the crops and the initial weights.")]
WeightsFlag = Annotated[
    Path, typer.Option(help="A .pt file.  [default: the bundled model's]", show_default=False)
]
ValidationFlag = Annotated[
    list[Path] | None,
    typer.Option(help="A validation set; repeatable.  [default: images held out of each set]"),
]
ProportionFlag = Annotated[
    list[float] | None,
    typer.Option(min=0, help="A factor on a set's crops; one for each set, in order."),
]
OverwriteFlag = Annotated[bool, typer.Option("--overwrite", help="Replace existing output files.")]


def train(
    datasets: DatasetsArgument,
    output: OutputFlag,
    steps: StepsFlag = 104_000,
    seed: SeedFlag = 0,
    encoder: Annotated[str, typer.Option(help="A MobileNetV3 in timm.")] = DEFAULT_ENCODER,
    validation: ValidationFlag = None,
    proportion: ProportionFlag = None,
    mask_form: flags.MaskFormFlag = MaskFormat.form,
    skin_value: flags.SkinValueFlag = None,
    ignore_value: flags.IgnoreValueFlag = None,
    overwrite: OverwriteFlag = False,
) -> None:
    """Train a model, starting from an ImageNet encoder."""
    _check_outputs(output, overwrite)
    read_dataset = _make_reader(mask_form, skin_value, ignore_value)
    sampler, validation_sets = _load_data(read_dataset, datasets, proportion, validation)
    torch.manual_seed(seed)
    runs.train_model(SkinNet(encoder), sampler, validation_sets, Schedule(steps, seed=seed), output)


def finetune(
    datasets: DatasetsArgument,
    output: OutputFlag,
    steps: StepsFlag = 600,
    seed: SeedFlag = 0,
    weights: WeightsFlag = BUNDLED_WEIGHTS_PATH,
    rate: Annotated[float, typer.Option(min=0, help="Learning rate, relative to `train`.")] = 0.25,
    validation: ValidationFlag = None,
    proportion: ProportionFlag = None,
    mask_form: flags.MaskFormFlag = MaskFormat.form,
    skin_value: flags.SkinValueFlag = None,
    ignore_value: flags.IgnoreValueFlag = None,
    overwrite: OverwriteFlag = False,
) -> None:
    """Adapt a trained model to new data, with scores before and after."""
    _check_outputs(output, overwrite)
    model, read_dataset = load_weights(weights), _make_reader(mask_form, skin_value, ignore_value)
    sampler, validation_sets = _load_data(read_dataset, datasets, proportion, validation)
    runs.print_scores("Before", export_float(model), validation_sets)
    schedule = Schedule(steps, learning_rate_scale=rate, seed=seed)
    runs.train_model(model, sampler, validation_sets, schedule, output)


def export(
    output: OutputFlag,
    datasets: Annotated[
        list[Path] | None, typer.Argument(help="The data sets that calibrate an 8-bit model.")
    ] = None,
    weights: WeightsFlag = BUNDLED_WEIGHTS_PATH,
    as_float: Annotated[
        bool, typer.Option("--float", help="Write standard float32 ONNX, for any runtime.")
    ] = False,
    proportion: ProportionFlag = None,
    mask_form: flags.MaskFormFlag = MaskFormat.form,
    skin_value: flags.SkinValueFlag = None,
    ignore_value: flags.IgnoreValueFlag = None,
    overwrite: OverwriteFlag = False,
) -> None:
    """Write trained weights as an ONNX file."""
    if output.exists() and not overwrite:
        raise OutputExistsError(output, "already exists")
    if as_float:
        onnx_model = export_float(load_weights(weights))
    elif datasets:
        read_dataset = _make_reader(mask_form, skin_value, ignore_value)
        sampler, _ = _load_data(read_dataset, datasets, proportion, [])
        onnx_model = runs.quantize_model(load_weights(weights), sampler)
    else:
        raise OptionError("an 8-bit model needs a data set for calibration; pass one, or --float")
    write_bytes(str(output), onnx_model)
    print(f"Wrote {output}")


def _check_outputs(output: Path, overwrite: bool) -> None:
    if output.suffix in (".pt", ".checkpoint"):
        raise OptionError(f"must be an ONNX file such as my.onnx, not {output}", "output")
    for path in (output, output.with_suffix(".pt")):
        if path.exists() and not overwrite:
            raise OutputExistsError(path, "already exists")


def _make_reader(
    form: str, skin_value: list[str] | None, ignore_value: list[str] | None
) -> Callable[[Path], list[Example]]:
    options: dict[str, Any] = {"form": form, "skin_value": skin_value, "ignore_value": ignore_value}
    return lambda path: read_examples(Dataset.from_directory(path, **options))


def _load_data(
    read_dataset: Callable[[Path], list[Example]],
    paths: list[Path],
    proportions: list[float] | None,
    validation_paths: list[Path] | None,
) -> tuple[CropSampler, runs.ExampleSets]:
    """Without `validation_paths`, validation images are held out of each training set."""
    if proportions and (len(proportions) != len(paths) or not any(proportions)):
        raise OptionError(
            f"needs {len(paths)} values, not all 0, but has {proportions}", "proportion"
        )
    cv2.setNumThreads(0)  # Each shard of a batch has its own thread.
    training_sets = list(map(read_dataset, paths))
    validation_sets = {str(path): read_dataset(path) for path in validation_paths or ()}
    if validation_paths is None:
        for index, path in enumerate(paths):
            training_sets[index], holdout = runs.split_holdout(training_sets[index])
            validation_sets |= {f"held out of {path}": holdout} if holdout else {}
    return CropSampler(training_sets, proportions or [1.0] * len(paths)), validation_sets


app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
_COMMANDS: tuple[Callable[..., None], ...] = (train, finetune, export)
COMMAND_NAMES = tuple(command.__name__ for command in _COMMANDS)
for _command in _COMMANDS:
    app.command()(handle_errors(_command))
