"""Moves for any class with an oracle, weighed on a pool of hard differences."""

import numpy as np

from ..arrays import Floats, Indices, reciprocal, smallest
from ..classes.differences import Differences
from ..classes.oracle import Oracle
from .moves import Effects, Options

BATCH = 500  # differences asked for at a time
MOST_ROWS = 2000
SHARP = 20
GROW = 1.0
DECAY = 0.98


class GameObjective:
    """V, with a pool of the differences that plans have found hard."""

    width = 250

    def __init__(self, oracle: Oracle, weights: Floats) -> None:
        self.oracle, self.pool = oracle, oracle.hardest(weights, BATCH, varied=True)
        self.complete = self.pool.others == 0
        self.work = 1e7
        self.least = np.full(len(self.pool), np.inf)

    def judge(self, counts: Indices) -> tuple[float, str]:
        weights = counts / counts.sum()
        payoffs = self.pool.payoffs(weights)
        if not self.complete:
            known = payoffs.min(initial=np.inf)
            found = self.oracle.hardest(weights, BATCH, 0.8 / known if known else 0.0, varied=True)
            self._learn(found, weights)
            payoffs = self.pool.payoffs(weights)
        if not len(payoffs):
            return 0.0, ""
        row = int(payoffs.argmin())
        return reciprocal(payoffs[row]), str(self.oracle.functions.name_hardest(self.pool, row))

    def _learn(self, found: Differences, weights: Floats) -> None:
        pool = self.pool + found
        ranks = pool.payoffs(weights).argsort(kind="stable").argsort()
        least = np.minimum(np.r_[self.least, np.full(len(found), np.inf)], ranks)
        new = np.unique(
            np.column_stack([pool.witnesses.reshape(len(pool), -1), pool.where]), axis=0, return_index=True
        )[1]
        kept = new[smallest(least[new], MOST_ROWS)]
        self.pool, self.least = pool[kept], least[kept]

    def moves(self, columns: Indices, counts: Indices) -> "GameMoves":
        return GameMoves(np.ascontiguousarray(self.pool.rows(columns).T) / counts.sum())


class GameMoves:
    def __init__(self, gains: Floats) -> None:
        self.gains = gains  # what one run at each point (row) pays against each difference
        self.pressure = np.zeros(gains.shape[1])
        self.level = 0.0
        self.best = 0.0
        self.decays: dict[int, Floats] = {}

    def effects(self, counts: Indices, options: Options) -> Effects:
        used = counts.nonzero()[0]
        payoffs = counts[used] @ self.gains[used]
        worst = payoffs.min()
        work = 1e5
        self.best = max(self.best, worst)
        level = self.best or 1e-9 * self.gains.max(axis=0).min()
        if not level * 0.7 < self.level <= level:
            self.level, self.decays = level, {}
        rate = SHARP / self.level
        self.pressure *= DECAY
        self.pressure[payoffs <= self.best] += GROW
        left = payoffs - options.amounts[:, None] * self.gains[options.sources]
        before = np.exp(-np.minimum(rate * left, 3 * SHARP)).astype(np.float32) * (1 + self.pressure).astype(np.float32)
        scores = np.empty(options.allowed.shape)
        for amount in set(options.amounts.tolist()):
            if amount not in self.decays:
                self.decays[amount] = np.exp(-np.minimum(rate * amount * self.gains, 3 * SHARP))
                work += 8 * self.gains.size
            rows = options.amounts == amount
            scores[rows] = before[rows] @ self.decays[amount].T
            work += 0.4 * self.gains.size
        return Effects(reciprocal(worst), scores, work + left.size * (10 + 0.05 * len(counts)))
