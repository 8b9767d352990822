"""The order of the work: round, exchange, and prove where that is cheap or time is given."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..arrays import Indices, spread_sample
from ..solvers.bounds import BestBounds
from ..solvers.solve import run
from .enumeration import prove_by_scoring, prove_by_striking_out
from .moves import Game
from .search import PlanSearch
from .sensors.subsets import prove_by_subsets

MANY_RUNS = 20  # for each point; beyond this, runs behave like weights
CLOSE = 1.001  # a rounding of many runs that is within this factor of the weights keeps its points
SIDE_EFFORT = 0.5  # of the default, for a search from a second kind of start
COARSE_POINTS = 200  # in a first sample of many points
COARSE_PER_POINT = 10  # or this many for each point of a plan, if that is more
FINE = 3  # a sample is worth its search if there are this many times as many points
COARSE_EFFORT = 0.5
FINE_EFFORT = 0.3
FEW_POINTS = 15  # up to here, and up to `FEW_RUNS`, an integer program is tried unasked
FEW_RUNS = 50
SOME_POINTS = 100  # up to here, given time, it is tried before a longer search
EARLY_PROOF_SHARE = 1 / 4  # of the time left, for that try
LATE_PROOF_SHARE = 1 / 2  # of the time left, for the try after the longer search
COVER_SECONDS = 5  # to settle whether any plan has a finite loss
LONG_EFFORT = 30  # given time, the search ends when this many times the default effort gains nothing


def find_best(search: PlanSearch, starts: Iterable[Indices] = ()) -> bool:
    """Leave a good plan in ``search``, and say whether it is proved to be the best."""
    _offer_all(search, starts)
    proved = _search_and_prove(search)
    if search.closed:  # else the listing or the walks have come across the ties
        search.break_ties()
    return proved


def _offer_all(search: PlanSearch, plans: Iterable[Indices]) -> None:
    """Offer plans from elsewhere; one that breaks a limit is rounded to keep it."""
    for counts in plans:
        if counts.any():
            search.offer(counts if search.limits.fit(counts) else search.limits.rounded(counts / counts.sum()))


def _search_and_prove(search: PlanSearch) -> bool:
    plan_loss = search.plan_loss
    rounding = _rounding(search)
    if not search.limits.free_runs:  # `min_per_point` leaves a single plan
        search.offer(rounding)
        return True
    if not isinstance(plan_loss, Game):  # these proofs need no good plan to beat
        search.offer(rounding)
        if search.closed or (prove_by_scoring(search) and search.counts is not None):
            return True
        if plan_loss.prior is not None and prove_by_subsets(search, plan_loss.prior):
            return True
    _search_from_all_starts(search, rounding)
    if search.closed:
        return True
    if isinstance(plan_loss, Game) and search.relaxed.functions.certified:
        return prove_by_striking_out(search, plan_loss) or _prove_by_program(search, plan_loss)
    _search_longer(search, reserve=0.0)
    return search.closed


def _rounding(search: PlanSearch) -> Indices:
    """Round the weights; many runs are rounded down if that is what keeps the constraints."""
    limits = search.limits
    counts = limits.rounded(search.weights)
    if limits.hold_for(counts) or limits.limits_support or limits.total <= MANY_RUNS * np.count_nonzero(counts):
        return counts
    mended = limits.within(counts).rounded_down(search.weights)
    return mended if limits.fit(mended) and limits.hold_for(mended) else counts


def _search_from_all_starts(search: PlanSearch, rounding: Indices) -> None:
    limits = search.limits
    plan_loss = search.plan_loss
    if plan_loss.starts_greedily:
        _offer_all(search, plan_loss.greedy_plans)
        _improve_coarse_to_fine(search, rounding if search.counts is None else search.counts)
    else:
        effort = 1.0
        if search.counts is not None and (search.counts != rounding).any():  # a given start is better
            search.improve(search.counts, SIDE_EFFORT)
            effort -= SIDE_EFFORT
        _improve_rounding(search, rounding, effort)
        _try_greedy_plans(search)
    if limits.runs < np.count_nonzero(search.weights) and not search.closed:
        _try_spreading(search)
    if limits.min_per_point > 1 and not search.closed:
        _try_more_points(search, rounding)
    if search.counts is None:
        from .integer import any_plan

        search.improve(any_plan(limits, search.relaxed))
    if limits.limits_support and not search.closed:
        _rebalance(search)


def _improve_coarse_to_fine(search: PlanSearch, start: Indices) -> None:
    """Search a sample of many points first. Among them all, the best moves are tiny steps that lead nowhere new."""
    limits = search.limits
    open_points = limits.caps.nonzero()[0]
    size = max(COARSE_POINTS, COARSE_PER_POINT * limits.most_points)
    if len(open_points) < FINE * size:
        _improve_rounding(search, start)
        return
    sample = start.copy()
    sample[open_points[spread_sample(len(open_points), size)]] = 1
    search.limits = replace(limits, caps=limits.caps * (sample > 0))
    search.improve(start, COARSE_EFFORT)
    search.limits = limits
    search.improve(start if search.counts is None else search.counts, FINE_EFFORT)


def _improve_rounding(search: PlanSearch, start: Indices, effort: float = 1.0) -> None:
    limits = search.limits
    has_many_runs = limits.total > MANY_RUNS * np.count_nonzero(start)
    if has_many_runs:
        search.offer(start)
        if search.value < search.relaxed.lower_bound * CLOSE:  # what is left to gain is not worth a new point
            search.limits = limits.within(start)
    # Under constraints the two optima differ, and many runs would have to walk there and back one at a time.
    if not (has_many_runs and len(limits.bound)):
        start = _by_smooth_equivalent(search, start)
    search.improve(start, effort)
    search.limits = limits


def _by_smooth_equivalent(search: PlanSearch, start: Indices) -> Indices:
    """Improve a start for G under D, which is smooth, far cheaper, and for weights has the same optimum."""
    guide = search.plan_loss.smooth_equivalent()
    if guide is None:
        return start
    guided = PlanSearch(guide, search.limits, replace(search.relaxed, lower_bound=0.0), search.weights, search.rng)
    guided.improve(start)
    return start if guided.counts is None else guided.counts


def _try_greedy_plans(search: PlanSearch) -> None:
    before = search.value
    if not search.closed:
        _offer_all(search, search.plan_loss.greedy_plans)
    if search.counts is not None and search.value < before:
        search.improve(search.counts, SIDE_EFFORT)


def _try_spreading(search: PlanSearch) -> None:
    start = search.limits.dealt(search.weights)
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
