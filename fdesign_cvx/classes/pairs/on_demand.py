"""Pairs of a table's rows as rows of the game, worked out when they are needed."""

from functools import cached_property

import numpy as np

from ...arrays import Floats, Indices, Nu0, blocks, support_of
from ...backends.threads import cores, share_out
from ..differences import EVERYWHERE, Differences, offsets_of, square_shapes, subtract
from .exact import fill_centred, fill_coverages, fill_peaks, fill_squares

FUNCTIONAL_CELLS = 1 << 16  # of differences, for each call of a functional nu0
PEAK_CELLS = 1 << 20  # of differences: the least that is worth a thread
GRAM_SAVING = 15  # a matrix product of all the rows is this much quicker, cell for cell, than their differences
GRAM_SUPPORT = 128  # on fewer points, its extra passes over the pairs cost more than it saves
LEAST_SHARE = 0.02  # of the squared norms: a squared distance above it has lost at most two digits to cancellation
UNDERFLOW = 1e-280


class Pairs(Differences):
    """Differences whose `witnesses` are the numbers of two rows of a table."""

    _source_has_a_row_each = False

    def squares(self, columns: Indices | slice = EVERYWHERE) -> Floats:
        if isinstance(columns, slice) and columns.step is None:
            table, pairs = self._source, self.witnesses
            start, stop, _ = columns.indices(self.width)
        else:
            table, pairs = self._narrowed(columns)
            start, stop = 0, table.shape[1]
        squares = np.empty((len(self), max(stop - start, 0)))
        fill_squares(_frozen(table), _frozen(pairs), self.peaks, start, squares)
        return squares

    def payoffs(self, weights: Floats) -> Floats:
        support = support_of(weights)
        table, pairs = self._narrowed(support)
        if len(support) < GRAM_SUPPORT or not 0 < len(table) ** 2 <= GRAM_SAVING * len(self):
            return _coverages(table, pairs, self.peaks, weights[support]) + self.offsets
        distances = _long_distances(table, pairs, weights[support])
        totals = square_shapes(distances[:, None].copy(), self.peaks)[:, 0]
        close = np.flatnonzero(distances == 0)
        totals[close] = _coverages(table, pairs[close], self.peaks[close], weights[support])
        return totals + self.offsets

    def _narrowed(self, columns: Indices | slice) -> tuple[Floats, Indices]:
        """Return the rows in use at some points, and the pairs as positions there. Hard pairs share their rows."""
        columns = np.arange(self.width)[columns]  # the kernel checks no index
        rows, pairs = self._rows_in_use
        table = np.empty((len(rows), len(columns)))
        fill_centred(_frozen(self._source), rows, columns, np.zeros(len(columns)), np.ones(len(columns)), table)
        return table, pairs

    @cached_property
    def _rows_in_use(self) -> tuple[Indices, Indices]:
        is_used = np.zeros(len(self._source), bool)
        is_used[self.witnesses] = True
        rows = is_used.nonzero()[0]
        positions = np.empty(len(self._source), np.intp)
        positions[rows] = np.arange(len(rows))
        return rows, positions.take(self.witnesses)


def _coverages(table: Floats, pairs: Indices, peaks: Floats, weights: Floats) -> Floats:
    totals = np.empty(len(pairs))
    fill_coverages(table, pairs, peaks, weights, totals)
    return totals


def _long_distances(table: Floats, pairs: Indices, weights: Floats) -> Floats:
    """Return the pairs' weighted distances from one matrix product, and 0 where that would lose digits."""
    places = table - table[0]
    places -= places.mean(axis=0)
    places *= np.sqrt(weights)
    unit = max(places.max(), -places.min()) or 1.0
    places /= unit
    gram = places @ places.T
    first, second = pairs.T
    norms = gram.diagonal()[first] + gram.diagonal()[second]
    squares = norms - 2 * gram[first, second]
    return np.sqrt(np.where(squares > LEAST_SHARE * (norms + gram[0, 0]) + UNDERFLOW, squares, 0)) * unit


def measure_pairs(values: Floats, targets: Floats, pairs: Indices, nu0: Nu0) -> Pairs:
    """Return the differences of the given pairs, less those whose V is always zero.

    Every V that a finite class reports comes from here.
    """
    peaks = np.empty(len(pairs))
    where = np.empty(len(pairs), np.intp)
    width = targets.shape[1]

    def find_peaks(block: slice) -> None:
        fill_peaks(_frozen(targets), _frozen(pairs[block]), peaks[block], where[block])

    # Each block reads the whole table, so there is only one for each core.
    share_out(find_peaks, len(pairs), width, max(PEAK_CELLS, (len(pairs) // cores() + 1) * width))
    if callable(nu0):
        offsets: Floats = np.empty(len(pairs))
        for block in blocks(len(pairs), values.shape[1], FUNCTIONAL_CELLS):
            offsets[block] = offsets_of(subtract(values, pairs[block]), peaks[block], nu0)
    else:
        offsets = offsets_of(None, peaks, nu0)
    return Pairs(peaks, where, offsets, pairs, values).visible()


def pointwise_of(pairs: Differences, targets: Floats, weights: Floats) -> Floats:
    """Return the largest V of some pairs at each target, where 0 / 0 counts as 0."""
    values = np.zeros(targets.shape[1])
    payoffs = pairs.payoffs(weights)
    for block in blocks(len(pairs), targets.shape[1]):
        squares = square_shapes(subtract(targets, pairs.witnesses[block]), pairs.peaks[block])
        with np.errstate(all="ignore"):
            np.fmax(values, np.fmax.reduce(squares / payoffs[block, None], axis=0), out=values)
    return values


def _frozen(array: np.ndarray) -> np.ndarray:
    """Return a read-only view in C order, since numba compiles a kernel anew for each other kind of array."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view
