"""Writing a model as an ONNX file that skinmask runs."""

import copy
import io
import warnings
from typing import Any

import torch
from onnx import TensorProto, helper
from torch import Tensor, nn
from torch.nn import functional as F

from training.model import CHANNEL_COUNT, SKIN_CHANNEL, DecoderBlock, SkinNet
from training.quantization import layers
from training.quantization.graph import GraphBuilder
from training.quantization.tensors import QuantizedTensor

_INPUT_NAME, _OUTPUT_NAME = "image", "probabilities"
_CHANNEL_BLOCK = 16  # The fast integer kernels need multiples of this many channels.
_CALIBRATION_QUANTILE = 0.8  # The images with the most extreme logits would widen every range.


def export_float(model: SkinNet) -> bytes:
    """Return a float32 model that uses only standard operators."""
    axes = {2: "height", 3: "width"}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        warnings.simplefilter("ignore", torch.jit.TracerWarning)
        torch.onnx.export(
            nn.Sequential(model, nn.Sigmoid()).eval(),
            (torch.zeros(1, 3, 64, 64),),
            file := io.BytesIO(),  # type: ignore[arg-type]
            input_names=[_INPUT_NAME],
            output_names=[_OUTPUT_NAME],
            dynamic_axes={_INPUT_NAME: axes, _OUTPUT_NAME: axes},
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()


@torch.no_grad()
def export_quantized(model: SkinNet, calibration_images: Tensor) -> bytes:
    """Return an 8-bit model for ONNX Runtime, calibrated on (N, 3, H, W) images."""
    model, graph = copy.deepcopy(model).eval().requires_grad_(False), GraphBuilder()
    for module in model.modules():
        if isinstance(module, nn.Conv2d):
            _pad_channels(module, is_head=module is model.head)
    extremes = torch.stack(
        [model(image[None])[:, SKIN_CHANNEL].abs().max() for image in calibration_images]
    )
    images = calibration_images[extremes <= extremes.quantile(_CALIBRATION_QUANTILE)]

    pyramid = _add_float_stem(graph, model, images)
    for stage in model.stages[1:]:
        features = pyramid[-1]
        for block in stage:
            features = layers.add_inverted_residual(graph, features, block)
        if features.reference.shape[-1] == pyramid[-1].reference.shape[-1]:
            pyramid.pop()
        pyramid.append(features)
    features = layers.add_relu_conv(graph, pyramid.pop(), model.bottleneck)
    for block in model.decoder:
        assert isinstance(block, DecoderBlock)
        features = layers.add_decoder_block(graph, features, pyramid.pop(), block)
    logits = layers.add_head(graph, features, model.head)
    dequantized = graph.add_node("DequantizeLinear", logits.name, *logits.quantization.onnx_inputs)
    graph.add_node("Sigmoid", dequantized)

    input_info, output_info = (
        helper.make_tensor_value_info(
            name, TensorProto.FLOAT, [1, channel_count, "height", "width"]
        )
        for name, channel_count in ((_INPUT_NAME, 3), (_OUTPUT_NAME, CHANNEL_COUNT))
    )
    return graph.build_model(input_info, output_info).SerializeToString()


def _add_float_stem(graph: GraphBuilder, model: SkinNet, images: Tensor) -> list[QuantizedTensor]:
    """Add the stem and first stage in floats, since every later layer would amplify their error."""
    name = layers.add_float_layer(graph, graph.add_node("Sub", _INPUT_NAME, model.mean), model.stem)
    stem_features = model.stem(images - model.mean)
    stage_features = model.stages[0](stem_features)
    is_strided = stage_features.shape[-1] < stem_features.shape[-1]
    pyramid = [layers.add_quantization(graph, name, stem_features)] if is_strided else []
    name = layers.add_float_layer(graph, name, model.stages[0])
    return [*pyramid, layers.add_quantization(graph, name, stage_features)]


def _pad_channels(conv: Any, is_head: bool) -> None:
    """Add unused channels, except to the RGB input and to the output of the head."""
    out_count, in_count = conv.weight.shape[:2]
    out_padding = 0 if is_head else -out_count % _CHANNEL_BLOCK
    in_padding = -in_count % _CHANNEL_BLOCK if in_count > 3 else 0
    conv.weight.data = F.pad(conv.weight, (0, 0, 0, 0, 0, in_padding, 0, out_padding))
    conv.bias.data = F.pad(conv.bias, (0, out_padding))
    conv.groups += out_padding if conv.groups > 1 else 0
