"""The fast exact method: solve the game on a few rows and columns, and ask for what is missing."""

import numpy as np

from ..arrays import Floats, Indices, blocks, reciprocal, round_robin, smallest, support_of, union
from ..classes.differences import Differences
from ..classes.oracle import Oracle
from ..errors import InputError
from .bounds import BestBounds
from .game import Vertex, solve_game
from .limits import best_response, net_scores

BATCH = 100  # the fewest rows or columns worth a round
FEW_POINTS = 128  # up to here, all the columns are in from the start
MOST_CELLS = 60_000_000  # of the restricted game
NEARLY = 0.8  # a difference with this share of the largest V is worth keeping in the pool


def solve_by_generation(bounds: BestBounds, oracle: Oracle) -> None:
    """Close the search's bracket, or run out of time."""
    start = bounds.start()
    sketch = _thinned(start)
    count = pool_size(len(start))
    found = oracle.guess(sketch, None, count)
    if found is None or not len(found):
        found = oracle.hardest(start, count)
    if not len(found):
        bounds.evaluate(start, found)
        return
    working = WorkingSet(bounds, found, start, sketch)
    while (optimum := working.optimise()) is not None:
        weights, claim = optimum, working.claim
        found = oracle.guess(weights, working.binding, count, NEARLY * claim)
        if found is None or not working.is_violated_by(found, weights, max(bounds.tol, 0.01)):
            found = oracle.hardest(weights, max(count, oracle.worth_asking), NEARLY * claim, varied=True)
            violated = working.is_violated_by(found, weights, 0.0)
            bounds.evaluate(weights, found if violated else working.hardest)
            bounds.record()
            if bounds.closed or not working.is_violated_by(found, weights, bounds.tol / 2):
                break
        working.extend(found)
    bounds.settle(oracle, [working.weights, working.start] if working.rounds else [working.start], working.pool)


