"""The outer loop: optimise on a few points and targets, judge on all of them, and exchange."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from ...arrays import Floats, Indices, reciprocal, smallest, spread_sample, support_of, union, varied
from ...classes.linear.linear_class import LinearClass
from ...errors import InfeasibleError, InputError
from ...results import Certificate
from ..limits import best_response
from ..search import Search
from .problem import COLD, Problem, Solution, Trial
from .thinning import parked, thinned

POOL = 3000  # points that stand in for very many between two passes over them all
MOST_COLUMNS = 12_000
PATIENCE = 8  # rounds in which the gap may fail to shrink


def solve_linear(search: Search) -> None:
    """Close the search's bracket, or run out of time."""
    functions, criterion = search.functions, search.criterion
    assert isinstance(functions, LinearClass)
    frame = functions.frame(search.nu0, criterion)
    if criterion in "GI":
        functions.require_estimable(frame)
        if not (frame.rank and frame.targets.any()):
            search.offer_weights(best_response(search.limits, np.zeros(len(frame.points)))[0], 0.0)
            return
    plain = criterion == "G" and not search.nu0 and search.limits is None and functions.targets is functions.features
    frame = frame.with_few_targets() if criterion == "I" else frame
    problem = Problem(frame, criterion, search.limits, plain, lambda: search.seconds_left > 0)
    search.solver = "interior point"
    weights = _start(problem)
    many = max(len(weights), len(frame.targets) * problem.picks_targets) > max(10 * POOL, frame.rank**4 / 2)
    rounds = _on_pools if many and len(support_of(weights)) < POOL else _on_working_sets
    for trial in rounds(problem, weights, _first_targets(problem, weights), search.tol):
        witnesses = (frame.to_features @ trial.solution.proof).T
        search.offer_bound(trial.bound, Certificate(witnesses, trial.multipliers, trial.solution.prices))
        hardest = str(functions.name_target(int(trial.variances.argmax()))) if criterion == "G" else ""
        if trial.value < np.inf:
            search.offer_weights(trial.solution.weights, trial.value, hardest, prefer=True)
        search.record()
    if search.weights is None:
        search.offer_weights(weights, frame.loss(criterion, frame.information(weights)))
    if not 1e-300 < search.value < 1e300:
        raise InputError(f"Criterion {criterion} is beyond floating point in these units; rescale the features.")


def _start(problem: Problem) -> Floats:
    """Return feasible weights on few points that see every direction that any feasible weights see."""
    frame, limits = problem.frame, problem.limits
    weights: Floats = np.zeros(len(frame.points))
    sample = spread_sample(len(weights), 20 + 3 * frame.rank)
    weights[sample] = 1 / len(sample)
    if limits is not None:
        weights = best_response(limits, weights + np.arange(len(weights)) * 0.618034 % 1 / len(weights))[0]
    mixed = 1
    while (information := frame.information(weights)).unseen.size:
        scores = frame.squared_norms(frame.points, information.unseen)
        scores[scores <= 1e-20 * frame.squared_norms(frame.points, np.eye(frame.rank))] = 0
        remedy = best_response(limits, scores)[0]
        mixture = (mixed * weights + remedy) / (mixed := mixed + 1)
        if frame.information(mixture).unseen.size >= information.unseen.size:
            if problem.criterion in "DAE" or frame.loss(problem.criterion, information) == np.inf:
                raise InfeasibleError(
                    "Every design has an infinite value: the points that the bounds and constraints allow cannot "
                    "estimate the model. Allow more points, or set nu0 > 0."
                )
            break
        weights = mixture
    return weights


def _first_targets(problem: Problem, weights: Floats) -> Indices:
    if not problem.picks_targets:
        return np.empty(0, np.intp)
    variances, size = problem.frame.variances(problem.frame.information(weights)), 10 + 2 * problem.frame.rank
    return union(smallest(-variances, size), spread_sample(len(variances), size))


