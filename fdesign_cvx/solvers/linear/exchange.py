"""Which points and targets leave the working set between two rounds, and which enter."""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats, Indices, smallest, spread_sample, union, varied
from .problem import Problem, Solution, Trial
from .thinning import parked


def exchanged(problem: Problem, trial: Trial, may_drop: bool) -> tuple[Floats, Indices, Indices]:
    """Return the next round's starting weights, its points and its targets."""
    kept = _kept(problem, trial) if may_drop else trial.solution
    batch = max(15 + 2 * problem.frame.rank, len(trial.solution.columns) // 3)
    targets = _next_targets(problem, trial, kept.targets, batch) if problem.picks_targets else kept.targets
    return kept.weights, union(kept.columns, _entering(problem, trial, kept, batch)), targets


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
    # Copies of a point are of no use, unless each can take only so much.
    uncapped = limits is None or limits.upper.min(where=limits.upper > 0, initial=1) >= 1
    rising = _unlike(problem.frame.rows, scores, level, kept.columns, trial, batch, distinct=uncapped)
    return union(rising[scores[rising] > -np.inf], falling)


def _next_targets(problem: Problem, trial: Trial, kept: Indices, batch: int) -> Indices:
    variances = trial.variances.copy()
    level, variances[kept] = variances[kept].max(), -np.inf
    return union(kept, _unlike(problem.frame.target_rows, variances, level, kept, trial, batch, distinct=True))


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
