"""A dense, warm-started simplex method for matrix games.

The games that column and row generation solve are small and dense, and each differs little from the last. A
general LP solver spends most of its time on sparse bookkeeping there; on a dense tableau a pivot is one short loop.
"""

from contextlib import suppress
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, golden_sequence
from .pivoting import FEASIBLE, SOLVED, UNFINISHED, pivot

NOISE = 1e-13  # a variable with less effect than this is a zero, but for rounding
PERTURBATIONS = (1e-7, 1e-7, 1e-9, 1e-9, 1e-11, 1e-11)
WORST_GAP = 1e-8  # relative: a vertex that leaves more is not optimal, whatever the tableau said
BLURRED = 1e-10  # a step of refinement about squares the residual, which takes this one down to rounding
PIVOTS_PER_VARIABLE = 20  # a method that needs more is cycling
CELLS_PER_CALL = 50_000_000  # updated between two looks at the clock: some hundredths of a second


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
    needs = np.ones(len(matrix))
    needs[len(matrix) - rules :] = 0
    with suppress(np.linalg.LinAlgError):  # some basis is singular
        if (found := _optimal_basis(matrix, needs, start, deadline)) is not None:
            return _vertex(matrix, needs, *found)
    return None


def _optimal_basis(matrix: Floats, needs: Floats, start: Basis, deadline: float) -> tuple[Basis, Floats] | None:
    """Return the basis, and the inverse of its square of the matrix."""
    height, width = matrix.shape
    size = len(start.rows)
    rows = _first(start.rows, height)
    columns = _first(start.columns, width)
    tableau = _tableau(matrix.take(rows, axis=0).take(columns, axis=1) if size else matrix, needs[rows], size)
    # Variables are numbered columns first, then the rows' slacks.
    basic = width + rows
    free = columns
    basic[:size], free[:size] = start.columns, width + start.rows
    for perturbation in PERTURBATIONS:
        if not _dual_simplex(tableau, basic, free, perturbation, deadline):
            return None
        if tableau[-2, :-1].min() >= -FEASIBLE:
            break
        # The primal simplex method is the dual one on the dual problem.
        mirror = _dual_of(tableau)
        if not _dual_simplex(mirror, free, basic, perturbation, deadline):
            return None
        tableau = _dual_of(mirror)
        if tableau[:-2, -1].min() >= -FEASIBLE:
            break
    (used,) = (basic < width).nonzero()
    (tight,) = (free >= width).nonzero()
    return Basis(free[tight] - width, basic[used]), tableau.take(used, axis=0).take(tight, axis=1)


def _first(chosen: Indices, count: int) -> Indices:
    """Return an order of ``count`` positions that begins with the chosen ones."""
    if not len(chosen):
        return np.arange(count)
    is_chosen = np.zeros(count, bool)
    is_chosen[chosen] = True
    return np.concatenate([chosen, (~is_chosen).nonzero()[0]])


def _tableau(matrix: Floats, needs: Floats, size: int) -> Floats:
    """Return the tableau of `pivoting`, in which the leading square block of the matrix is the basis."""
    tableau = np.zeros((len(matrix) + 2, matrix.shape[1] + 1))
    tableau[:-2, :-1] = matrix
    tableau[:-2, -1] = -needs
    tableau[-2, :-1] = 1
    if size:
        inverse = np.linalg.inv(matrix[:size, :size])
        tableau[:size, :size] = inverse
        tableau[:size, size:] = inverse @ -tableau[:size, size:]
        tableau[size:, size:] += tableau[size:, :size] @ tableau[:size, size:]
        tableau[size:, :size] = tableau[size:, :size] @ inverse
    return tableau


def _dual_of(tableau: Floats) -> Floats:
    """Return the dual problem's tableau: values and costs change places."""
    dual = np.zeros((tableau.shape[1] + 1, len(tableau) - 1))
    np.negative(tableau[:-2, :-1].T, out=dual[:-2, :-1])
    dual[:-2, -1] = tableau[-2, :-1]
    dual[-2, :-1] = tableau[:-2, -1]
    return dual


def _dual_simplex(tableau: Floats, basic: Indices, free: Indices, perturbation: float, deadline: float) -> bool:
    """Pivot in place until no basic variable is negative. Return whether that worked."""
    # The ratio test runs on positive, distinct stand-ins for the costs: no start is infeasible and no pivot stalls.
    tableau[-1, :-1] = np.abs(tableau[-2, :-1]) + perturbation * (1 + golden_sequence(len(free)))
    edges = np.vecdot(tableau, tableau)
    row = np.empty(tableau.shape[1])
    most = PIVOTS_PER_VARIABLE * sum(tableau.shape)
    steps = min(most, 1 + CELLS_PER_CALL // tableau.size)
    for _ in range(most // steps):
        if perf_counter() > deadline:
            return False
        if (outcome := pivot(tableau, basic, free, edges, row, perturbation * 1e-3, steps)) != UNFINISHED:
            return outcome == SOLVED
    return False


def _vertex(matrix: Floats, needs: Floats, basis: Basis, inverse: Floats) -> tuple[Floats, Floats, Basis] | None:
    """Recompute both solutions from the data, free of the tableau's accumulated error, and check them."""
    if not len(basis.rows):
        return None
    square = matrix.take(basis.rows, axis=0).take(basis.columns, axis=1)
    on_basis = _refined(square, inverse, needs[basis.rows])
    # Degenerate basic variables come back as rounding noise, which only a large entry could make matter.
    if on_basis.min() < (least := NOISE * min(1.0, on_basis.sum())):
        on_basis[on_basis * np.maximum(matrix[:, basis.columns].max(axis=0), 1) < least] = 0
    prices = _refined(square.T, inverse.T, np.ones(len(square)))
    prices[prices < NOISE * min(1.0, float(prices @ needs[basis.rows]))] = 0
    mass = on_basis.sum()
    worth = prices @ needs[basis.rows]
    if not (0 < mass < np.inf and 0 < worth < np.inf):
        return None
    weights = np.zeros(matrix.shape[1])
    weights[basis.columns] = on_basis / mass
    multipliers = np.zeros(len(matrix))
    multipliers[basis.rows] = prices / worth
    floors = np.where(needs, (multipliers @ matrix).max() * (1 - WORST_GAP), -FEASIBLE)
    return (weights, multipliers, basis) if (matrix @ weights >= floors).all() else None


def _refined(square: Floats, inverse: Floats, right: Floats) -> Floats:
    """Solve a system with an inverse that pivoting has blurred; or, if that is too blurred to refine, afresh."""
    solution = inverse @ right
    missing = right - square @ solution
    return solution + inverse @ missing if missing @ missing < BLURRED**2 else np.linalg.solve(square, right)
