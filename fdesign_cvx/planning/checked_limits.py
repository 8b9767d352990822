"""From the options of `plan` to `CountLimits`."""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Indices
from ..errors import InfeasibleError, argument
from ..labels import Labels, show
from ..results.plan import Plan
from ..solvers.limits import central_weights, constraint_rows
from .limits import CountLimits
from .rounding import MOST_RUNS

OFFSET_ERROR = 4 * np.finfo(float).eps  # of a cost and of a budget, as decimals that were rounded to binary


def count_limits(
    points: Labels,
    runs: int,
    existing: Any,
    max_per_point: Any,
    max_points: Any,
    constraints: Any,
    min_per_point: Any = None,
) -> CountLimits:
    """Check the options, and raise if they plainly contradict each other."""
    if isinstance(existing, Plan):
        existing = existing.total_counts_on(points)
    made = np.zeros(len(points), np.int64) if existing is None else checks.counts("existing", existing, points)
    total = runs + checks.whole("The number of existing runs", made.sum(dtype=float), least=0, most=MOST_RUNS)
    caps = _caps(points, made, total, max_per_point)
    if max_points is not None:
        max_points = checks.whole("max_points", max_points)
        caps = _under_max_points(caps, made, max_points)
    least = 1 if min_per_point is None else checks.whole("min_per_point", min_per_point, most=MOST_RUNS)
    if least > 1:
        caps = _under_min_per_point(points, caps, made, total, least)
    matrix, bound = _without_offsets(*constraint_rows(constraints, len(points)), total)
    limits = CountLimits(total, made, caps, max_points, matrix, bound, least)
    if limits.limits_support:
        limits.chosen(caps.astype(float), limits.most_points)  # raises unless the roomiest points hold the runs
    _require_feasible_weights(limits)
    unlimited = replace(limits, max_points=None)
    return unlimited if unlimited.most_points == limits.most_points else limits


def _caps(points: Labels, made: Indices, total: int, max_per_point: Any) -> Indices:
    if max_per_point is None or np.isscalar(max_per_point):
        cap = total if max_per_point is None else checks.whole("max_per_point", max_per_point)
        caps = np.full(len(points), min(cap, total))
    else:
        caps = np.minimum(checks.counts("max_per_point", max_per_point, points, total), total)
    if (over := made > caps).any():
        at = int(over.argmax())
        raise InfeasibleError(
            f"Point {show(points[at])!r} has {made[at]} existing runs, but {argument('max_per_point')}, which counts "
            f"them too, is {caps[at]}. Raise it, at least for that point."
        )
    if caps.sum(dtype=float) < total:
        raise InfeasibleError(
            f"{argument('max_per_point')} leaves room for {(caps - made).sum()} new runs, not {total - made.sum()}; "
            "raise it or add points."
        )
    return caps


def _under_max_points(caps: Indices, made: Indices, max_points: int) -> Indices:
    """Close the other points if the existing runs use all that are allowed."""
    used = np.count_nonzero(made)
    if used > max_points:
        raise InfeasibleError(
            f"The existing runs use {used} points, but {argument('max_points')}, which counts them too, is "
            f"{max_points}. Raise it."
        )
    return np.where(made > 0, caps, 0) if used == max_points else caps


def _under_min_per_point(points: Labels, caps: Indices, made: Indices, total: int, least: int) -> Indices:
    """Close the points that cannot take ``least`` runs."""
    option = argument("min_per_point", least)
    missing = max(np.maximum(least - made[made > 0], 0).sum(), least - made.sum())
    if missing > total - made.sum():
        reason = ", since it holds at the points with existing runs too" if made.any() else ""
        raise InfeasibleError(f"{option} needs at least {missing} new runs{reason}; lower it, or ask for more runs.")
    too_small = caps < least
    if (stuck := too_small & (made > 0)).any() or too_small.all():
        at = int(stuck.argmax())
        raise InfeasibleError(
            f"{option}, but {argument('max_per_point')} is {caps[at]} at point {show(points[at])!r}; relax either."
        )
    return np.where(too_small, 0, caps)


def _without_offsets(matrix: Floats, bound: Floats, total: int) -> tuple[Floats, Floats]:
    """Take out what every run spends wherever it is, which would otherwise swamp the tolerance of a constraint."""
    offsets = matrix[np.arange(len(matrix)), np.abs(matrix).argmin(axis=1)]
    matrix = matrix - offsets[:, None]
    bound = bound - total * offsets + OFFSET_ERROR * total * np.abs(offsets)
    exponents = -np.frexp(np.abs(matrix).max(axis=1))[1]
    return np.ldexp(matrix, exponents[:, None]), np.ldexp(bound, exponents)


def _require_feasible_weights(limits: CountLimits) -> None:
    if not len(limits.bound):
        return
    if not (limits.free_runs or limits.hold_for(limits.required)):
        raise InfeasibleError(
            f"{argument('min_per_point')} takes all the new runs for the points in use, and that plan breaks the "
            f"{argument('constraints')}; relax either."
        )
    try:
        central_weights(limits.relaxed(), len(limits.caps))
    except InfeasibleError:
        raise InfeasibleError(
            f"No {limits.total} runs meet the {argument('constraints')}, existing runs included, within the other "
            "limits; relax one of them, or change the number of runs."
        ) from None