def _on_pools(problem: Problem, weights: Floats, targets: Indices, tol: float) -> Iterator[Trial]:
    """Solve on the points that scored best in the last pass; a few passes are then enough."""
    pool, target_pool = spread_sample(len(weights), POOL), spread_sample(len(problem.frame.targets), POOL)
    accuracy, patience = max(tol, 0.2), _Patience()
    while True:
        pool, target_pool = union(pool, support_of(weights)), union(target_pool, targets)
        inner = _on_working_sets(
            problem.part(pool, target_pool), weights[pool], np.searchsorted(target_pool, targets), accuracy
        )
        solution = deque(inner, maxlen=1).pop().solution
        weights, targets = np.zeros(len(weights)), (pool if problem.plain else target_pool)[solution.targets]
        weights[pool] = solution.weights
        trial = problem.judge(solution._replace(weights=weights, columns=pool[solution.columns], targets=targets))
        yield trial
        if (trial.gap <= tol and accuracy == tol) or patience.is_lost(trial.gap) or not problem.has_time():
            return
        # Points and targets that mattered once stay, so the rounds cannot cycle.
        pool = union(pool if accuracy == tol else trial.solution.columns, _promising(trial.scores))
        if problem.picks_targets:
            target_pool = union(target_pool, _promising(trial.variances))
        accuracy = tol


