"""Algorithms 1, 3 and 4 of Agarwal, Qian, Rakhlin and Zhang (2024)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ... import checks
from ...arrays import Floats, Nu0
from ...backends.threads import serial_blas
from ...classes.linear.linear_class import LinearClass
from ...classes.oracle import FunctionClass, checked_problem
from ...errors import InputError
from ...results import Design
from .line_search import line_search
from .trail import Trail
from .walk import Walk, pointwise_walk

MOST_STEPS = 1_000_000
#: A number, a function of the step's number t = 1, 2, ..., or the name of a rule.
StepSize = float | Callable[[int], float] | str


def greedy(functions: FunctionClass, steps: int, *, nu0: Nu0) -> Design:
    """Pick the hardest point, again and again (Algorithm 1).

    Step t of T picks the point x that maximises ``h(x)**2 / (T * nu0 + sum of h**2 at the earlier picks)`` over
    all differences h; the first such point, if several tie. Its V is bounded by the eluder dimension up to logarithms
    (Theorem 4.2), but need not approach the optimum.

    Parameters
    ----------
    nu0
        It must be positive.

    Returns
    -------
    Design
        Each pick weighs ``1 / steps``. Entry t of the history is V of the first t picks at that weight.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> fd.greedy(fd.FiniteClass(np.eye(4)), 3, nu0=0.1).support
    [0, 1, 2]
    """
    trail, steps = _begin(functions, steps, nu0, "greedy")
    _require_positive(nu0, "greedy starts with no points")
    with serial_blas():
        walk = pointwise_walk(functions, trail.nu0, np.zeros(len(functions.points)), steps)
        counts = np.zeros(len(functions.points))
        for _ in range(steps):
            counts[walk.point] += 1
            walk.mix(1.0, 1 / steps)
            trail.add(walk)
        return trail.finish(counts / steps, walk.hardest)


def frank_wolfe(functions: FunctionClass, steps: int, *, nu0: Nu0, step_size: StepSize | None = None) -> Design:
    """Start from uniform weights, and move some to the hardest point at each step (Algorithm 3).

    On a linear class this is the classical method of Wynn and Fedorov, and converges if ``nu0`` is 0. On others it
    need not approach the optimum, whatever the steps (Theorem E.4).

    Parameters
    ----------
    nu0
        It must be positive, except for a linear class.
    step_size
        The share of the weight that moves: a number in [0, 1], or a function of t = 1, 2, ...; by default
        ``1 / (t + 1)``. ``"line_search"`` takes the share that minimises V, which may soon be 0, since V has kinks.
        On a linear class that predicts its own points it maximises ``det M`` instead, as Fedorov does.

    Returns
    -------
    Design
        The last iterate. The history holds V after each step.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> line = fd.catalog.polynomials(1, [-1, 0, 1])
    >>> round(fd.frank_wolfe(line, 1000, nu0=0, step_size="line_search").value, 2)
    2.0
    """
    trail, steps = _begin(functions, steps, nu0, "frank_wolfe")
    if not isinstance(functions, LinearClass):
        _require_positive(nu0, "Frank-Wolfe can take all the weight from a point")
    shares = _schedule((lambda t: 1 / (t + 1)) if step_size is None else step_size, steps, "line_search")
    with serial_blas():
        start = trail.start()
        walk = Walk(functions, trail.nu0, start) if shares is None else pointwise_walk(functions, nu0, start, steps)
        for t in range(steps):
            share = line_search(walk) if shares is None else shares[t]
            walk.mix(1 - share, share)
            trail.add(walk)
        return trail.finish(walk.weights, walk.hardest)


def subgradient(functions: FunctionClass, steps: int, *, nu0: Nu0, step_size: StepSize | None = None) -> Design:
    """Follow the hardest difference's gradient, and project back onto the weights (Algorithm 4).

    With the default step, ``1 / optimum - 1 / value <= G / sqrt(steps)``, where G is the largest length of a row
    ``h**2 / max h**2`` less its mean: at most ``sqrt(points) / 2`` if the targets are the points.

    Parameters
    ----------
    step_size
        The Euclidean length of a step: a number in [0, 1], or a function of t = 1, 2, ...; by default
        ``1 / sqrt(steps)``. ``"printed"`` is the paper's step, the gradient of V over ``sqrt(t)``. That needs a
        positive ``nu0``, and overshoots unless ``nu0`` is large.

    Returns
    -------
    Design
        The best iterate, the uniform start included. The history holds V after each step.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> table = fd.FiniteClass([[0, 0, 0], [1, -3, 2]])
    >>> fd.subgradient(table, 100, nu0=0).support
    [1]
    """
    trail, steps = _begin(functions, steps, nu0, "subgradient")
    lengths = _schedule(steps**-0.5 if step_size is None else step_size, steps, "printed")
    if lengths is None:
        _require_positive(nu0, "the printed step is infinite where V is")
    with serial_blas():
        walk = Walk(functions, trail.nu0, trail.start(), count=1)
        trail.judge(walk.weights, walk.hardest)
        for t in range(steps):
            slope = walk.hardest.squares().sum(axis=0)
            slope = slope / (unit := slope.max() or 1.0)
            slope -= slope.mean()  # the projection ignores a constant
            if lengths is None:
                length = min(min(walk.value, 1e50) ** 2 * unit / (t + 1) ** 0.5, 1e100)
            else:
                length = lengths[t] / (np.linalg.norm(slope) or 1.0)
            walk.go(_project(walk.weights + length * slope))
            if walk.value < trail.value:
                trail.judge(walk.weights, walk.hardest)
            trail.add(walk)
        return trail.finish(walk.weights, walk.hardest)


def _begin(functions: FunctionClass, steps: int, nu0: Nu0, method: str) -> tuple[Trail, int]:
    return Trail(functions, checked_problem(functions, nu0), method), checks.whole("steps", steps, most=MOST_STEPS)


def _require_positive(nu0: Nu0, reason: str) -> None:
    if not callable(nu0) and nu0 == 0:
        raise InputError(f"nu0 must be positive, because {reason}. Try 1e-4 times the largest squared difference.")


def _schedule(step_size: Any, steps: int, rule: str) -> list[float] | None:
    """Return the size of every step, or None if ``step_size`` names the ``rule``."""
    if isinstance(step_size, str):
        checks.choice("A step_size that is not a number or a function", step_size, [rule])
        return None
    if callable(step_size):
        return [checks.number(f"step_size({t})", step_size(t), most=1) for t in range(1, steps + 1)]
    return [checks.number("step_size", step_size, most=1)] * steps


def _project(vector: Floats) -> Floats:
    """Return the nearest weights: the entries less a common amount, cut off at 0."""
    vector = vector - vector.max()  # so that a huge step does not round the answer away
    amount = ((np.sort(vector)[::-1].cumsum() - 1) / np.arange(1, len(vector) + 1)).max()
    weights = np.maximum(vector - amount, 0)
    return weights / weights.sum()
