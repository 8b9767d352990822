"""Solving one small, dense game, with or without limits on the weights."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..backends import simplex
from ..results import Limits
from .limits import tidy


class Equilibrium(NamedTuple):
    """Both players' strategies, the constraints' prices, and a basis to start the next game from."""

    weights: Floats
    multipliers: Floats
    prices: Floats
    basis: simplex.Basis
    solver: str


def solve_game(
    matrix: Floats, limits: Limits | None = None, start: simplex.Basis = simplex.NO_BASIS, seconds: float = np.inf
) -> Equilibrium | None:
    """Maximise ``min(matrix @ weights)`` at a vertex; return None if no solver managed it in time."""
    unit = matrix.max(axis=1).min() or 1.0  # at least the game's value
    with np.errstate(over="ignore"):
        matrix = np.minimum(matrix / unit, 1e12)
    if limits is None and (found := simplex.solve_game(matrix, start)):
        return Equilibrium(found[0], found[1], np.empty(0), found[2], "dense simplex")
    from ..backends import highs

    height, width = matrix.shape
    limits = limits or Limits(np.zeros(width), np.ones(width), np.empty((0, width)), np.empty(0))
    # The variables are the weights, then the value. Every row has an upper limit, so every dual is <= 0.
    rows = np.zeros((height + len(limits.bound) + 1, width + 1))
    rows[:height, :-1], rows[:height, -1], rows[height:-1, :-1], rows[-1, :-1] = -matrix, 1, limits.matrix, 1
    row_limits = np.r_[np.full(len(rows) - 1, -np.inf), 1], np.r_[np.zeros(height), limits.bound, 1]
    bounds = np.r_[limits.lower, -1], np.r_[limits.upper, np.inf]
    solution = highs.minimise(np.r_[np.zeros(width), -1], rows, row_limits, bounds, seconds=seconds)
    duals = np.maximum(-solution.duals, 0)
    if solution.x is None or not solution.finished or not (total := duals[:height].sum()) > 0:
        return None
    weights = np.where(solution.x[:-1] * np.maximum(matrix.max(axis=0), 1) > 1e-13, solution.x[:-1], 0)
    prices = duals[height:-1] * unit / total
    return Equilibrium(tidy(limits, weights), duals[:height] / total, prices, simplex.NO_BASIS, "HiGHS")
