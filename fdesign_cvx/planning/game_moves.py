"""Moves for any class with an oracle, weighed by a soft minimum of the payoffs of a pool of differences."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Indices, reciprocal, smallest
from ..classes.differences import Differences
from ..criteria.swaps import Options
from .moves import Effects

ACTIVE_ROWS = 300  # the differences that one step heeds
SHARPNESS = 14.0  # of the soft minimum, relative to the payoff to beat
PENALTY_MEMORY = 0.98  # the share of its penalty that a difference keeps from step to step
TIE = 1 + 1e-9  # a payoff within this factor of the one to beat stands in the way too
LEAST_LEVEL = 1e-20  # stands for a payoff of zero
LARGEST_SINGLE = 1e30  # safely within single precision
LEAST_EXPONENT = -40  # products of smaller exponentials are subnormal, which is slow

# The work of a step, roughly in nanoseconds.
STEP_WORK = 1e5  # however small the problem
LEAVING_WORK = 5  # for each source and row
ARRIVING_WORK = 2  # for each sink, active row and amount
MOVE_WORK = 4  # for each move
PRODUCT_WORK = 0.03  # for each move and active row
NEW_CELL_WORK = 8  # for each entry of the game that is worked out for the first time


class LazyRows:
    """The rows of a matrix, each worked out when it is first wanted."""

    def __init__(self, compute: Callable[[Indices], Floats]) -> None:
        self.compute = compute
        self.rows: dict[int, Floats] = {}
        self.cells = 0

    def __getitem__(self, wanted: Indices) -> Floats:
        if missing := [row for row in wanted.tolist() if row not in self.rows]:
            block = np.ascontiguousarray(self.compute(np.array(missing)))
            self.rows.update(zip(missing, block))
            self.cells += block.size
        return np.array([self.rows[row] for row in wanted.tolist()])


class GameMoves:
    """Scores a plan by ``sum((1 + row_penalty) * exp(-rate * payoffs))`` over the differences.

    V itself sees only one difference, and is flat where they tie. This sum sees them all, and each term is a factor
    for the source times one for the sink, so one matrix product scores every move. A penalty builds up on the
    differences that stand in the way of a record, until the search turns to them.
    """

    def __init__(self, pool: Differences, row_penalty: Floats, columns: Indices, total: int) -> None:
        def in_single_precision(rows: Indices) -> Floats:
            return (pool[rows].rows(columns) / total).clip(max=LARGEST_SINGLE).astype(np.float32)

        self.row_penalty = row_penalty
        self.by_point = LazyRows(lambda points: pool.rows(columns[points]).T / total)
        self.by_difference = LazyRows(in_single_precision)

    def effects(self, plans: Indices, options: Options, record: float) -> Effects:
        sources, amounts, allowed = options
        known_cells = self._cells
        used = np.flatnonzero(plans.any(axis=0))
        gains = self.by_point[used]  # what one run at each point adds to each payoff
        payoffs = plans[:, used] @ gains
        least_payoffs = payoffs.min(axis=1)
        level = reciprocal(record) or least_payoffs.max()
        rate = SHARPNESS / max(level, LEAST_LEVEL)
        self.row_penalty *= PENALTY_MEMORY
        self.row_penalty += (payoffs <= level * TIE).mean(axis=0)

        remaining = gains[np.searchsorted(used, sources).clip(max=len(used) - 1)]
        remaining *= -amounts[:, :, None]
        remaining += payoffs[:, None]
        leaving = _decay(remaining, rate)
        leaving *= 1 + self.row_penalty

        shares = allowed.any(axis=2) / leaving.sum(axis=2)  # so that every source has a say in what is heeded
        active = smallest(-np.tensordot(shares, leaving), ACTIVE_ROWS)
        leaving = leaving[:, :, active]
        arriving = self.by_difference[active]
        scores = np.empty(allowed.shape, np.float32)
        distinct_amounts = set(amounts.ravel().tolist())
        for amount in distinct_amounts:
            scores[amounts == amount] = leaving[amounts == amount] @ _decay(arriving, rate * amount)

        work = STEP_WORK + LEAVING_WORK * remaining.size + ARRIVING_WORK * arriving.size * len(distinct_amounts)
        work += (MOVE_WORK + PRODUCT_WORK * len(active)) * scores.size + NEW_CELL_WORK * (self._cells - known_cells)
        with np.errstate(divide="ignore", over="ignore"):
            return Effects(1 / least_payoffs, scores, work)

    @property
    def _cells(self) -> int:
        return self.by_point.cells + self.by_difference.cells


def _decay(payoffs: Floats, rate: float) -> Floats:
    """Return ``exp(-rate * payoffs)`` in single precision."""
    with np.errstate(over="ignore"):
        exponents = np.multiply(payoffs, -min(float(rate), LARGEST_SINGLE), dtype=np.float32)
    return np.exp(exponents.clip(LEAST_EXPONENT, 0, out=exponents), out=exponents)
