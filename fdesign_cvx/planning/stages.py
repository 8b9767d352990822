"""The order of the work: round, exchange, and prove where that is cheap or time is given."""

from dataclasses import replace

import numpy as np

from ..arrays import Indices
from ..solvers.search import Search
from ..solvers.solve import run
from .enumeration import prove_by_listing
from .exchange import Exchange
from .game_moves import GameObjective
from .linear_objective import LinearObjective

MANY_RUNS = 20  # for each point; beyond this, runs behave like weights
CLOSE = 1.001  # a rounding of many runs that is within this factor of the weights keeps its points
FEW_POINTS, FEW_RUNS = 15, 50  # up to here, an integer program is tried unasked
SOME_POINTS = 100  # up to here, given time, it is tried before a longer search
COVER_SECONDS = 5  # to settle whether any plan has a finite loss
LONG = 30  # given time, the search ends when this many times the default effort gains nothing


def find_best(exchange: Exchange) -> bool:
    """Leave a good plan in ``exchange``, and say whether it is proved to be the best."""
    rules, relaxed = exchange.rules, exchange.relaxed
    if isinstance(exchange.objective, LinearObjective):  # its listing needs no plan to beat
        exchange.offer(rules.rounded(exchange.weights))
        if exchange.closed or (prove_by_listing(exchange) and exchange.counts is not None):
            return True
    _improve_rounding(exchange)
    if rules.runs < np.count_nonzero(exchange.weights) and not exchange.closed:
        _try_spreading(exchange)
    if exchange.counts is None:
        from .integer import any_plan

        exchange.improve(any_plan(rules, relaxed))
    if rules.max_points is not None and rules.total > MANY_RUNS * rules.max_points and not exchange.closed:
        _rebalance(exchange)
    if exchange.closed or (relaxed.functions.certified and prove_by_listing(exchange)):
        return True
    if isinstance(exchange.objective, GameObjective) and relaxed.functions.certified:
        return _prove(exchange, exchange.objective)
    _search_longer(exchange, reserve=0.0)
    return exchange.closed


def _improve_rounding(exchange: Exchange) -> None:
    rules, start = exchange.rules, exchange.rules.rounded(exchange.weights)
    if rules.total > MANY_RUNS * np.count_nonzero(start):
        exchange.offer(start)
        if exchange.value < exchange.relaxed.lower_bound * CLOSE:  # what is left to gain is not worth a new point
            exchange.rules = rules.within(start)
    exchange.improve(_by_determinant(exchange, start))
    exchange.rules = rules


def _try_spreading(exchange: Exchange) -> None:
    """Deal few runs along the weights. Rounding keeps the heaviest points, which may lie side by side."""
    rules, before = exchange.rules, exchange.value
    due = np.maximum(exchange.weights * rules.total - rules.existing, 0)
    start = rules.rounded(rules.existing + np.diff(np.rint(due.cumsum() * rules.runs / due.sum()), prepend=0))
    if exchange.offer(start) < before:
        exchange.improve(start)


def _by_determinant(exchange: Exchange, start: Indices) -> Indices:
    """Improve a start for G under D, which is smooth, far cheaper, and for weights has the same optimum."""
    objective, rules = exchange.objective, exchange.rules
    guide = objective.under_d() if isinstance(objective, LinearObjective) else None
    if guide is None:
        return start
    search = Exchange(guide, rules, replace(exchange.relaxed, lower_bound=0.0), exchange.weights, exchange.rng)
    search.improve(start)
    return start if search.counts is None else search.counts


def _rebalance(exchange: Exchange) -> None:
    """Share the runs anew among the chosen points, which moves of a few runs do slowly."""
    whole, rules, seconds = exchange.relaxed, exchange.rules, exchange.relaxed.seconds_left
    if exchange.counts is not None and exchange.value < np.inf and seconds > 0:
        rules = rules.within(exchange.counts)
        run(part := Search(whole.functions, whole.nu0, "auto", whole.criterion, rules.relaxed(), time_limit=seconds))
        exchange.improve(rules.rounded(part.design().weights), effort=0.5)


def _prove(exchange: Exchange, objective: GameObjective) -> bool:
    def by_program(seconds: float) -> bool:
        from .integer import prove_by_program

        return exchange.closed or prove_by_program(exchange, objective, seconds)

    clock, points = exchange.relaxed, len(exchange.rules.caps)
    if exchange.value == np.inf and by_program(COVER_SECONDS):
        return True
    if clock.time_limit == np.inf:
        return points <= FEW_POINTS and exchange.rules.runs <= FEW_RUNS and by_program(np.inf)
    if points <= SOME_POINTS and by_program(clock.seconds_left / 4):
        return True
    _search_longer(exchange, reserve=clock.seconds_left / 2)
    return by_program(clock.seconds_left)


def _search_longer(exchange: Exchange, reserve: float) -> None:
    before = np.inf
    while exchange.counts is not None and exchange.value < before and reserve < exchange.relaxed.seconds_left < np.inf:
        before = exchange.value
        exchange.improve(exchange.counts, LONG, reserve)
