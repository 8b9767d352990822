"""The compiled loops of the depth-first listing.

A plan is a rising list of ``picks``, one for each run. Level d of the workspace is the posterior after the first d:
``variances[d]`` of the targets, and ``covariances[d]`` of each point with the targets and then with the points. Only
the entries that later picks can use are kept up to date.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, Mask
from ...backends.jit import kernel
from .prior import Aim

LARGEST = int(Aim.LARGEST)
MEAN = int(Aim.MEAN)


class Rules(NamedTuple):
    """The limits that are checked only for a plan that would be a record."""

    is_used: Mask  #: By the required runs.
    min_per_point: int
    new_points: int  #: The most.
    costs: Floats
    budgets: Floats


@kernel
def best_beginning_with(
    first: int,
    covariances: Floats,
    variances: Floats,
    room: Indices,
    rules: Rules,
    aim: int,
    record: float,
    best: Indices,
) -> float:
    """List the plans with a given first pick. Put one that beats the ``record`` in ``best``, and return the record."""
    runs = len(best)
    points = len(room)
    targets = variances.shape[1]
    picks = np.empty(runs, np.int64)
    repeats = np.empty(runs, np.int64)  # how often each pick has been made, this time included
    volumes = np.ones(runs)
    room_after = np.zeros(points, np.int64)
    for point in range(points - 2, -1, -1):
        room_after[point] = room_after[point + 1] + room[point + 1]

    depth = 0
    picks[0] = first
    repeats[0] = 1
    while depth > 0 or picks[0] == first:
        pick = picks[depth]
        if pick == points or room[pick] - repeats[depth] + room_after[pick] < runs - depth - 1:
            if depth == 0:
                break
            depth -= 1  # the runs that are left do not fit from here on
        else:
            pivot = covariances[depth, pick]
            precision = 1 / (1 + pivot[targets + pick])
            volumes[depth + 1] = volumes[depth] * precision
            for target in range(targets):
                variances[depth + 1, target] = variances[depth, target] - precision * pivot[target] * pivot[target]
            following = pick if repeats[depth] < room[pick] else pick + 1
            picks[depth + 1] = following
            if depth < runs - 2:
                _condition(covariances[depth], pick, following, targets, covariances[depth + 1])
                repeats[depth + 1] = repeats[depth] + 1 if following == pick else 1
                depth += 1
                continue
            record = _last_run(covariances[depth], variances[-1], volumes[-1], picks, rules, aim, record, best)
        picks[depth] += 1
        repeats[depth] = 1
    return record


@kernel
def _condition(before: Floats, pick: int, following: int, targets: int, after: Floats) -> None:
    """Update the rows from ``following`` on for one run at ``pick``."""
    pivot = before[pick]
    precision = 1 / (1 + pivot[targets + pick])
    for point in range(following, len(before)):
        gain = precision * pivot[targets + point]
        for column in range(targets):
            after[point, column] = before[point, column] - gain * pivot[column]
        for column in range(targets + point, len(pivot)):
            after[point, column] = before[point, column] - gain * pivot[column]


@kernel
def _last_run(
    before: Floats,
    variances: Floats,
    volume: float,
    picks: Indices,
    rules: Rules,
    aim: int,
    record: float,
    best: Indices,
) -> float:
    """Try every point from ``picks[-1]`` on as the last pick. The update for the one before it is made on the way."""
    targets = len(variances)
    pivot = before[picks[-2]]
    pivot_precision = 1 / (1 + pivot[targets + picks[-2]])
    total = 0.0
    for target in range(targets):
        total += variances[target]
    spoiler = 0  # the target that ruled out the last plan, which mostly rules out the next
    for point in range(picks[-1], len(before)):
        gain = pivot_precision * pivot[targets + point]
        precision = 1 / (1 + before[point, targets + point] - gain * pivot[targets + point])
        loss = 0.0
        if aim == LARGEST:
            for step in range(targets):
                target = spoiler + step if spoiler + step < targets else spoiler + step - targets
                covariance = before[point, target] - gain * pivot[target]
                loss = max(loss, variances[target] - precision * covariance * covariance)
                if loss >= record:
                    spoiler = target
                    break
        elif aim == MEAN:
            explained = 0.0
            for target in range(targets):
                covariance = before[point, target] - gain * pivot[target]
                explained += covariance * covariance
            loss = total - precision * explained
        else:
            loss = volume * precision
        if loss < record:
            picks[-1] = point
            if _is_allowed(picks, rules):
                record = loss
                for run in range(len(picks)):
                    best[run] = picks[run]
    return record


@kernel
def _is_allowed(picks: Indices, rules: Rules) -> bool:
    for row in range(len(rules.budgets)):
        spent = 0.0
        for pick in picks:
            spent += rules.costs[row, pick]
        if spent > rules.budgets[row]:
            return False
    opened = 0
    start = 0
    for end in range(1, len(picks) + 1):
        if end == len(picks) or picks[end] != picks[start]:
            if not rules.is_used[picks[start]]:
                opened += 1
                if end - start < rules.min_per_point:
                    return False
            start = end
    return opened <= rules.new_points
