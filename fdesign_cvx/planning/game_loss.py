"""The loss of a plan for any class with an oracle, with a pool of hard differences."""

import numpy as np

from ..arrays import Floats, Indices, smallest
from ..classes.differences import Differences
from ..classes.oracle import Oracle
from ..clock import Clock
from .game_moves import ACTIVE_ROWS, GameMoves
from .moves import PlanLoss

FIRST_BATCH = 500  # differences asked for at a time
LAST_BATCH = 4000  # the most to which that doubles
SURPRISE = 1.1  # it doubles when a plan's V is this many times what the pool had shown
NEAR = 0.5  # a difference with this share of a good plan's V is worth keeping
MOST_ROWS = 20_000  # of the pool
MOST_CELLS = 10_000_000  # of a pool whose rows are stored
APPEAL_ROWS = 100  # the hardest differences, which say where more weight would help
WORK = 2e8  # of a search, roughly in nanoseconds


class GameLoss(PlanLoss):
    """V, with a pool of the differences that plans have found hard."""

    goal = "tells all the members apart"
    work = WORK
    smooth = False

    def __init__(self, oracle: Oracle, weights: Floats, cutoff: Clock | None = None) -> None:
        """The oracle is given the ``cutoff`` once some plan has a finite loss."""
        self.oracle = oracle
        self.cutoff = cutoff or Clock()
        self.batch = FIRST_BATCH
        self.pool = oracle.hardest(weights, self.batch, varied=True)
        self.is_complete = self.pool.others == 0
        stored_rows = int(np.clip(MOST_CELLS // len(weights), ACTIVE_ROWS, MOST_ROWS))
        self.room = MOST_ROWS if oracle.lists_cheaply else stored_rows
        self.row_penalty = np.zeros(len(self.pool), np.float32)
        self.least = np.inf  # of the plans evaluated

    def evaluate(self, counts: Indices) -> tuple[float, str]:
        known = self.recall(counts)
        if self.is_complete:
            return known
        weights = counts / counts.sum()
        level = min(known[0], self.least)
        found = self.oracle.hardest(weights, self.batch, NEAR * level if level < np.inf else 0.0, varied=True)
        self._learn(found, weights)
        value, hardest = max(known, self.oracle.functions.worst(found, weights))
        if value > SURPRISE * known[0]:  # with few runs, each plan has hard differences of its own
            self.batch = min(2 * self.batch, LAST_BATCH)
        self.least = min(self.least, value)
        if value < np.inf:
            self.oracle.cutoff = self.cutoff
        return value, hardest

    def recall(self, counts: Indices) -> tuple[float, str]:
        return self.oracle.functions.worst(self.pool, counts / counts.sum())

    def _learn(self, found: Differences, weights: Floats) -> None:
        """Add differences, once each. If the pool overflows, forget the easiest of those without a penalty."""
        pool = self.pool + found
        row_penalty = np.pad(self.row_penalty, (0, len(found)))
        identities = np.column_stack([pool.witnesses, pool.where]).astype(float, order="C")
        kept = np.unique(identities.view(f"V{identities.strides[0]}"), return_index=True)[1]  # each row as bytes
        if len(kept) > self.room:
            kept = kept[smallest(pool[kept].payoffs(weights) * (row_penalty[kept] == 0), self.room)]
        self.pool = pool[kept]
        self.row_penalty = row_penalty[kept]

    def hardest_rows(self, weights: Floats, count: int) -> Floats:
        """Return the game's rows for the hardest differences in the pool."""
        return self.pool[smallest(self.pool.payoffs(weights), count)].rows()

    def appeal(self, weights: Floats) -> Floats:
        return self.hardest_rows(weights, APPEAL_ROWS).sum(axis=0)

    def moves(self, columns: Indices, total: int) -> GameMoves:
        return GameMoves(self.pool, self.row_penalty, columns, total)
