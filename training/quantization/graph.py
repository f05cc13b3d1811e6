"""Building an ONNX graph of integer operators while simulating what they compute."""

from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional as F

from training.quantization.gptq import MAX_DEPTHWISE_WEIGHT, quantize_weights
from training.quantization.tensors import Quantization, QuantizedTensor

HARD_SIGMOID_LIMIT = 3  # It rises from 0 at minus this to 1 at this.
_RUNTIME_DOMAIN = "com.microsoft"


class GraphBuilder:
    """Adds nodes to a graph. Only a convolution can change the ratios between channel scales."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[tuple[Any, ...], onnx.TensorProto] = {}

    def add_node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node whose inputs are names or constants, and return the name of its output."""
        output = f"{operator}.{len(self._nodes)}"
        names = [value if isinstance(value, str) else self._add_constant(value) for value in inputs]
        domain = _RUNTIME_DOMAIN if operator.startswith("QLinear") else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def build_model(
        self, input_info: onnx.ValueInfoProto, output_info: onnx.ValueInfoProto
    ) -> onnx.ModelProto:
        """Return the model whose output is that of the last node."""
        self._nodes[-1].output[0] = output_info.name
        constants = list(self._constants.values())
        graph = helper.make_graph(self._nodes, "skin", [input_info], [output_info], constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def add_conv(
        self,
        inputs: QuantizedTensor,
        conv: nn.Conv2d,
        reference: Tensor,
        quantization: Quantization,
    ) -> QuantizedTensor:
        """Saturation to `quantization` implements any ReLU or hard sigmoid in `reference`."""
        weights, biases, scales = quantize_weights(conv, inputs)
        name = self.add_node(
            "QLinearConv",
            *(inputs.name, np.float32(1), np.uint8(inputs.quantization.zero_point)),
            *(weights.to(torch.int8), scales / quantization.scales, np.int8(0)),
            *(np.float32(1), np.uint8(quantization.zero_point), biases.to(torch.int32)),
            channels_last=1,
            **get_conv_attributes(conv),
        )
        sums = F.conv2d(inputs.levels, weights, biases, conv.stride, conv.padding, 1, conv.groups)
        levels = quantization.quantize(sums * scales.view(-1, 1, 1))
        return QuantizedTensor(name, quantization, reference, levels)

    def add_sum(
        self, first: QuantizedTensor, second: QuantizedTensor, reference: Tensor
    ) -> QuantizedTensor:
        quantization = Quantization.calibrate(reference, first.scales)
        name = self._add_operator("QLinearAdd", [first, second], quantization)
        levels = quantization.quantize(first.dequantize() + second.dequantize())
        return QuantizedTensor(name, quantization, reference, levels)

    def add_hard_sigmoid(self, inputs: QuantizedTensor) -> QuantizedTensor:
        quantization, limit = Quantization.from_unit_range(len(inputs.scales)), HARD_SIGMOID_LIMIT
        weight = MAX_DEPTHWISE_WEIGHT  # Lets the integer bias represent a fraction of a level.
        bias_scales = inputs.scales / weight
        factors, biases = (
            bias_scales / (2 * limit) / inputs.scales[0],
            (limit / bias_scales).round(),
        )
        name = self._add_channel_scaling(inputs, weight, factors, quantization, biases.int())
        levels = quantization.quantize(F.hardsigmoid(inputs.dequantize()))
        return QuantizedTensor(name, quantization, F.hardsigmoid(inputs.reference), levels)

    def add_product(self, inputs: QuantizedTensor, gate: QuantizedTensor) -> QuantizedTensor:
        reference = inputs.reference * gate.reference
        quantization = Quantization.calibrate(reference, inputs.scales)
        if gate.reference.shape == reference.shape:
            name = self._add_operator("QLinearMul", [inputs, gate], quantization)
        else:  # QLinearMul is slow and single-threaded when it broadcasts.
            factors = self.add_node("DequantizeLinear", gate.name, *gate.quantization.onnx_inputs)
            factors = self.add_node("Reshape", factors, np.array([-1]))
            name = self._add_channel_scaling(inputs, 1, factors, quantization)
        levels = quantization.quantize(inputs.dequantize() * gate.dequantize())
        return QuantizedTensor(name, quantization, reference, levels)

    def add_global_average(self, inputs: QuantizedTensor) -> QuantizedTensor:
        reference = inputs.reference.mean((2, 3), keepdim=True)
        quantization = Quantization.calibrate(reference, inputs.scales)
        name = self._add_operator(
            "QLinearGlobalAveragePool", [inputs], quantization, channels_last=1
        )
        levels = quantization.quantize(inputs.dequantize().mean((2, 3), keepdim=True))
        return QuantizedTensor(name, quantization, reference, levels)

    def _add_channel_scaling(
        self,
        inputs: QuantizedTensor,
        weight: int,
        factors: Any,
        quantization: Quantization,
        *biases: Tensor,
    ) -> str:
        """Multiply each channel by `weight` and its factor, as a 1 x 1 depthwise convolution."""
        channel_count = len(quantization.scales)
        return self.add_node(
            "QLinearConv",
            *(inputs.name, *inputs.quantization.onnx_inputs),
            *(np.full((channel_count, 1, 1, 1), weight, np.int8), factors, np.int8(0)),
            *(*quantization.onnx_inputs, *biases),
            group=channel_count,
            channels_last=1,
        )

    def _add_operator(
        self,
        operator: str,
        operands: list[QuantizedTensor],
        quantization: Quantization,
        **attributes: Any,
    ) -> str:
        inputs = [
            value
            for operand in operands
            for value in (operand.name, *operand.quantization.onnx_inputs)
        ]
        return self.add_node(operator, *inputs, *quantization.onnx_inputs, **attributes)

    def _add_constant(self, value: Any) -> str:
        array = np.asarray(value)
        key = (array.dtype, array.shape, array.tobytes())
        if key not in self._constants:
            self._constants[key] = numpy_helper.from_array(array, f"c{len(self._constants)}")
        return self._constants[key].name


def get_conv_attributes(conv: nn.Conv2d) -> dict[str, Any]:
    return {"group": conv.groups, "pads": conv.padding * 2, "strides": conv.stride}
