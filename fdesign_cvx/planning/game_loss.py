"""Moves for any class with an oracle, weighed on a pool of hard differences."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Indices, reciprocal, smallest
from ..classes.differences import Differences
from ..classes.oracle import Oracle
from ..criteria.swaps import Options
from .moves import Effects

FIRST_BATCH, LAST_BATCH = 500, 4000  # differences asked for at a time
MOST_ROWS = 20_000  # of the pool
MOST_CELLS = 10_000_000  # of a pool whose rows are stored
ACTIVE = 300  # the differences that one step heeds
NEAR = 0.5  # a difference with this share of a good plan's V is worth keeping
SHARPNESS = 14.0  # of the soft minimum, relative to the payoff to beat
MEMORY = 0.98  # the share of its pressure that a difference keeps from step to step


class GameLoss:
    """V, with a pool of the differences that plans have found hard."""

    work, smooth = 2e8, False

    def __init__(self, oracle: Oracle, weights: Floats) -> None:
        self.oracle, self.batch = oracle, FIRST_BATCH
        self.pool = oracle.hardest(weights, self.batch, varied=True)
        self.complete = self.pool.others == 0
        self.room = MOST_ROWS if oracle.lists_cheaply else np.clip(MOST_CELLS // len(weights), ACTIVE, MOST_ROWS)
        self.pressure = np.zeros(len(self.pool), np.float32)
        self.least = np.inf  # of the plans judged

    def evaluate(self, counts: Indices) -> tuple[float, str]:
        known = self.recall(counts)
        if self.complete:
            return known
        floor, weights = min(known[0], self.least), counts / counts.sum()
        found = self.oracle.hardest(weights, self.batch, NEAR * floor if floor < np.inf else 0.0, varied=True)
        self._learn(found, weights)
        value, hardest = max(known, self.oracle.functions.worst(found, weights))
        if value > 1.1 * known[0]:  # with few runs, each plan has hard differences of its own
            self.batch = min(2 * self.batch, LAST_BATCH)
        self.least = min(self.least, value)
        return value, hardest

    def recall(self, counts: Indices) -> tuple[float, str]:
        return self.oracle.functions.worst(self.pool, counts / counts.sum())

    def _learn(self, found: Differences, weights: Floats) -> None:
        """Add differences, once each. If the pool overflows, forget the easiest of those under no pressure."""
        pool, pressure = self.pool + found, np.r_[self.pressure, np.zeros(len(found), np.float32)]
        identities = np.column_stack([pool.witnesses, pool.where]).astype(float, order="C")
        kept = np.unique(identities.view(f"V{identities.strides[0]}"), return_index=True)[1]
        if len(kept) > self.room:
            kept = kept[smallest(pool[kept].payoffs(weights) * (pressure[kept] == 0), self.room)]
        self.pool, self.pressure = pool[kept], pressure[kept]

    def hardest_rows(self, weights: Floats, count: int) -> Floats:
        """Return the game's rows for the hardest differences in the pool."""
        return self.pool[smallest(self.pool.payoffs(weights), count)].rows()

    def appeal(self, weights: Floats) -> Floats:
        return self.hardest_rows(weights, 100).sum(axis=0)

    def moves(self, columns: Indices, total: int) -> "GameMoves":
        return GameMoves(self.pool, self.pressure, columns, total)


class Lazy:
    """The rows of a matrix, each worked out when it is first wanted."""

    def __init__(self, compute: Callable[[Indices], Floats]) -> None:
        self.compute, self.rows, self.cells = compute, dict[int, Floats](), 0

    def __getitem__(self, wanted: Indices) -> Floats:
        if missing := [row for row in wanted.tolist() if row not in self.rows]:
            self.rows.update(zip(missing, block := np.ascontiguousarray(self.compute(np.array(missing)))))
            self.cells += block.size
        return np.array([self.rows[row] for row in wanted.tolist()])


class GameMoves:
    """Scores a plan by ``sum((1 + pressure) * exp(-rate * payoffs))`` over the differences.

    V itself is blind to all but one difference, and flat where they tie. This sum sees them all, and each term is a
    factor for the source times one for the sink, so one matrix product scores every move. Pressure builds up on the
    differences that stand in the way of a record, until the search turns to them.
    """

    def __init__(self, pool: Differences, pressure: Floats, columns: Indices, total: int) -> None:
        self.by_point = Lazy(lambda points: pool.rows(columns[points]).T / total)
        self.by_difference = Lazy(lambda rows: (pool[rows].rows(columns) / total).clip(max=1e30).astype(np.float32))
        self.pressure = pressure

    def effects(self, plans: Indices, options: Options, record: float) -> Effects:
        sources, amounts, allowed = options
        known = self.by_point.cells + self.by_difference.cells
        used = np.flatnonzero(plans.any(axis=0))
        gains = self.by_point[used]
        payoffs = plans[:, used] @ gains
        worst = payoffs.min(axis=1)
        level = reciprocal(record) or worst.max()
        rate = SHARPNESS / max(level, 1e-20)
        self.pressure *= MEMORY
        self.pressure += (payoffs <= level * (1 + 1e-9)).mean(axis=0)

        left = gains[np.searchsorted(used, sources).clip(max=len(used) - 1)]
        left *= -amounts[:, :, None]
        left += payoffs[:, None]
        leaving = _decay(left, rate)
        leaving *= 1 + self.pressure
        shares = allowed.any(axis=2) / leaving.sum(axis=2)  # so that every source has a say in what is heeded
        active = smallest(-np.tensordot(shares, leaving), ACTIVE)
        leaving, coming = leaving[:, :, active], self.by_difference[active]
        scores, distinct = np.empty(allowed.shape, np.float32), set(amounts.ravel().tolist())
        for amount in distinct:
            scores[amounts == amount] = leaving[amounts == amount] @ _decay(coming, rate * amount)

        work = 1e5 + 5 * left.size + 2 * coming.size * len(distinct) + (4 + 0.03 * len(active)) * scores.size
        with np.errstate(divide="ignore", over="ignore"):
            return Effects(1 / worst, scores, work + 8 * (self.by_point.cells + self.by_difference.cells - known))


def _decay(payoffs: Floats, rate: float) -> Floats:
    """Return ``exp(-rate * payoffs)``, kept above the range where single precision is slow."""
    with np.errstate(over="ignore"):
        exponents = np.multiply(payoffs, -min(float(rate), 1e30), dtype=np.float32)
    return np.exp(exponents.clip(-40, 0, out=exponents), out=exponents)
