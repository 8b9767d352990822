"""The set of feasible weights: building it from the user's options, and linear questions about it."""

from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Indices, smallest, spread_sample, support_of, union
from ..errors import InfeasibleError, InputError, argument
from ..labels import Labels, show
from ..results import Limits

FEASIBLE = 1e-9  # how far weights may overstep a bound; and a constraint, as a share of what they spend on it
DEAR = 10  # a point is dear if it spends this many times what others can save
PROHIBITIVE = 1e7  # and prohibitive if it spends this many times
LARGEST_ENTRY = 1e100  # of a constraint, so that its square does not overflow
FIRST_COLUMNS = 200  # of an LP, beyond those that the bounds alone would fill
COLUMN_GROWTH = 4  # while no weights on the columns are feasible
FIRST_SORTED = 256  # the best scores that are sorted, since few usually take all the weight
SORTED_GROWTH = 8
LEAST_GAIN = 1e-9  # as a share of the largest score; this is the LP's own tolerance


def make_limits(points: Labels, weight_bounds: Any, constraints: Any) -> Limits | None:
    """Check the options, and return None if they allow all weights."""
    if weight_bounds is None and isinstance(constraints, tuple | list) and not constraints:
        return None
    matrix, bound = constraint_rows(constraints, len(points))
    if weight_bounds is None and not len(bound):
        return None
    if weight_bounds is not None and not (isinstance(weight_bounds, tuple | list) and len(weight_bounds) == 2):
        raise InputError("weight_bounds must be (lower, upper), each None, a number, or one number for each point.")
    lower, upper = (
        _bound(side, limit, points, default)
        for side, limit, default in zip(("lower", "upper"), weight_bounds or (None, None), (0.0, 1.0))
    )
    if (crossed := lower > upper).any():
        at = int(crossed.argmax())
        raise InfeasibleError(
            f"At {show(points[at])!r} the lower bound {lower[at]:g} exceeds the upper, {upper[at]:g}."
        )
    if lower.sum() > 1 + 1e-12:
        raise InfeasibleError(f"The lower bounds sum to {lower.sum():g}, but weights sum to 1; lower them.")
    if upper.sum() < 1 - 1e-12:
        raise InfeasibleError(
            f"The upper bounds from {argument('weight_bounds')} sum to {upper.sum():g}, but weights sum to 1; "
            "raise them."
        )
    return weight_limits(lower, upper, matrix, bound) if len(bound) or lower.any() or (upper < 1).any() else None


def weight_limits(lower: Floats, upper: Floats, matrix: Floats, bound: Floats) -> Limits:
    """Restate ``matrix @ weights <= bound`` in a form that no offset, unit or prohibitive cost can distort.

    The weights sum to 1, so the bound is taken off every entry, and becomes 0. Each row is then scaled by what can
    really change hands: weights cannot spend more than others save, however dear some point may be.
    """
    rows = matrix - bound[:, None]
    rows[np.abs(rows) <= 2 * np.finfo(float).eps * np.abs(matrix)] = 0  # a cost that equals the budget but for rounding
    # Where nothing saves, nothing may spend. That leaves no interior, so it is better said by the bounds.
    upper = upper.copy()
    while True:
        saves = ((rows < 0) & (upper > 0)).any(axis=1)
        barred = (rows[~saves] > 0).any(axis=0) & (upper > 0) & (lower == 0)
        if not barred.any():
            break
        upper[barred] = 0
    if upper.sum() < 1 - 1e-12:
        raise _contradiction()
    rows[:, upper == 0] = 0
    rows = rows[(rows > 0).any(axis=1)]
    for row in rows:
        sizes = [row.max(), np.median(np.abs(row[row != 0]))] + [-row.min()] * bool(row.min() < 0)
        with np.errstate(over="ignore"):
            row[:] = np.ldexp(row, -np.frexp(min(sizes))[1]).clip(-LARGEST_ENTRY, LARGEST_ENTRY)
        # An LP cannot price so dear a point. A cap, at twice what the row allows, keeps it out of the proof.
        savings = max(-row.min(), 0)
        prohibitive = row > PROHIBITIVE * savings
        if savings:
            upper[prohibitive] = np.clip(2 * savings / row[prohibitive], lower[prohibitive], upper[prohibitive])
    return Limits(lower, upper, rows, np.zeros(len(rows)))


