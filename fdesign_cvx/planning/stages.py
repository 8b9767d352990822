"""The order of the work: round, exchange, and prove where that is cheap or time is given."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..arrays import Indices
from ..solvers.bounds import BestBounds
from ..solvers.solve import run
from .enumeration import prove_by_scoring, prove_by_striking_out
from .moves import Game
from .search import PlanSearch

MANY_RUNS = 20  # for each point; beyond this, runs behave like weights
CLOSE = 1.001  # a rounding of many runs that is within this factor of the weights keeps its points
SIDE_EFFORT = 0.5  # of the default, for a search from a second kind of start
FEW_POINTS = 15  # up to here, and up to `FEW_RUNS`, an integer program is tried unasked
FEW_RUNS = 50
SOME_POINTS = 100  # up to here, given time, it is tried before a longer search
EARLY_PROOF_SHARE = 1 / 4  # of the time left, for that try
LATE_PROOF_SHARE = 1 / 2  # of the time left, for the try after the longer search
COVER_SECONDS = 5  # to settle whether any plan has a finite loss
LONG_EFFORT = 30  # given time, the search ends when this many times the default effort gains nothing


def find_best(search: PlanSearch, starts: Iterable[Indices] = ()) -> bool:
    """Leave a good plan in ``search``, and say whether it is proved to be the best."""
    limits = search.limits
    for start in (*starts, *search.plan_loss.greedy_plans(limits)):
        search.offer(start if limits.fit(start) else limits.rounded(start / start.sum()))
    proved = _search_and_prove(search)
    search.break_ties()
    return proved


def _search_and_prove(search: PlanSearch) -> bool:
    plan_loss = search.plan_loss
    rounding = search.limits.rounded(search.weights)
    if not isinstance(plan_loss, Game):  # its proof needs no good plan to beat
        search.offer(rounding)
        if search.closed or (prove_by_scoring(search) and search.counts is not None):
            return True
    _search_from_all_starts(search, rounding)
    if search.closed:
        return True
    if isinstance(plan_loss, Game) and search.relaxed.functions.certified:
        return prove_by_striking_out(search, plan_loss) or _prove_by_program(search, plan_loss)
    _search_longer(search, reserve=0.0)
    return search.closed


def _search_from_all_starts(search: PlanSearch, rounding: Indices) -> None:
    limits = search.limits
    given = search.counts
    if given is not None and (given != rounding).any():
        search.improve(given, SIDE_EFFORT)
    _improve_rounding(search, rounding)
    if limits.runs < np.count_nonzero(search.weights) and not search.closed:
        _try_spreading(search)
    if limits.min_per_point > 1 and not search.closed:
        _try_more_points(search, rounding)
    if search.counts is None:
        from .integer import any_plan

        search.improve(any_plan(limits, search.relaxed))
    if limits.limits_support and not search.closed:
        _rebalance(search)


def _improve_rounding(search: PlanSearch, start: Indices) -> None:
    limits = search.limits
    if limits.total > MANY_RUNS * np.count_nonzero(start):
        search.offer(start)
        if search.value < search.relaxed.lower_bound * CLOSE:  # what is left to gain is not worth a new point
            search.limits = limits.within(start)
    search.improve(_by_smooth_equivalent(search, start))
    search.limits = limits


def _by_smooth_equivalent(search: PlanSearch, start: Indices) -> Indices:
    """Improve a start for G under D, which is smooth, far cheaper, and for weights has the same optimum."""
    guide = search.plan_loss.smooth_equivalent()
    if guide is None:
        return start
    guided = PlanSearch(guide, search.limits, replace(search.relaxed, lower_bound=0.0), search.weights, search.rng)
    guided.improve(start)
    return start if guided.counts is None else guided.counts


def _try_spreading(search: PlanSearch) -> None:
    """Deal few runs along the weights. Rounding keeps the heaviest points, which may lie side by side."""
    limits = search.limits
    due = np.maximum(search.weights * limits.total - limits.existing, 0)
    dealt = np.diff(np.rint(due.cumsum() * limits.runs / due.sum()), prepend=0)
    start = limits.rounded(limits.existing + dealt)
    before = search.value
    if search.offer(start) < before:
        search.improve(start)


def _try_more_points(search: PlanSearch, rounding: Indices) -> None:
    """Give the light points their `min_per_point` too. The loss may need them, and moves seldom open several."""
    start = search.limits.rounded(search.weights, int(np.count_nonzero(search.weights)))
    if (start != rounding).any():
        search.improve(start, SIDE_EFFORT)


def _rebalance(search: PlanSearch) -> None:
    """Share many runs anew among the chosen points, which moves of a few runs do slowly."""
    counts = search.counts
    clock = search.relaxed.clock
    if counts is None or search.value == np.inf or clock.expired:
        return
    if search.limits.total > MANY_RUNS * np.count_nonzero(counts):
        limits = search.limits.on_support(counts)
        part = BestBounds(search.relaxed.problem.within(limits.relaxed()), clock=clock)
        run(part)
        search.improve(limits.rounded(part.design().weights), SIDE_EFFORT)


def _prove_by_program(search: PlanSearch, game: Game) -> bool:
    def proved_within(seconds: float) -> bool:
        from .integer import prove_by_program

        return search.closed or prove_by_program(search, game, seconds)

    clock = search.relaxed.clock
    points = len(search.limits.caps)
    if search.value == np.inf and proved_within(COVER_SECONDS):
        return True
    if not clock.is_limited:
        return points <= FEW_POINTS and search.limits.runs <= FEW_RUNS and proved_within(np.inf)
    if points <= SOME_POINTS and proved_within(EARLY_PROOF_SHARE * clock.left):
        return True
    _search_longer(search, reserve=LATE_PROOF_SHARE * clock.left)
    return proved_within(clock.left)


def _search_longer(search: PlanSearch, reserve: float) -> None:
    before = np.inf
    while search.counts is not None and search.value < before and reserve < search.relaxed.clock.left < np.inf:
        before = search.value
        search.improve(search.counts, LONG_EFFORT, reserve)
