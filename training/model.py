"""The skin network: a MobileNetV3 encoder and a light U-Net decoder, without batch norms."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval

from skinmask.io.storage import atomic_write

DEFAULT_ENCODER = "mobilenetv3_large_100.ra_in1k"
BUNDLED_WEIGHTS_PATH = Path(__file__).with_name("weights.pt")
SKIN_CHANNEL, FACE_CHANNEL = range(2)
CHANNEL_COUNT = 2

_DECODER_WIDTHS = (16, 32, 48, 64, 96)  # Channels at strides 2, 4, 8, 16 and 32.
_MAX_DENSE_WIDTH = 48  # Wider decoder blocks use a depthwise separable convolution.


def _make_conv(in_channels: int, out_channels: int, size: int = 1, groups: int = 1) -> nn.Conv2d:
    conv = nn.Conv2d(in_channels, out_channels, size, padding=size // 2, groups=groups)
    nn.init.kaiming_normal_(conv.weight, nonlinearity="linear")
    return conv


class DecoderBlock(nn.Module):
    """Double the resolution and merge the encoder features of that resolution."""

    def __init__(self, coarse_channels: int, skip_channels: int, width: int) -> None:
        super().__init__()
        self.coarse_projection = _make_conv(coarse_channels, width)
        self.skip_projection = _make_conv(skip_channels, width)
        self.convs = nn.ModuleList(
            [_make_conv(width, width, 3)]
            if width <= _MAX_DENSE_WIDTH
            else [_make_conv(width, width, 3, groups=width), _make_conv(width, width)]
        )

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        features = F.relu(self.skip_projection(skip) + upsample(self.coarse_projection(coarse)))
        for conv in self.convs:
            features = F.relu(conv(features))
        return features


class SkinNet(nn.Module):
    """Map (N, 3, H, W) RGB in 0..1 to (N, 2, H, W) logits of P(skin) and P(face | skin).

    H and W must be multiples of 32.

    Args:
        encoder_name: The timm name of a MobileNetV3.
        pretrained: Whether to download the encoder's ImageNet weights.
    """

    mean: Tensor

    def __init__(self, encoder_name: str = DEFAULT_ENCODER, *, pretrained: bool = True) -> None:
        super().__init__()
        self.encoder_name = encoder_name
        backbone: Any = timm.create_model(encoder_name, pretrained, features_only=True).eval()
        _fold_batch_norms(backbone)
        self.stem = nn.Sequential(backbone.conv_stem, backbone.bn1, backbone.act1)
        # The last stage only widens for ImageNet's classes, and the block before it adds little.
        self.stages = backbone.blocks[:-2].append(backbone.blocks[-2][:-1])
        self.register_buffer("mean", torch.tensor(backbone.pretrained_cfg["mean"]).view(3, 1, 1))
        with torch.no_grad():
            backbone.conv_stem.weight /= torch.tensor(backbone.pretrained_cfg["std"]).view(3, 1, 1)
            channels = [level.shape[1] for level in self.encode(torch.zeros(1, 3, 64, 64))]
        widths = _DECODER_WIDTHS
        self.bottleneck = _make_conv(channels[-1], widths[-1])
        self.decoder = nn.ModuleList(
            DecoderBlock(widths[level + 1], channels[level], widths[level])
            for level in (3, 2, 1, 0)
        )
        # Each channel has a logit for each of 2 x 2 pixels; all four start with the same filter.
        self.head = nn.Conv2d(widths[0], 4 * CHANNEL_COUNT, 1)
        self.head.weight.data = self.head.weight.data[:CHANNEL_COUNT].repeat_interleave(4, 0)
        self.head.bias = nn.Parameter(torch.full((4 * CHANNEL_COUNT,), -1.0))

    def encode(self, images: Tensor) -> list[Tensor]:
        """Return the encoder's last features at each resolution, finest first."""
        pyramid = [self.stem(images - self.mean)]
        for stage in self.stages:
            features = stage(pyramid[-1])
            if features.shape[-1] == pyramid[-1].shape[-1]:
                pyramid.pop()
            pyramid.append(features)
        return pyramid

    def forward(self, images: Tensor) -> Tensor:
        *skips, deepest = self.encode(images)
        features = F.relu(self.bottleneck(deepest))
        for block, skip in zip(self.decoder, reversed(skips), strict=True):
            features = block(features, skip)
        return F.pixel_shuffle(self.head(features), 2)


def upsample(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0, mode="bilinear")


def save_weights(model: SkinNet, path: Path) -> None:
    """Write the weights in half precision."""
    state = {name: value.cpu().half() for name, value in model.state_dict().items()}
    with atomic_write(path) as temp_path, temp_path.open("wb") as file:
        torch.save({"encoder": model.encoder_name, "state": state}, file)


def load_weights(path: Path = BUNDLED_WEIGHTS_PATH) -> SkinNet:
    """Return the single-precision model that `save_weights` wrote to `path`."""
    saved = torch.load(path, weights_only=True)
    model = SkinNet(saved["encoder"], pretrained=False)
    model.load_state_dict(saved["state"])
    return model.eval()


def _fold_batch_norms(model: nn.Module) -> None:
    """Fold each batch norm into its convolution. Small batches have no useful statistics."""
    for block in list(model.modules()):
        for (name, conv), (next_name, norm) in pairwise(list(block.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(block, name, fuse_conv_bn_eval(conv, norm))
                setattr(block, next_name, getattr(norm, "act", nn.Identity()))
