"""Algorithms 1, 3 and 4 of Agarwal, Qian, Rakhlin and Zhang (2024)."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise, takewhile
from typing import Any

import numpy as np

from ... import checks
from ...arrays import Floats, Nu0, Seed, reciprocal
from ...backends.threads import serial_blas
from ...classes.base import FunctionClass
from ...classes.differences import Differences
from ...classes.linear.protocol import Linear
from ...classes.protocols import Tabular
from ...clock import Clock
from ...errors import InputError, argument
from ...problem import Problem
from ...results import Design
from ..bounds import BestBounds
from .bound import conclude
from .line_search import line_search
from .linear import LinearWalk
from .opening import opening_picks
from .walk import Ties, Walk, joined, room

MOST_STEPS = 1_000_000
# A TableWalk takes 20 bytes a pair and two copies of the table. Below the least work, NumPy ends before it loads.
TABLE_PAIRS, TABLE_CELLS, TABLE_LEAST_WORK = 8_000_000, 20_000_000, 30_000_000
#: A number, a function of the step's number t = 1, 2, ..., or the name of a rule.
StepSize = float | Callable[[int], float] | str


def greedy(
    functions: FunctionClass,
    steps: int,
    *,
    nu0: Nu0,
    ties: str = "random",
    seed: Seed = 0,
    time_limit: float | None = None,
) -> Design:
    """Pick the hardest point, again and again (Algorithm 1).

    Step t of T picks the point x that maximises ``h(x)**2 / (T * nu0 + sum of h**2 at the earlier picks)`` over
    all differences h. Its V is bounded by the eluder dimension up to logarithms (Theorem 4.2), but need not approach
    the optimum.

    Parameters
    ----------
    nu0
        It must be positive.
    ties, seed
        Of points that tie, ``"random"`` takes any, and ``"first"`` the first. The latter makes the result depend on the
        order of the points, and can double V on a table of zeros and ones.
    time_limit
        Seconds after which the step under way is the last, and the status is ``"time_limit"``.

    Returns
    -------
    Design
        Its ``picks`` are in order, and weigh the same. Entry t of the history is V of the first t, weighing ``1 / t``.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> fd.greedy(fd.FiniteClass(np.eye(4)), 3, nu0=0.1, ties="first").picks
    (0, 1, 2)
    """
    bounds, steps = _begin(functions, steps, nu0, time_limit, "greedy")
    _require_positive(nu0, "greedy starts with no points")
    rng = _tie_breaker(ties, seed)
    nu0 = bounds.problem.nu0
    picks = []
    with serial_blas():
        opening = list(islice(opening_picks(functions, nu0, rng), steps + 1))
        for (point, _), (_, hardest) in pairwise(opening):
            picks.append(point)
            bounds.record(value=reciprocal(hardest.offsets.min(initial=np.inf)))
        if len(picks) == steps:
            met = joined([pair for _, pair in opening[-room(functions) :]])
        else:
            met = _continue_greedily(bounds, picks, steps, rng)
        weights = np.bincount(picks, minlength=len(functions.points)) / len(picks)
        design = conclude(bounds, weights, met, steps)
    return replace(design, picks=tuple(functions.points[point] for point in picks))


def _continue_greedily(bounds: BestBounds, picks: list[int], steps: int, rng: Ties) -> Differences:
    """Add to the picks, and return the hardest differences that they met.

    The algorithm weighs each pick by ``1 / steps`` from the start. A second walk scores the picks so far as a design.
    """
    functions = bounds.functions
    nu0 = bounds.problem.nu0
    counts = np.bincount(np.array(picks, np.intp), minlength=len(functions.points))
    choosing = _walk(functions, nu0, counts / steps, steps, rng)
    scoring = choosing.scaled(steps / max(len(picks), 1))
    for _ in _rounds(bounds, steps - len(picks)):
        picks.append(point := choosing.hardest_point())
        choosing.mix(point, 1.0, 1 / steps)
        scoring.mix(point, 1 - 1 / len(picks), 1 / len(picks))
        bounds.record(value=scoring.value)
    return (choosing if len(picks) == steps else scoring).met()


def frank_wolfe(
    functions: FunctionClass,
    steps: int,
    *,
    nu0: Nu0,
    step_size: StepSize | None = None,
    ties: str = "random",
    seed: Seed = 0,
    time_limit: float | None = None,
) -> Design:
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
    ties, seed, time_limit
        As for `greedy`.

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
    bounds, steps = _begin(functions, steps, nu0, time_limit, "frank_wolfe")
    if not isinstance(functions, Linear):
        _require_positive(nu0, "Frank-Wolfe can take all the weight from a point")
    shares = _schedule((lambda t: 1 / (t + 1)) if step_size is None else step_size, steps, "line_search")
    rng = _tie_breaker(ties, seed)
    with serial_blas():
        walk = _walk(functions, bounds.problem.nu0, bounds.start(), steps, rng, looks_ahead=shares is None)
        share = 1.0
        for t in _rounds(bounds, steps):
            point = walk.hardest_point()
            if shares is not None:
                share = shares[t]
            elif share:  # a line search that has stalled would only stall again
                share = line_search(walk, point)
            walk.mix(point, 1 - share, share)
            bounds.record(value=walk.value)
        return conclude(bounds, walk.weights, walk.met(), steps)


def subgradient(
    functions: FunctionClass,
    steps: int,
    *,
    nu0: Nu0,
    step_size: StepSize | None = None,
    time_limit: float | None = None,
) -> Design:
    """Follow the hardest difference's gradient, and project back onto the weights (Algorithm 4).

    With the default step, ``1 / optimum - 1 / value <= 1.35 G / sqrt(steps)``, where G is the largest length of a
    row ``h**2 / max h**2`` less its mean: at most ``sqrt(points) / 2`` if the targets are the points.

    Parameters
    ----------
    step_size
        The Euclidean length of a step: a number in [0, 1], or a function of t = 1, 2, ...; by default it fades
        quadratically from ``sqrt(5 / steps)`` to 0. ``"printed"`` is the paper's step, the gradient of V over
        ``sqrt(t)``. That needs a positive ``nu0``, and overshoots unless ``nu0`` is large.
    time_limit
        As for `greedy`.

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
    bounds, steps = _begin(functions, steps, nu0, time_limit, "subgradient")
    lengths = _schedule(partial(_fading, steps) if step_size is None else step_size, steps, "printed")
    if lengths is None:
        _require_positive(nu0, "the printed step is infinite where V is")
    with serial_blas():
        walk = Walk(functions, bounds.problem.nu0, bounds.start(), pooled=False)
        bounds.evaluate(walk.weights, walk.hardest)
        for t in _rounds(bounds, steps):
            slope = walk.hardest.squares().sum(axis=0)
            slope = slope / (unit := slope.max() or 1.0)
            slope -= slope.mean()  # the projection ignores a constant
            if lengths is None:
                length = min(min(walk.value, 1e50) ** 2 * unit / (t + 1) ** 0.5, 1e100)
            else:
                length = lengths[t] / (np.linalg.norm(slope) or 1.0)
            walk.go(_project(walk.weights + length * slope))
            if walk.value < bounds.value:
                bounds.evaluate(walk.weights, walk.hardest)
            bounds.record(value=walk.value)
        return conclude(bounds, walk.weights, walk.met(), steps)


