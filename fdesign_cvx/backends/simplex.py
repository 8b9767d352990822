"""A dense, warm-started simplex method for matrix games.

The games that column and row generation solve are small and dense, and each differs little from the last. A
general LP solver spends most of its time on sparse bookkeeping there; on a dense tableau a pivot is one BLAS call.
"""

from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dger
from scipy.linalg.lapack import dgetrf, dgetri, dgetrs

from ..arrays import Floats, Indices

FEASIBLE = 1e-11
SMALLEST_PIVOT = 1e-9
NOISE = 1e-13  # a variable with less effect than this is a zero, but for rounding
PERTURBATIONS = (1e-7, 1e-7, 1e-9, 1e-9, 1e-11, 1e-11)
GOLDEN = (5**0.5 - 1) / 2


class Basis(NamedTuple):
    """A vertex: the rows that bind, and as many columns, which carry the weight."""

    rows: Indices
    columns: Indices


NO_BASIS = Basis(np.empty(0, np.intp), np.empty(0, np.intp))


def solve_game(
    matrix: Floats, start: Basis = NO_BASIS, rules: int = 0, deadline: float = np.inf
) -> tuple[Floats, Floats, Basis] | None:
    """Maximise ``min(matrix @ weights)`` over the simplex, for a non-negative matrix with entries of order one.

    The game is solved as the covering LP ``min sum(w)`` subject to ``matrix @ w >= 1``, ``w >= 0``. The last
    ``rules`` rows are constraints ``row @ w >= 0`` instead, with entries of any sign. ``start`` need be neither
    primal nor dual feasible, so rows and columns may both have been added since it was optimal.

    Returns
    -------
    The weights, the rows' multipliers (the game's own sum to 1) and the basis, or None if rounding errors prevailed
    or `time.perf_counter` passed the ``deadline``.
    """
    height, width = matrix.shape
    needs = np.ones(height)
    needs[height - rules :] = 0
    rows, columns = _first(start.rows, height), _first(start.columns, width)
    tableau = _tableau(matrix[rows].take(columns, axis=1), needs[rows], size := len(start.rows))
    if tableau is None:
        return None
    # Variables are numbered columns first, then the rows' slacks.
    basic = width + rows
    free = columns
    basic[:size], free[:size] = start.columns, width + start.rows
    for perturbation in PERTURBATIONS:
        if not _dual_simplex(tableau, basic, free, perturbation, deadline):
            return None
        if tableau[-2, :-2].min() >= -FEASIBLE:
            break
        # The primal simplex method is the dual one on the dual problem.
        mirror = _dual_of(tableau)
        if not _dual_simplex(mirror, free, basic, perturbation, deadline):
            return None
        tableau = _dual_of(mirror)
        if tableau[:-2, -2].min() >= -FEASIBLE:
            break
    return _vertex(matrix, needs, Basis(free[free >= width] - width, basic[basic < width]))


def _first(chosen: Indices, count: int) -> Indices:
    """Return an order of ``count`` positions that begins with the chosen ones."""
    rest = np.ones(count, bool)
    rest[chosen] = False
    return np.concatenate([chosen, rest.nonzero()[0]])


def _tableau(matrix: Floats, needs: Floats, size: int) -> Floats | None:
    """Pivot on the leading square block. Two more rows and columns hold the cost, the values and scratch space."""
    tableau = np.zeros((len(matrix) + 2, matrix.shape[1] + 2))
    tableau[:-2, :-2], tableau[:-2, -2], tableau[-2, :-2] = matrix, -needs, 1
    if size:
        inverse, singular = dgetri(*dgetrf(matrix[:size, :size].T)[:2], lwork=64 * size, overwrite_lu=1)
        if singular:
            return None
        tableau[:size, :size] = inverse.T
        tableau[:size, size:] = inverse.T @ -tableau[:size, size:]
        tableau[size:, size:] += tableau[size:, :size] @ tableau[:size, size:]
        tableau[size:, :size] = tableau[size:, :size] @ inverse.T
    return tableau


def _dual_of(tableau: Floats) -> Floats:
    dual = tableau.T.copy()
    dual[:-2, :-2] *= -1
    return dual


def _dual_simplex(tableau: Floats, basic: Indices, free: Indices, perturbation: float, deadline: float) -> bool:
    """Pivot in place until no basic variable is negative, by the steepest-edge rule. Return whether that worked."""
    body = tableau[:-2, :-2]
    values = tableau[:-2, -2]
    costs = tableau[-1, :-2]
    # The ratio test runs on positive, distinct stand-ins for the costs: no start is infeasible and no pivot stalls.
    costs[:] = np.abs(tableau[-2, :-2]) + perturbation * (1 + np.arange(len(costs)) * GOLDEN % 1)
    tableau[:, -1] = 1  # each basic variable's own share of its edge
    edges = tableau[:-2]
    transposed = tableau.T
    floor = np.array(perturbation * 1e-3)
    least = np.array(SMALLEST_PIVOT)
    for _ in range(20 * sum(tableau.shape)):
        i = (values / np.sqrt(np.vecdot(edges, edges))).argmin()
        if values[i] >= -FEASIBLE and values[i := values.argmin()] >= -FEASIBLE:
            return True
        j = ((body[i] - least) / np.maximum(costs, floor)).argmax()
        if not (pivot := body.item(i, j)) > SMALLEST_PIVOT or perf_counter() > deadline:
            return False
        # With these entries changed, the whole exchange of variables is one rank-one update.
        row = tableau[i].copy()
        column = tableau[:, j].copy()
        row[j], row[-1], column[i] = pivot - 1, 0, pivot + 1
        dger(-1 / pivot, row, column, 1, 1, transposed, 1, 1, 1)
        basic[i], free[j] = free[j], basic[i]
    return False


def _vertex(matrix: Floats, needs: Floats, basis: Basis) -> tuple[Floats, Floats, Basis] | None:
    """Recompute both solutions from the data, free of the tableau's accumulated error, and check them."""
    if not len(basis.rows):
        return None
    factors, pivots, singular = dgetrf(matrix[basis.rows][:, basis.columns])
    if singular:
        return None
    weights = np.zeros(matrix.shape[1])
    multipliers = np.zeros(len(matrix))
    game = slice(np.count_nonzero(needs))
    weights[basis.columns] = dgetrs(factors, pivots, needs[basis.rows])[0]
    multipliers[basis.rows] = dgetrs(factors, pivots, np.ones(len(basis.rows)), trans=1)[0]
    # Degenerate basic variables come back as rounding noise.
    for solution, effect, part in (weights, np.maximum(matrix.max(axis=0), 1), slice(None)), (multipliers, 1.0, game):
        solution[solution * effect < NOISE * min(1.0, solution[part].sum())] = 0
        if not 0 < (total := solution[part].sum()) < np.inf:
            return None
        solution /= total
    if not (matrix @ weights >= needs * (multipliers @ matrix).max() * (1 - 1e-8) - (1 - needs) * FEASIBLE).all():
        return None
    return weights, multipliers, basis
