"""Writing the ONNX models of the tests."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

RED_WEIGHTS, BLUE_WEIGHTS = (1, 0, 0), (0, 0, 1)


def write_linear_model(path, weights=RED_WEIGHTS, shape=(1, 3, "h", "w"), external_name=None):
    """Write a model whose score is a weighted sum of the channels.

    With `external_name`, the weights are stored in a file of that name beside the model.
    """
    tensor = numpy_helper.from_array(np.float32(weights).reshape(1, 3, 1, 1), "weights")
    graph = helper.make_graph(
        [helper.make_node("Conv", ["image", "weights"], ["scores"])],
        "linear",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, None)],
        [tensor],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    if external_name:
        Path(path).with_name(external_name).unlink(missing_ok=True)  # ONNX appends to the file.
    onnx.save(
        model, path, save_as_external_data=bool(external_name), location=external_name,
        size_threshold=0,
    )  # fmt: skip
    return path
