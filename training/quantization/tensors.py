"""Quantized tensors, and the calibration of their scales."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

MAX_LEVEL = 255
_MIN_RELATIVE_RANGE = 0.25  # Relative to a wide channel; calibration can miss rare peaks.
_POOLED_HEADROOM = 1.5


@dataclass(frozen=True)
class Quantization:
    """A uint8 value q stands for `(q - zero_point) * scales[channel]`."""

    scales: Tensor
    zero_point: int

    @classmethod
    def calibrate(cls, values: Tensor, relative_scales: Tensor | None = None) -> Self:
        """Return the finest quantization of (N, C, H, W) `values` that clips none of them.

        The scales are proportional to `relative_scales`, or else to each channel's range.
        """
        if values.shape[-1] == 1:  # One value per image underestimates a channel's range.
            values = _POOLED_HEADROOM * values
            if relative_scales is None:
                relative_scales = torch.ones(values.shape[1])
        if relative_scales is None:
            relative_scales = compute_channel_ranges(values)
        normalized = values / relative_scales.view(-1, 1, 1)
        below, above = (limit.clamp_min(1e-6) for limit in (-normalized.min(), normalized.max()))
        zero_point = round(float(MAX_LEVEL * below / (below + above)))
        return cls(relative_scales * (below + above) / MAX_LEVEL, zero_point)

    @classmethod
    def from_unit_range(cls, channel_count: int) -> Self:
        return cls(torch.full((channel_count,), 1 / MAX_LEVEL), 0)

    @property
    def onnx_inputs(self) -> tuple[np.float32, np.uint8]:
        """The scale and zero point. One scale suffices where all operands are proportional."""
        return np.float32(self.scales[0].item()), np.uint8(self.zero_point)

    def quantize(self, values: Tensor) -> Tensor:
        """Return the nearest levels, relative to the zero point."""
        levels = (values / self.scales.view(-1, 1, 1)).round_()
        return levels.clamp_(-self.zero_point, MAX_LEVEL - self.zero_point)


@dataclass(frozen=True)
class QuantizedTensor:
    """A tensor of the ONNX graph, with its (N, C, H, W) values on the calibration images.

    Attributes:
        name: Its name in the graph, where it is uint8 and channels-last.
        quantization: The meaning of its levels.
        reference: Its values in the float model.
        levels: Its levels in the quantized model, relative to the zero point.
    """

    name: str
    quantization: Quantization
    reference: Tensor
    levels: Tensor

    @property
    def scales(self) -> Tensor:
        return self.quantization.scales

    def dequantize(self) -> Tensor:
        return self.levels * self.scales.view(-1, 1, 1)


def compute_channel_ranges(values: Tensor) -> Tensor:
    """Return the largest magnitude in each channel."""
    ranges = values.abs().amax((0, 2, 3)) + 1e-6
    return ranges.clamp_min(_MIN_RELATIVE_RANGE * ranges.quantile(0.75))
