"""How many runs a stated precision takes."""

from dataclasses import replace
from math import ceil, exp, inf, log
from typing import Any

from .. import checks
from ..classes.base import FunctionClass
from ..clock import Clock
from ..errors import DesignError, InfeasibleError, InputError, NotEstimableError, argument
from ..planning import plan
from ..planning.rounding import MOST_RUNS
from ..results.plan import Plan
from ..solvers.evaluate import evaluate

FIRST_RUNS = 16  # enough for most small models, and quick to plan
HOPELESS = 20_000  # runs that cannot estimate a model show that the fault is not in their number
PLAN_SHARE = 0.25  # of the time that is left, for each plan that is tried
GUESSES = 8  # by a power law, after which the bracket is simply halved or doubled
USUAL_RATE = 0.5  # errors fall as the root of the runs; but faster while runs are few, and slower beside a prior
RATES = 0.1, 3  # beyond these, a measured rate is mostly the luck of the search


def runs_needed(
    functions: FunctionClass, error: float, *, noise: Any, time_limit: float | None = None, **options: Any
) -> Plan:
    """Return the plan with the fewest runs found whose standard error is at most ``error`` at every target.

    Errors fall about as a power of the runs, so a few plans bracket the number. The search for plans may miss a
    better one, so the number is not proved to be the least.

    Parameters
    ----------
    error
        In the units of the response, or of the quantities of interest. Under a criterion that averages over a prior,
        it is the root of the mean variance; under G it is the worst over the ranges.
    noise, time_limit, options
        As for `plan`, but without ``blocks``, whose sizes fix the number of runs.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> int(fd.runs_needed(fd.catalog.polynomials(1, [-1, 0, 1]), 0.5001, noise=1).counts.sum())
    8
    """
    clock = Clock.start(time_limit)
    error = checks.number("error", error, strict=True)
    if noise is None:
        raise InputError(f"The runs needed for an {argument('error')} depend on the {argument('noise')}; give that.")
    if options.get("blocks") is not None:
        raise InputError(f"{argument('blocks')} fix the number of runs. Find it without them, and then plan with them.")

    too_few = max(options.get("min_per_point") or 1, options.get("center") or 1) - 1
    too_many: float = inf  # the fewest runs that suffice, or that the limits cannot hold
    enough = closest = None
    runs = max(FIRST_RUNS, too_few + 1)
    attempts = 0
    tried: list[tuple[float, float]] = []
    while too_many > too_few + 1 and not (enough and clock.expired):
        guess = 2.0 * runs
        try:
            found = plan(functions, runs, noise=noise, time_limit=max(PLAN_SHARE * clock.left, 0), **options)
        except DesignError as failure:
            if _is_lack_of_room(failure):
                too_many, reason = runs, failure
            elif _is_lack_of_runs(failure) and runs < HOPELESS:
                too_few, reason = runs, failure
            else:
                raise
        else:
            if found.value_is_bound:
                scored = evaluate(functions, found)
                found = replace(found, value=scored.value, standard_error=scored.standard_error, value_is_bound=False)
            if found.standard_error is None:
                raise InputError(
                    f"This {argument('criterion')} or {argument('noise')} gives no standard error to aim for."
                )
            if found.standard_error <= error:
                too_many, enough = runs, found
            else:
                too_few, closest = runs, found
            total = float(found.total_counts.sum())
            tried.append((total, found.standard_error / error))
            guess = runs + _total_needed(tried) - total
        attempts += 1
        if attempts > GUESSES:
            guess = min((too_few + too_many) / 2, max(guess, 2.0 * runs))
        if too_few >= MOST_RUNS:
            break
        runs = int(min(max(ceil(min(guess, MOST_RUNS)), too_few + 1), too_many - 1))
    if enough is not None:
        return enough
    if closest is None:
        raise reason
    raise InfeasibleError(
        f"No plan within the limits reaches {argument('error', error)}: {closest.counts.sum():,} runs, the most that "
        f"they allow, give {closest.standard_error:.4g}."
    )


def _total_needed(tried: list[tuple[float, float]]) -> float:
    """Return where a power law through the last two plans meets the aim, given their runs and errors over the aim."""
    runs, excess = tried[-1]
    if not 0 < excess < inf:
        return 2 * runs if excess else 0.0
    rate = USUAL_RATE
    earlier_runs, earlier_excess = tried[-2:][0]
    if earlier_runs != runs and 0 < earlier_excess < inf:
        measured = log(earlier_excess / excess) / log(runs / earlier_runs)
        rate = min(max(measured, RATES[0]), RATES[1]) if measured > 0 else rate
    return runs * exp(min(log(excess) / rate, log(MOST_RUNS)))


def _is_lack_of_room(failure: DesignError) -> bool:
    return type(failure) is InfeasibleError


def _is_lack_of_runs(failure: DesignError) -> bool:
    """It was proved, or the search suggests, that no plan of this size has a finite loss."""
    return type(failure) in (NotEstimableError, DesignError)
