"""Run-length encoding of label images, and connected components computed on the runs."""

from typing import NamedTuple

import numpy as np

from skinmask.array_types import Array, FloatArray, IntArray, LabelArray, get_label_dtype
from skinmask.buffer_pool import allocate_pooled
from skinmask.jit import simd
from skinmask.jit.decorators import inline, kernel
from skinmask.labeling import IGNORE_LABEL
from skinmask.labeling.union_find import relabel_components, union_sets
from skinmask.parallel.pool import parallel_for

_WORD_BITS = 64


class Runs(NamedTuple):
    """The horizontal runs of equal labels of an (H, W) image, in row-major order.

    Attributes:
        row_offsets: (H + 1,) int32; row y has the runs row_offsets[y]..row_offsets[y + 1].
        stops: (n,) int32, the column after each run.
        labels: (n,) int32, the label of each run.
        height: H.
        width: W.
    """

    row_offsets: IntArray
    stops: IntArray
    labels: IntArray
    height: int
    width: int

    @classmethod
    def from_labels(cls, labels: LabelArray) -> "Runs":
        """Encode a C-contiguous (H, W) label image."""
        height, width = labels.shape
        row_offsets = np.zeros(height + 1, np.int32)
        parallel_for(_count_runs, height, labels, row_offsets, ns_per_item=width / 8)
        np.cumsum(row_offsets, out=row_offsets)
        stops, run_labels = np.empty((2, row_offsets[-1]), np.int32)
        runs = cls(row_offsets, stops, run_labels, height, width)
        row_ns = width / 8 + 4 * runs.runs_per_row
        parallel_for(_encode_rows, height, labels, runs, ns_per_item=row_ns)
        return runs

    @property
    def runs_per_row(self) -> float:
        """The mean number of runs in a row."""
        return len(self.stops) / self.height

    def label_components(self, connectivity: int) -> tuple[IntArray, int]:
        """Return each run's 4- or 8-connected component, in order of appearance, and their count.

        A run with `IGNORE_LABEL` gets that value as its component.
        """
        parents, use_diagonals = np.empty(len(self.stops), np.int32), connectivity == 8
        height, row_ns = self.height, 12 * self.runs_per_row
        starts = parallel_for(_link_rows, height, self, use_diagonals, parents, ns_per_item=row_ns)
        for y in starts[1:]:
            _link_to_row_above(y, self, use_diagonals, parents)
        return parents, relabel_components(parents, self.labels)

    def decode(
        self, components: IntArray, values: Array, label_count: int, fill_value: int = IGNORE_LABEL
    ) -> LabelArray:
        """Return the (H, W) image in which each run has the label `values[components[run]]`.

        The labels must be less than `label_count`. An ignored run gets `fill_value`.
        """
        table = np.append(values, fill_value).astype(np.int32)  # Index -1 reads the last item.
        out = allocate_pooled((self.height, self.width), get_label_dtype(label_count))
        row_ns = 3 * self.runs_per_row + self.width / 8
        parallel_for(_decode_rows, self.height, self, components, table, out, ns_per_item=row_ns)
        return out

    def compute_spans(self) -> tuple[IntArray, IntArray, IntArray]:
        """Return the row, the first column and the length of each run."""
        starts = np.roll(self.stops, 1)
        starts[self.row_offsets[:-1]] = 0
        rows = np.repeat(np.arange(self.height, dtype=np.int32), np.diff(self.row_offsets))
        return rows, starts, self.stops - starts

    def sum_positions(self, label_count: int) -> FloatArray:
        """Return the (label_count, 2) sums of (row, column) over the pixels of each label."""
        rows, starts, lengths = self.compute_spans()
        midpoints = (rows.astype(float), starts + (lengths - 1) / 2)
        sums = [np.bincount(self.labels + 1, lengths * x, label_count + 1)[1:] for x in midpoints]
        return np.column_stack(sums)


@inline
def _find_transitions(labels: LabelArray, y: int, x: int) -> int:
    """Return a bitmask of the columns from x on whose label differs from the one to its left."""
    valid_bits = (1 << min(labels.shape[1] - x, simd.LANES)) - 1
    return simd.to_bitmask(simd.load(labels, (y, x)) != simd.load(labels, (y, x - 1))) & valid_bits


@kernel
def _count_runs(start: int, stop: int, labels: LabelArray, run_counts: IntArray) -> None:
    """Set `run_counts[y + 1]` to the number of runs in row y of the (H, W) `labels`."""
    for y in range(start, stop):
        run_count = 1
        for x in range(1, labels.shape[1], simd.LANES):
            run_count += simd.popcount(_find_transitions(labels, y, x))
        run_counts[y + 1] = run_count


@kernel
def _encode_rows(start: int, stop: int, labels: LabelArray, runs: Runs) -> None:
    """Fill in `runs.stops` and `runs.labels` for the rows start..stop of the (H, W) `labels`."""
    row_offsets, stops, run_labels, _, width = runs
    for y in range(start, stop):
        run = np.int64(row_offsets[y])
        for block in range(1, width, _WORD_BITS):  # Full words mean fewer mispredicted loop exits.
            transitions = 0
            for x in range(block, min(block + _WORD_BITS, width), simd.LANES):
                transitions |= _find_transitions(labels, y, x) << (x - block)
            while transitions:
                run_stop = block + simd.count_trailing_zeros(transitions)
                transitions &= transitions - 1
                label = labels[y, np.uint64(run_stop - 1)]
                stops[np.uint64(run)], run_labels[np.uint64(run)] = run_stop, label
                run += 1
        stops[run], run_labels[run] = width, labels[y, width - 1]


@kernel
def _link_to_row_above(y: int, runs: Runs, use_diagonals: bool, parents: IntArray) -> None:
    """Merge the set of each run in row y with those of the adjacent runs above with its label."""
    row_offsets, stops, labels, _, _ = runs
    upper, lower, one = np.uint64(row_offsets[y - 1]), np.uint64(row_offsets[y]), np.uint64(1)
    row_stop = np.uint64(row_offsets[y + 1])
    while lower < row_stop:
        if labels[upper] == labels[lower]:
            union_sets(parents, upper, lower)
        upper_stop, lower_stop = stops[upper], stops[lower]
        if use_diagonals and upper_stop == lower_stop and lower + one < row_stop:
            if labels[upper + one] == labels[lower]:
                union_sets(parents, upper + one, lower)
            if labels[upper] == labels[lower + one]:
                union_sets(parents, upper, lower + one)
        upper += np.uint64(upper_stop <= lower_stop)
        lower += np.uint64(lower_stop <= upper_stop)


@kernel
def _link_rows(start: int, stop: int, runs: Runs, use_diagonals: bool, parents: IntArray) -> int:
    """Build the (n,) forest `parents` within the rows start..stop, and return `start`."""
    for run in range(runs.row_offsets[start], runs.row_offsets[stop]):
        parents[run] = run
    for y in range(start + 1, stop):
        _link_to_row_above(y, runs, use_diagonals, parents)
    return start


@kernel
def _decode_rows(
    start: int, stop: int, runs: Runs, components: IntArray, table: IntArray, out: LabelArray
) -> None:
    """Fill each run of the (H, W) `out` with `table[components[run]]`."""
    row_offsets, stops, _, _, _ = runs
    for y in range(start, stop):
        run_start = 0
        for run in range(row_offsets[y], row_offsets[y + 1]):
            run_stop, label = stops[np.uint64(run)], table[components[np.uint64(run)]]
            for x in range(run_start, run_stop, simd.LANES):  # Later runs overwrite excess lanes.
                simd.store(out, (y, x), label)
            run_start = run_stop
