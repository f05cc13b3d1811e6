"""The bundled 8-bit model compared with ONNX Runtime's own quantizer.

python -m training export --float -o float.onnx
python -m benchmarks.quantization float.onnx
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from onnxruntime.quantization import (
    CalibrationMethod,
    QuantType,
    quant_pre_process,
    quantize_static,
)

import skinmask as sm
from benchmarks.common import DATA_DIRECTORY, load_kodak_images, print_table, time_interleaved
from skinmask.classifiers.network import BUNDLED_MODEL_PATH
from skinmask.image.resize import resize_to_planes


class CalibrationImages:
    def __init__(self) -> None:
        paths = sorted(DATA_DIRECTORY.glob("*-train/images/*"))[::40]
        self._images = (resize_to_planes(sm.read_image(path), (288, 288)) for path in paths)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"image": planes[None]} for planes in self._images), None)


def compare_quantizers(float_path: Path, directory: Path) -> None:
    models = {"float": float_path, "bundled": BUNDLED_MODEL_PATH}
    quant_pre_process(float_path, prepared_path := directory / "in.onnx", skip_symbolic_shape=True)
    for name, options in {
        "every operator": {},
        "moving-average ranges": {"extra_options": {"CalibMovingAverage": True}},
    }.items():
        models[f"quantize_static, {name}"] = path = directory / f"{name}.onnx"
        quantize_static(
            prepared_path, path, CalibrationImages(), per_channel=True, reduce_range=True,
            activation_type=QuantType.QUInt8, calibrate_method=CalibrationMethod.MinMax, **options,
        )  # fmt: skip
    sm.set_threads(1)
    runners = [sm.Network(path, closer_look=False).score_picture for path in models.values()]
    durations = time_interleaved(load_kodak_images(step=6), *runners)
    evaluate = partial(sm.evaluate, DATA_DIRECTORY / "ecu-val", threads=2)
    rows = (
        (name, duration, evaluate(classifier=path).f1)
        for (name, path), duration in zip(models.items(), durations, strict=True)
    )
    print_table("One pass on one thread", ("Model", "ms", "F1 on ecu-val"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temp_directory:
        compare_quantizers(Path(sys.argv[1]), Path(temp_directory))