def _contradiction() -> InfeasibleError:
    return InfeasibleError(
        f"No weights that sum to 1 meet {argument('weight_bounds')} and {argument('constraints')} together; relax one."
    )


def affordable(limits: Limits) -> Floats:
    """Return about how much weight each point can take before it dominates some constraint; at most 1."""
    return 1 / np.abs(limits.matrix).max(axis=0, initial=1)


def _bound(side: str, limit: Any, points: Labels, default: float) -> Floats:
    if limit is None or np.isscalar(limit):
        unlimited = limit is None or limit == (np.inf if default else -np.inf)
        return np.full(
            len(points),
            default if unlimited else checks.number(f"The {side} limit in {argument('weight_bounds')}", limit),
        )
    return checks.per_point(f"The {side} limit in {argument('weight_bounds')}", limit, points, default)


def constraint_rows(constraints: Any, size: int) -> tuple[Floats, Floats]:
    """Turn `LinearConstraint`s into ``matrix @ x <= bound``, each row scaled exactly to entries of at most 1."""
    rows = [np.empty((0, size))]
    bounds = [np.empty(0)]
    for index, constraint in enumerate(constraints if isinstance(constraints, tuple | list) else [constraints]):
        name = f"Constraint {index}"
        if not all(hasattr(constraint, part) for part in ("A", "lb", "ub")):
            raise InputError(f"{name} is a {type(constraint).__name__}; use scipy.optimize.LinearConstraint.")
        matrix = checks.matrix(name, constraint.A, "a column for each point").astype(float)
        if matrix.shape[1] != size:
            raise InputError(f"{name} has {matrix.shape[1]} columns; it needs one for each of the {size} points.")
        for sign, limit in (1, constraint.ub), (-1, constraint.lb):
            limit = sign * np.broadcast_to(np.asarray(limit, dtype=float), len(matrix))
            if not (limit > -np.inf).all():
                raise InputError(f"{name} has the limit {sign * limit.min()}; give a number, or leave that side open.")
            rows.append(sign * matrix[limit < np.inf])
            bounds.append(limit[limit < np.inf])
    matrix, bound = np.concatenate(rows), np.concatenate(bounds)
    exponents = -np.frexp(np.abs(matrix).max(axis=1))[1]
    with np.errstate(over="ignore"):
        return np.ldexp(matrix, exponents[:, None]), np.clip(np.ldexp(bound, exponents), -1e15, 1e15)


def is_feasible(limits: Limits | None, weights: Floats) -> bool:
    """Say whether weights that sum to 1 meet the limits."""
    return limits is None or bool(
        (weights >= limits.lower - FEASIBLE).all()
        and (weights <= limits.upper + FEASIBLE).all()
        and (limits.matrix @ weights <= limits.bound + FEASIBLE * np.maximum(np.abs(limits.matrix) @ weights, 1)).all()
    )


def tidy(limits: Limits | None, weights: Floats) -> Floats:
    """Remove a solver's rounding noise from weights."""
    if limits is None:
        weights = np.maximum(weights, 0)
        return weights / weights.sum()
    # Weights on their lower bounds stay exactly there.
    above = np.clip(weights, limits.lower, limits.upper) - limits.lower
    return limits.lower + above / (above.sum() or 1.0) * max(1 - limits.lower.sum(), 0.0)


def restrict(limits: Limits, columns: Indices) -> Limits:
    """Return the limits on some of the points, which must include all with a positive lower bound."""
    return Limits(limits.lower[columns], limits.upper[columns], limits.matrix[:, columns], limits.bound)


def _fill(limits: Limits, scores: Floats) -> Floats:
    """Maximise ``scores @ weights`` within the bounds alone: start from the lower ones, and fill the best first."""
    room = limits.upper - limits.lower
    weights = limits.lower.copy()
    count = FIRST_SORTED
    left = 1 - weights.sum()
    while room[order := smallest(-scores, count)].sum() < left and count < len(scores):
        count *= SORTED_GROWTH
    weights[order] += np.clip(left - (np.cumsum(room[order]) - room[order]), 0, room[order])
    return weights


def net_scores(limits: Limits | None, scores: Floats, prices: Floats) -> Floats:
    """Return the scores less what each point uses of the priced constraints."""
    return scores if limits is None or not len(prices) else scores - prices @ limits.matrix


