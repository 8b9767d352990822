"""From an interior solution, which has some weight everywhere, to an equally good one on few points."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from ...arrays import Floats
from .objectives import gram
from .problem import Problem, Solution, Trial


def thinned(problem: Problem, trial: Trial, tol: float) -> Trial:
    """Return a sparse solution whose value is at most ``1 + tol`` times the trial's, or else the trial."""
    for boldness in 0.3, 0.8, 0.99, np.inf:
        solution = trial.solution
        for _ in range(3):
            solution = _to_a_vertex(problem, parked(problem, solution, np.abs(solution.drift) > boldness))
            # The trial's certificate holds for any weights.
            sparse = problem.judge(solution._replace(**{name: getattr(trial.solution, name) for name in _EVIDENCE}))
            if sparse.value <= trial.value * (1 + tol):
                return sparse
            if not len(solution.columns) or not problem.has_time():
                break
            solution = problem.optimise(solution.weights, solution.columns, trial.solution.targets, 1e-3, tol / 50)
    return trial


_EVIDENCE = "targets", "proof", "prices"


def parked(problem: Problem, solution: Solution, leaving: np.ndarray) -> Solution:
    """Put the ``leaving`` columns on the bounds that they drift to, and let the others make up the sum."""
    weights, gone, columns = solution.weights.copy(), solution.columns[leaving], solution.columns[~leaving]
    limits = problem.limits
    weights[gone] = (
        0 if limits is None else np.where(solution.drift[leaving] > 0, limits.upper[gone], limits.lower[gone])
    )
    if (movable := weights[columns].sum()) > 0:
        weights[columns] *= max(1 - (weights.sum() - movable), 1e-300) / movable
    return solution._replace(weights=weights, columns=columns, drift=solution.drift[~leaving])


def _to_a_vertex(problem: Problem, solution: Solution) -> Solution:
    """Carathéodory: move along changes that keep M, the sum and the constraints, until none is left."""
    columns, limits = solution.columns, problem.limits
    if len(columns) < 2:
        return solution
    rows = problem.frame.rows(columns) @ problem.frame.information(solution.weights).factor
    products = np.square(gram(rows))
    products = products / (products.max() or 1) + 1 + (0 if limits is None else gram(limits.matrix[:, columns].T))
    triangle, order, rank, _ = dpstrf(products, tol=1e-13 * products.max())
    if rank == len(columns):
        return solution
    columns = columns[order - 1]
    lower, upper = (0.0, 1.0) if limits is None else (limits.lower[columns], limits.upper[columns])
    changes = np.vstack(
        [-solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:]), np.eye(len(columns) - rank)]
    )
    weights, before = solution.weights.copy(), solution.weights[columns]
    weights[columns] = after = _exhaust(before, changes.T.copy(), lower, upper)
    drift = np.where(after < before, (after - before) / (before - lower), (after - before) / (upper - before + 1e-300))
    return parked(problem, solution._replace(weights=weights, columns=columns, drift=drift), np.abs(drift) > 1 - 1e-4)


def _exhaust(weights: Floats, changes: Floats, lower: Floats | float, upper: Floats | float) -> Floats:
    """Follow each change until a weight meets a bound, and take that weight out of the remaining changes."""
    for index, change in enumerate(changes):
        change /= np.abs(change).max()
        with np.errstate(all="ignore"):
            room = np.where(change < 0, lower - weights, upper - weights) / change
        stop = np.where(np.abs(change) > 1e-9, room, np.inf).argmin()
        weights = np.clip(weights + room[stop] * change, lower, upper)
        changes[index + 1 :] -= np.outer(changes[index + 1 :, stop] / change[stop], change)
    return weights
