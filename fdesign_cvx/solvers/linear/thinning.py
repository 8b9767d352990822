"""From an interior solution, which has some weight everywhere, to an equally good one on few points."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from ...arrays import Floats
from ...criteria.newton import gram
from .program import Program, ScoredSolution, Solution

# Ever more careful attempts: the drift and the weight at which a point is dropped, and whether ties are broken.
ATTEMPTS = (0.3, 1e-6, True), (0.8, 1e-9, True), (np.inf, 0.0, True), (0.8, 1e-9, False)


def thinned(program: Program, scored: ScoredSolution, evidence: Solution, tol: float) -> ScoredSolution:
    """Return a sparse solution whose value is at most ``1 + tol`` times the trial's, if there is one."""
    lower = 0 if program.limits is None else program.limits.lower
    for drift, dust, to_a_vertex in ATTEMPTS:
        solution = scored.solution
        for attempt in range(3):
            size, solution = len(solution.columns), parked(program, solution, np.abs(solution.drift) > drift)
            solution = _to_a_vertex(program, solution) if to_a_vertex else solution
            above = (solution.weights - lower)[solution.columns]
            solution = parked(
                program, solution._replace(drift=-np.ones(len(above))), above < max(dust * above.sum(), 1e-15)
            )
            sparse = program.evaluate(solution.proved_by(evidence))
            if sparse.value <= scored.value * (1 + tol):
                return sparse
            settled = attempt > 0 and len(solution.columns) == size
            if settled or solution.weights[solution.columns].sum() < 1e-9 or not program.has_time():
                break
            solution = program.optimise(solution.weights, solution.columns, scored.solution.targets, 1e-3, tol / 50)
    return program.evaluate(scored.solution.proved_by(evidence))


def parked(program: Program, solution: Solution, leaving: np.ndarray) -> Solution:
    """Put the ``leaving`` columns on the bounds that they drift to, and let the others make up the sum."""
    weights, gone, columns = solution.weights.copy(), solution.columns[leaving], solution.columns[~leaving]
    limits = program.limits
    weights[gone] = (
        0 if limits is None else np.where(solution.drift[leaving] > 0, limits.upper[gone], limits.lower[gone])
    )
    if (movable := weights[columns].sum()) > 0:
        weights[columns] *= max(1 - (weights.sum() - movable), 1e-300) / movable
    return solution._replace(weights=weights, columns=columns, drift=solution.drift[~leaving])


def _to_a_vertex(program: Program, solution: Solution) -> Solution:
    """Carathéodory: move along changes that keep the loss, the sum and the constraints, until none is left."""
    columns, limits = solution.columns, program.limits
    if len(columns) < 2:
        return solution
    products = _moment_products(program, solution)
    products /= np.square(solution.weights[columns] @ np.sqrt(products.diagonal())) or 1
    products += 1 + (0 if limits is None else gram(limits.matrix[:, columns].T))
    lengths = np.sqrt(products.diagonal())  # a point that alone sees some direction would drown the others
    triangle, order, rank, _ = dpstrf(products / lengths / lengths[:, None], tol=1e-13)
    if rank == len(columns):
        return solution
    columns = columns[order - 1]
    lower, upper = (0.0, 2.0) if limits is None else (limits.lower[columns], limits.upper[columns])
    changes = np.vstack(
        [-solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:]), np.eye(len(columns) - rank)]
    )
    weights, before = solution.weights.copy(), solution.weights[columns]
    weights[columns] = after = _exhaust(before, np.divide(changes.T, lengths[order - 1], order="C"), lower, upper)
    drift = (after - before) / np.maximum(np.where(after < before, before - lower, upper - before), 1e-300)
    return parked(program, solution._replace(weights=weights, columns=columns, drift=drift), np.abs(drift) > 1 - 1e-4)


def _moment_products(program: Program, solution: Solution) -> Floats:
    """Return the inner products of what each point adds to the part of M that decides the loss.

    With few targets z, that is only M's action on the ``M^-1 z``; so one target needs no more points than features.
    """
    whitened = program.whitened
    factor = whitened.information(solution.weights).factor
    rows = effects = whitened.rows(solution.columns) @ factor
    if program.criterion.heeds_targets and len(whitened.targets) < whitened.rank:
        effects = rows @ np.linalg.qr((whitened.target_rows(slice(None)) @ factor).T)[0]
    return gram(rows) * gram(effects)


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
