"""Many small minimisations over the unit cube, in step, so that one call of the model serves them all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, Mask, blocks

CELLS = 1 << 19
PASSES = 8


class Local(NamedTuple):
    """A quadratic model of each problem's cost. Costs are of order one, and infinite where a place is not allowed."""

    cost: Floats
    gradient: Floats
    curvature: Floats  #: Positive semi-definite, as in the Gauss-Newton method.
    metric: Floats  #: Positive definite: the model is trusted for steps that are short by this measure.


#: From places, and the numbers of the problems that they belong to.
Objective = Callable[[Floats, Indices], Local]


def descend(objective: Objective, places: Floats, steps: int, width: int, tol: float = 1e-10) -> tuple[Floats, Floats]:
    """Take up to ``steps`` Levenberg-Marquardt steps from each row of ``places``; return the places and costs.

    ``width`` is the number of points that the objective looks at. A problem is done when it can gain less than ``tol``.
    """
    places, costs, dimension = places.copy(), np.empty(len(places)), places.shape[1]
    for block in blocks(len(places), (width + dimension) * dimension, CELLS):
        costs[block] = _descend(objective, places[block], np.arange(block.start, block.stop), steps, tol)
    return places, costs


def _descend(objective: Objective, places: Floats, numbers: Indices, steps: int, tol: float) -> Floats:
    damping = np.ones(len(places))
    with np.errstate(all="ignore"):
        local = objective(places, numbers)
        active = np.flatnonzero(_usable(local))
        for _ in range(steps):
            if not len(active):
                break
            cost, gradient, curvature, metric = (part[active] for part in local)
            step = _boxed_step(places[active], gradient, curvature + damping[active, None, None] * metric)
            hoped = -np.vecdot(step, gradient + (curvature @ step[..., None])[..., 0] / 2)
            moved = places[active] + step
            moved = np.where(np.abs(moved - 0.5) < 0.5 - 1e-15, moved, moved > 0.5)
            trial = objective(moved, numbers[active])
            gain = cost - trial.cost
            better = (gain > 0) & _usable(trial)
            places[active[better]] = moved[better]
            for part, new in zip(local, trial):
                part[active[better]] = new[better]
            damping[active] *= np.where(better, (1 - (2 * gain / hoped - 1) ** 3).clip(0.1, 2), 8)
            active = active[(np.abs(hoped) > tol) & (damping[active] < 1e9)]
    return local.cost


def _usable(local: Local) -> Mask:
    return np.isfinite(local.cost + local.gradient.sum(axis=1) + local.curvature.sum(axis=(1, 2)))


def _boxed_step(places: Floats, gradient: Floats, curvature: Floats) -> Floats:
    """Minimise a quadratic within the cube by the active-set method, for a few passes. No pass makes it worse."""
    step, identity = np.zeros_like(places), np.eye(places.shape[1])
    curvature = curvature * (1 + 1e-15 * identity)
    held, rows = np.where(gradient > 0, places <= 0, places >= 1), np.arange(len(places))
    for _ in range(PASSES):
        here, fixed, each = places[rows] + step[rows], held[rows], np.arange(len(rows))
        system = np.where(fixed[:, :, None] | fixed[:, None], identity, curvature[rows])
        move = np.linalg.solve(system, np.where(fixed, 0, -gradient)[..., None])[..., 0]
        room = np.where(move == 0, np.inf, ((move > 0) - here) / move)
        blocker, share = room.argmin(axis=1), room.min(axis=1).clip(0, 1)
        move *= share[:, None]
        step[rows] += move
        gradient = gradient + np.vecdot(curvature[rows], move[:, None])
        # Hold the coordinate that met a face; or, if none did, release the one that pulls inwards most.
        pull = np.where(here > 0.5, gradient, -gradient) * fixed
        blocked, freed = share < 1, pull.argmax(axis=1)
        going = blocked | (pull[each, freed] > 0)
        held[rows[going], np.where(blocked, blocker, freed)[going]] = blocked[going]
        rows, gradient = rows[going], gradient[going]
        if not len(rows):
            break
    return np.where(np.isfinite(step), step, 0)
