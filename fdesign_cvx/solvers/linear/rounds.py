"""The outer loops: optimise on a few points and targets, judge on all of them, and exchange."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from ...arrays import Floats, Indices, reciprocal, smallest, spread_sample, support_of, union
from .exchange import exchanged
from .program import COLD, Program, ScoredSolution
from .thinning import thinned

POOL = 3000  # points that stand in for very many between two passes over them all
ROUGH = 0.2  # the tolerance on the first pool, whose solution only guides the next and is not thinned
PATIENCE = 8  # rounds in which the gap may fail to shrink


def rounds(program: Program, weights: Floats, targets: Indices, tol: float) -> Iterator[ScoredSolution]:
    """Yield a trial for each round from a feasible start; the last is sparse."""
    whitened = program.whitened
    many = max(len(weights), len(whitened.targets) * program.picks_targets) > max(10 * POOL, whitened.rank**4 / 2)
    loop = _on_pools if many and len(support_of(weights)) < POOL else _on_working_sets
    return loop(program, weights, targets, min(tol, ROUGH / 4))


def _on_pools(program: Program, weights: Floats, targets: Indices, tol: float) -> Iterator[ScoredSolution]:
    """Solve on the points that scored best in the last pass; a few passes are then enough."""
    pool, target_pool = spread_sample(len(weights), POOL), spread_sample(len(program.whitened.targets), POOL)
    accuracy, patience = ROUGH, _Patience()
    while True:
        pool, target_pool = union(pool, support_of(weights)), union(target_pool, targets)
        inner = _on_working_sets(
            program.part(pool, target_pool), weights[pool], np.searchsorted(target_pool, targets), accuracy
        )
        solution = deque(inner, maxlen=1).pop().solution
        weights, targets = np.zeros(len(weights)), (pool if program.g_equals_d else target_pool)[solution.targets]
        weights[pool] = solution.weights
        scored = program.evaluate(solution._replace(weights=weights, columns=pool[solution.columns], targets=targets))
        yield scored
        if (scored.gap <= tol and accuracy == tol) or patience.is_lost(scored.gap) or not program.has_time():
            return
        # Points and targets that mattered once stay, so the rounds cannot cycle.
        pool = union(pool if accuracy == tol else scored.solution.columns, _promising(scored.scores))
        if program.picks_targets:
            target_pool = union(target_pool, _promising(scored.variances))
        accuracy = tol


def _promising(scores: Floats) -> Indices:
    """Return about the highest scorers, and the best of every stretch, since on a grid the highest are all alike."""
    if (stride := len(scores) // POOL) < 2:
        return np.arange(len(scores))
    leaders = scores[: len(scores) // stride * stride].reshape(-1, stride).argmax(axis=1)
    leaders += stride * np.arange(len(leaders))
    high = np.flatnonzero(scores >= np.partition(scores[leaders], POOL // 2)[POOL // 2])
    return union(leaders, high[smallest(-scores[high], POOL)])


def _on_working_sets(program: Program, weights: Floats, targets: Indices, tol: float) -> Iterator[ScoredSolution]:
    """Solve on the points in use and a batch of others, ever more accurately."""
    finest = min(tol, 1e-3) / 100 if tol < ROUGH or program.limits is not None else tol / 10
    is_small, patience = len(weights) <= 30 + 3 * program.whitened.rank, _Patience()
    recentring, accuracy = (0.9, finest) if is_small else (0.01, np.inf)
    columns = _first_columns(program, weights, is_small)
    best = proving = scored = program.evaluate(program.optimise(weights, columns, targets, recentring, accuracy))
    while True:
        yield scored
        proving = scored if scored.bound >= proving.bound else proving
        closed = scored.value <= proving.bound * (1 + tol / 4) and accuracy == finest
        best = scored if closed or scored.value <= best.value else best
        if closed or patience.is_lost(best.value * reciprocal(proving.bound) - 1) or not program.has_time():
            break
        # After a round without progress nothing is dropped, so the rounds cannot cycle.
        weights, columns, targets = exchanged(program, scored, may_drop=not patience.waited)
        gap = min(scored.value * reciprocal(proving.bound) - 1, 1.0)
        recentring, accuracy = _effort(program, targets, gap, accuracy, finest)
        scored = program.evaluate(program.optimise(weights, columns, targets, recentring, accuracy))
    yield thinned(program, best, proving.solution, tol / 2) if tol < ROUGH else best


def _first_columns(program: Program, weights: Floats, take_all: bool) -> Indices:
    """Return the points whose weights are off their bounds, or all that can be; and at least one."""
    if (limits := program.limits) is None:
        return np.arange(len(weights)) if take_all else support_of(weights)
    free = limits.lower < limits.upper if take_all else (limits.lower < weights) & (weights < limits.upper)
    return union(free.nonzero()[0], smallest(-weights, 1))


def _effort(program: Program, targets: Indices, gap: float, accuracy: float, finest: float) -> tuple[float, float]:
    """Return the next round's looseness and accuracy. Only a smooth, unconstrained problem gains by a warm start."""
    if program.limits is not None:
        return COLD, finest
    is_smooth, is_far = (
        (program.criterion.is_smooth or program.criterion.is_maximum) and len(targets) <= 1,
        gap > max(1e-3, min(accuracy, 0.1)),
    )
    return min(max(3 * gap, 1e-5), COLD) if is_smooth else COLD, max(gap / 30, finest) if is_far else finest


class _Patience:
    """Counts the rounds since the gap last shrank."""

    def __init__(self) -> None:
        self.least, self.waited = np.inf, 0

    def is_lost(self, gap: float) -> bool:
        self.least, self.waited = (gap, 0) if gap < 0.999 * self.least else (self.least, self.waited + 1)
        return self.waited > (PATIENCE if self.least < 1e-4 else 2 * PATIENCE)
