"""Solving the game of a few differences on a few points, with or without limits on the weights."""

from time import perf_counter
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from ..backends import simplex
from ..classes.differences import Differences
from ..results import Limits
from .limits import affordable, tidy

MOST_CAPS = 1000  # each is a row of the dense simplex method, where HiGHS has a mere bound
CLIPPED = 1e12  # larger entries would wreck an LP solver, and matter only to weights below the reciprocal
NONE: Indices = np.empty(0, np.intp)


class Vertex(NamedTuple):
    """What binds at a solution: enough to start the next game from it."""

    rows: Indices = NONE
    points: Indices = NONE  #: Those that carry the weight.
    constraints: Indices = NONE
    capped: Indices = NONE


class Equilibrium(NamedTuple):
    """Both players' strategies, and the constraints' prices."""

    weights: Floats
    multipliers: Floats
    prices: Floats
    vertex: Vertex
    solver: str


def solve_game(
    rows: Differences, columns: Indices, limits: Limits | None, start: Vertex | None = None, seconds: float = np.inf
) -> Equilibrium | None:
    """Maximise the least payoff at a vertex, with every point outside the sorted ``columns`` at its lower bound.

    Returns None if no solver managed it in time.
    """
    weights: Floats = np.zeros(rows.width)
    share, rest, deadline = 1.0, None, perf_counter() + seconds
    if limits is None:
        matrix = rows.rows(columns)
    else:
        # What is left after the lower bounds is shared out in a game of its own.
        weights, share = limits.lower.copy(), max(1 - limits.lower.sum(), 1e-100)
        matrix = share * rows.squares(columns) + rows.payoffs(weights)[:, None]
        room, spare = (limits.upper - weights)[columns], limits.bound - limits.matrix @ weights
        rest = Limits(0 * room, np.minimum(room / share, 1), limits.matrix[:, columns], np.minimum(spare / share, 2))
        rest = rest if share > 1e-12 else None
    unit = matrix.max(axis=1).min() or 1.0  # at least the game's value
    with np.errstate(over="ignore"):
        matrix = np.minimum(matrix / unit, CLIPPED)
    found = _by_simplex(matrix, columns, rest, start or Vertex(), deadline)
    if found is None and (seconds := deadline - perf_counter()) > 0:
        found = _by_highs(matrix, rest, seconds)
    if found is None:
        return None
    # A row's true entries may exceed the clipped ones by any factor; a proof loses next to nothing without it.
    if (negligible := (found.multipliers < 1e3 / CLIPPED) & (matrix.max(axis=1) == CLIPPED)).any():
        found.multipliers[negligible] = 0
        found.multipliers[:] /= found.multipliers.sum()
    weights[columns] += share * found.weights
    return found._replace(
        weights=weights if limits is None else tidy(limits, weights), prices=found.prices * unit / share
    )


def _by_simplex(
    matrix: Floats, columns: Indices, limits: Limits | None, start: Vertex, deadline: float
) -> Equilibrium | None:
    """A limit ``row @ weights <= bound`` goes in as ``(bound - row) @ weights >= 0``, since the weights sum to 1."""
    height, caps, tight = len(matrix), NONE, start.rows
    priced = slice(height, height if limits is None else height + len(limits.bound))
    if limits is not None:
        if len(caps := np.flatnonzero(limits.upper < 1)) > MOST_CAPS:
            return None
        capping = limits.upper[caps, None] - (caps[:, None] == np.arange(len(columns)))
        matrix = np.vstack([matrix, limits.bound[:, None] - limits.matrix, capping])
        tight = np.r_[tight, height + start.constraints, priced.stop + np.searchsorted(columns[caps], start.capped)]
    basis = simplex.Basis(tight, np.searchsorted(columns, start.points))
    found = simplex.solve_game(matrix, basis, len(matrix) - height, deadline)
    if found is None:
        return None
    weights, multipliers, (tight, used) = found
    rules = tight[tight >= height]
    constraints, capped = rules[rules < priced.stop] - height, caps[rules[rules >= priced.stop] - priced.stop]
    vertex = Vertex(tight[tight < height], columns[used], constraints, columns[capped])
    return Equilibrium(weights, multipliers[:height], multipliers[priced], vertex, "dense simplex")


def _by_highs(matrix: Floats, limits: Limits | None, seconds: float) -> Equilibrium | None:
    from ..backends import highs

    height, width = matrix.shape
    limits = limits or Limits(np.zeros(width), np.ones(width), np.empty((0, width)), np.empty(0))
    # The variables are the weights, then the value. Every row has an upper limit, so every dual is <= 0.
    rows = np.zeros((height + len(limits.bound) + 1, width + 1))
    rows[:height, :-1], rows[:height, -1], rows[height:-1, :-1], rows[-1, :-1] = -matrix, 1, limits.matrix, 1
    row_limits = np.r_[np.full(len(rows) - 1, -np.inf), 1], np.r_[np.zeros(height), limits.bound, 1]
    units = affordable(limits)  # a dear point's weight is small, and is measured in a small unit
    rows[:, :-1] *= units
    bounds = np.r_[limits.lower / units, -1], np.r_[limits.upper / units, np.inf]
    solution = highs.minimise(np.r_[np.zeros(width), -1], rows, row_limits, bounds, seconds=seconds)
    duals = np.maximum(-solution.duals, 0)
    if solution.x is None or not solution.finished or not (total := duals[:height].sum()) > 0:
        return None
    weights = solution.x[:-1] * units
    weights[weights * np.maximum(matrix.max(axis=0), 1 / units) <= 1e-13] = 0
    return Equilibrium(tidy(limits, weights), duals[:height] / total, duals[height:-1] / total, Vertex(), "HiGHS")
