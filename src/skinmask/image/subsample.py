"""Subsampling an image at the intersections of selected rows and columns."""

import numpy as np

from skinmask.array_types import IntArray, PixelArray, get_read_only_view
from skinmask.image.rgb_image import RGBImage
from skinmask.jit.decorators import kernel
from skinmask.parallel.pool import parallel_for


def subsample_image(image: RGBImage, rows: IntArray, columns: IntArray) -> RGBImage:
    """Return the pixels at the given row and column indices."""
    if (len(rows), len(columns)) == image.shape and _is_identity(rows) and _is_identity(columns):
        return image
    rgb = np.empty((len(rows), len(columns), 3), np.uint8)
    parallel_for(_take_rows, len(rows), image.rgb, rows, columns, rgb, ns_per_item=2 * len(columns))
    alpha = None if image.alpha is None else image.alpha.take(rows, 0).take(columns, 1)
    return RGBImage(get_read_only_view(rgb), alpha)


def take_pixels(image: RGBImage, indices: IntArray) -> RGBImage:
    """Return an image of the pixels at a 2-D array of flat indices."""
    rgb = np.empty((*indices.shape, 3), np.uint8)
    flat_rgb, row = image.rgb.reshape(1, -1, 3), np.zeros(1, np.int64)

    def take_range(start: int, stop: int) -> None:
        out = rgb.reshape(1, -1, 3)[:, start:stop]
        _take_rows(0, 1, flat_rgb, row, indices.ravel()[start:stop], out)

    parallel_for(take_range, indices.size, ns_per_item=2)
    return RGBImage(
        get_read_only_view(rgb), None if image.alpha is None else image.alpha.take(indices)
    )


def subsample_on_lattice(image: RGBImage, step: int, origin: int = 0) -> RGBImage:
    """Return the pixels at `[origin::step, origin::step]`."""
    height, width = image.shape
    return subsample_image(image, np.arange(origin, height, step), np.arange(origin, width, step))


def _is_identity(indices: IntArray) -> bool:
    return np.array_equal(indices, np.arange(len(indices)))


@kernel
def _take_rows(
    start: int, stop: int, rgb: PixelArray, rows: IntArray, columns: IntArray, out: PixelArray
) -> None:
    """Set `out[y, x] = rgb[rows[y], columns[x]]` for y in start..stop."""
    for y in range(start, stop):
        source, target = rgb[rows[y]], out[y]
        for x in range(len(columns)):
            for channel in range(3):
                target[x, channel] = source[np.uint64(columns[x]), channel]
