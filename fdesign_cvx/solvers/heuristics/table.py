"""A walk on a table that keeps every pair's denominator, so that a step costs one column and ties cost little."""

from copy import copy
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, reciprocal
from ...backends.extrema import larger, smaller
from ...backends.jit import kernel
from ...backends.threads import share_out
from ...classes.base import FunctionClass
from ...classes.differences import Differences
from ...classes.pairs.on_demand import measure_pairs
from .walk import TIE, Ties, Walk, largest, room

STRIP = 8  # rows that stay in the fastest cache while the later ones pass by


class Sums(NamedTuple):
    """Row i of the table owns its pairs with the later rows, ``starts[i]:starts[i + 1]``, and updates them lazily."""

    columns: Floats  #: The table, transposed.
    starts: Indices
    scales: Floats  #: For each pair, ``1 / max h**2``.
    totals: Floats  #: For each pair, ``weights @ h**2`` as of its row's clock.
    cursors: np.ndarray  #: For each pair, a point before which it does not peak.
    clocks: Indices  #: For each row, how many moves its totals include.
    least: Floats  #: For each row, a lower bound on the ``1 / V`` of its pairs.


class TableWalk(Walk):
    """A walk that can only `mix`, at most ``steps`` times."""

    nu0: float

    def __init__(
        self, functions: FunctionClass, values: Floats, nu0: float, weights: Floats, steps: int, rng: Ties
    ) -> None:
        self.rng = rng
        self.functions = functions
        self.nu0 = float(nu0)
        self.weights = weights
        self.values = values.astype(float)
        self.moves, self.made = np.empty((steps, 3)), 0  # the point, `keep` and `add` of each
        self.pairs = np.empty((steps + 1, 2), np.intp)  # the hardest before each move, and after the last
        starts = np.r_[0, np.arange(len(self.values))[:0:-1].cumsum()]
        pairs = starts[-1]
        rows = len(starts) - 1
        by_pair = np.empty(pairs), np.empty(pairs), np.zeros(pairs, np.int32)
        self.sums = Sums(self.values.T.copy(), starts, *by_pair, np.zeros(rows, np.intp), np.zeros(rows))
        cells = self.values.size  # at most, for the pairs of one row
        share_out(lambda strip: _open(self.sums, self.values, weights, strip.start), rows, cells, STRIP * cells)
        self._find()

    def scaled(self, factor: float) -> "TableWalk":
        """The two walks share the pairs' peaks, which take most of the time. This one must not have moved."""
        other = copy(self)
        sums = self.sums
        other.weights = factor * self.weights
        other.moves = self.moves.copy()
        other.pairs = self.pairs.copy()
        other.sums = sums._replace(
            totals=factor * sums.totals,
            cursors=sums.cursors.copy(),
            clocks=sums.clocks.copy(),
            least=np.zeros(len(sums.least)),
        )
        other._find()
        return other

    def _find(self) -> None:
        order = self.sums.least.argsort()
        least = _least(self.sums, order, self.moves[: self.made], self.nu0)
        if self.rng is None:
            self.pairs[self.made] = _first_to_peak(self.sums, least, self.nu0)
        else:
            self.pairs[self.made] = _tied_pair(self.sums, least, self.nu0, self.rng.random())
        self.value = reciprocal(least)

    def hardest_point(self) -> int:
        first, second = self.values[self.pairs[self.made]]
        return largest(np.square(first - second), self.rng)

    def mix(self, point: int, keep: float, add: float) -> None:
        self.weights = self.mixed(point, keep, add)
        self.moves[self.made] = point, keep, add
        self.made += 1
        self.sums.least[:] = keep * self.sums.least if keep else 0
        self._find()

    def met(self) -> Differences:
        latest = list(dict.fromkeys(map(tuple, self.pairs[self.made :: -1].tolist())))[: room(self.functions)]
        return measure_pairs(self.values, self.values, np.array(latest), self.nu0)


@kernel
def _open(sums: Sums, values: Floats, weights: Floats, top: int) -> None:
    """Fill in the scales and totals of the strip of rows that starts at ``top``."""
    for j in range(top + 1, len(values)):
        for i in range(top, smaller(top + STRIP, j)):
            peak = total = 0.0
            for x in range(len(weights)):
                square = (values[i, x] - values[j, x]) ** 2
                peak = larger(peak, square)
                total += weights[x] * square
            pair = sums.starts[i] + j - i - 1
            sums.scales[pair] = 1 / peak
            sums.totals[pair] = total


@kernel
def _catch_up(sums: Sums, i: int, moves: Floats, nu0: float) -> float:
    """Apply the moves that row i has missed, and return the least ``1 / V`` of its pairs."""
    own = slice(sums.starts[i], sums.starts[i + 1])
    totals, scales = sums.totals[own], sums.scales[own]
    for t in range(sums.clocks[i], len(moves)):
        x = int(moves[t, 0])
        keep = moves[t, 1]
        add = moves[t, 2]
        mine = sums.columns[x, i]
        later = sums.columns[x, i + 1 :]
        for j in range(len(totals)):
            totals[j] = keep * totals[j] + add * (later[j] - mine) ** 2
    sums.clocks[i] = len(moves)
    least = np.inf
    for j in range(len(totals)):
        least = smaller(least, (nu0 + totals[j]) * scales[j])
    return least


@kernel
def _least(sums: Sums, order: Indices, moves: Floats, nu0: float) -> float:
    """Return the least ``1 / V``, having brought up to date every row that may hold it."""
    least = np.inf
    for i in order:
        if sums.least[i] > least * TIE:
            break
        sums.least[i] = _catch_up(sums, i, moves, nu0)
        least = min(least, sums.least[i])
    return least


@kernel
def _tied_pair(sums: Sums, least: float, nu0: float, draw: float) -> tuple[int, int]:
    """Return the pair that a uniform ``draw`` picks among those with the least ``1 / V``."""
    rows = np.flatnonzero(sums.least <= least * TIE)
    ties = np.zeros(len(rows) + 1, np.intp)
    for k, i in enumerate(rows):
        own = slice(sums.starts[i], sums.starts[i + 1])
        totals = sums.totals[own]
        scales = sums.scales[own]
        count = 0
        for j in range(len(totals)):
            count += (nu0 + totals[j]) * scales[j] <= least * TIE
        ties[k + 1] = ties[k] + count
    chosen = int(draw * ties[-1])
    for k, i in enumerate(rows):
        if chosen < ties[k + 1]:
            for pair in range(sums.starts[i], sums.starts[i + 1]):
                chosen -= (nu0 + sums.totals[pair]) * sums.scales[pair] <= least * TIE
                if chosen < ties[k]:
                    return int(i), int(pair - sums.starts[i] + i + 1)
    return 0, 0


@kernel
def _first_to_peak(sums: Sums, least: float, nu0: float) -> tuple[int, int]:
    """Return, of the pairs with the least ``1 / V``, one that peaks at the earliest point."""
    first = np.intp(0)
    second = np.intp(0)
    point = np.intp(len(sums.columns))
    for i in np.flatnonzero(sums.least <= least * TIE):
        for pair in range(sums.starts[i], sums.starts[i + 1]):
            if (nu0 + sums.totals[pair]) * sums.scales[pair] <= least * TIE:
                j = pair - sums.starts[i] + i + 1
                x = np.intp(sums.cursors[pair])
                while x < point and 1 / (sums.columns[x, i] - sums.columns[x, j]) ** 2 > sums.scales[pair]:
                    x += 1
                sums.cursors[pair] = x
                if x < point:
                    first, second, point = i, j, x
    return int(first), int(second)
