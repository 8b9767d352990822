"""Solving the game of a few differences on a few points, with or without limits on the weights."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from ..backends import interior
from ..classes.differences import EVERYWHERE, Differences
from ..clock import Clock
from ..results import Limits
from .limits import affordable, tidy

MOST_CAPS = 1000  # each is a row of the dense simplex method, where HiGHS has a mere bound
CLIPPED = 1e12  # larger entries would wreck an LP solver, and matter only to weights below the reciprocal
NEGLIGIBLE_MULTIPLIER = 1e3 / CLIPPED
NO_SHARE = 1e-12  # lower bounds that leave less than this leave nothing to choose
NONE: Indices = np.empty(0, np.intp)


class Vertex(NamedTuple):
    """What binds at a solution: enough to start the next game from it."""

    rows: Indices = NONE
    points: Indices = NONE  #: Those that carry the weight.
    constraints: Indices = NONE
    capped: Indices = NONE


class Equilibrium(NamedTuple):
    """Both players' strategies, the constraints' prices, and the relative gap that the solver left."""

    weights: Floats
    multipliers: Floats
    prices: Floats
    vertex: Vertex
    solver: str
    gap: float = 0.0


class Game:
    """Maximise the least payoff, with every point outside the sorted ``columns`` at its lower bound.

    What is left after the lower bounds is shared out in a game of its own, scaled to a value of at most 1. Each
    method returns None if it did not manage in time.
    """

    def __init__(self, rows: Differences, columns: Indices, limits: Limits | None) -> None:
        self.columns = columns
        self.limits = limits
        self.rest: Limits | None = None  # the limits on what is shared out
        chosen = EVERYWHERE if len(columns) == rows.width else columns
        if limits is None:
            self.lower: Floats = np.zeros(rows.width)
            self.share = 1.0
            matrix = rows.rows(chosen)
        else:
            self.lower = limits.lower
            self.share = max(1 - limits.lower.sum(), NO_SHARE**2)
            matrix = self.share * rows.squares(chosen) + rows.payoffs(limits.lower)[:, None]
            if self.share > NO_SHARE:
                caps = np.minimum((limits.upper - limits.lower)[columns] / self.share, 1)
                spare = np.minimum((limits.bound - limits.matrix @ limits.lower) / self.share, 2)
                self.rest = Limits(np.zeros(len(columns)), caps, limits.matrix[:, columns], spare)
        highest = matrix.max(axis=1)
        self.unit = highest.min() or 1.0  # at least the game's value
        with np.errstate(over="ignore"):
            matrix /= self.unit
            self.is_clipped = highest.max() / self.unit >= CLIPPED
        self.matrix = np.minimum(matrix, CLIPPED) if self.is_clipped else matrix

    def vertex(self, start: Vertex, clock: Clock) -> Equilibrium | None:
        """Solve it exactly."""
        found = _by_simplex(self.matrix, self.columns, self.rest, start, clock)
        if found is None and not clock.expired:
            found = _by_highs(self.matrix, self.rest, clock)
        return None if found is None else self._unscaled(found)

    def centre(self, near: interior.Strategies, accuracy: float, clock: Clock) -> Equilibrium | None:
        """Solve it to a relative ``accuracy``, from strategies that are ``near``. It must have no constraints."""
        caps = np.ones(len(self.columns)) if self.rest is None else self.rest.upper
        is_open = caps > 0
        near = near._replace(weights=(near.weights - self.lower)[self.columns[is_open]] / self.share)
        matrix = self.matrix if is_open.all() else self.matrix[:, is_open]
        found = interior.solve_game(matrix, caps[is_open], near, accuracy, clock)
        if found is None:
            return None
        weights = np.zeros(len(caps))
        weights[is_open] = found.weights
        return self._unscaled(
            Equilibrium(weights, found.multipliers, np.empty(0), Vertex(), "interior point", found.gap)
        )

    def _unscaled(self, found: Equilibrium) -> Equilibrium:
        if self.is_clipped:
            # A row's true entries may exceed the clipped ones by any factor; a proof loses next to nothing without it.
            found.multipliers[(found.multipliers < NEGLIGIBLE_MULTIPLIER) & (self.matrix.max(axis=1) == CLIPPED)] = 0
            found.multipliers[:] /= found.multipliers.sum()
        weights = self.lower.copy()
        weights[self.columns] += self.share * found.weights
        if self.limits is not None:
            weights = tidy(self.limits, weights)
        return found._replace(weights=weights, prices=found.prices * self.unit / self.share)


def _by_simplex(
    matrix: Floats, columns: Indices, limits: Limits | None, start: Vertex, clock: Clock
) -> Equilibrium | None:
    """A limit ``row @ weights <= bound`` goes in as ``(bound - row) @ weights >= 0``, since the weights sum to 1."""
    from ..backends import simplex

    height = len(matrix)
    first_cap = height if limits is None else height + len(limits.bound)
    caps = NONE if limits is None else np.flatnonzero(limits.upper < 1)
    if len(caps) > MOST_CAPS:
        return None
    tight = start.rows
    if limits is not None:
        capping = limits.upper[caps, None] - (caps[:, None] == np.arange(len(columns)))
        matrix = np.vstack([matrix, limits.bound[:, None] - limits.matrix, capping])
        tight = np.r_[tight, height + start.constraints, first_cap + np.searchsorted(columns[caps], start.capped)]
    basis = simplex.Basis(tight, columns.searchsorted(start.points))
    found = simplex.solve_game(matrix, basis, len(matrix) - height, clock.started + clock.limit)
    if found is None:
        return None
    weights, multipliers, (tight, used) = found
    vertex = Vertex(tight[tight < height], columns[used])
    if limits is not None:
        constraints = tight[(height <= tight) & (tight < first_cap)] - height
        vertex = vertex._replace(constraints=constraints, capped=columns[caps[tight[tight >= first_cap] - first_cap]])
    return Equilibrium(weights, multipliers[:height], multipliers[height:first_cap], vertex, "dense simplex")


def _by_highs(matrix: Floats, limits: Limits | None, clock: Clock) -> Equilibrium | None:
    from ..backends import highs, simplex

    height, width = matrix.shape
    limits = limits or Limits(np.zeros(width), np.ones(width), np.empty((0, width)), np.empty(0))
    # The variables are the weights, then the value. Every row has an upper limit, so every dual is <= 0.
    rows = np.zeros((height + len(limits.bound) + 1, width + 1))
    rows[:height, :-1] = -matrix
    rows[:height, -1] = 1
    rows[height:-1, :-1] = limits.matrix
    rows[-1, :-1] = 1
    row_limits = np.r_[np.full(len(rows) - 1, -np.inf), 1], np.r_[np.zeros(height), limits.bound, 1]
    units = affordable(limits)  # a dear point's weight is small, and is measured in a small unit
    rows[:, :-1] *= units
    bounds = np.r_[limits.lower / units, -1], np.r_[limits.upper / units, np.inf]
    solution = highs.minimise(np.r_[np.zeros(width), -1], rows, row_limits, bounds, seconds=clock.left)
    duals = np.maximum(-solution.duals, 0)
    total = duals[:height].sum()
    if solution.x is None or not solution.finished or not total > 0:
        return None
    weights = solution.x[:-1] * units
    weights[weights * np.maximum(matrix.max(axis=0), 1 / units) <= simplex.NOISE] = 0
    return Equilibrium(tidy(limits, weights), duals[:height] / total, duals[height:-1] / total, Vertex(), "HiGHS")
