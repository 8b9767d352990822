"""The oracle of a large table. It chooses a scan, and what a pair must beat in it."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Floats, Indices, Nu0, blocks, smallest, spaced, union
from ...backends.threads import BLOCK_CELLS, serial_blas
from ..base import FunctionClass
from ..differences import EVERYWHERE, Differences
from ..oracle import Oracle
from .ceiling import target_ceilings
from .encoding import TILE, arrange, encode
from .exact import AGREEMENT, LARGEST_SCORE
from .on_demand import measure_pairs, pointwise_of
from .scans import Found, Table, axes_for_cuts, by_cuts, by_tiles, denominator_of, may_cut
from .tiles import Strip, every_strip
from .workers import Workers

GUESS_SAVING = 40  # a guess must look at this many times fewer rows than a scan
TALL_GUESS_SAVING = 10  # or this many, ahead of a scan by cuts
FIRST_GUESS_ROWS = 2 * TILE
TARGET_SAVING = 12  # a guess by cuts looks at this many times fewer targets
TARGET_STEP = 5  # and the next guess at others: steps of this size visit them all, and spread out early
GOOD_GUESS = 1.005  # a guess that raises V so much need look no further
MOST_PER_TARGET = 16  # of the pairs from a scan by cuts; more would be much alike
POINTWISE_PAIRS = 20_000  # from each scan that raises the targets' values
REMEMBERED_ROWS = 16_000  # up to here a byte is kept for each pair: 128 MB
TIE = 1 + 1e-13  # values this close differ by rounding alone


class ScreenedOracle(Oracle):
    """Finds the hardest pairs in memory that is linear in the table, and looks closely at very few.

    A tall table whose rows have few parameters is scanned by `cuts`, and any other by `tiles`.
    """

    lists_cheaply = True

    def __init__(self, functions: FunctionClass, values: Floats, targets: Floats, nu0: Nu0, client: Any) -> None:
        super().__init__(functions, nu0)
        self.values = values
        self.targets = targets
        with serial_blas():
            self.layout = arrange(values, targets)
        self.table = Table(values, encode(targets, self.layout, np.ones(targets.shape[1])))
        self.threads = Workers(self.table)
        self.workers = Workers(self.table, client)

        rows = len(self.layout.order)
        self.strips = every_strip(rows, remember=client is None and rows <= REMEMBERED_ROWS)
        self.position = np.zeros(len(values), np.intp)
        self.position[self.layout.order] = np.arange(rows)
        self.worth_asking = rows // 3
        # A scan by cuts is slow unless it starts close to the hardest pair.
        self.guess_saving = TALL_GUESS_SAVING if may_cut(self.table, nu0) else GUESS_SAVING
        if rows > self.guess_saving * 2 * TILE:  # guesses are so cheap that any gain is worth another
            self.guess_margin = 0.0
        self.met: Indices = np.empty((0, 2), np.intp)  # the pairs of the latest question
        self.turn = 0

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        floor = min(floor * AGREEMENT, LARGEST_SCORE / 2)
        axes = axes_for_cuts(self.table, weights, self.nu0)
        if axes is None and not callable(self.nu0):
            found = by_tiles(self.workers, self.cutoff, weights, self.nu0, self.strips, floor, count, varied=varied)
            self.met = found.pairs
            return replace(self._pairs(found.pairs), others=found.others)

        # Here a low floor is dear, so the spare pairs come from earlier questions unless they must be the very next.
        if not len(self.met):
            self.guess(weights, None, count, floor)
        known = self._pairs(self.met)
        if varied or count == 1:
            floor = max(floor, min(known.value(weights), LARGEST_SCORE))
        new = None if axes is None else self._cut(self.workers, weights, axes, floor, count, EVERYWHERE)
        new = new or by_tiles(self.workers, self.cutoff, weights, self.nu0, self.strips, floor, count, varied=varied)
        pool = self._pairs(_distinct(np.concatenate([new.pairs, self.met])))
        payoffs = pool.payoffs(weights)
        chosen = smallest(payoffs, count)
        left_out = pool[chosen[-1:]].value(weights) if len(chosen) < len(pool) else 0.0
        self.met = pool.witnesses[chosen]
        return replace(pool[chosen], others=max(new.others, left_out))

    def _cut(
        self, workers: Workers, weights: Floats, axes: Floats, floor: float, count: int, targets: Indices | slice
    ) -> Found | None:
        floors = np.full(self.targets.shape[1], np.inf)
        floors[targets] = floor
        room = int(np.clip(count // len(floors), 1, MOST_PER_TARGET))
        found = by_cuts(workers, self.cutoff, weights, self.nu0, axes, self._unless_capped(weights, floors), room)
        return found and found._replace(others=max(found.others, floor / AGREEMENT))

    def _unless_capped(self, weights: Floats, floors: Floats) -> Floats:
        """Make a floor infinite at a point whose own weight holds V down to it. Every pair may tie there."""
        if self.targets is not self.values:
            return floors
        with np.errstate(all="ignore"):
            return np.where(weights * floors * TIE >= 1, np.inf, floors)

    def guess(self, weights: Floats, near: Differences | None, count: int, floor: float = 0.0) -> Differences | None:
        """Scan a few rows against all, since hard pairs tend to share rows; or let a number stand for a functional."""
        size = len(self.layout.order)
        if near is None:
            rows = spaced(size, FIRST_GUESS_ROWS)
        else:
            rows = union(self.position[near.witnesses].ravel())
            self.met = np.concatenate([near.witnesses, self.met[:count]])
        if near is None and len(rows) == size:  # what these strips remember will speed up the scans
            strips = self.strips
        elif near is None or self.guess_saving * max(len(rows), 2 * TILE) < size:
            strips = [Strip(rows[block], False) for block in blocks(len(rows), 1, min(TILE, 1 + len(rows) // 2))]
        elif callable(self.nu0):
            strips = self.strips
        else:
            return None
        if not strips:
            return None
        nu0 = self._stand_in(near) if callable(self.nu0) else self.nu0
        found = by_tiles(
            self.threads, self.cutoff, weights, nu0, strips, floor, count, varied=True, roughly=near is None
        )
        pairs = _distinct(found.pairs)
        if near is not None:
            pairs = self._widened(weights, near, pairs, count)
        self.met = pairs if near is None else np.concatenate([near.witnesses, pairs])
        return self._pairs(pairs)

    def _widened(self, weights: Floats, near: Differences, pairs: Indices, count: int) -> Indices:
        """If the rows of the pairs ``near`` led to little that is harder, add the hardest pairs at a few targets."""
        value = self._pairs(pairs).value(weights)
        width = self.targets.shape[1]
        if value > GOOD_GUESS * near.value(weights) or width < 2 * TARGET_SAVING:
            return pairs
        if (axes := axes_for_cuts(self.table, weights, self.nu0)) is None:
            return pairs
        # One target of each kind, and another each time; and those where the pairs that bind have their peaks.
        self.turn = (self.turn + TARGET_STEP) % TARGET_SAVING
        targets = union(self.layout.groups.T.ravel()[self.turn : width : TARGET_SAVING], near.where)
        found = self._cut(self.threads, weights, axes, value, count, targets)
        return pairs if found is None else _distinct(np.concatenate([pairs, found.pairs]))

    def _stand_in(self, near: Differences | None) -> float:
        """Return the least value of a functional on hard pairs, or on some pairs of like rows."""
        order = self.layout.order
        firsts = spaced(len(order) - 1, TILE)
        sample = self._pairs(np.column_stack([order[firsts], order[firsts + 1]]) if near is None else near.witnesses)
        with np.errstate(over="ignore"):
            return float(np.square(np.sqrt(sample.offsets) * sample.peaks).min(initial=LARGEST_SCORE))

    def ceiling(self, weights: Floats) -> float:
        with serial_blas():
            bounds = target_ceilings(denominator_of(self.values, weights, self.nu0), self.targets, self.layout)
        if self.targets is self.values:
            with np.errstate(divide="ignore", over="ignore"):
                bounds = np.minimum(bounds, 1 / weights)
        return float(bounds[self.layout.ranges > 0].max(initial=0)) / AGREEMENT

    def pointwise(self, weights: Floats) -> Floats:
        values = pointwise_of(self._pairs(_distinct(self._extreme_rows())), self.targets, weights)
        if (axes := axes_for_cuts(self.table, weights, self.nu0)) is not None:
            found = by_cuts(self.workers, self.cutoff, weights, self.nu0, axes, self._unless_capped(weights, values), 1)
            if found:
                return np.maximum(values, pointwise_of(self._pairs(found.pairs), self.targets, weights))
        # Divide each target by the root of its largest V so far; a pair that would raise one then has V above 1.
        while (is_open := (values > 0) & (values < np.inf)).any():
            least = values[is_open].min()
            scale = np.zeros(len(values))
            scale[is_open] = np.sqrt(least / values[is_open])
            workers = Workers(Table(self.values, encode(self.targets, self.layout, scale)))
            floor = least / AGREEMENT
            strips = every_strip(len(self.layout.order))  # what the others remember is for another scale
            found = by_tiles(workers, self.cutoff, weights, self.nu0, strips, floor, POINTWISE_PAIRS, varied=True)
            raised = np.maximum(values, pointwise_of(self._pairs(found.pairs), self.targets, weights))
            if found.others * AGREEMENT**4 <= least or (raised == values).all():
                return raised
            values = raised
        return values

    def _extreme_rows(self) -> Indices:
        """Return the rows of each target's minimum and maximum. NumPy's argmax would copy the table."""
        rows = np.zeros((self.targets.shape[1], 2), np.intp)
        for end, extremes in enumerate((self.targets.min(axis=0), self.targets.max(axis=0))):
            for block in blocks(len(self.targets), len(rows), BLOCK_CELLS):
                reached = self.targets[block] == extremes
                columns = np.flatnonzero(reached.any(axis=0))
                rows[columns, end] = block.start + reached[:, columns].argmax(axis=0)
        return rows

    def _pairs(self, pairs: Indices) -> Differences:
        return measure_pairs(self.values, self.targets, pairs, self.nu0)


def _distinct(pairs: Indices) -> Indices:
    """Return each pair once. `numpy.unique` is slow on rows."""
    keys = union(pairs.min(axis=1) << 32 | pairs.max(axis=1))
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])
