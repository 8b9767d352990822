"""Planning on a list of points: find the optimal weights, search among plans, and report the best."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Indices
from ..backends.threads import serial_blas
from ..clock import Clock
from ..criteria.scenario_class import ScenarioClass
from ..errors import DesignError, Interrupted, NotEstimableError, argument
from ..problem import Problem
from ..results import Status
from ..results.plan import Plan
from ..solvers.bounds import BestBounds
from ..solvers.solve import run
from ..solvers.working_set import solve_by_generation
from .game_loss import GameLoss
from .limits import CountLimits
from .linear_loss import LinearLoss
from .moves import Game, PlanLoss
from .scenario_loss import ScenarioPlanLoss
from .search import PlanSearch, TieBreak
from .sensors.bound import relax
from .sensors.loss import SensorLoss, has_few_sensors
from .sensors.prior import prior_of
from .stages import find_best

RELAXATION_SHARE = 0.5  # of a time limit, for the optimal weights
SEARCHED_INFINITY = 1e12  # a search finds members that agree on the runs only up to rounding, so V stays finite


def plan_on_list(
    problem: Problem,
    limits: CountLimits,
    clock: Clock,
    rng: np.random.Generator,
    starts: Iterable[Indices] = (),
    tie_break: TieBreak | None = None,
) -> Plan:
    """Return the best plan that is found within the limits.

    Parameters
    ----------
    starts
        Plans to try first, as total counts. One that breaks a limit is rounded to keep it.
    tie_break
        Of plans with the same loss, the one for which this is least is kept; by default the earliest.
    """
    relaxed = BestBounds(problem.within(limits.relaxed()), clock=clock.share(RELAXATION_SHARE))
    certified = problem.measured.certified
    with serial_blas():
        plan_loss = _plan_loss(relaxed, limits, clock)
        relaxed.clock = clock
        assert relaxed.weights is not None
        search = PlanSearch(plan_loss, limits, relaxed, relaxed.weights, rng, tie_break)
        try:
            proved = find_best(search, starts)
        except KeyboardInterrupt:
            if search.value == np.inf:
                raise
            raise Interrupted(_result(search, Status.TIME_LIMIT)) from None
        if search.value >= (
            np.inf if certified or problem.nu0 or not isinstance(plan_loss, Game) else SEARCHED_INFINITY
        ):
            raise _too_few(search, proved)
        unproved = Status.TIME_LIMIT if clock.expired else Status.HEURISTIC
        return _result(search, Status.OPTIMAL if proved and certified else unproved)


def _plan_loss(relaxed: BestBounds, limits: CountLimits, clock: Clock) -> PlanLoss:
    """Leave good weights and a lower bound in ``relaxed``, and return the loss of plans."""
    problem = relaxed.problem
    if problem.linear is not None:
        prior = prior_of(problem, limits)
        if prior is not None and has_few_sensors(prior):
            sensor_loss = SensorLoss(problem, prior)
            relax(relaxed, sensor_loss)
            return sensor_loss
        plan_loss = LinearLoss(problem, limits, prior)
        run(relaxed)
        return plan_loss
    if isinstance(problem.measured, ScenarioClass):
        scenario_loss = ScenarioPlanLoss(problem, limits)
        run(relaxed)
        return scenario_loss
    oracle = problem.measured.oracle(problem.nu0)  # one for both stages, since it may remember what it has found
    oracle.clock = relaxed.clock
    solve_by_generation(relaxed, oracle)
    oracle.clock = clock
    assert relaxed.weights is not None
    return GameLoss(oracle, relaxed.weights)


def _too_few(search: PlanSearch, proved: bool) -> DesignError:
    limits = search.limits
    runs = f"{limits.total} runs" + (f" on {limits.most_points} points" if limits.limits_support else "")
    goal = search.plan_loss.goal
    example = f" (the best misses {search.hardest})" if search.hardest and isinstance(search.plan_loss, Game) else ""
    advice = f"{example}. Ask for more runs, relax the limits, or set {argument('nu0')} > 0."
    if proved:
        return NotEstimableError(f"No plan of {runs} within the limits {goal}{advice}")
    return DesignError(f"The search found no plan of {runs} within the limits that {goal}{advice}")


def _result(search: PlanSearch, status: Status) -> Plan:
    counts = search.counts
    assert counts is not None
    return Plan(
        **search.relaxed.settings(),
        counts=counts - search.limits.existing,
        total_counts=counts,
        weights=counts / counts.sum(),
        value=search.value,
        lower_bound=min(search.relaxed.lower_bound, search.value),
        standard_error=_standard_error(search, counts),
        status=status,
        singular=search.plan_loss.is_singular(counts),
        hardest=search.hardest,
    )


def _standard_error(search: PlanSearch, counts: Indices) -> float | None:
    problem = search.relaxed.problem
    runs = int(counts.sum())
    if problem.noise is not None and problem.noise.scale:
        largest = search.plan_loss.largest_variance(counts)
        if largest is not None:
            return float(problem.noise.scale * np.sqrt(largest / runs))
    return problem.standard_error(counts / runs, search.value, runs)
