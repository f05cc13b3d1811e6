"""The optimization loop."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from skinmask.io.storage import atomic_write
from skinmask.parallel.threads import get_thread_count
from training.crops import BACKGROUND, BODY, FACE, SKIN, THUMBNAIL_SIZE, CropSampler
from training.model import FACE_CHANNEL, SKIN_CHANNEL, SkinNet
from training.normalization import denormalize_convs, normalize_convs

CROP_SIZE = 256

_ENCODER_RATE, _DECODER_RATE, _BIAS_RATE = 1.2e-4, 2e-3, 1e-3  # Peak learning rates.
_MAX_GRADIENT_NORM = 2.0
_WARMUP_FRACTION = 0.02
_SHARD_COUNT = 2  # On a CPU, half batches in parallel are much faster than threads in each layer.
_THUMBNAIL_INTERVAL = 5  # In steps. One shard then has small inputs, which have little context.
_THUMBNAILS_PER_CROP = 3
_STATISTICS_CROP_COUNT = 48
_DICE_SMOOTHING = 1 / 400  # A fraction of a crop's area; bounds the loss of a tiny region.
_FACE_LOSS_WEIGHT, _FACE_LOSS_SMOOTHING = 0.3, 1 / 50


@dataclass(frozen=True)
class Schedule:
    """The settings of one run.

    Attributes:
        step_count: Optimizer steps.
        batch_size: Crops per step.
        learning_rate_scale: Factor on the peak learning rates.
        seed: Seed of the crops.
    """

    step_count: int
    batch_size: int = 6
    learning_rate_scale: float = 1.0
    seed: int = 0

    def get_rate_factor(self, step: int) -> float:
        """Return the factor on the peak rates: a linear warm-up, then a linear decay to 0."""
        progress = (step + 0.5) / self.step_count
        return self.learning_rate_scale * min(progress / _WARMUP_FRACTION, 1) * (1 - progress)


def draw_batch(
    sampler: CropSampler, rng: np.random.Generator, count: int, size: int
) -> tuple[Tensor, Tensor]:
    """Return (count, 3, size, size) images and (count, 4, size, size) targets."""
    crops = [sampler.draw_crop(rng, size) for _ in range(count)]
    images, targets = (torch.from_numpy(np.stack(arrays)) for arrays in zip(*crops, strict=True))
    return images.permute(0, 3, 1, 2), targets.permute(0, 3, 1, 2).contiguous()


def compute_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Return cross-entropy plus Dice loss for skin, and cross-entropy for face against body.

    The last two are normalized per crop, so that small people weigh as much as large ones.
    """
    skin_logits, face_logits = logits[:, SKIN_CHANNEL], logits[:, FACE_CHANNEL]
    skin, background, face, body = (targets[:, plane] for plane in (SKIN, BACKGROUND, FACE, BODY))

    def compute_cross_entropy(logits: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        return ((positive + negative) * F.softplus(logits) - positive * logits).mean((1, 2))

    probability = skin_logits.sigmoid()
    overlap = (2 * probability * skin).mean((1, 2))
    total = (probability * (skin + background) + skin).mean((1, 2))
    dice_loss = (total - overlap) / (total + _DICE_SMOOTHING)
    face_loss = compute_cross_entropy(face_logits, face, body)
    face_loss = face_loss / ((face + body).mean((1, 2)) + _FACE_LOSS_SMOOTHING)
    skin_loss = compute_cross_entropy(skin_logits, skin, background)
    return (skin_loss + dice_loss + _FACE_LOSS_WEIGHT * face_loss).mean()


class Trainer:
    """Trains a copy of `model`, on a GPU if there is one."""

    def __init__(self, model: SkinNet, sampler: CropSampler, schedule: Schedule) -> None:
        self.schedule, self.step, self._sampler = schedule, 0, sampler
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        rng = np.random.default_rng(schedule.seed)
        images, _ = draw_batch(sampler, rng, _STATISTICS_CROP_COUNT, CROP_SIZE)
        self._model = normalize_convs(model, images).to(self._device)
        groups: dict[float, list[Tensor]] = {}
        for name, parameter in self._model.named_parameters():
            if parameter.requires_grad:
                rate = _ENCODER_RATE if name.startswith(("stem", "stages")) else _DECODER_RATE
                groups.setdefault(_BIAS_RATE if name.endswith("bias") else rate, []).append(
                    parameter
                )
        self._parameters = [parameter for group in groups.values() for parameter in group]
        self._optimizer = torch.optim.Adam(
            [{"params": group, "peak_lr": rate} for rate, group in groups.items()],
            betas=(0.9, 0.99),
            fused=True,
        )

    def get_model(self) -> SkinNet:
        """Return a copy of the current model, on the CPU."""
        return denormalize_convs(self._model).cpu()

    def run(self) -> Iterator[float]:
        """Run the remaining steps, yielding the loss of each."""
        with ThreadPoolExecutor(_SHARD_COUNT, initializer=_initialize_shard_thread) as pool:
            while self.step < self.schedule.step_count:
                for group in self._optimizer.param_groups:
                    group["lr"] = group["peak_lr"] * self.schedule.get_rate_factor(self.step)
                losses, gradients = zip(
                    *pool.map(self._run_shard, range(_SHARD_COUNT)), strict=True
                )
                for parameter, gradient, *other_gradients in zip(
                    self._parameters, *gradients, strict=True
                ):
                    parameter.grad = sum(other_gradients, gradient).contiguous()
                torch.nn.utils.clip_grad_norm_(self._parameters, _MAX_GRADIENT_NORM, foreach=True)
                self._optimizer.step()
                self.step += 1
                yield sum(losses)

    def _run_shard(self, shard: int) -> tuple[float, tuple[Tensor, ...]]:
        """The crops depend only on the step, so a resumed run equals an uninterrupted one."""
        rng = np.random.default_rng([self.schedule.seed, self.step, shard])
        count, size = -(-self.schedule.batch_size // _SHARD_COUNT), CROP_SIZE
        if shard == 0 and self.step % _THUMBNAIL_INTERVAL == 0:
            count, size = count * _THUMBNAILS_PER_CROP, THUMBNAIL_SIZE
        images, targets = (
            tensor.to(self._device) for tensor in draw_batch(self._sampler, rng, count, size)
        )
        loss = compute_loss(self._model(images).contiguous(), targets) / _SHARD_COUNT
        return loss.item(), torch.autograd.grad(loss, self._parameters)

    def save_checkpoint(self, path: Path) -> None:
        """Write everything that `load_checkpoint` needs to resume the run."""
        state = {"model": self._model.state_dict(), "optimizer": self._optimizer.state_dict()}
        with atomic_write(path) as temp_path, temp_path.open("wb") as file:
            torch.save(state | {"step": self.step}, file)

    def load_checkpoint(self, path: Path) -> None:
        state = torch.load(path, map_location=self._device, weights_only=True)
        self._model.load_state_dict(state["model"])
        self._optimizer.load_state_dict(state["optimizer"])
        self.step = state["step"]


def _initialize_shard_thread() -> None:
    torch.set_flush_denormal(True)
    torch.set_num_threads(max(1, get_thread_count() // _SHARD_COUNT))
