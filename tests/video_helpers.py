"""Writing and reading the video files of the tests."""

import itertools
from fractions import Fraction

import av
import numpy as np

TIME_BASE = Fraction(1, 30_000)


def write_video(
    path, images, pts=None, codec="libx264", pixel_format="yuv420p", matrix=None,
    is_full_range=False, **muxer_options,
):  # fmt: skip
    """`pts` are in units of TIME_BASE. `matrix` converts the colors, but is not tagged."""
    with av.open(str(path), "w", options=muxer_options) as container:
        options = {"crf": "8", "preset": "ultrafast"} if codec == "libx264" else {}
        stream = container.add_stream(codec, 30, options)
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = *images[0].shape[:2], pixel_format
        stream.time_base = context.time_base = TIME_BASE
        context.color_range = color_range = 1 + is_full_range
        for image, timestamp in zip(images, pts or itertools.count(0, 1000), strict=False):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24").reformat(
                format=pixel_format, dst_colorspace=matrix, dst_color_range=color_range
            )
            frame.pts, frame.time_base = timestamp, TIME_BASE
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def read_video_frames(path, pixel_format="gray"):
    """Return (seconds, pixels) for each frame."""
    with av.open(str(path)) as container:
        frames = container.decode(video=0)
        return [(frame.time, frame.to_ndarray(format=pixel_format)) for frame in frames]


def make_noisy_frames(image, frame_count, deviation=3):
    rng = np.random.default_rng(0)
    frames = (image + rng.normal(0, deviation, image.shape) for _ in range(frame_count))
    return [frame.clip(0, 255).round().astype(np.uint8) for frame in frames]