def _begin(
    functions: FunctionClass, steps: int, nu0: Nu0, time_limit: float | None, method: str
) -> tuple[BestBounds, int]:
    bounds = BestBounds(Problem.checked(functions, nu0=nu0).on_a_list(method), method, clock=Clock.start(time_limit))
    return bounds, checks.whole("steps", steps, most=MOST_STEPS)


def _tie_breaker(ties: str, seed: Seed) -> Ties:
    return np.random.default_rng(seed) if checks.choice("ties", ties, ("random", "first")) == "random" else None


def _rounds(bounds: BestBounds, steps: int) -> Iterator[int]:
    return takewhile(lambda t: t == 0 or not bounds.clock.expired, range(steps))


def _walk(
    functions: FunctionClass, nu0: Nu0, weights: Floats, steps: int, rng: Ties = None, *, looks_ahead: bool = False
) -> Walk:
    """Return the quickest walk that can mix in the hardest point ``steps`` times."""
    own_targets = functions.predicts_points
    if own_targets and isinstance(functions, Linear):
        return LinearWalk(functions, nu0, weights, rng)
    if own_targets and isinstance(functions, Tabular) and functions.paired and not looks_ahead:
        size, width = functions.values.shape
        pairs = size * (size - 1) // 2
        fits = pairs <= TABLE_PAIRS and size * width <= TABLE_CELLS and pairs * width * steps >= TABLE_LEAST_WORK
        # It holds plain squares, so the units must be ordinary.
        if fits and not callable(nu0) and 1e-100 < nu0 < 1e100 and 1e-50 < functions.largest_difference() < 1e50:
            from .table import TableWalk

            return TableWalk(functions, functions.values, nu0, weights, steps, rng)
    return Walk(functions, nu0, weights, rng)


def _require_positive(nu0: Nu0, reason: str) -> None:
    if not callable(nu0) and nu0 == 0:
        raise InputError(
            f"{argument('nu0')} must be positive, because {reason}. Try 1e-4 times the largest squared difference."
        )


def _schedule(step_size: Any, steps: int, rule: str) -> list[float] | None:
    """Return the size of every step, or None if ``step_size`` names the ``rule``."""
    if isinstance(step_size, str):
        checks.choice("A step_size that is not a number or a function", step_size, [rule])
        return None
    if callable(step_size):
        return [checks.number(f"step_size({t})", step_size(t), most=1) for t in range(1, steps + 1)]
    return [checks.number("step_size", step_size, most=1)] * steps


def _fading(steps: int, t: int) -> float:
    """The squares sum to 1, as do those of the textbook's constant length, but the last steps are short."""
    return (5 / steps) ** 0.5 * (1 - (t - 0.5) / steps) ** 2


def _project(vector: Floats) -> Floats:
    """Return the nearest weights: the entries less a common amount, cut off at 0."""
    vector = vector - vector.max()  # so that a huge step does not round the answer away
    amount = ((np.sort(vector)[::-1].cumsum() - 1) / np.arange(1, len(vector) + 1)).max()
    weights = np.maximum(vector - amount, 0)
    return weights / weights.sum()
