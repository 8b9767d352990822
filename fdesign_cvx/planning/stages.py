"""The order of the work: round, exchange, and prove where that is cheap or time is given."""

from dataclasses import replace

import numpy as np

from ..arrays import Indices
from ..solvers.bounds import BestBounds
from ..solvers.solve import run
from .enumeration import prove_by_listing
from .game_loss import GameLoss
from .linear_loss import LinearLoss
from .search import PlanSearch

MANY_RUNS = 20  # for each point; beyond this, runs behave like weights
CLOSE = 1.001  # a rounding of many runs that is within this factor of the weights keeps its points
FEW_POINTS, FEW_RUNS = 15, 50  # up to here, an integer program is tried unasked
SOME_POINTS = 100  # up to here, given time, it is tried before a longer search
COVER_SECONDS = 5  # to settle whether any plan has a finite loss
LONG = 30  # given time, the search ends when this many times the default effort gains nothing


def find_best(search: PlanSearch) -> bool:
    """Leave a good plan in ``search``, and say whether it is proved to be the best."""
    limits, relaxed = search.limits, search.relaxed
    if isinstance(search.plan_loss, LinearLoss):  # its listing needs no plan to beat
        search.offer(limits.rounded(search.weights))
        if search.closed or (prove_by_listing(search) and search.counts is not None):
            return True
    _improve_rounding(search)
    if limits.runs < np.count_nonzero(search.weights) and not search.closed:
        _try_spreading(search)
    if search.counts is None:
        from .integer import any_plan

        search.improve(any_plan(limits, relaxed))
    if limits.max_points is not None and limits.total > MANY_RUNS * limits.max_points and not search.closed:
        _rebalance(search)
    if search.closed or (relaxed.functions.certified and prove_by_listing(search)):
        return True
    if isinstance(search.plan_loss, GameLoss) and relaxed.functions.certified:
        return _prove(search, search.plan_loss)
    _search_longer(search, reserve=0.0)
    return search.closed


def _improve_rounding(search: PlanSearch) -> None:
    limits, start = search.limits, search.limits.rounded(search.weights)
    if limits.total > MANY_RUNS * np.count_nonzero(start):
        search.offer(start)
        if search.value < search.relaxed.lower_bound * CLOSE:  # what is left to gain is not worth a new point
            search.limits = limits.within(start)
    search.improve(_by_determinant(search, start))
    search.limits = limits


def _try_spreading(search: PlanSearch) -> None:
    """Deal few runs along the weights. Rounding keeps the heaviest points, which may lie side by side."""
    limits, before = search.limits, search.value
    due = np.maximum(search.weights * limits.total - limits.existing, 0)
    start = limits.rounded(limits.existing + np.diff(np.rint(due.cumsum() * limits.runs / due.sum()), prepend=0))
    if search.offer(start) < before:
        search.improve(start)


def _by_determinant(search: PlanSearch, start: Indices) -> Indices:
    """Improve a start for G under D, which is smooth, far cheaper, and for weights has the same optimum."""
    plan_loss, limits = search.plan_loss, search.limits
    guide = plan_loss.smooth_equivalent() if isinstance(plan_loss, LinearLoss) else None
    if guide is None:
        return start
    guided = PlanSearch(guide, limits, replace(search.relaxed, lower_bound=0.0), search.weights, search.rng)
    guided.improve(start)
    return start if guided.counts is None else guided.counts


def _rebalance(search: PlanSearch) -> None:
    """Share the runs anew among the chosen points, which moves of a few runs do slowly."""
    whole, limits = search.relaxed, search.limits
    if search.counts is not None and search.value < np.inf and not whole.clock.expired:
        limits = limits.within(search.counts)
        run(part := BestBounds(whole.problem.within(limits.relaxed()), clock=whole.clock))
        search.improve(limits.rounded(part.design().weights), effort=0.5)


def _prove(search: PlanSearch, plan_loss: GameLoss) -> bool:
    def by_program(seconds: float) -> bool:
        from .integer import prove_by_program

        return search.closed or prove_by_program(search, plan_loss, seconds)

    clock, points = search.relaxed.clock, len(search.limits.caps)
    if search.value == np.inf and by_program(COVER_SECONDS):
        return True
    if not clock.is_limited:
        return points <= FEW_POINTS and search.limits.runs <= FEW_RUNS and by_program(np.inf)
    if points <= SOME_POINTS and by_program(clock.left / 4):
        return True
    _search_longer(search, reserve=clock.left / 2)
    return by_program(clock.left)


def _search_longer(search: PlanSearch, reserve: float) -> None:
    before = np.inf
    while search.counts is not None and search.value < before and reserve < search.relaxed.clock.left < np.inf:
        before = search.value
        search.improve(search.counts, LONG, reserve)