def _promising(scores: Floats) -> Indices:
    """Return about the highest scorers, and the best of every stretch, since on a grid the highest are all alike."""
    if (stride := len(scores) // POOL) < 2:
        return np.arange(len(scores))
    leaders = scores[: len(scores) // stride * stride].reshape(-1, stride).argmax(axis=1)
    leaders += stride * np.arange(len(leaders))
    high = np.flatnonzero(scores >= np.partition(scores[leaders], POOL // 2)[POOL // 2])
    return union(leaders, high[smallest(-scores[high], POOL)])


def _on_working_sets(problem: Problem, weights: Floats, targets: Indices, tol: float) -> Iterator[Trial]:
    """Yield a trial for each round; the last is sparse."""
    limits, patience = problem.limits, _Patience()
    inside = weights > 0 if limits is None else (weights > limits.lower) & (weights < limits.upper)
    columns = union(inside.nonzero()[0], smallest(-weights, 1))
    finest = min(tol, 1e-3) / 100 if tol < 0.1 or limits is not None else tol / 10
    looseness, accuracy = 0.01, np.inf
    if len(weights) <= 30 + 3 * problem.frame.rank:
        columns = (
            np.arange(len(weights)) if limits is None else union(columns, (limits.lower < limits.upper).nonzero()[0])
        )
        looseness, accuracy = 0.9, finest
    best = proving = trial = problem.judge(problem.optimise(weights, columns, targets, looseness, accuracy))
    while True:
        yield trial
        proving = trial if trial.bound >= proving.bound else proving
        closed = trial.value <= proving.bound * (1 + tol / 4) and accuracy == finest
        best = trial if closed or trial.value <= best.value else best
        if closed or patience.is_lost(best.value * reciprocal(proving.bound) - 1) or not problem.has_time():
            break
        # After a round without progress nothing is dropped, so the rounds cannot cycle.
        kept = trial.solution if patience.waited else _kept(problem, trial)
        batch = max(15 + 2 * problem.frame.rank, len(trial.solution.columns) // 3)
        columns = union(kept.columns, _entering(problem, trial, kept, batch))
        if len(columns) > MOST_COLUMNS:
            raise InputError(
                f"The design needs more than {MOST_COLUMNS:,} points with weights of their own, which is the limit. "
                "Use fewer features or points, or raise tol."
            )
        if problem.picks_targets:
            targets = _next_targets(problem, trial, kept.targets, batch)
        gap = min(trial.value * reciprocal(proving.bound) - 1, 1.0)
        smooth = problem.criterion != "E" and len(targets) <= 1
        looseness = min(max(3 * gap, 1e-5), COLD) if smooth and limits is None else COLD
        accuracy = max(gap / 30, finest) if gap > max(1e-3, min(accuracy, 0.1)) and limits is None else finest
        trial = problem.judge(problem.optimise(kept.weights, columns, targets, looseness, accuracy))
    yield thinned(problem, best, proving.solution, tol / 2) if tol < 0.1 else best


class _Patience:
    """Counts the rounds since the gap last shrank."""

    def __init__(self) -> None:
        self.least, self.waited = np.inf, 0

    def is_lost(self, gap: float) -> bool:
        self.least, self.waited = (gap, 0) if gap < 0.999 * self.least else (self.least, self.waited + 1)
        return self.waited > (PATIENCE if self.least < 1e-4 else 2 * PATIENCE)


def _kept(problem: Problem, trial: Trial) -> Solution:
    """Drop the idle targets, and the points on their way to a bound unless M needs them to stay regular."""
    solution = trial.solution
    rows = problem.frame.rows(solution.columns) @ trial.information.factor
    needed = (solution.weights[solution.columns] * np.vecdot(rows, rows) > 0.3) & (solution.drift < 0)
    leaving = (np.abs(solution.drift) > 0.7) & ~needed
    leaving[solution.weights[solution.columns].argmax()] = False
    if problem.picks_targets:
        solution = solution._replace(targets=solution.targets[trial.multipliers >= 1e-3 * trial.multipliers.mean()])
    return parked(problem, solution, leaving)


def _entering(problem: Problem, trial: Trial, kept: Solution, batch: int) -> Indices:
    """Choose points to free: the highest scorers that can gain weight, and the lowest that can lose some."""
    limits, scores = problem.limits, trial.scores.copy()
    level = float(np.average(scores[kept.columns], weights=kept.weights[kept.columns] + 1e-300))
    scores[kept.columns] = -np.inf
    falling: Indices = np.empty(0, np.intp)
    if limits is not None:
        capped = np.setdiff1d(np.flatnonzero(kept.weights > limits.lower), kept.columns)
        scores[capped] = scores[limits.lower == limits.upper] = -np.inf
        misplaced = int((scores > trial.scores[capped].min(initial=np.inf)).sum())
        batch = max(batch, min(misplaced, len(capped), 300))
        falling = capped[smallest(trial.scores[capped], batch)]
    rising = _unlike(
        problem.frame.rows,
        scores,
        level,
        kept.columns,
        trial,
        batch,
        limits is None or limits.upper.min(where=limits.upper > 0, initial=1) >= 1,
    )
    return union(rising[scores[rising] > -np.inf], falling)


def _next_targets(problem: Problem, trial: Trial, kept: Indices, batch: int) -> Indices:
    variances = trial.variances.copy()
    level, variances[kept] = variances[kept].max(), -np.inf
    return union(kept, _unlike(problem.frame.target_rows, variances, level, kept, trial, batch, True))


def _unlike(
    rows: Callable[[Indices], Floats],
    scores: Floats,
    level: float,
    members: Indices,
    trial: Trial,
    count: int,
    distinct: bool,
) -> Indices:
    """Return ``count`` high scorers. Of those above ``level``, the best near each member come before the rest."""
    above = np.flatnonzero(scores > level)
    if len(above) <= count:
        ranked = smallest(-scores, count)
    else:
        some = union(smallest(-scores[above], 10 * count), spread_sample(len(above), 10 * count))
        ranked = above[some[np.argsort(-scores[above[some]])]]
    factor = trial.information.factor
    candidates = rows(ranked) @ factor
    if distinct:
        keys = np.abs(candidates @ np.sin(np.arange(1, factor.shape[1] + 1)))
        first = np.sort(np.unique(np.round(keys * (1e6 / (keys.max() or 1))), return_index=True)[1])
        ranked, candidates = ranked[first], candidates[first]
    if len(ranked) <= count:
        return ranked
    owners = np.abs(candidates @ (rows(members) @ factor).T).argmax(axis=1)
    return ranked[varied(np.arange(len(ranked)), owners, count)]