def score_bound(limits: Limits | None, scores: Floats, prices: Floats) -> float:
    """Bound ``scores @ weights`` over the feasible weights from above, for any ``prices >= 0``."""
    if limits is None:
        return float(scores.max())
    net = net_scores(limits, scores, prices)
    best = _fill(limits, net)
    prices = prices if len(prices) else np.zeros(len(limits.bound))
    # The priced terms cancel, so their rounding error counts against the bound.
    return float(net @ best + prices @ limits.bound + 1e-15 * prices @ (1 + np.abs(limits.bound)))


def best_response(limits: Limits | None, scores: Floats) -> tuple[Floats, Floats]:
    """Return feasible weights that maximise ``scores @ weights``, and the constraints' prices."""
    if limits is None:
        return 1.0 * (np.arange(len(scores)) == scores.argmax()), np.empty(0)
    weights = _fill(limits, scores)
    if is_feasible(limits, weights):
        return weights, np.zeros(len(limits.bound))
    # The LP has few rows, and is slow only for its many columns: bring those in as the prices call for them.
    # It moves only the weight above the lower bounds, so that those need no columns.
    room = limits.upper - limits.lower
    above = Limits(np.zeros(len(scores)), room, limits.matrix, limits.bound - limits.matrix @ limits.lower)
    mass = max(1 - limits.lower.sum(), 0.0)
    unit = np.abs(scores).max() or 1.0
    filled = support_of(weights - limits.lower)
    count = FIRST_COLUMNS + len(filled)
    columns = union(filled, spread_sample(len(scores), count))
    while True:
        found = _best_of_some(restrict(above, columns), scores[columns] / unit, mass)
        if found is None and len(columns) == len(scores):
            raise _contradiction()
        if found is None:
            extremes = [smallest(row, count) for row in limits.matrix]
            count *= COLUMN_GROWTH
            columns = union(columns, spread_sample(len(scores), count), *extremes)
            continue
        shares, level, prices = found
        gains = np.where(room > 0, net_scores(limits, scores / unit, prices) - level, 0)
        gains[columns] = 0
        if gains.max() <= LEAST_GAIN:
            weights = limits.lower.copy()
            weights[columns] += shares
            return tidy(limits, weights), prices * unit
        columns = union(columns, smallest(-gains, count))


def _best_of_some(limits: Limits, scores: Floats, mass: float) -> tuple[Floats, float, Floats] | None:
    """Return the best weights that sum to ``mass``, and the prices of that sum and of the constraints, or None."""
    from ..backends import highs

    units = affordable(limits)  # or a dear point's weight could buy room by being a little negative
    rows = np.vstack([np.ones(len(scores)), limits.matrix]) * units
    row_limits = np.r_[mass, np.full(len(limits.bound), -np.inf)], np.r_[mass, limits.bound]
    solution = highs.minimise(-scores * units, rows, row_limits, (limits.lower / units, limits.upper / units))
    if solution.x is None:
        return None
    return solution.x * units, -solution.duals[0], np.maximum(-solution.duals[1:], 0)


def spread_weights(limits: Limits) -> Floats:
    """Return weights within the bounds that give every point a share of its room, and a dear point little."""
    room = limits.upper - limits.lower
    left = max(0.0, 1 - limits.lower.sum())
    modest = room * np.minimum(DEAR * affordable(limits), 1)
    if modest.sum() >= left:
        return limits.lower + modest * left / (modest.sum() or 1.0)
    return limits.lower + modest + (room - modest) * (left - modest.sum()) / ((room - modest).sum() or 1.0)


def central_weights(limits: Limits | None, size: int) -> Floats:
    """Return feasible weights that are spread as widely as is easy: the uniform ones, if they are allowed."""
    if limits is None:
        return np.full(size, 1 / size)
    spread = spread_weights(limits)
    excess = limits.matrix @ spread - limits.bound
    if (excess <= 0).all():
        return spread
    corner = best_response(limits, -(excess > 0).astype(float) @ limits.matrix)[0]
    slack = np.maximum(limits.bound - limits.matrix @ corner, 0)[excess > 0]
    share = (slack / (slack + excess[excess > 0])).min()
    return corner + share * (spread - corner) if share > 1e-6 else corner
