"""Pairs of rows, computed exactly; and the scan of a table small enough to look at every pair."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats, Indices, Nu0, blocks, reciprocal, smallest
from ..base import FunctionClass
from ..differences import EVERYWHERE, Differences, offsets_of, peaks_of, square_shapes
from ..oracle import Oracle

STORED_CELLS = 1_000_000  # a game up to this size is quicker to keep than to work out again
GRAM_SAVING = 60  # a matrix product of all the rows is this much quicker, cell for cell, than their differences
GRAM_SUPPORT = 128  # on fewer points, its extra passes over the pairs cost more than it saves
LEAST_SHARE = 0.02  # of the squared norms: a squared distance above it has lost at most two digits to cancellation
UNDERFLOW = 1e-280


def subtract(table: Floats, pairs: Indices, columns: Indices | slice = EVERYWHERE) -> Floats:
    """Return the differences of pairs of rows in double precision. A lone row number stands for that row."""
    if isinstance(columns, slice):
        parts = [table[rows, columns] for rows in pairs.T]
    elif len(pairs) * 2 >= len(table):
        narrow = table.take(columns, axis=1)
        parts = [narrow.take(rows, axis=0) for rows in pairs.T]
    else:
        parts = [table.take(rows[:, None] * table.shape[1] + columns) for rows in pairs.T]
    result = parts[0].astype(float, copy=False)
    if len(parts) == 2:
        result -= parts[1]
    return result


class Pairs(Differences):
    """Differences that are worked out on demand from the table; `witnesses` are row numbers."""

    _source_has_a_row_each = False

    def squares(self, columns: Indices | slice = EVERYWHERE) -> Floats:
        return square_shapes(subtract(self._source, self.witnesses, columns), self.peaks)

    def payoffs(self, weights: Floats) -> Floats:
        support = weights.nonzero()[0]
        total = self.offsets.copy()
        if len(support) and len(self):
            # The rows and columns in use are gathered once, since many pairs share them.
            used = np.zeros(len(self._source), bool)
            used[self.witnesses] = True
            narrow = self._source[np.ix_(used, support)]
            pairs = (used.cumsum() - 1)[self.witnesses]
            left = np.arange(len(self))
            if pairs.shape[1] == 2 and len(support) >= GRAM_SUPPORT and len(narrow) ** 2 <= GRAM_SAVING * len(self):
                lengths = _long_distances(narrow, pairs, weights[support])
                total += square_shapes(lengths[:, None].copy(), self.peaks)[:, 0]
                left = np.flatnonzero(lengths == 0)
            for block in blocks(len(left), len(support)):
                rows = left[block]
                total[rows] += square_shapes(subtract(narrow, pairs[rows]), self.peaks[rows]) @ weights[support]
        return total


def _long_distances(table: Floats, pairs: Indices, weights: Floats) -> Floats:
    """Return the pairs' weighted distances from one matrix product, and 0 where that would lose digits."""
    places = table - table[0].astype(float)
    places -= places.mean(axis=0)
    places *= np.sqrt(weights)
    unit = np.abs(places).max() or 1.0
    places /= unit
    gram = places @ places.T
    first, second = pairs.T
    norms = gram.diagonal()[first] + gram.diagonal()[second]
    squares = norms - 2 * gram[first, second]
    return np.sqrt(np.where(squares > LEAST_SHARE * (norms + gram[0, 0]) + UNDERFLOW, squares, 0)) * unit


def measure_pairs(values: Floats, targets: Floats, pairs: Indices, nu0: Nu0, *, store: bool = False) -> Differences:
    """Return the differences of the given pairs. Every V that a finite class reports comes from here."""
    peaks = np.empty(len(pairs))
    where = np.empty(len(pairs), np.intp)
    offsets = np.empty(len(pairs))
    source = np.empty((len(pairs), values.shape[1])) if store else values
    for block in blocks(len(pairs), max(values.shape[1], targets.shape[1])):
        h = subtract(targets, pairs[block])
        peaks[block], where[block] = peaks_of(h)
        if targets is not values and (store or callable(nu0)):
            h = subtract(values, pairs[block])
        if callable(nu0):
            offsets[block] = offsets_of(h, peaks[block], nu0)
        if store:
            square_shapes(h, peaks[block], out=source[block])
    if not callable(nu0):
        offsets[:] = offsets_of(None, peaks, nu0)
    return (Differences if store else Pairs)(peaks, where, offsets, pairs, source).visible()


def pointwise_of(pairs: Differences, targets: Floats, weights: Floats) -> Floats:
    """Return the largest V of some pairs at each target, where 0 / 0 counts as 0."""
    values = np.zeros(targets.shape[1])
    payoffs = pairs.payoffs(weights)
    for block in blocks(len(pairs), targets.shape[1]):
        squares = square_shapes(subtract(targets, pairs.witnesses[block]), pairs.peaks[block])
        with np.errstate(all="ignore"):
            np.fmax(values, np.fmax.reduce(squares / payoffs[block, None], axis=0), out=values)
    return values


class PlainOracle(Oracle):
    """Looks at every pair."""

    lists_cheaply = True

    def __init__(self, functions: FunctionClass, values: Floats, targets: Floats, nu0: Nu0, paired: bool) -> None:
        super().__init__(functions, nu0)
        rows = np.arange(len(values))
        pairs = np.argwhere(rows[:, None] < rows) if paired else rows[:, None]
        self.targets = targets
        self.pairs = measure_pairs(values, targets, pairs, nu0, store=len(pairs) * values.shape[1] <= STORED_CELLS)

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        if len(self.pairs) <= count:
            return replace(self.pairs, others=0.0)
        payoffs = self.pairs.payoffs(weights)
        chosen = smallest(payoffs, count)
        return replace(self.pairs[chosen], others=reciprocal(payoffs[chosen[-1]]))

    def pointwise(self, weights: Floats) -> Floats:
        return pointwise_of(self.pairs, self.targets, weights)
