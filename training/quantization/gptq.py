"""Integer weights that change the output of a convolution as little as possible.

The method is GPTQ (Frantar, Ashkboos, Hoefler and Alistarh, 2022): the rounding error of each
weight is compensated by the weights that are not rounded yet.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.quantization.tensors import QuantizedTensor

MAX_DEPTHWISE_WEIGHT = 127
_MAX_WEIGHT = 63  # Without VNNI, x86 adds pairs of products in 16 bits, which must not overflow.
_PATCH_COUNT = 20_000  # Approximate, over all calibration images.
_DAMPING = 3.0  # In squared levels; preserves the weights of inputs that hardly vary.


def quantize_weights(conv: nn.Conv2d, inputs: QuantizedTensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return integer weights and biases for the levels of `inputs`, and each filter's scale.

    They approximate the float model's output, and so compensate for errors of earlier layers.
    """
    assert conv.bias is not None
    filters = conv.weight.flatten(2).unflatten(0, (conv.groups, -1))
    weights = (filters * inputs.scales.view(conv.groups, 1, -1, 1)).flatten(2)
    reference = _extract_patches(conv, inputs.reference / inputs.scales.view(-1, 1, 1))
    patches = _extract_patches(conv, inputs.levels)
    mean_outputs = weights @ reference.mean(2, keepdim=True) + conv.bias.view(conv.groups, -1, 1)
    means, (_, input_count, patch_count) = patches.mean(2, keepdim=True), patches.shape
    errors, centered = reference.sub_(patches), patches.sub_(means)
    covariance = centered @ centered.mT / patch_count
    inverse = torch.linalg.inv((covariance + _DAMPING * torch.eye(input_count)).double())
    if patch_count > 10 * input_count:  # With fewer patches, this regression would fit noise.
        weights = weights + weights @ (errors @ centered.mT / patch_count) @ inverse.float()

    max_weight = _MAX_WEIGHT if conv.groups == 1 else MAX_DEPTHWISE_WEIGHT
    # The second term keeps the bias of a dead filter within 32 bits.
    scales = weights.abs().amax(2, keepdim=True) / max_weight + mean_outputs.abs() / 2**24 + 1e-12
    weights, cholesky = weights / scales, torch.linalg.cholesky(inverse, upper=True).float()
    for i in range(input_count):
        error = weights[..., i] - weights[..., i].round().clamp(-max_weight, max_weight)
        weights -= error[..., None] * (cholesky[:, i] / cholesky[:, i, i, None])[:, None]
    weights = weights.round()
    biases = (mean_outputs / scales - weights @ means).round()
    return weights.view(conv.weight.shape), biases.flatten(), scales.flatten()


def _extract_patches(conv: nn.Conv2d, values: Tensor) -> Tensor:
    """Return (groups, filter inputs, patches) for a regular subset of the filter positions."""
    stride = max(conv.stride[0], int((values[:, 0].numel() / _PATCH_COUNT) ** 0.5))
    patches = F.unfold(values, conv.kernel_size, padding=int(conv.padding[0]), stride=stride)
    return patches.transpose(0, 1).reshape(conv.groups, conv.weight[0].numel(), -1)
