"""The front door of planning."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Nu0, Seed
from ..classes.base import FunctionClass, require_class
from ..clock import Clock
from ..criteria import Criterion
from ..problem import Problem
from ..results.plan import Plan
from .checked_limits import count_limits
from .listed import plan_on_list
from .rounding import MOST_RUNS


def plan(
    functions: FunctionClass,
    runs: int,
    *,
    noise: Any = None,
    nu0: Nu0 | None = None,
    criterion: str | Criterion = "G",
    existing: Any = None,
    max_per_point: Any = None,
    min_per_point: int | None = None,
    max_points: int | None = None,
    constraints: Sequence[Any] = (),
    time_limit: float | None = None,
    seed: Seed = 0,
) -> Plan:
    """Choose where to make a whole number of runs.

    It minimises the loss of ``total_counts / total_counts.sum()``: it rounds the optimal weights, and then moves runs
    between points. It then finds a better plan or proves that there is none, if the problem is small, or if
    ``time_limit`` is given and the class is not linear.

    Parameters
    ----------
    runs
        The number of new runs.
    noise
        The standard deviation of one observation: a number, one for each point, or a `noise.Noise`. It also sets
        the default ``nu0``.
    nu0
        As in `solve`. By default ``noise**2 / total runs``, or without ``noise``, ``1e-4 * max h**2``; but 0 for a
        linear class built from features, a formula or a model.
    criterion
        ``"G"`` is V. Linear classes also take ``"D"``, ``"A"``, ``"E"`` and ``"I"``.
    existing
        The runs already made: a count for each point, a mapping from label to count, or an earlier `Plan`. The four
        limits below count them too.
    max_per_point
        The most runs at a point: one number (1 chooses distinct points), one for each point, or a mapping.
    min_per_point
        The fewest runs at any point that is used.
    max_points
        The most distinct points.
    constraints
        `scipy.optimize.LinearConstraint` objects on the total counts, such as a budget.
    time_limit
        The most seconds to spend on a better plan or a proof. Without it, a seed gives one result.
        The search overruns it only until it has a plan with a finite loss.

    Returns
    -------
    Plan
        Its value is recomputed from the data, and its status is ``"optimal"`` only if that is proved.

    Raises
    ------
    InfeasibleError
        If it is proved that no plan keeps the limits, or that all that do have an infinite loss.
    DesignError
        If no such plan was found, but one may exist.
    Interrupted
        On Ctrl-C, once there is a plan to keep.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> parabola = fd.LinearClass(np.vander(np.linspace(-1, 1, 5), 3))
    >>> result = fd.plan(parabola, 7, criterion="D", existing={0: 2})
    >>> result.counts, result.status
    (array([1, 0, 3, 0, 3]), 'optimal')
    """
    clock = Clock.start(time_limit)
    require_class(functions)
    runs = checks.whole("runs", runs, most=MOST_RUNS)
    limits = count_limits(functions.points, runs, existing, max_per_point, max_points, constraints, min_per_point)
    problem = Problem.checked(functions, noise=noise, criterion=criterion, nu0=nu0, runs=limits.total)
    return plan_on_list(problem, limits, clock, np.random.default_rng(seed))
