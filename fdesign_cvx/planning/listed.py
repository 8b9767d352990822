"""Planning on a list of points: find the optimal weights, search among plans, and report the best."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from ..arrays import Floats, Indices
from ..backends.threads import serial_blas
from ..classes.cutoff import cut_off_at
from ..classes.oracle import Oracle, OutOfTime
from ..clock import Clock
from ..criteria.scenario_class import ScenarioClass
from ..errors import DesignError, Interrupted, NotEstimableError, argument
from ..problem import Problem
from ..results import Status
from ..results.plan import Plan
from ..solvers.bounds import BestBounds
from ..solvers.evaluate import scorer
from ..solvers.scenarios import PILOT_SHARE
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

PILOT_POINTS = 1000  # from here on the first plan takes seconds, so Ctrl-C should find a cheaper one waiting
RELAXATION_SHARE = 0.5  # of a time limit, for the optimal weights
SEARCHED_INFINITY = 1e12  # a search finds members that agree on the runs only up to rounding, so V stays finite


def plan_on_list(
    problem: Problem,
    limits: CountLimits,
    clock: Clock,
    rng: np.random.Generator,
    starts: Iterable[Indices] = (),
    tie_break: TieBreak | None = None,
    cutoff: Clock | None = None,
) -> Plan:
    """Return the best plan that is found within the limits.

    Parameters
    ----------
    starts
        Plans to try first, as total counts. One that breaks a limit is rounded to keep it.
    tie_break
        Of plans with the same loss, the one for which this is least is kept; by default the earliest.
    cutoff
        Once it has expired, the scoring of a plan is given up. If no plan has been scored, the value is a bound.
    """
    cutoff = cutoff or Clock()
    relaxed = BestBounds(problem.within(limits.relaxed()), clock=clock.share(RELAXATION_SHARE))
    certified = problem.measured.certified
    oracle = search = pilot = None
    with serial_blas():
        try:
            may_be_stopped = cutoff.is_limited or len(limits.caps) >= PILOT_POINTS
            pilot = _pilot_plan(problem, limits, clock, rng) if may_be_stopped else None
            if problem.linear is None and not isinstance(problem.measured, ScenarioClass):
                oracle = problem.measured.oracle(problem.nu0)  # one for all stages: it may remember what it has found
            with cut_off_at(Clock() if pilot is None else cutoff):
                plan_loss = _plan_loss(relaxed, limits) if oracle is None else _game(relaxed, oracle, clock, cutoff)
                relaxed.clock = clock
                search = PlanSearch(plan_loss, limits, relaxed, _best_weights(relaxed), rng, tie_break)
                proved = find_best(search, chain([] if pilot is None else [pilot], starts))
        except OutOfTime:
            kept = _best_so_far(search) or _unscored(relaxed, limits, oracle, pilot)
            return kept or plan_on_list(problem, limits, clock, rng, starts, tie_break)  # again, with no cutoff
        except KeyboardInterrupt as stop:
            if isinstance(stop, Interrupted):  # the pilot's plan stands, but its value is another problem's
                pilot = stop.design.total_counts
            kept = _best_so_far(search) or _unscored(relaxed, limits, oracle, pilot)
            if kept is None:
                raise
            raise Interrupted(kept) from None
        if search.value >= (np.inf if certified or problem.nu0 or oracle is None else SEARCHED_INFINITY):
            raise _too_few(search, proved)
        unproved = Status.TIME_LIMIT if clock.expired else Status.HEURISTIC
        return _result(search, Status.OPTIMAL if proved and certified else unproved)


def _pilot_plan(problem: Problem, limits: CountLimits, clock: Clock, rng: np.random.Generator) -> Indices | None:
    """Return the total counts that suit a cheaper problem, if there is one."""
    if (pilot := problem.pilot()) is None:
        return None
    with suppress(DesignError):  # the problem itself will say what is wrong with it
        return plan_on_list(pilot, limits, clock.share(PILOT_SHARE), rng).total_counts
    return None


def _plan_loss(relaxed: BestBounds, limits: CountLimits) -> PlanLoss:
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
    scenario_loss = ScenarioPlanLoss(problem, limits)
    run(relaxed)
    return scenario_loss


def _game(relaxed: BestBounds, oracle: Oracle, clock: Clock, cutoff: Clock) -> GameLoss:
    """Do the same for a class that has only an oracle."""
    oracle.clock = relaxed.clock
    oracle.cutoff = relaxed.clock.with_grace() if cutoff.is_limited else cutoff
    with suppress(OutOfTime):
        solve_by_generation(relaxed, oracle)
    oracle.clock = clock
    oracle.cutoff = cutoff if oracle.nu0 else Clock()  # with no nu0, only a whole search shows that a loss is finite
    return GameLoss(oracle, _best_weights(relaxed), cutoff)


def _best_weights(relaxed: BestBounds) -> Floats:
    return relaxed.start() if relaxed.weights is None else relaxed.weights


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
    return replace(
        _plan(search.relaxed, search.limits, counts, search.value, status),
        standard_error=search.relaxed.problem.on_new_cases(_standard_error(search, counts), counts),
        singular=search.plan_loss.is_singular(counts),
        hardest=search.hardest,
    )


def _best_so_far(search: PlanSearch | None) -> Plan | None:
    """Return the plan of a search that was stopped, if it has scored one with a finite loss."""
    return _result(search, Status.TIME_LIMIT) if search is not None and search.value < np.inf else None


def _unscored(relaxed: BestBounds, limits: CountLimits, oracle: Oracle | None, pilot: Indices | None) -> Plan | None:
    """Return the pilot's plan, or a rounding whose loss is known to be finite, with a bound in place of its value."""
    problem = relaxed.problem
    if pilot is not None:
        return replace(_plan(relaxed, limits, pilot, np.inf, Status.TIME_LIMIT), value_is_bound=True)
    if not limits.hold_for(counts := limits.dealt(_best_weights(relaxed))):
        return None
    weights = counts / limits.total
    if oracle is not None:
        value = oracle.ceiling(weights) if problem.measured.certified else np.inf
    else:
        value = np.inf if problem.linear is None else scorer(problem)(weights)
    if value == np.inf:
        return None
    plan = _plan(relaxed, limits, counts, value, Status.TIME_LIMIT)
    error = problem.on_new_cases(problem.standard_error(weights, value, limits.total), counts)
    return replace(plan, value_is_bound=oracle is not None, standard_error=error)


def _plan(relaxed: BestBounds, limits: CountLimits, counts: Indices, value: float, status: Status) -> Plan:
    return Plan(
        **relaxed.settings(),
        counts=counts - limits.existing,
        total_counts=counts,
        weights=counts / counts.sum(),
        value=value,
        lower_bound=min(relaxed.lower_bound, value),
        status=status,
    )


def _standard_error(search: PlanSearch, counts: Indices) -> float | None:
    problem = search.relaxed.problem
    runs = int(counts.sum())
    if problem.noise is not None and problem.noise.scale:
        largest = search.plan_loss.largest_variance(counts)
        if largest is not None:
            return float(problem.noise.scale * np.sqrt(largest / runs))
    return problem.standard_error(counts / runs, search.value, runs)
