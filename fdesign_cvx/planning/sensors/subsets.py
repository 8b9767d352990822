"""The proof for up to about ten million plans: list them depth first, with one rank-one update for each run."""

import numpy as np

from ...arrays import Floats, Indices
from ..limits import OVERSTEP, CountLimits
from ..search import PlanSearch
from .prior import Aim, Prior

MOST_PLANS = 1.2e7
MOST_CELLS = 40_000_000  # of the covariances that are held at once
MOST_WORK = 2e9  # roughly in nanoseconds
PLAN_WORK = 5  # for each plan
PREFIX_WORK = 40  # for each list of runs that plans begin with
ENTRY_WORK = 0.4  # for each covariance that is read or updated
COMPILING_SECONDS = 2  # what the first use on a machine may take
LARGEST_SIGNAL = 1e8  # prior over posterior variance; beyond, rounding errors could hide a plan better by `tol`


def prove_by_subsets(search: PlanSearch, prior: Prior) -> bool:
    """If the plans are few enough, leave the best of them all in ``search``. Say whether that was done."""
    limits = search.limits
    clock = search.relaxed.clock
    if prior.aim is None or prior.point_variances.max() > LARGEST_SIGNAL:
        return False
    if limits.free_runs == 1:  # then the greedy plan is the best
        complete = [counts for counts in search.plan_loss.greedy_plans if limits.fit(counts)]
        for counts in complete:
            search.offer(counts)
        return bool(complete) and search.counts is not None
    points = np.flatnonzero(limits.caps > limits.required)
    if limits.log_size() > np.log(MOST_PLANS):
        return False
    targets = (
        prior.targets if prior.aim == Aim.LARGEST else prior.summed_targets[: None if prior.aim == Aim.MEAN else 0]
    )
    work = _work(limits, len(points), len(targets), prior.aim)
    if work > MOST_WORK or clock.left < COMPILING_SECONDS + work * 1e-9:
        return False

    from .subset_kernels import Rules, best_beginning_with

    covariances, variances = _start(prior, limits, points, targets)
    room = (limits.caps - limits.required)[points]
    rules = Rules(
        limits.required[points] > 0,
        limits.min_per_point,
        limits.most_points - int(np.count_nonzero(limits.required)),
        np.ascontiguousarray((limits.matrix - OVERSTEP * np.abs(limits.matrix))[:, points]),
        limits.slack(limits.required),
    )
    best = np.full(limits.free_runs, -1)
    record = np.inf
    for first in range(len(points)):
        if clock.expired:
            break
        record = best_beginning_with(first, covariances, variances, room, rules, int(prior.aim), record, best)
    if best[0] >= 0:
        search.offer(limits.required + np.bincount(points[best], minlength=len(limits.caps)))
    is_accurate = prior.aim == Aim.VOLUME or record * LARGEST_SIGNAL >= variances[0].max()
    return bool(best[0] >= 0 and is_accurate and not clock.expired)


def _work(limits: CountLimits, points: int, targets: int, aim: Aim) -> float:
    """Estimate the work of the listing; infinity if it needs too much memory."""
    runs = limits.free_runs
    if (runs - 1) * points * (points + targets) > MOST_CELLS:
        return np.inf
    # Of the ways to choose k of n slots, k / n times as many begin a plan and lack only its last run.
    slots = points + (runs - 1 if (limits.caps - limits.required).max() > 1 else 0)
    plans = np.exp(limits.log_size())
    prefixes = plans * runs / (slots - runs + 1)
    updated_rows = prefixes * (slots + 1) / (slots - runs + 2)
    read = plans * targets if aim == Aim.MEAN else 0
    entries = read + (prefixes + updated_rows) * (targets + points / 2)
    return float(PLAN_WORK * plans + PREFIX_WORK * prefixes + ENTRY_WORK * entries)


def _start(prior: Prior, limits: CountLimits, points: Indices, targets: Floats) -> tuple[Floats, Floats]:
    """Return the kernel's workspace, whose first level holds the posterior after the required runs."""
    vectors = np.vstack([targets, prior.features[points]])
    if limits.required.any():
        vectors = prior.posterior(limits.required).root_times(vectors)
    covariances = np.empty((limits.free_runs - 1, len(points), len(vectors)))
    np.matmul(vectors[len(targets) :], vectors.T, out=covariances[0])
    variances = np.empty((limits.free_runs, len(targets)))
    variances[0] = np.vecdot(vectors[: len(targets)], vectors[: len(targets)])
    return covariances, variances
