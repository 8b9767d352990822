"""The fast exact method: solve the game on a few rows and columns, and ask for what is missing."""

from contextlib import suppress

import numpy as np

from ..arrays import Floats, Indices, blocks, reciprocal, round_robin, smallest, spread_sample, support_of, union
from ..backends.interior import Strategies
from ..classes.differences import Differences
from ..classes.oracle import Oracle, OutOfTime
from ..errors import InputError
from .bounds import BestBounds
from .game import NONE, Equilibrium, Game, Vertex
from .limits import best_response, net_scores

BATCH = 100  # the fewest rows or columns worth a round
FEW_POINTS = 128  # up to here, all the columns are in from the start
TINY_CELLS = 10_000  # and up to here all the rows, since a second round costs more than they do
MOST_CELLS = 60_000_000  # of the restricted game
NEARLY = 0.8  # a difference with this share of the largest V is worth keeping in the pool
POOL_CELLS = 4_000_000
POOL_SIZES = 500, 1000
POOL_PER_BINDING = 8  # but where many differences bind, many more nearly do
LEAST_CAPACITY = 1500  # of the pool
IDLE_PER_ROUND = 6
AT_BOUND = 1e-12  # a weight within this share of a bound differs from it only by rounding
SHORTLIST = 50  # a batch of columns is chosen from this many times as many

MANY_BINDING = 100  # from so many binding rows or caps, the interior-point method beats the simplex method
LARGE_BATCH = 1.5  # its steps hardly multiply with the rows, so it takes this many for each that binds
TIGHT_TOL = 1e-4  # if the tolerance is tighter than this
STORED_CELLS = 1_500_000  # a pool that fits in the cache is quicker to keep than to work out again
NEAR = 1.6  # it holds at least this many of the hardest rows for each that binds
SPARE_COLUMNS = 3  # and at first this many columns for each cap that must be filled
GAP_REDUCTION = 50  # what it aims for while rows or columns are still missing
ROUGH = 0.02  # the relative gap that it leaves early in the search
FAR = 0.1  # which lasts while the oracle raises the pool's V by more than this share
DEAR_BINDING = 200  # but with fewer binding rows, a fine solution costs less than the further scan that it may save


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
    try:
        if found.others > 0:
            with suppress(OutOfTime):
                _generate(bounds, oracle, working, count)
        elif (weights := working.optimise()) is not None:  # the pool is the whole class
            bounds.evaluate(weights, working.hardest)
            bounds.record()
        if not bounds.closed:
            candidates = [working.weights, working.start] if working.rounds else [working.start]
            bounds.settle(oracle, candidates, working.pool[smallest(working.payoffs, count)])
    except KeyboardInterrupt:
        bounds.offer_unscored(oracle, working.weights)
        raise


def _generate(bounds: BestBounds, oracle: Oracle, working: "WorkingSet", count: int) -> None:
    is_early = True
    while (weights := working.optimise(is_early=is_early)) is not None:
        claim = working.claim
        count = max(count, POOL_PER_BINDING * len(working.tight))
        found = oracle.guess(weights, working.binding, count, NEARLY * claim)
        value = 0.0 if found is None else found.value(weights)
        violation = _excess(value, claim)
        if found is None or bounds.proves(value) or violation <= max(bounds.tol / 2, oracle.guess_margin):
            found = oracle.hardest(weights, max(count, oracle.worth_asking), NEARLY * claim, varied=True)
            violation = _excess(found.value(weights), claim)
            bounds.evaluate(weights, found if violation > 0 else working.hardest)
            bounds.record()
            if bounds.closed or (violation <= bounds.tol / 2 and not working.is_rough):
                return
        is_early = violation > FAR and len(working.tight) >= DEAR_BINDING
        working.extend(found)


def _excess(value: float, reference: float) -> float:
    """Return by what share a value exceeds another, where either may be 0 or infinite."""
    return value * reciprocal(reference) - 1 if value > reference else 0.0


