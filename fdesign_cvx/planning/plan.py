"""The front door of planning."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Nu0, Seed
from ..backends.threads import serial_blas
from ..classes.base import FunctionClass, require_class
from ..clock import Clock
from ..criteria import Criterion
from ..errors import DesignError, Interrupted, NotEstimableError, argument
from ..problem import Problem
from ..results import Status
from ..results.plan import Plan
from ..solvers.bounds import BestBounds
from ..solvers.solve import run
from ..solvers.working_set import solve_by_generation
from .game_loss import GameLoss
from .limits import CountLimits, count_limits
from .linear_loss import LinearLoss
from .moves import PlanLoss
from .rounding import MOST_RUNS
from .search import PlanSearch
from .stages import find_best

RELAXATION_SHARE = 0.5  # of a time limit, for the optimal weights
BLIND = 1e12  # a search finds members that agree on the runs only up to rounding, so this V stands for infinity


def plan(
    functions: FunctionClass,
    runs: int,
    *,
    noise: Any = None,
    nu0: Nu0 | None = None,
    criterion: str | Criterion = "G",
    existing: Any = None,
    max_per_point: Any = None,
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
        The runs already made: a count for each point, a mapping from label to count, or an earlier `Plan`. The three
        limits below count them too.
    max_per_point
        The most runs at a point: one number (1 chooses distinct points), one for each point, or a mapping.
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
    limits = count_limits(functions.points, runs, existing, max_per_point, max_points, constraints)
    problem = Problem.checked(functions, noise=noise, criterion=criterion, nu0=nu0, runs=limits.total)
    relaxed = BestBounds(problem.within(limits.relaxed()), clock=clock.share(RELAXATION_SHARE))
    certified = problem.measured.certified
    with serial_blas():
        plan_loss = _relax(relaxed, limits)
        relaxed.clock = clock
        assert relaxed.weights is not None
        search = PlanSearch(plan_loss, limits, relaxed, relaxed.weights, np.random.default_rng(seed))
        try:
            proved = find_best(search)
        except KeyboardInterrupt:
            if search.value == np.inf:
                raise
            raise Interrupted(_result(search, Status.TIME_LIMIT)) from None
        if search.value >= (np.inf if certified or problem.nu0 else BLIND):
            raise _too_few(search, proved)
        unproved = Status.TIME_LIMIT if relaxed.clock.expired else Status.HEURISTIC
        return _result(search, Status.OPTIMAL if proved and certified else unproved)


def _relax(relaxed: BestBounds, limits: CountLimits) -> PlanLoss:
    """Find the optimal weights, and return the loss of plans."""
    if relaxed.problem.linear is not None:
        plan_loss = LinearLoss(relaxed.problem, limits)
        run(relaxed)
        return plan_loss
    oracle = relaxed.functions.oracle(
        relaxed.problem.nu0
    )  # one for both stages, since it may remember what it has found
    solve_by_generation(relaxed, oracle)
    assert relaxed.weights is not None
    return GameLoss(oracle, relaxed.weights)


def _too_few(search: PlanSearch, proved: bool) -> DesignError:
    limits = search.limits
    runs = f"{limits.total} runs" + (f" on {limits.max_points} points" if limits.max_points else "")
    linear = isinstance(search.plan_loss, LinearLoss)
    goal = "estimates all that is asked" if linear else "tells all the members apart"
    example = f" (the best misses {search.hardest})" if search.hardest and not linear else ""
    advice = f"{example}. Ask for more runs, relax the limits, or set {argument('nu0')} > 0."
    if proved:
        return NotEstimableError(f"No plan of {runs} within the limits {goal}{advice}")
    return DesignError(f"The search found no plan of {runs} within the limits that {goal}{advice}")


def _result(search: PlanSearch, status: Status) -> Plan:
    counts, relaxed, plan_loss = search.counts, search.relaxed, search.plan_loss
    assert counts is not None
    return Plan(
        **relaxed.settings(),
        counts=counts - search.limits.existing,
        total_counts=counts,
        weights=counts / counts.sum(),
        value=search.value,
        lower_bound=min(relaxed.lower_bound, search.value),
        standard_error=relaxed.problem.standard_error(counts / counts.sum(), search.value, counts.sum()),
        status=status,
        singular=isinstance(plan_loss, LinearLoss) and plan_loss.is_singular(counts),
        hardest=search.hardest,
    )