def _thinned(weights: Floats) -> Floats:
    """Return weights on few points that rank the differences much as the given ones do."""
    support, thinned = weights.nonzero()[0], np.zeros_like(weights)
    support = support[:: -(-len(support) // FEW_POINTS)]
    thinned[support] = weights[support] / weights[support].sum()
    return thinned


def pool_size(points: int) -> int:
    """Return how many differences to ask for: each costs a pass over the points, and saves a scan if it binds."""
    return int(np.clip(4_000_000 // points, 500, 2600))


class WorkingSet:
    """A pool of hard differences, and the rows and columns of their game that the LP sees."""

    def __init__(self, bounds: BestBounds, pool: Differences, start: Floats, sketch: Floats) -> None:
        self.bounds, self.pool = bounds, pool
        self.binding = self.hardest = pool[:0]
        self.weights, self.start = sketch, bounds.covering(start, pool[pool.payoffs(sketch) == 0])
        self.claim = 0.0  # the pool's V at `weights`
        self.rows: Indices = np.empty(0, np.intp)
        self.tight: Indices = self.rows  # the rows with positive multipliers
        self.columns: Indices = np.arange(len(start) if len(start) <= FEW_POINTS else 0)
        self.vertex = Vertex()  # its rows are positions in the pool
        self.rounds, self.capacity = 0, 1500
        if bounds.limits is not None:
            scores = pool[:BATCH].scores(np.ones(len(pool[:BATCH])))
            corner = best_response(bounds.limits, scores)[0]
            self.columns = union(self.columns, support_of(corner - bounds.limits.lower), smallest(-corner, 1))

    def is_violated_by(self, found: Differences, weights: Floats, margin: float) -> bool:
        return bool(found.payoffs(weights).min(initial=np.inf) * self.claim * (1 + margin) < 1)

    def extend(self, found: Differences) -> None:
        """Add differences to the pool, and forget the easiest of those that the LP does not hold."""
        self.start = self.bounds.covering(self.start, found[found.payoffs(self.weights) == 0])
        self.capacity = max(self.capacity, len(found))
        kept = union(self.rows, smallest(self.pool.payoffs(self.weights), self.capacity))
        self.vertex = self.vertex._replace(rows=np.searchsorted(kept, self.vertex.rows))
        self.rows, self.tight = np.searchsorted(kept, self.rows), np.searchsorted(kept, self.tight)
        self.pool = self.pool[kept] + found

    def optimise(self) -> Floats | None:
        """Return weights that are optimal for the pool, or good enough; or None if time or accuracy ran out."""
        margin = 1 + min(self.bounds.tol, 1e-3) / 4
        payoffs = self.pool.payoffs(self.weights)
        value = reciprocal(self.claim)
        self._add_rows(payoffs, value / margin)
        while not self.bounds.clock.expired:
            if not self._solve():
                return None
            payoffs = self.pool.payoffs(self.weights)
            value = payoffs[self.rows].min()
            scores = self.bounds.prove(self.binding, self.multipliers, self.prices)[1]
            if reciprocal(payoffs.min()) > self.bounds.lower_bound * (1 + self.bounds.tol / 3):
                scores = net_scores(self.bounds.limits, scores, self.prices)
                new_columns = self._add_columns(scores, value * (margin - 1))
                if self._add_rows(payoffs, value / margin) or new_columns:
                    continue
            self.claim, self.hardest = reciprocal(payoffs.min()), self.pool[smallest(payoffs, 1)]
            return self.weights
        return None

    def _solve(self) -> bool:
        if len(self.rows) * len(self.columns) > MOST_CELLS:
            raise InputError(
                f"The design needs a game of {len(self.rows):,} differences on {len(self.columns):,} points; the "
                f"limit is {MOST_CELLS:,} cells. Raise nu0 or tol, or use fewer points."
            )
        rows, start = self.pool[self.rows], self.vertex._replace(rows=np.searchsorted(self.rows, self.vertex.rows))
        game = solve_game(rows, self.columns, self.bounds.limits, start, self.bounds.clock.left)
        if game is None:
            return False
        self.bounds.solver, self.rounds, self.weights = game.solver, self.rounds + 1, game.weights
        self.vertex = game.vertex._replace(rows=self.rows[game.vertex.rows])
        self.tight = self.rows[game.multipliers > 0]
        self.binding, self.prices = rows[game.multipliers > 0], game.prices
        self.multipliers = game.multipliers[game.multipliers > 0]
        return True

    def _batch(self) -> int:
        return max(BATCH if len(self.weights) > FEW_POINTS else BATCH // 2, len(self.binding) * 3 // 4)

    def _room(self, needed: int) -> int:
        """Return how many idle rows or columns may stay. It grows with the rounds, so the method cannot cycle."""
        return max(BATCH, needed // 2) + 6 * self.rounds

    def _add_rows(self, payoffs: Floats, level: float) -> bool:
        """Bring in rows that pay less than ``level``, the worst for each target first. Say if there were any."""
        outside = payoffs < level
        outside[self.rows] = False
        new: Indices = outside.nonzero()[0]
        if not len(new):
            return False
        new = round_robin(new[np.argsort(payoffs[new], kind="stable")], self.pool.where, self._batch())
        if len(self.rows):
            needed = union(self.vertex.rows, self.tight)
            self.rows = union(needed, self.rows[smallest(payoffs[self.rows], len(needed) + self._room(len(needed)))])
        self.rows = union(self.rows, new)
        if len(self.columns) < len(self.weights):
            # A row that no column at hand can satisfy needs its own best one.
            rows = self.pool[new]
            starved = rows[rows.rows(self.columns).max(axis=1, initial=0) <= 2 * level]
            best = [starved[block].rows().argmax(axis=1) for block in blocks(len(starved), len(self.weights), 1 << 17)]
            self.columns = union(self.columns, *best)
        return True

    def _add_columns(self, scores: Floats, margin: float) -> bool:
        """Bring in points that score more than some point in use, the best for each binding row first."""
        if len(scores) <= FEW_POINTS:
            return False
        limits = self.bounds.limits
        movable = self.weights > (0 if limits is None else limits.lower * (1 + 1e-12))
        outside = scores > scores[movable].min(initial=np.inf) + margin
        outside[self.columns] = False
        if limits is not None:
            outside &= limits.upper > limits.lower
        new: Indices = outside.nonzero()[0]
        if not len(new):
            return False
        needed = union(self.vertex.points, self.vertex.capped, movable.nonzero()[0])
        batch = max(self._batch(), len(needed) // 2)
        new = new[smallest(-scores[new], 50 * batch)]
        if len(new) > batch:
            owners = (self.binding.rows(new) * self.multipliers[:, None]).argmax(axis=0)
            new = new[round_robin(np.arange(len(new)), owners, batch)]
        kept = self.columns[smallest(-scores[self.columns], len(needed) + self._room(len(needed)))]
        self.columns = union(needed, kept, new)
        return True
