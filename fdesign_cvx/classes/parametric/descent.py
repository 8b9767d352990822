"""Many small minimisations over the unit cube, in step, so that one call of the model serves them all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, Mask, blocks
from ...clock import Clock

CELLS = 1 << 17
PASSES = 8  # of the active-set method
SNAP = 1e-15  # a place this close to a face is put on it
LEAST_DAMPING_FACTOR = 0.1  # after a step that gained what was hoped
MOST_DAMPING_FACTOR = 2  # after one that gained little
FAILURE_DAMPING_FACTOR = 8
HOPELESS_DAMPING = 1e9
UNLIMITED = Clock()


class Local(NamedTuple):
    """A quadratic model of each problem's cost. Costs are of order one, and infinite where a place is not allowed."""

    cost: Floats
    gradient: Floats
    curvature: Floats  #: Positive semi-definite, as in the Gauss-Newton method.
    metric: Floats  #: Positive definite: the model is trusted for steps that are short by this measure.


#: From places, and the numbers of the problems that they belong to.
Objective = Callable[[Floats, Indices], Local]


def descend(
    objective: Objective, places: Floats, steps: int, width: int, tol: float = 1e-10, clock: Clock = UNLIMITED
) -> tuple[Floats, Floats]:
    """Take up to ``steps`` Levenberg-Marquardt steps from each row of ``places``; return the places and costs.

    ``width`` is the number of points that the objective looks at. A problem is done when it can gain less than ``tol``.
    Those that are not begun when the ``clock`` expires have the cost NaN.
    """
    places = places.copy()
    costs = np.full(len(places), np.nan)
    dimension = places.shape[1]
    with np.errstate(all="ignore"):
        for block in blocks(len(places), (width + dimension) * dimension, CELLS):
            if clock.expired:
                break
            numbers = np.arange(block.start, block.stop)
            costs[block] = _descend_in_place(objective, places[block], numbers, steps, tol, clock)
    return places, costs


def _descend_in_place(
    objective: Objective, places: Floats, numbers: Indices, steps: int, tol: float, clock: Clock
) -> Floats:
    damping = np.ones(len(places))
    local = objective(places, numbers)
    active = np.flatnonzero(_usable(local))
    for _ in range(steps):
        if not len(active) or clock.expired:
            break
        cost, gradient, curvature, metric = (part[active] for part in local)
        step = _boxed_step(places[active], gradient, curvature + damping[active, None, None] * metric)
        hoped = -np.vecdot(step, gradient + (curvature @ step[..., None])[..., 0] / 2)
        moved = places[active] + step
        moved = np.where(np.abs(moved - 0.5) < 0.5 - SNAP, moved, moved > 0.5)
        trial = objective(moved, numbers[active])
        gain = cost - trial.cost
        better = (gain > 0) & _usable(trial)
        places[active[better]] = moved[better]
        for part, new in zip(local, trial):
            part[active[better]] = new[better]
        nielsen_factor = (1 - (2 * gain / hoped - 1) ** 3).clip(LEAST_DAMPING_FACTOR, MOST_DAMPING_FACTOR)
        damping[active] *= np.where(better, nielsen_factor, FAILURE_DAMPING_FACTOR)
        active = active[(np.abs(hoped) > tol) & (damping[active] < HOPELESS_DAMPING)]
    return local.cost


def _usable(local: Local) -> Mask:
    return np.isfinite(local.cost + local.gradient.sum(axis=1) + local.curvature.sum(axis=(1, 2)))


def _boxed_step(places: Floats, gradient: Floats, curvature: Floats) -> Floats:
    """Minimise a quadratic within the cube by the active-set method, for a few passes. No pass makes it worse."""
    step = np.zeros_like(places)
    identity = np.eye(places.shape[1])
    curvature = curvature * (1 + SNAP * identity)  # lest rounding make it singular
    held = np.where(gradient > 0, places <= 0, places >= 1)
    rows = np.arange(len(places))
    for _ in range(PASSES):
        here = places[rows] + step[rows]
        fixed = held[rows]
        system = np.where(fixed[:, :, None] | fixed[:, None], identity, curvature[rows])
        move = np.linalg.solve(system, np.where(fixed, 0, -gradient)[..., None])[..., 0]
        room = np.where(move == 0, np.inf, ((move > 0) - here) / move)
        share = room.min(axis=1).clip(0, 1)
        move *= share[:, None]
        step[rows] += move
        gradient = gradient + np.vecdot(curvature[rows], move[:, None])
        # Hold the coordinate that met a face; or, if none did, release the one that pulls inwards most.
        pull = np.where(here > 0.5, gradient, -gradient) * fixed
        blocked = share < 1
        going = blocked | (pull.max(axis=1) > 0)
        changed = np.where(blocked, room.argmin(axis=1), pull.argmax(axis=1))
        held[rows[going], changed[going]] = blocked[going]
        rows = rows[going]
        gradient = gradient[going]
        if not len(rows):
            break
    return np.where(np.isfinite(step), step, 0)
