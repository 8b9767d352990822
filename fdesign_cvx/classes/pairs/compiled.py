"""Pairs of a large table, whose sums over the points need no temporary arrays."""

import numpy as np

from ...arrays import Floats, Indices, Nu0, blocks, support_of
from ..differences import HUGE, offsets_of
from .exact import STRETCH, add_mixture, fill_coverages, fill_peaks
from .plain import Pairs, subtract

FUNCTIONAL_CELLS = 1 << 16  # of differences, for each call of a functional nu0


class CompiledPairs(Pairs):
    """The kernels get copies of small arrays, since a read-only one would have them compiled again."""

    def payoffs(self, weights: Floats) -> Floats:
        support = support_of(weights)
        totals = np.empty(len(self))
        table = self._source
        shares = weights[support]
        if 2 * len(self) > len(table):  # the pairs share their rows, so the support is gathered once
            table = table.take(support, axis=1)
            table.flags.writeable = self._source.flags.writeable
        fill_coverages(table, self.witnesses.copy(), self.peaks, support, shares, totals)
        return totals + self.offsets

    def mixed_squares(self, multipliers: Floats) -> Floats:
        totals = np.zeros(self.width)
        add_mixture(self._source, self.witnesses.copy(), self.peaks, multipliers.copy(), totals)
        return np.minimum(totals, HUGE)


def compiled_pairs(values: Floats, targets: Floats, pairs: Indices, nu0: Nu0) -> CompiledPairs:
    """Return the differences of the given pairs, less those whose V is always zero."""
    peaks = np.empty(len(pairs))
    where = np.empty(len(pairs), np.intp)
    fill_peaks(targets, pairs.copy(), np.ones(STRETCH), peaks, where)
    if callable(nu0):
        offsets: Floats = np.empty(len(pairs))
        for block in blocks(len(pairs), values.shape[1], FUNCTIONAL_CELLS):
            offsets[block] = offsets_of(subtract(values, pairs[block]), peaks[block], nu0)
    else:
        offsets = offsets_of(None, peaks, nu0)
    return CompiledPairs(peaks, where, offsets, pairs, values).visible()
