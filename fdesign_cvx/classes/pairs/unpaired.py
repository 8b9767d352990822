"""A table whose rows are the differences themselves, as rows of the game."""

import numpy as np

from ...arrays import Floats, Indices, Nu0, blocks, support_of
from ..differences import EVERYWHERE, Differences, offsets_of, peaks_of, square_shapes

STORED_CELLS = 10_000_000  # up to here a copy is quicker than working the rows out again, and small


class Rows(Differences):
    """Differences whose `witnesses` are the number of a row, which is read when it is needed."""

    _source_has_a_row_each = False

    def squares(self, columns: Indices | slice = EVERYWHERE) -> Floats:
        rows = self.witnesses[:, 0] if isinstance(columns, slice) else self.witnesses
        return square_shapes(self._source[rows, columns].astype(float, copy=False), self.peaks)

    def payoffs(self, weights: Floats) -> Floats:
        support = support_of(weights)
        totals = self.offsets.copy()
        for block in blocks(len(self), len(support)):
            totals[block] += self[block].squares(support) @ weights[support]
        return totals


def measure_rows(values: Floats, targets: Floats, nu0: Nu0) -> Differences:
    """Return the rows as differences, less those whose V is always zero."""
    peaks, offsets = np.empty((2, len(values)))
    where = np.empty(len(values), np.intp)
    for block in blocks(len(values), max(values.shape[1], targets.shape[1])):
        peaks[block], where[block] = peaks_of(targets[block])
        offsets[block] = offsets_of(values[block].astype(float, copy=False), peaks[block], nu0)
    return Rows(peaks, where, offsets, np.arange(len(values))[:, None], values).visible().stored(STORED_CELLS)
