"""A spatial index of weighted colors, with which a window visits only the points near it."""

from typing import NamedTuple

import numpy as np

from skinmask.array_types import Array, FloatArray, IntArray
from skinmask.jit import simd
from skinmask.jit.decorators import inline

WEIGHT = 3  # This row of `Grid.points` follows the three channels.
_MIN_CELL_SIZE = 4.0  # This is in levels; smaller cells would be mostly empty.


class Grid(NamedTuple):
    """Points sorted into cubic cells. Coordinates are in levels.

    Attributes:
        points: (4, n + LANES) float32, the channels and weight of each point, padded with zeros.
        offsets: 3-D int32; cell (i, j, k) has the points offsets[i, j, k]..offsets[i, j, k + 1].
        origin: (3,), the lowest corner of cell (0, 0, 0).
        cell_size: The side length of a cell.
    """

    points: FloatArray
    offsets: IntArray
    origin: FloatArray
    cell_size: float


def build_grid(planes: FloatArray, weights: Array, cell_size: float) -> tuple[Grid, IntArray]:
    """Index the (3, n) `planes`; return the grid and the original index of each of its points."""
    cell_size, origin = max(cell_size, _MIN_CELL_SIZE), planes.min(axis=1)
    cells = ((planes - origin[:, None]).astype(np.float64) / cell_size).astype(np.int32)
    shape = tuple(cells.max(axis=1) + np.array([1, 1, 2]))
    keys = (cells[0] * shape[1] + cells[1]) * shape[2] + cells[2]
    # Sorting each key together with its index is faster than a stable argsort.
    order = np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF
    offsets = np.cumsum(np.bincount(keys + 1, minlength=int(np.prod(shape))), dtype=np.int32)
    points = np.zeros((WEIGHT + 1, len(order) + simd.LANES), np.float32)
    points[:WEIGHT, : len(order)] = planes.take(order, 1)
    points[WEIGHT, : len(order)] = weights[order]
    return Grid(points, offsets.reshape(shape), origin, cell_size), order


@inline
def get_cell_range(grid: Grid, axis: int, center: float, radius: float) -> tuple[int, int]:
    """Return the start and stop of the cells along `axis` that lie within `radius` of `center`."""
    offset, cell_count = center - grid.origin[axis], grid.offsets.shape[axis] - (axis == 2)
    low, high = (offset - radius - 1e-3) / grid.cell_size, (offset + radius + 1e-3) / grid.cell_size
    return min(max(int(low), 0), cell_count), min(max(int(high) + 1, 0), cell_count)
