"""Which points and targets leave the working set between two rounds, and which enter."""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats, Indices, round_robin, smallest, spread_sample, union
from .program import Program, ScoredSolution, Solution
from .thinning import parked

BATCH = 15  # points that enter in a round, and so many more for each feature:
BATCH_PER_RANK = 2
GROWTH = 3  # a large working set grows by one part in so many
MOST_SWAPS = 300  # of capped points in a round, if the Hessian is dense
MANY_CAPPED = 100  # points at their caps; fewer are soon put right
LEAVING_DRIFT = 0.7  # safely above the 1/2 that marks a weight on its way to a bound
NEEDED_LEVERAGE = 0.3  # a point with this share of what is known in some direction keeps M regular
IDLE_SHARE = 0.05  # a target with this much of the mean multiplier is idle
CANDIDATES_PER_PLACE = 10  # so many of the best scorers compete to enter, and as many from all over
MOST_SPARE_CANDIDATES = 1000  # but a large batch is varied enough with so many more than it needs
COPY_RESOLUTION = 1e6  # points that agree to one part in so many are copies
SPARE = 100  # where few score above the level, at most so many enter beyond twice those
TINY = 1e-300


def exchanged(
    program: Program, scored: ScoredSolution, may_drop: bool, may_grow: bool
) -> tuple[Floats, Indices, Indices]:
    """Return the next round's starting weights, its points and its targets."""
    kept = _kept(program, scored) if may_drop and not _is_worth_keeping(program, scored.solution) else scored.solution
    batch = BATCH + BATCH_PER_RANK * program.whitened.rank
    if may_grow:
        batch = max(batch, len(scored.solution.columns) // GROWTH)
    columns = union(kept.columns, _entering(program, scored, kept, batch))
    if not program.picks_targets:
        return kept.weights, columns, kept.targets
    if len(columns) in program.cheap_columns:
        batch = max(batch, len(columns) // GROWTH)
    return kept.weights, columns, _next_targets(program, scored, kept.targets, batch)


def _is_worth_keeping(program: Program, solution: Solution) -> bool:
    """Many capped weights swing back and forth if they are dropped, and cost little while there is room to grow."""
    cheap = program.cheap_columns
    size = len(solution.columns)
    return size in cheap and 2 * size in cheap and int((solution.drift > LEAVING_DRIFT).sum()) > MANY_CAPPED


def _kept(program: Program, scored: ScoredSolution) -> Solution:
    """Drop the idle targets, and the points on their way to a bound unless M needs them to stay regular."""
    solution = scored.solution
    weights = solution.weights[solution.columns]
    rows = program.whitened.images(solution.columns, scored.information.factor)
    needed = (weights * np.vecdot(rows, rows) > NEEDED_LEVERAGE) & (solution.drift < 0)
    leaving = (np.abs(solution.drift) > LEAVING_DRIFT) & ~needed
    leaving[weights.argmax()] = False
    if program.picks_targets:
        is_active = scored.multipliers >= IDLE_SHARE * scored.multipliers.mean()
        solution = solution._replace(targets=solution.targets[is_active])
    return parked(program, solution, leaving)


def _entering(program: Program, scored: ScoredSolution, kept: Solution, batch: int) -> Indices:
    """Choose points to free: the highest scorers that can gain weight, and the lowest that can lose some."""
    limits = program.limits
    scores = scored.scores.copy()
    level = float(np.average(scores[kept.columns], weights=kept.weights[kept.columns] + TINY))
    scores[kept.columns] = -np.inf
    falling: Indices = np.empty(0, np.intp)
    if limits is not None:
        capped = np.setdiff1d(np.flatnonzero(kept.weights > limits.lower), kept.columns)
        scores[capped] = -np.inf
        scores[limits.lower == limits.upper] = -np.inf
        misplaced = int((scores > scored.scores[capped].min(initial=np.inf)).sum())
        swaps = min(misplaced, len(capped))
        cheap = program.cheap_columns
        cheap_swaps = min(swaps, (cheap.stop - 1 - len(kept.columns)) // 2)
        batch = max(batch, min(swaps, MOST_SWAPS), cheap_swaps if 2 * cheap_swaps >= cheap.start else 0)
        falling = capped[smallest(scored.scores[capped], batch)]
    # Copies of a point are of no use, unless each can take only so much.
    uncapped = limits is None or limits.upper.min(where=limits.upper > 0, initial=1) >= 1
    rising = _unlike(program.whitened.rows, scores, level, kept.columns, scored, batch, distinct=uncapped)
    return union(rising[scores[rising] > -np.inf], falling)


def _next_targets(program: Program, scored: ScoredSolution, kept: Indices, batch: int) -> Indices:
    variances = scored.variances.copy()
    level = variances[kept].max()
    variances[kept] = -np.inf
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
        ranked = smallest(-scores, min(count, 2 * len(above) + SPARE))
    else:
        size = min(CANDIDATES_PER_PLACE * count, count + MOST_SPARE_CANDIDATES)
        some = union(smallest(-scores[above], size), spread_sample(len(above), size))
        ranked = above[some[np.argsort(-scores[above[some]])]]
    factor = scored.information.factor
    candidates = rows(ranked) @ factor
    if distinct:
        first = _first_copies(candidates)
        ranked = ranked[first]
        candidates = candidates[first]
    if len(ranked) <= count:
        return ranked
    members = members[spread_sample(len(members), MOST_SPARE_CANDIDATES)]
    likeness = candidates @ (rows(members) @ factor).T
    owners = np.abs(likeness, out=likeness).argmax(axis=1)
    return ranked[round_robin(np.arange(len(ranked)), owners, count)]


def _first_copies(rows: Floats) -> Indices:
    """Return the first of each set of rows that are about equal or opposite, judged along one irregular direction."""
    keys = np.abs(rows @ np.sin(np.arange(1, rows.shape[1] + 1)))
    keys = np.round(keys * (COPY_RESOLUTION / (keys.max() or 1)))
    return np.sort(np.unique(keys, return_index=True)[1])