def _thinned(weights: Floats) -> Floats:
    """Return weights on few points that rank the differences much as the given ones do."""
    support = support_of(weights)
    support = support[:: -(-len(support) // FEW_POINTS)]
    thinned = np.zeros(len(weights))
    thinned[support] = weights[support] / weights[support].sum()
    return thinned


def pool_size(points: int) -> int:
    """Return how many differences to ask for: each costs a pass over the points, and saves a scan if it binds."""
    fewest, most = POOL_SIZES
    return min(max(POOL_CELLS // points, fewest), most)


class WorkingSet:
    """A pool of hard differences, and the rows and columns of their game that the LP sees.

    Attributes
    ----------
    weights, payoffs
        The last solution, and what each difference of the pool pays under it.
    rows, tight, vertex
        Positions in the pool: of the LP's rows, of those with positive ``multipliers``, and of the simplex basis.
    is_large
        Whether so much binds that the interior-point method is used.
    is_rough
        Whether the weights were left short of the tolerance on purpose.
    """

    def __init__(self, bounds: BestBounds, pool: Differences, start: Floats, sketch: Floats) -> None:
        self.bounds = bounds
        self.pool = pool
        self.stored: Differences | None = None
        self.capacity = LEAST_CAPACITY
        self.weights = sketch
        self.payoffs = pool.payoffs(sketch)
        self.start = self._covering(start, pool, self.payoffs)
        self.rows = self.tight = NONE
        self.columns: Indices = np.arange(len(start)) if len(start) <= FEW_POINTS else NONE
        self.vertex = Vertex()
        self.rounds = 0
        self.is_rough = False
        limits = bounds.limits
        self.may_centre = limits is None or not len(limits.bound)
        self.is_large = False
        if limits is not None:
            corner = best_response(limits, pool[:BATCH].scores(np.ones(min(len(pool), BATCH))))[0]
            self.columns = union(self.columns, support_of(corner - limits.lower), smallest(-corner, 1))
            filled = len(support_of(corner - limits.lower))
            if self.may_centre and filled >= MANY_BINDING:
                self.is_large = True
                self.weights = start
                self.columns = union(self.columns, spread_sample(len(start), SPARE_COLUMNS * filled))

    @property
    def claim(self) -> float:
        """The pool's V at the weights."""
        return reciprocal(self.payoffs.min())

    @property
    def hardest(self) -> Differences:
        return self.pool[smallest(self.payoffs, 1)]

    def extend(self, found: Differences) -> None:
        """Add differences to the pool, and forget the easiest of those that the LP does not hold."""
        payoffs = found.payoffs(self.weights)
        self.start = self._covering(self.start, found, payoffs)
        self.capacity = max(self.capacity, len(found))
        kept = union(self.rows, smallest(self.payoffs, self.capacity))
        self.vertex = self.vertex._replace(rows=kept.searchsorted(self.vertex.rows))
        self.rows = kept.searchsorted(self.rows)
        self.tight = kept.searchsorted(self.tight)
        self.pool = self.pool[kept] + found
        self.stored = None
        self.payoffs = np.concatenate([self.payoffs[kept], payoffs])

    def optimise(self, *, is_early: bool = False) -> Floats | None:
        """Return weights that are optimal for the pool, or None if time or accuracy ran out.

        While it ``is_early`` in the search, a large game is solved only roughly.
        """
        bounds = self.bounds
        fine = min(bounds.tol, 1e-3) / 4
        self._add_rows(self.payoffs[self.rows].min(initial=np.inf) / (1 + fine))
        has_grown = True
        while not bounds.clock.expired:
            self.is_rough = self.is_large and is_early
            enough = max(bounds.tol / 3, ROUGH * self.is_rough)
            accuracy = max(min(self._gap() / GAP_REDUCTION, ROUGH) if has_grown else 0.0, enough * 3 / 4)
            game = self._solve(accuracy)
            if game is None:
                return None
            scores = bounds.prove(self.binding, self.multipliers, game.prices)[1]
            if self._gap() <= enough:
                return self.weights
            value = self.payoffs[self.rows].min()
            has_new_columns = self._add_columns(net_scores(bounds.limits, scores, game.prices), value * fine)
            has_grown = self._add_rows(value / (1 + fine)) or has_new_columns
            if not has_grown and game.gap <= enough:
                return self.weights
        return None

    def _gap(self) -> float:
        return _excess(self.claim, self.bounds.lower_bound)

    def _covering(self, start: Floats, found: Differences, payoffs: Floats) -> Floats:
        return start if payoffs.all() else self.bounds.covering(start, found[payoffs == 0])

    def _solve(self, accuracy: float) -> Equilibrium | None:
        if len(self.rows) * len(self.columns) > MOST_CELLS:
            raise InputError(
                f"The design needs a game of {len(self.rows):,} differences on {len(self.columns):,} points; the "
                f"limit is {MOST_CELLS:,} cells. Raise nu0 or tol, or use fewer points."
            )
        pool = self._quick_pool()
        rows = pool[self.rows]
        game = Game(rows, self.columns, self.bounds.limits)
        found = game.centre(self._strategies(), accuracy, self.bounds.clock) if self.is_large else None
        if found is None and not self.bounds.clock.expired:
            self.may_centre &= not self.is_large  # having failed once, it would fail again
            found = game.vertex(self.vertex._replace(rows=self.rows.searchsorted(self.vertex.rows)), self.bounds.clock)
        if found is None:
            return None
        self.bounds.solver = found.solver
        self.rounds += 1
        self.weights = found.weights
        self.payoffs = pool.payoffs(found.weights)
        self.vertex = found.vertex._replace(rows=self.rows[found.vertex.rows])
        tight = support_of(found.multipliers)
        self.tight = self.rows[tight]
        self.binding = self.pool[self.tight]
        self.multipliers = found.multipliers[tight]
        self.is_large = self.may_centre and (self.is_large or len(tight) >= MANY_BINDING)
        return found

    def _quick_pool(self) -> Differences:
        """Return the pool; with its rows stored, if the game is so large that they are used many times."""
        if self.stored is None and self.is_large:
            self.stored = self.pool.stored(STORED_CELLS)
        return self.stored or self.pool

    def _strategies(self) -> Strategies:
        """Return the last solution, on the LP's present rows."""
        multipliers = np.full(len(self.rows), 0 if self.rounds else 1 / len(self.rows), float)
        if self.rounds:
            multipliers[self.rows.searchsorted(self.tight)] = self.multipliers
        return Strategies(self.weights, multipliers, self._gap())

    def _batch(self) -> int:
        if len(self.pool) * len(self.weights) <= TINY_CELLS:
            return len(self.pool)
        if self.is_large:
            return max(BATCH, int(len(self.tight) * LARGE_BATCH))
        return max(BATCH if len(self.weights) > FEW_POINTS else BATCH // 2, len(self.tight) * 3 // 4)

    def _room(self, needed: int) -> int:
        """Return how many rows or columns may stay. It grows with the rounds, so the method cannot cycle."""
        return needed + max(BATCH, needed // 2) + IDLE_PER_ROUND * self.rounds

    def _add_rows(self, level: float) -> bool:
        """Bring in rows that pay less than ``level``, the worst for each target first. Say if there were any."""
        outside = self.payoffs < level
        outside[self.rows] = False
        new: Indices = outside.nonzero()[0]
        if not len(new):
            return False
        if self.is_large and self.rounds and self.bounds.tol < TIGHT_TOL:
            # Those that nearly bind come too, or each would soon cost a round.
            near = smallest(self.payoffs, int(NEAR * len(self.tight)))
            new = union(new, np.setdiff1d(near, self.rows, assume_unique=True))
        new = round_robin(new[self.payoffs[new].argsort()], self.pool.where, self._batch())
        if len(self.rows):
            needed = union(self.vertex.rows, self.tight)
            self.rows = union(needed, self.rows[smallest(self.payoffs[self.rows], self._room(len(needed)))], new)
        else:
            self.rows = np.sort(new)
        if len(self.columns) < len(self.weights):
            # A row that no column at hand can satisfy needs its own best one.
            rows = self.pool[new]
            starved = rows[rows.rows(self.columns).max(axis=1, initial=0) <= 2 * level]
            best = [starved[block].rows().argmax(axis=1) for block in blocks(len(starved), len(self.weights), 1 << 17)]
            self.columns = union(self.columns, *best)
        return True

    def _add_columns(self, scores: Floats, margin: float) -> bool:
        """Bring in points that score more than some point in use, the best for each binding row first."""
        if len(self.columns) == len(scores):
            return False
        limits = self.bounds.limits
        movable = self.weights > (0 if limits is None else limits.lower * (1 + AT_BOUND))
        outside = scores > scores[movable].min(initial=np.inf) + margin
        outside[self.columns] = False
        if limits is not None:
            outside &= limits.upper > limits.lower
        new: Indices = outside.nonzero()[0]
        if not len(new):
            return False
        needed = union(self.vertex.points, self.vertex.capped, movable.nonzero()[0])
        batch = max(self._batch(), len(needed) // 2)
        if len(new) > batch:
            ranked = new[smallest(-scores[new], SHORTLIST * batch)]
            new = np.sort(ranked)  # the table is read faster in order
            owners = np.empty(len(scores), np.intp)
            owners[new] = (self.binding.rows(new) * self.multipliers[:, None]).argmax(axis=0)
            new = round_robin(ranked, owners, batch)
        kept = self.columns[smallest(-scores[self.columns], self._room(len(needed)))]
        self.columns = union(needed, kept, new)
        return True
