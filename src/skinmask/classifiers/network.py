"""The bundled network, or a user's ONNX model."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skinmask.array_types import FloatArray, PathLike, PixelArray, Shape
from skinmask.classifiers.refinement import MIN_SIDE_LENGTH, STRIDE, compute_roi, plan_second_pass
from skinmask.classifiers.scores import ScoreMaps, validate_scores
from skinmask.classifiers.sessions import get_session
from skinmask.config.options import Config, option
from skinmask.errors import OptionError, format_error
from skinmask.image.logit_map import resize_scores
from skinmask.image.resize import Window, resize_to_planes

BUNDLED_MODEL_PATH = Path(__file__).with_name("network.onnx")
MAX_UPSCALE = 1.6  # Enlarging an image by a larger factor adds only blur.

_MAX_LENGTH_PER_SIZE = 12  # Bounds the long side of the input for a very thin image.
_MAX_MAP_ZOOM = 2  # A finer map of the whole image would cost more than the second pass.


@dataclass(frozen=True)
class Network(Config):
    """A classifier that runs an ONNX model.

    The model maps 1 x 3 x H x W float32 sRGB in 0..1 to 1 x C x h x w probabilities that span the
    input. Channel 0 is P(skin), and the optional channel 1 is P(face | skin).

    Attributes:
        path: The ONNX file; None is the bundled model.
        size: A model without a fixed input size gets about `size` x `size` pixels, in the aspect
            ratio of the image.
        closer_look: Run such a model a second time, magnified, where the skin is small.

    Raises:
        OptionError: `size` is out of range.
    """

    path: PathLike | None = None
    size: int = option(288, "Side of a square with the input's area.", min_value=32, max_value=4096)
    closer_look: bool = option(True, "Run again, magnified, where the skin is small.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.path is not None:  # Dask workers have their own working directories.
            object.__setattr__(self, "path", Path(self.path).absolute())

    @property
    def model_path(self) -> Path:
        """The ONNX file that is run."""
        return Path(self.path or BUNDLED_MODEL_PATH)

    def score_picture(self, rgb: PixelArray) -> FloatArray:
        """Run the model.

        Args:
            rgb: (H, W, 3) uint8 sRGB.

        Returns:
            A 2-D float32 map of P(skin) that spans the image.

        Raises:
            OptionError: The file is not a model of the documented form.
            ValueError: The model fails on this image.
        """
        return self.compute_score_maps(rgb).skin

    def count_channels(self) -> int | None:
        """Return the number of output channels, if the model declares it."""
        shape = get_session(self.model_path).get_outputs()[0].shape
        channel_count = shape[1] if len(shape) == 4 else 1 if shape else None
        return channel_count if isinstance(channel_count, int) else None

    def compute_score_maps(self, rgb: PixelArray) -> ScoreMaps:
        session, (height, width) = get_session(self.model_path), rgb.shape[:2]
        fitted_scale = self.size / math.sqrt(height * width)
        # A small image or a panorama gets enough pixels along its short side.
        short_side_scale = min(MIN_SIDE_LENGTH, self.size) / min(height, width)
        scale = max(min(fitted_scale, MAX_UPSCALE), min(short_side_scale, 2 * fitted_scale))
        planes = resize_to_planes(rgb, self._get_input_shape(session, rgb, scale))
        scores = self._run_model(session, planes)
        is_resizable = not any(isinstance(axis, int) for axis in session.get_inputs()[0].shape[2:])
        if (
            self.closer_look
            and is_resizable
            and (plan := plan_second_pass(planes, scores[0], MAX_UPSCALE / scale))
        ):
            zoom, candidates = plan
            shape = self._get_input_shape(session, rgb, zoom * scale)
            roi = compute_roi(candidates, shape)
            fine_scores = self._run_model(session, resize_to_planes(rgb, shape, roi))
            return _merge_passes(scores, fine_scores, shape, roi, math.ceil(zoom / _MAX_MAP_ZOOM))
        return ScoreMaps(*scores)

    def _get_input_shape(self, session: Any, rgb: PixelArray, scale: float) -> Shape:
        max_strides = _MAX_LENGTH_PER_SIZE * self.size // STRIDE
        height, width = (
            declared
            if isinstance(declared, int)
            else STRIDE * min(max(round(length * scale / STRIDE), 1), max_strides)
            for declared, length in zip(
                session.get_inputs()[0].shape[2:], rgb.shape[:2], strict=True
            )
        )
        return height, width

    def _run_model(self, session: Any, planes: FloatArray) -> FloatArray:
        """Return the (1 or 2, h, w) output for (3, H, W) `planes`."""
        try:
            output = np.asarray(session.run(None, {session.get_inputs()[0].name: planes[None]})[0])
        except Exception as error:  # The errors of ONNX Runtime share no narrower base class.
            reason = f"{self.model_path} failed on shape {planes.shape}: {format_error(error)}"
            raise ValueError(reason) from None
        if output.ndim < 2 or output.shape[:-2] not in ((), (1,), (1, 1), (1, 2)):
            expected = "1 x 1 x h x w or 1 x 2 x h x w"
            raise OptionError(
                f"{self.model_path}: the output must be {expected}, not {output.shape}"
            )
        return validate_scores(
            output.reshape(-1, *output.shape[-2:]), f"{self.model_path}: the output"
        )


def _merge_passes(
    coarse_scores: FloatArray, fine_scores: FloatArray, shape: Shape, roi: Window, step: int
) -> ScoreMaps:
    """Return maps of `shape` divided by `step`, with `fine_scores` in `roi` of `shape`."""
    maps = []
    for coarse, fine in zip(coarse_scores, fine_scores, strict=True):
        maps.append(resize_scores(coarse, (shape[0] // step, shape[1] // step)))
        window = maps[-1][tuple(slice(span.start // step, span.stop // step) for span in roi)]
        window[:] = resize_scores(fine, window.shape)
    return ScoreMaps(*maps)
