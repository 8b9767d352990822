"""Which points and targets leave the working set between two rounds, and which enter."""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats, Indices, round_robin, smallest, spread_sample, union
from .program import Program, ScoredSolution, Solution
from .thinning import parked


def exchanged(program: Program, scored: ScoredSolution, may_drop: bool) -> tuple[Floats, Indices, Indices]:
    """Return the next round's starting weights, its points and its targets."""
    kept = _kept(program, scored) if may_drop else scored.solution
    batch = max(15 + 2 * program.whitened.rank, len(scored.solution.columns) // 3)
    targets = _next_targets(program, scored, kept.targets, batch) if program.picks_targets else kept.targets
    return kept.weights, union(kept.columns, _entering(program, scored, kept, batch)), targets


def _kept(program: Program, scored: ScoredSolution) -> Solution:
    """Drop the idle targets, and the points on their way to a bound unless M needs them to stay regular."""
    solution = scored.solution
    rows = program.whitened.rows(solution.columns) @ scored.information.factor
    needed = (solution.weights[solution.columns] * np.vecdot(rows, rows) > 0.3) & (solution.drift < 0)
    leaving = (np.abs(solution.drift) > 0.7) & ~needed
    leaving[solution.weights[solution.columns].argmax()] = False
    if program.picks_targets:
        solution = solution._replace(targets=solution.targets[scored.multipliers >= 1e-3 * scored.multipliers.mean()])
    return parked(program, solution, leaving)


def _entering(program: Program, scored: ScoredSolution, kept: Solution, batch: int) -> Indices:
    """Choose points to free: the highest scorers that can gain weight, and the lowest that can lose some."""
    limits, scores = program.limits, scored.scores.copy()
    level = float(np.average(scores[kept.columns], weights=kept.weights[kept.columns] + 1e-300))
    scores[kept.columns] = -np.inf
    falling: Indices = np.empty(0, np.intp)
    if limits is not None:
        capped = np.setdiff1d(np.flatnonzero(kept.weights > limits.lower), kept.columns)
        scores[capped] = scores[limits.lower == limits.upper] = -np.inf
        misplaced = int((scores > scored.scores[capped].min(initial=np.inf)).sum())
        batch = max(batch, min(misplaced, len(capped), 300))
        falling = capped[smallest(scored.scores[capped], batch)]
    # Copies of a point are of no use, unless each can take only so much.
    uncapped = limits is None or limits.upper.min(where=limits.upper > 0, initial=1) >= 1
    rising = _unlike(program.whitened.rows, scores, level, kept.columns, scored, batch, distinct=uncapped)
    return union(rising[scores[rising] > -np.inf], falling)


def _next_targets(program: Program, scored: ScoredSolution, kept: Indices, batch: int) -> Indices:
    variances = scored.variances.copy()
    level, variances[kept] = variances[kept].max(), -np.inf
    return union(kept, _unlike(program.whitened.target_rows, variances, level, kept, scored, batch, distinct=True))


def _unlike(
    rows: Callable[[Indices], Floats],
    scores: Floats,
    level: float,
    members: Indices,
    scored: ScoredSolution,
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
    factor = scored.information.factor
    candidates = rows(ranked) @ factor
    if distinct:
        keys = np.abs(candidates @ np.sin(np.arange(1, factor.shape[1] + 1)))
        first = np.sort(np.unique(np.round(keys * (1e6 / (keys.max() or 1))), return_index=True)[1])
        ranked, candidates = ranked[first], candidates[first]
    if len(ranked) <= count:
        return ranked
    owners = np.abs(candidates @ (rows(members) @ factor).T).argmax(axis=1)
    return ranked[round_robin(np.arange(len(ranked)), owners, count)]
