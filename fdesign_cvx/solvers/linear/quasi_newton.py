"""Limited-memory BFGS on the square roots of the weights, for a smooth criterion on many points with no limits.

A step takes time linear in the points, where Newton's takes their cube. It needs few steps where the points are
unlike each other, or tie; among near copies it is slow, so it has a budget, after which Newton's method takes over.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from copy import copy

import numpy as np

from ...arrays import Floats
from ...criteria.newton import SmoothNewton
from .interior import Iterate

MEMORY = 5  # steps whose curvature is remembered
FIRST_SCALE = 0.5  # makes the first step that of the multiplicative algorithm
OVERSHOOT = 0.8  # a step may end on this share of its first slope, uphill; by convexity the loss has about fallen
BACKTRACK = 0.4
LEAST_RECENTRING = 0.1  # a root grows by a factor in each step, so none may start near zero
NEWTON_STEPS = 10  # the budget is the work of about so many
STEP_OVERHEAD = 3e6  # the operations that could be done in the time that Python takes over a step
FINE = 1e-4  # below this gap, weights on their way to zero slow the method down
FEW_LEAVING = 0.02  # unless at most this share of them are
DRIFTING = -0.1  # the drift of such a weight is lower
FINE_SLACK = 10  # a fine tolerance has a margin that shows which weights tend to zero, so it can be spared


def quasi_newton(
    objective: SmoothNewton, start: Floats, recentring: float, tol: float, has_time: Callable[[], bool]
) -> tuple[Iterate, bool]:
    """Minimise the objective from a start that has had some ``recentring``.

    Return the best iterate, and whether it is good enough.
    """
    roots = np.sqrt(start + max(LEAST_RECENTRING - recentring, 0) * (1 / len(start) - start))
    gradient, gap = _measured(objective, roots)
    best = _State(objective, gap)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=MEMORY)
    step = -FIRST_SCALE * gradient
    goal = max(tol, FINE)
    with suppress(np.linalg.LinAlgError):
        for _ in range(_budget(*objective.points.shape)):
            if best.gap <= goal:
                if goal == tol or np.mean(best.iterate().drift < DRIFTING) > FEW_LEAVING:
                    break
                goal = tol = FINE_SLACK * tol
            if not has_time():
                break
            new_gradient, gap = _measured(objective, roots + step)
            if gap < best.gap:
                best = _State(objective, gap)
            if new_gradient @ step > -OVERSHOOT * (gradient @ step):
                step = BACKTRACK * step
                continue
            turn = new_gradient - gradient
            if (curvature := float(turn @ step)) > 0:
                history.append((step, turn, curvature))
            roots = roots + step
            gradient = new_gradient
            step = -_inverse_hessian_times(history, gradient)
    return best.iterate(), best.gap <= tol


def _budget(count: int, rank: int) -> int:
    """Count operations: ``4 count rank**2`` to score the points, and for Newton a Hessian and its factor besides."""
    newton = 8 * count * rank**2 + 2 * count**2 * rank + count**3 / 3
    return int(NEWTON_STEPS * newton / (4 * count * rank**2 + STEP_OVERHEAD))


def _measured(objective: SmoothNewton, roots: Floats) -> tuple[Floats, float]:
    """Move to weights in proportion to ``roots**2``. Return half the relative loss's gradient, and the relative gap."""
    total = roots @ roots
    weights = np.square(roots) / total
    objective.move_to(weights)
    gains = (objective.scores - objective.scores @ weights) / objective.unit
    return -gains * roots / total, float(gains.max())


def _inverse_hessian_times(history: deque[tuple[Floats, Floats, float]], gradient: Floats) -> Floats:
    """The two-loop recursion, over past steps, the changes that they made to the gradient, and their products."""
    if not history:
        return FIRST_SCALE * gradient
    result = gradient.copy()
    shares = []
    for step, turn, curvature in reversed(history):
        shares.append(step @ result / curvature)
        result -= shares[-1] * turn
    _, turn, curvature = history[-1]
    result *= curvature / (turn @ turn)
    for step, turn, curvature in history:
        result += (shares.pop() - turn @ result / curvature) * step
    return result


class _State:
    """What an `Iterate` is made from, kept without the work of making one."""

    def __init__(self, objective: SmoothNewton, gap: float) -> None:
        self.gap = gap
        self.objective = copy(objective)

    def iterate(self) -> Iterate:
        """The drift is about that of a Newton step in each weight alone."""
        objective = self.objective
        weights = objective.weights
        shortfalls = np.maximum(1 - objective.scores / (objective.scores @ weights), 0)
        leverages = weights * np.vecdot(objective.whitened, objective.whitened)
        drift = -shortfalls / (shortfalls + leverages + np.finfo(float).tiny)
        return Iterate(self.gap, weights, objective.proof(), np.empty(0), drift)
