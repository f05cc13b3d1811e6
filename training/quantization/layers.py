"""The layers of the network as graph nodes, in floats or in fast integer operators."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.model import CHANNEL_COUNT, DecoderBlock, upsample
from training.quantization.graph import HARD_SIGMOID_LIMIT, GraphBuilder, get_conv_attributes
from training.quantization.tensors import (
    MAX_LEVEL,
    Quantization,
    QuantizedTensor,
    compute_channel_ranges,
)

_HARD_SWISH_ZERO_POINT = 96
_LOGIT_SCALE = 0.1
_HEAD_GROUP_WIDTH = 8  # Adjacent pixels that the head processes as one.


def add_float_layer(graph: GraphBuilder, name: str, layer: nn.Module) -> str:
    """Add `layer`, applied to the channels-first float tensor `name`."""
    if isinstance(layer, nn.Conv2d):
        return graph.add_node("Conv", name, layer.weight, layer.bias, **get_conv_attributes(layer))
    if isinstance(layer, nn.ReLU | nn.Hardswish):
        return graph.add_node("Relu" if isinstance(layer, nn.ReLU) else "HardSwish", name)
    if isinstance(layer, nn.Hardsigmoid):
        return graph.add_node("HardSigmoid", name, alpha=1 / (2 * HARD_SIGMOID_LIMIT))
    is_squeeze_excite = hasattr(layer, "conv_reduce")
    output = graph.add_node("GlobalAveragePool", name) if is_squeeze_excite else name
    for child in layer.children():
        output = add_float_layer(graph, output, child)
    if is_squeeze_excite:
        return graph.add_node("Mul", name, output)
    return graph.add_node("Add", name, output) if getattr(layer, "has_skip", False) else output


def add_quantization(graph: GraphBuilder, name: str, reference: Tensor) -> QuantizedTensor:
    """Convert the channels-first float tensor `name` to uint8, with a scale per channel."""
    quantization = Quantization.calibrate(reference)
    scales = quantization.scales
    scaling = _make_conv(1 / scales.view(-1, 1, 1, 1), torch.zeros_like(scales), len(scales))
    name = graph.add_node("Transpose", add_float_layer(graph, name, scaling), perm=[0, 2, 3, 1])
    name = graph.add_node("QuantizeLinear", name, np.float32(1), np.uint8(quantization.zero_point))
    return QuantizedTensor(name, quantization, reference, quantization.quantize(reference))


def add_relu_conv(graph: GraphBuilder, inputs: QuantizedTensor, conv: nn.Conv2d) -> QuantizedTensor:
    reference = conv(inputs.reference).relu()
    return graph.add_conv(inputs, conv, reference, Quantization.calibrate(reference))


def add_inverted_residual(
    graph: GraphBuilder, inputs: QuantizedTensor, block: Any
) -> QuantizedTensor:
    """Add an inverted residual of timm, whose activations have replaced its batch norms."""
    add_activated_conv = add_relu_conv if isinstance(block.bn1, nn.ReLU) else _add_hard_swish_conv
    expanded = add_activated_conv(graph, inputs, block.conv_pw)
    expanded = add_activated_conv(graph, expanded, block.conv_dw)
    if not isinstance(block.se, nn.Identity):
        squeezed = add_relu_conv(graph, graph.add_global_average(expanded), block.se.conv_reduce)
        expanded = graph.add_product(
            expanded, _add_gate_conv(graph, squeezed, block.se.conv_expand)
        )
    if not block.has_skip:
        return _add_linear_conv(graph, expanded, block.conv_pwl)
    branch = _add_linear_conv(graph, expanded, block.conv_pwl, inputs.scales)
    return graph.add_sum(inputs, branch, inputs.reference + branch.reference)


def add_decoder_block(
    graph: GraphBuilder, coarse: QuantizedTensor, skip: QuantizedTensor, block: DecoderBlock
) -> QuantizedTensor:
    terms = (
        upsample(block.coarse_projection(coarse.reference)),
        block.skip_projection(skip.reference),
    )
    reference = (terms[0] + terms[1]).relu()
    # The sum and both of its terms share these channel ratios.
    ranges = compute_channel_ranges(reference).maximum(
        0.4 * compute_channel_ranges(torch.cat(terms))
    )
    skip = _add_linear_conv(graph, skip, block.skip_projection, ranges)
    upsampled = _add_upsampling_conv(graph, coarse, block.coarse_projection, skip)
    features = graph.add_sum(skip, upsampled, reference)
    for conv in block.convs:
        assert isinstance(conv, nn.Conv2d)
        features = add_relu_conv(graph, features, conv)
    return features


def add_head(graph: GraphBuilder, inputs: QuantizedTensor, head: nn.Conv2d) -> QuantizedTensor:
    """Add the head; in the graph, the result is uint8 logits of shape (1, 2, H, W).

    A convolution with few filters and DepthToSpace are both slow. Applied to a group of adjacent
    pixels, the head instead produces contiguous spans of two output rows for each channel.
    """
    assert head.bias is not None
    reference, levels = (
        values.unflatten(3, (-1, _HEAD_GROUP_WIDTH)).movedim(4, 1).flatten(1, 2)
        for values in (inputs.reference, inputs.levels)
    )
    name = graph.add_node("Reshape", inputs.name, np.array([0, 0, -1, reference.shape[1]]))
    quantization = replace(inputs.quantization, scales=inputs.scales.repeat(_HEAD_GROUP_WIDTH))
    groups = QuantizedTensor(name, quantization, reference, levels)
    rows = head.weight.view(2 * CHANNEL_COUNT, 2, -1)  # (channel and dy, dx, input channel)
    filters = torch.einsum("yxc,ab->yaxbc", rows, torch.eye(_HEAD_GROUP_WIDTH))
    biases = head.bias.view(-1, 2).repeat(1, _HEAD_GROUP_WIDTH).flatten()
    conv = _make_conv(filters.reshape(len(biases), -1, 1, 1), biases)
    quantization = Quantization(torch.full_like(biases, _LOGIT_SCALE), 128)
    logits = graph.add_conv(groups, conv, conv(reference), quantization)

    shape = np.array([0, 0, 0, CHANNEL_COUNT, 2, -1])
    name = graph.add_node("Reshape", logits.name, shape)  # (1, y, group, channel, dy, x)
    name = graph.add_node("Transpose", name, perm=[0, 3, 1, 4, 2, 5])
    name = graph.add_node("Flatten", name, axis=4)  # (channel and row, column)
    width = graph.add_node("Shape", name, start=1)
    shape_name = graph.add_node("Concat", np.array([1, CHANNEL_COUNT, -1]), width, axis=0)
    return replace(logits, name=graph.add_node("Reshape", name, shape_name))


def _make_conv(weight: Tensor, bias: Tensor, groups: int = 1) -> nn.Conv2d:
    conv = nn.Conv2d(weight.shape[1] * groups, len(weight), weight.shape[2], groups=groups)
    conv.weight, conv.bias = nn.Parameter(weight, False), nn.Parameter(bias, False)
    return conv


def _add_linear_conv(
    graph: GraphBuilder,
    inputs: QuantizedTensor,
    conv: nn.Conv2d,
    relative_scales: Tensor | None = None,
) -> QuantizedTensor:
    reference = conv(inputs.reference)
    return graph.add_conv(
        inputs, conv, reference, Quantization.calibrate(reference, relative_scales)
    )


def _add_gate_conv(graph: GraphBuilder, inputs: QuantizedTensor, conv: Any) -> QuantizedTensor:
    """Add `conv` with a hard sigmoid folded into its weights."""
    span = 2 * HARD_SIGMOID_LIMIT
    folded = _make_conv(conv.weight / span, conv.bias / span + 0.5)
    quantization = Quantization.from_unit_range(len(conv.bias))
    return graph.add_conv(inputs, folded, folded(inputs.reference).clamp(0, 1), quantization)


def _add_hard_swish_conv(
    graph: GraphBuilder, inputs: QuantizedTensor, conv: nn.Conv2d
) -> QuantizedTensor:
    reference = conv(inputs.reference).clamp_min(-HARD_SIGMOID_LIMIT)
    scales = reference.amax((0, 2, 3)) / (MAX_LEVEL - _HARD_SWISH_ZERO_POINT)
    scales = scales.clamp_min(HARD_SIGMOID_LIMIT / _HARD_SWISH_ZERO_POINT)
    outputs = graph.add_conv(inputs, conv, reference, Quantization(scales, _HARD_SWISH_ZERO_POINT))
    return graph.add_product(outputs, graph.add_hard_sigmoid(outputs))


def _add_upsampling_conv(
    graph: GraphBuilder, inputs: QuantizedTensor, conv: nn.Conv2d, target: QuantizedTensor
) -> QuantizedTensor:
    """Add the 1 x 1 `conv` and bilinear upsampling to the shape and channel ratios of `target`.

    Resize is slow on uint8. Instead, four copies of each channel are each filtered for one pixel
    of a 2 x 2 block, and then interleaved.
    """
    assert conv.bias is not None
    padded = replace(
        inputs,
        name=graph.add_node("Pad", inputs.name, np.array([0, 1, 1, 0] * 2), mode="edge"),
        reference=F.pad(inputs.reference, [1] * 4, "replicate"),
        levels=F.pad(inputs.levels, [1] * 4, "replicate"),
    )
    copying_conv = _make_conv(conv.weight.repeat(4, 1, 1, 1), conv.bias.repeat(4))
    copies = _add_linear_conv(graph, padded, copying_conv, target.scales.repeat(4))
    taps, channel_count = torch.tensor([[1, 3, 0], [0, 3, 1]]) / 4, len(conv.bias)
    filters = torch.einsum("ai,bj->abij", taps, taps).reshape(4, 1, 3, 3)
    filters = filters.repeat_interleave(channel_count, 0)
    bilinear_conv = _make_conv(filters, torch.zeros(len(filters)), len(filters))
    blocks = graph.add_conv(
        copies, bilinear_conv, bilinear_conv(copies.reference), copies.quantization
    )

    name = graph.add_node("Reshape", blocks.name, np.array([0, 0, 0, 2, -1]))
    name = graph.add_node("Transpose", name, perm=[0, 1, 3, 2, 4])
    name = graph.add_node("Reshape", name, graph.add_node("Shape", target.name))
    reference, levels = (
        F.pixel_shuffle(F.channel_shuffle(values, 4), 2)
        for values in (blocks.reference, blocks.levels)
    )
    quantization = replace(copies.quantization, scales=copies.scales[:channel_count])
    return QuantizedTensor(name, quantization, reference, levels)
