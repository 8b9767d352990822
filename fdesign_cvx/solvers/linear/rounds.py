"""The outer loops: optimise on a few points and targets, evaluate on all of them, and exchange.

A *working set* holds the weights that one interior-point solve moves. Where the points are very many, a *pool* of some
thousands stands in for them, so that whole runs of working sets need only one pass over them all.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, promising, smallest, spread_sample, support_of, union
from .exchange import exchanged
from .program import COLD, Program, ScoredSolution, Solution, relative_gap, warm_recentring
from .screen import Screen
from .sieve import sieved
from .thinning import thinned

POOL = 3000  # points, or targets, in a pool
LEAST_POOLS = 10  # points that would fill fewer pools are solved as they are
SOLVE_PASSES = 10  # times rank**2: the points whose passes cost as much as a first-order solve
ROUGH = 0.2  # the gap sought on the first pool, whose solution only guides the next and is not thinned
FAIR = 0.03  # and on the second, which seldom holds all the points that count
NEAR = 1e-3  # below this gap, the points in use are likely the last
FINAL_MARGIN = 100  # the last solve is this much finer than the tolerance, which shows which weights tend to zero
ROUGH_MARGIN = 3  # the same, where nothing will be thinned
GAP_REDUCTION = 30  # what a round aims for while the gap is wide
SMALL = 30  # points that a working set would soon hold, and so many more for each feature:
SMALL_PER_RANK = 3
LACKING = 5  # a gap this many times what a round aimed for shows that its working set lacked many points
SIEVED = 2.0  # times rank**1.5: the points that the sieve keeps, about twice the usual support
SIEVED_RANK = 8  # with fewer features, the first rounds cost less than the sieve
LEAST_MAXIMUM_RECENTRING = 0.01  # from a warmer start, new targets take many steps to gain their shares
PROGRESS = 0.999  # a gap must shrink by this factor to count
PATIENCE = 8  # rounds in which the gap may fail to shrink, once it is below ROUNDING_GAP; twice as many before
ROUNDING_GAP = 1e-4  # from here on, a stall is likelier due to rounding than to a missing point


class _Effort(NamedTuple):
    """How cold a round starts, and the gap that it aims for on its working set."""

    recentring: float
    tol: float


ALL_AT_ONCE = 0.9  # the recentring of a problem so small that every point is in from the start
FIRST_LOOK = _Effort(recentring=0.01, tol=np.inf)  # a larger one only scores its start, to choose a working set


class _Goal(NamedTuple):
    """The gap to reach, whether the solution is only a guide, and whether the start is only a guess."""

    tol: float
    is_rough: bool = False
    is_cold: bool = True


def rounds(program: Program, weights: Floats, targets: Indices, tol: float) -> Iterator[ScoredSolution]:
    """Yield a scored solution for each round from a feasible start; the last is sparse, if time allows."""
    whitened = program.whitened
    tol = min(tol, ROUGH / 4)
    length = max(len(weights), len(whitened.targets) if program.picks_targets else 0)
    # A pass costs rank**2 for each point; a solve about rank**6 by Newton's method, and far less by first-order ones.
    solve_length = SOLVE_PASSES * whitened.rank**2 if program.is_plain else whitened.rank**4 / 2
    pass_dominates = length > max(LEAST_POOLS * POOL, solve_length)
    if pass_dominates and len(support_of(weights)) < POOL:
        return _on_pools(program, weights, targets, tol)
    return _on_working_sets(program, weights, targets, _Goal(tol))


def _on_pools(program: Program, start: Floats, targets: Indices, tol: float) -> Iterator[ScoredSolution]:
    """Solve on the points that scored best in the last pass; a few passes are then enough."""
    weights = start
    anchors = support_of(start)
    pool = union(spread_sample(len(start), POOL), anchors)
    target_pool = spread_sample(len(program.whitened.targets), POOL)
    screen = Screen(program.whitened) if program.limits is None else None
    goals = [_Goal(ROUGH, is_rough=True)] + [_Goal(FAIR, is_rough=True)] * _sieves(program)
    stall = _Stall()
    for number, goal in enumerate(chain(goals, repeat(_Goal(tol, is_cold=False)))):
        target_pool = union(target_pool, targets)
        solution = _solve_on_pool(program, start if goal.is_cold else weights, targets, pool, target_pool, goal)
        if solution is None:
            return
        scored = program.evaluate(solution, screen)
        yield scored
        stall.record(scored.gap)
        if (scored.gap <= tol and not goal.is_rough) or stall.is_hopeless or not program.has_time():
            return
        weights = solution.weights
        targets = solution.targets
        # Points and targets that mattered once stay, so the rounds cannot cycle. The first pool was only a sample.
        pool = pool if number else union(anchors, pool[weights[pool] > 0])
        best = promising(scored.scores, POOL)
        pool = union(pool, best if screen is None else screen.points(best))
        if program.picks_targets:
            target_pool = union(target_pool, promising(scored.variances, POOL))


def _solve_on_pool(
    program: Program, weights: Floats, targets: Indices, pool: Indices, target_pool: Indices, goal: _Goal
) -> Solution | None:
    """Solve on the pools, and return the solution with its positions among all the points and targets."""
    part = program.part(pool, target_pool)
    inner_rounds = _on_working_sets(part, weights[pool], np.searchsorted(target_pool, targets), goal)
    if not (last := deque(inner_rounds, maxlen=1)):
        return None
    solution = last.pop().solution
    weights = np.zeros(len(weights))
    support = support_of(solution.weights)
    weights[pool[support]] = solution.weights[support]  # memory that is not written to costs nothing
    targets = (pool if program.g_equals_d else target_pool)[solution.targets]
    return solution._replace(weights=weights, columns=pool[solution.columns], targets=targets)


def _on_working_sets(program: Program, weights: Floats, targets: Indices, goal: _Goal) -> Iterator[ScoredSolution]:
    """Solve on the points in use and a batch of others, ever more accurately."""
    is_loose = goal.is_rough and program.limits is None
    final_tol = goal.tol / ROUGH_MARGIN if is_loose else min(goal.tol, NEAR) / FINAL_MARGIN
    is_small = len(weights) <= SMALL + SMALL_PER_RANK * program.whitened.rank
    effort = _Effort(ALL_AT_ONCE, final_tol) if is_small else FIRST_LOOK
    solution = None
    if goal.is_cold and _sieves(program) and not is_small:
        solution = sieved(program, weights, min(round(SIEVED * program.whitened.rank**1.5), POOL))
    if solution is None and program.has_time():
        solution = program.optimise(weights, _first_columns(program, weights, is_small), targets, *effort)
    if solution is None:
        return
    scored = program.evaluate(solution)
    best = best_bound = scored
    stall = _Stall()
    while True:
        yield scored
        if scored.bound >= best_bound.bound:
            best_bound = scored
        gap = relative_gap(scored.value, best_bound.bound)
        closed = gap <= goal.tol if is_loose else gap <= goal.tol / 4 and effort.tol == final_tol
        if closed or scored.value <= best.value:
            best = scored
        stall.record(relative_gap(best.value, best_bound.bound))
        if closed or stall.is_hopeless or not program.has_time():
            break
        # After a round without progress nothing is dropped, so the rounds cannot cycle.
        may_grow = gap > LACKING * effort.tol
        weights, columns, targets = exchanged(program, scored, may_drop=stall.rounds == 0, may_grow=may_grow)
        effort = _next_effort(program, min(gap, 1.0), effort, final_tol)
        if (solution := program.optimise(weights, columns, targets, *effort, last=scored)) is None:
            break
        scored = program.evaluate(solution)
    yield best if goal.is_rough else thinned(program, best, best_bound, goal.tol / 2)


def _sieves(program: Program) -> bool:
    return program.is_plain and program.whitened.rank >= SIEVED_RANK


def _first_columns(program: Program, weights: Floats, take_all: bool) -> Indices:
    """Return the points whose weights are off their bounds, or all that can be; and at least one."""
    limits = program.limits
    if limits is None:
        return np.arange(len(weights)) if take_all else support_of(weights)
    free = limits.lower < limits.upper if take_all else (limits.lower < weights) & (weights < limits.upper)
    return union(free.nonzero()[0], smallest(-weights, 1))


def _next_effort(program: Program, gap: float, last: _Effort, final_tol: float) -> _Effort:
    """With limits, or for a matrix inequality, nothing is gained by a warm start."""
    if program.limits is not None:
        return _Effort(COLD, final_tol)
    criterion = program.criterion
    gains = criterion.is_smooth or criterion.is_maximum
    recentring = warm_recentring(gap) if gains else COLD
    if program.picks_targets:
        recentring = max(recentring, LEAST_MAXIMUM_RECENTRING)
    # A gap no wider than the last round aimed for shows that its working set lacked nothing.
    if gap <= max(NEAR, min(last.tol, FAIR)):
        return _Effort(recentring, final_tol)
    return _Effort(recentring, max(gap / GAP_REDUCTION, final_tol))


@dataclass
class _Stall:
    """Counts the rounds since the gap last shrank."""

    least_gap: float = np.inf
    rounds: int = 0

    def record(self, gap: float) -> None:
        if gap < PROGRESS * self.least_gap:
            self.least_gap = gap
            self.rounds = 0
        else:
            self.rounds += 1

    @property
    def is_hopeless(self) -> bool:
        return self.rounds > (PATIENCE if self.least_gap < ROUNDING_GAP else 2 * PATIENCE)
