"""Many small minimisations over the unit cube, in step, so that one call of the model serves them all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices


class Local(NamedTuple):
    """A quadratic model of each problem's cost. Costs are of order one, and infinite where a place is not allowed."""

    cost: Floats
    gradient: Floats
    curvature: Floats  #: Positive semi-definite, as in the Gauss-Newton method.
    metric: Floats  #: Positive definite: the model is trusted for steps that are short by this measure.


#: From places, and the numbers of the problems that they belong to.
Objective = Callable[[Floats, Indices], Local]


def descend(objective: Objective, places: Floats, steps: int, tol: float = 1e-10) -> tuple[Floats, Floats]:
    """Take up to ``steps`` Levenberg-Marquardt steps from each row of ``places``; return the places and costs."""
    places, damping = places.copy(), np.ones(len(places))
    with np.errstate(all="ignore"):
        local = objective(places, np.arange(len(places)))
        active = np.flatnonzero(_usable(local))
        for _ in range(steps):
            if not len(active):
                break
            cost, gradient, curvature, metric = (part[active] for part in local)
            step = _boxed_step(places[active], gradient, curvature + damping[active, None, None] * metric)
            hoped = -np.vecdot(step, gradient + (curvature @ step[..., None])[..., 0] / 2)
            moved = (places[active] + step).clip(0, 1)
            trial = objective(moved, active)
            gain = cost - trial.cost
            better = (gain > 0) & _usable(trial)
            places[active[better]] = moved[better]
            for part, new in zip(local, trial):
                part[active[better]] = new[better]
            damping[active] *= np.where(better, (1 - (2 * gain / hoped - 1) ** 3).clip(0.1, 2), 8)
            active = active[(np.abs(hoped) > tol) & (damping[active] < 1e9)]
    return places, local.cost


def _usable(local: Local) -> Floats:
    return np.isfinite(local.cost + local.gradient.sum(axis=1) + local.curvature.sum(axis=(1, 2)))


def _boxed_step(places: Floats, gradient: Floats, curvature: Floats) -> Floats:
    """Minimise a quadratic within the cube, roughly: coordinates that would leave it are held on its faces."""
    held = np.where(gradient > 0, places <= 0, places >= 1)
    step, rows, identity = np.zeros_like(places), np.arange(len(places)), np.eye(places.shape[1])
    curvature = curvature * (1 + 1e-14 * identity)
    for _ in range(4):
        system = np.where(held[rows, :, None], identity, curvature[rows])
        free = np.linalg.solve(system, np.where(held[rows], step[rows], -gradient[rows])[..., None])[..., 0]
        step[rows] = free.clip(-places[rows], 1 - places[rows])
        leaving = (step[rows] != free) & ~held[rows]
        held[rows] |= leaving
        if not len(rows := rows[leaving.any(axis=1)]):
            break
    return np.where(np.isfinite(step), step, 0)
