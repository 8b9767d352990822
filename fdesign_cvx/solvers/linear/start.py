"""Where the search starts: feasible weights on few points, and for criterion G a few targets."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, golden_sequence, smallest, spread_sample, support_of, union
from ...classes.linear.whitening import Information
from ...criteria.newton import LowRank, NewtonObjective
from ...errors import InfeasibleError, argument
from ...results import Limits
from ..limits import FEASIBLE, best_response, is_feasible, spread_weights, tidy
from .interior import interior_point
from .program import COLD, SUM_ROUNDING, Program, central_start, limits_within

SAMPLE = 20  # points in the first design, and so many more for each feature:
SAMPLE_PER_RANK = 3
FIRST_TARGETS = 10  # of the worst targets and of all, and so many more for each feature:
FIRST_TARGETS_PER_RANK = 2
MANY_CONSTRAINTS = 30  # with more, the simplex method takes longer to find feasible weights than the whole search
MANY_FILLED = 5000  # points that the caps force into use
POINTS_PER_CONSTRAINT = 3  # random constraints can seldom be met on fewer than two points each
SAMPLE_GROWTH = 3
FEASIBILITY_STEPS = 20  # feasible weights take about five, so a sample that needs more likely has none
UNSEEN = 1e-20  # a point with less than this share of its squared length in a null space is outside it


class Start(NamedTuple):
    """Feasible weights, and their information matrix."""

    weights: Floats
    information: Information


def first_weights(program: Program) -> Start:
    """Return feasible weights on few points that see every direction that any feasible weights see."""
    whitened = program.whitened
    count = len(whitened.points)
    size = SAMPLE + SAMPLE_PER_RANK * whitened.rank
    weights = _feasible_sample(program.limits, count, spread_sample(count, size))
    information = whitened.information(weights)
    parts = 1
    while information.null_space.size:
        scores = whitened.squared_norms(whitened.points, information.null_space)
        scores[scores <= UNSEEN * whitened.squared_norms(whitened.points, np.eye(whitened.rank))] = 0
        remedy = best_response(program.limits, scores)[0]
        nullity = information.null_space.shape[1]
        if nullity > 1 and len(seeing := support_of(scores)):  # the best point alone would see just one more direction
            sample = seeing[spread_sample(len(seeing), SAMPLE_PER_RANK * nullity)]
            remedy = (remedy + _feasible_sample(program.limits, count, sample)) / 2
        mixture = (parts * weights + remedy) / (parts + 1)
        mixed = whitened.information(mixture)
        if mixed.null_space.size >= information.null_space.size:
            if program.criterion.loss(whitened, information) == np.inf:
                raise InfeasibleError(
                    "Every design has an infinite value: the points that the bounds and constraints allow cannot "
                    f"estimate the model. Allow more points, or set {argument('nu0')} > 0."
                )
            break
        weights = mixture
        information = mixed
        parts += 1
    return Start(weights, information)


def first_targets(program: Program, start: Start) -> Indices:
    """Return the targets that are worst at the start, and as many from all over."""
    if not program.picks_targets:
        return np.empty(0, np.intp)
    whitened = program.whitened
    variances = whitened.variances(start.information)
    size = FIRST_TARGETS + FIRST_TARGETS_PER_RANK * whitened.rank
    return union(smallest(-variances, size), spread_sample(len(variances), size))


def _feasible_sample(limits: Limits | None, count: int, sample: Indices) -> Floats:
    """Return equal weights on a ``sample`` of ``count`` points, or feasible weights that favour those points."""
    weights = np.zeros(count)
    weights[sample] = 1 / len(sample)
    if limits is None:
        return weights
    preference = weights + golden_sequence(count) / count  # ties are broken with no regard to a grid
    if len(limits.bound) > MANY_CONSTRAINTS and (inside := _inside(limits, preference, len(sample))) is not None:
        return inside
    if len(limits.bound) and limits.upper.max() * MANY_FILLED < 1:
        # An LP on so many points is slow. Filling the cheapest needs none, if it keeps the constraints.
        is_overstepped = limits.matrix @ spread_weights(limits) > limits.bound
        preference -= is_overstepped @ limits.matrix
    # Without caps, the best response would be a single point.
    share = 1 / min(len(sample), max(int((limits.upper > limits.lower).sum()), 1))
    capped = replace(limits, upper=np.minimum(limits.upper, limits.lower + share))
    if capped.upper.sum() >= 1 - SUM_ROUNDING:
        with suppress(InfeasibleError):
            return best_response(capped, preference)[0]
    return best_response(limits, preference)[0]


def _inside(limits: Limits, preference: Floats, size: int) -> Floats | None:
    """Look for feasible weights on ever more of the preferred points, by interior-point steps with no loss."""
    order = np.argsort(-preference)
    order = order[limits.upper[order] > limits.lower[order]]
    if not len(order) or limits.lower.sum() >= 1 - FEASIBLE:
        return None
    filled = np.searchsorted(np.cumsum((limits.upper - limits.lower)[order]), 1 - limits.lower.sum())
    size = max(size, POINTS_PER_CONSTRAINT * len(limits.bound)) + 2 * int(filled)  # which leaves room below the caps
    while True:
        columns = np.sort(order[:size])
        weights = limits.lower.copy()
        weights[columns] = 0
        mass = 1 - weights.sum()
        part = limits_within(limits, columns, weights, mass)
        search = _Feasibility(part)
        interior_point(search, central_start(part), part, COLD, 0.0, search.goes_on)
        if search.found is not None:
            weights[columns] = mass * search.found
            return weights if is_feasible(limits, weights) else None
        if size >= len(order):
            return None
        size *= SAMPLE_GROWTH


class _Feasibility(NewtonObjective):
    """A constant loss, which keeps the first feasible weights that it is shown."""

    unit = 1.0

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.scores = np.zeros(len(limits.lower))
        self.found: Floats | None = None
        self.steps = 0

    def goes_on(self) -> bool:
        return self.found is None and self.steps <= FEASIBILITY_STEPS

    def move_to(self, weights: Floats) -> None:
        self.steps += 1
        weights = tidy(self.limits, weights)
        if is_feasible(self.limits, weights):
            self.found = weights

    def hessian(self) -> LowRank:
        return LowRank(np.empty((0, len(self.scores))))

    def proof(self) -> Floats:
        return np.empty((0, 0))

    def follow(self, change: Floats) -> float:
        return 0.0
