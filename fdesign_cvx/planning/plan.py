"""The front door of planning."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Nu0, Seed
from ..backends.threads import serial_blas
from ..classes.linear.linear_class import LinearClass
from ..classes.oracle import FunctionClass, checked_problem
from ..errors import DesignError, Interrupted, NotEstimableError
from ..results import Status
from ..results.plan import Plan
from ..solvers.search import Search
from ..solvers.solve import run
from ..solvers.working_set import solve_by_generation
from .exchange import Exchange
from .game_moves import GameObjective
from .linear_objective import LinearObjective
from .moves import Objective
from .rounding import MOST_RUNS
from .rules import Rules, make_rules
from .stages import find_best

BLIND = 1e12  # a search finds members that agree on the runs only up to rounding, so this V stands for infinity


def plan(
    functions: FunctionClass,
    runs: int,
    *,
    noise: float | None = None,
    nu0: Nu0 | None = None,
    criterion: str = "G",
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
        The standard deviation of one observation. It only sets the default ``nu0``.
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
    checked_problem(functions, 0.0 if nu0 is None else nu0, criterion)
    runs = checks.whole("runs", runs, most=MOST_RUNS)
    noise = None if noise is None else checks.number("noise", noise)
    seconds = np.inf if time_limit is None else checks.number("time_limit", time_limit)
    rules = make_rules(functions.points, runs, existing, max_per_point, max_points, constraints)
    nu0 = checked_problem(functions, functions.default_nu0(noise, rules.total) if nu0 is None else nu0, criterion)
    relaxed = Search(functions, nu0, "auto", criterion, rules.relaxed(), time_limit=seconds / 2)
    with serial_blas():
        objective = _relax(relaxed, rules)
        relaxed.time_limit = seconds
        assert relaxed.weights is not None
        exchange = Exchange(objective, rules, relaxed, relaxed.weights, np.random.default_rng(seed))
        try:
            proved = find_best(exchange)
        except KeyboardInterrupt:
            if exchange.value == np.inf:
                raise
            raise Interrupted(_result(exchange, Status.TIME_LIMIT)) from None
        if exchange.value >= (np.inf if functions.certified or nu0 else BLIND):
            raise _too_few(exchange, proved)
        unproved = Status.TIME_LIMIT if relaxed.seconds_left <= 0 else Status.HEURISTIC
        return _result(exchange, Status.OPTIMAL if proved and functions.certified else unproved)


def _relax(relaxed: Search, rules: Rules) -> Objective:
    """Find the optimal weights, and return the loss of plans."""
    if isinstance(relaxed.functions, LinearClass):
        objective = LinearObjective(relaxed.functions, relaxed.nu0, relaxed.criterion, rules)
        run(relaxed)
        return objective
    oracle = relaxed.functions.oracle(relaxed.nu0)  # one for both stages, since it may remember what it has found
    solve_by_generation(relaxed, oracle)
    assert relaxed.weights is not None
    return GameObjective(oracle, relaxed.weights)


def _too_few(exchange: Exchange, proved: bool) -> DesignError:
    rules = exchange.rules
    runs = f"{rules.total} runs" + (f" on {rules.max_points} points" if rules.max_points else "")
    linear = isinstance(exchange.objective, LinearObjective)
    goal = "estimates all that is asked" if linear else "tells all the members apart"
    example = f" (the best misses {exchange.hardest})" if exchange.hardest and not linear else ""
    advice = f"{example}. Ask for more runs, relax the limits, or set nu0 > 0."
    if proved:
        return NotEstimableError(f"No plan of {runs} within the limits {goal}{advice}")
    return DesignError(f"The search found no plan of {runs} within the limits that {goal}{advice}")


def _result(exchange: Exchange, status: Status) -> Plan:
    counts, relaxed, objective = exchange.counts, exchange.relaxed, exchange.objective
    assert counts is not None
    return Plan(
        **relaxed.settings(),
        counts=counts - exchange.rules.existing,
        total_counts=counts,
        weights=counts / counts.sum(),
        value=exchange.value,
        lower_bound=min(relaxed.lower_bound, exchange.value),
        status=status,
        singular=isinstance(objective, LinearObjective) and objective.shortfall(counts, "D") > 0,
        hardest=exchange.hardest,
    )
