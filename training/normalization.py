"""A reparameterization of convolutions under which they train well without batch norms."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.model import SkinNet


class NormalizedConv(nn.Module):
    """A convolution whose parameters all have unit scale, so that one learning rate suits them.

    Each filter starts with norm 1 and acts on centered inputs. Its bias is in standard deviations
    of its output. Both statistics are measured once, on `inputs`.
    """

    input_means: Tensor
    filter_norms: Tensor
    output_deviations: Tensor

    def __init__(self, conv: nn.Conv2d, inputs: Tensor) -> None:
        super().__init__()
        assert conv.bias is not None
        self.conv = conv.requires_grad_(False)
        filters = conv.weight.flatten(1)
        means = inputs.mean((0, 2, 3)).repeat_interleave(conv.weight[0, 0].numel())
        self.register_buffer("input_means", means.view(conv.groups, -1))
        self.register_buffer("filter_norms", _clamp_dead(filters.norm(dim=1, keepdim=True), 0.1))
        self.register_buffer("output_deviations", _clamp_dead(conv(inputs).std((0, 2, 3)), 0.2))
        # On a CPU, the gradient of the 5 x 5 depthwise filters would take an eighth of a step.
        self.weight = nn.Parameter(filters / self.filter_norms, conv.kernel_size != (5, 5))
        mean_outputs = conv.bias + (filters * self.input_means).sum(1)
        self.bias = nn.Parameter(mean_outputs / self.output_deviations)

    def forward(self, features: Tensor) -> Tensor:
        conv, (weight, bias) = self.conv, self.compute_effective_parameters()
        geometry: Any = (conv.stride, conv.padding, 1, conv.groups)
        if self.weight.requires_grad:
            return F.conv2d(features, weight, bias, *geometry)
        # A bias inside the convolution would force the computation of the filter gradient.
        return F.conv2d(features, weight, None, *geometry).add_(bias[:, None, None])

    def compute_effective_parameters(self) -> tuple[Tensor, Tensor]:
        """Return the weight and bias of the equivalent ordinary convolution."""
        filters = self.weight * self.filter_norms
        bias = self.bias * self.output_deviations - (filters * self.input_means).sum(1)
        return filters.view(self.conv.weight.shape), bias


@torch.no_grad()
def normalize_convs(model: SkinNet, images: Tensor) -> SkinNet:
    """Return a copy of `model` whose convolutions are normalized for `images`."""
    model = copy.deepcopy(model)
    replacements: dict[nn.Conv2d, NormalizedConv] = {}

    def measure_conv(conv: nn.Conv2d, arguments: tuple[Tensor]) -> None:
        hooks[conv].remove()
        replacements[conv] = NormalizedConv(conv, arguments[0])

    names = {conv: name for name, conv in model.named_modules() if isinstance(conv, nn.Conv2d)}
    hooks = {conv: conv.register_forward_pre_hook(measure_conv) for conv in names}
    model(images)
    for conv, name in names.items():
        model.set_submodule(name, replacements[conv])
    return model


@torch.no_grad()
def denormalize_convs(model: SkinNet) -> SkinNet:
    """Return a copy of a normalized `model` with ordinary convolutions."""
    model = copy.deepcopy(model)
    for name, module in list(model.named_modules()):
        if isinstance(module, NormalizedConv):
            conv = module.conv
            conv.weight, conv.bias = map(nn.Parameter, module.compute_effective_parameters())
            model.set_submodule(name, conv)
    return model


def _clamp_dead(scales: Tensor, min_fraction: float) -> Tensor:
    """Raise the scale of dead channels to a fraction of the median, which may itself be 0."""
    return scales.clamp_min(min_fraction * scales.median().clamp_min(1e-2))
