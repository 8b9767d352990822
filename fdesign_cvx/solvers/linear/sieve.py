"""A cheap first guess for a smooth criterion: the multiplicative algorithm, on ever fewer points."""

from contextlib import suppress

import numpy as np

from ...arrays import Floats, Indices, support_of, union
from ...classes.linear.whitening import WhitenedFeatures
from ...criteria import MatrixCriterion
from ...criteria.newton import SmoothNewton, inverse_root
from .program import Program, Solution

FIRST_SHARE = 0.15  # of the points are kept at the first pruning, which spares copying the rest
KEPT_SHARE = 0.3  # and at each later one
BOLDNESS = 2.0  # times the exponent that is sure to descend; beyond 2, the weights oscillate
LAST_STEPS = 4  # after the last pruning; there is one before each
START_SHARE = 1e-3  # of the weight stays with the start, which keeps M regular
NO_TARGETS = np.empty(0, np.intp)


def sieved(program: Program, start: Floats, size: int) -> Solution | None:
    """Return weights on the support of the ``start`` and about ``size`` other points; None if that fails."""
    anchors = np.count_nonzero(start)
    whitened = program.whitened
    criterion = program.equivalent or program.criterion
    ridge = whitened.ridge.T @ whitened.ridge
    weighting = criterion.weighting(whitened, NO_TARGETS)
    exponent = BOLDNESS / (1 + criterion.order)
    last_steps = 0
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        scores = _uniform_scores(whitened, criterion, ridge)
        columns = _heaviest(scores, max(int(FIRST_SHARE * len(start)), size), start)
        floor = START_SHARE * start[columns]
        weights = _stepped(np.ones(len(columns)), scores[columns], exponent, floor)
        objective = criterion.newton(whitened.rows(columns), ridge, weighting / np.abs(weighting).max())
        assert isinstance(objective, SmoothNewton)
        while last_steps < LAST_STEPS:
            if not program.has_time():
                return None
            objective.move_to(weights)
            weights = _stepped(weights, objective.scores, exponent, floor)
            if len(columns) <= size + anchors:
                last_steps += 1
                continue
            kept = _heaviest(weights, max(int(KEPT_SHARE * (len(columns) - anchors)), size), floor)
            columns = columns[kept]
            floor = floor[kept]
            weights = weights[kept] / weights[kept].sum()
            objective.points = objective.points.take(kept, axis=0)
        spread = np.zeros(len(start))
        spread[columns] = weights
        return Solution(spread, columns, NO_TARGETS, objective.proof(), np.empty(0), np.zeros(len(columns)))
    return None


def _uniform_scores(whitened: WhitenedFeatures, criterion: MatrixCriterion, ridge: Floats) -> Floats:
    """Score the points under equal weights on them all."""
    points = whitened.points
    information = whitened.basis.T @ (points.T @ points / len(points)) @ whitened.basis + ridge
    directions = criterion.steepest_directions(whitened, inverse_root(information), NO_TARGETS)
    return whitened.squared_norms(points, directions)


def _heaviest(weights: Floats, count: int, floor: Floats) -> Indices:
    """Return so many of the heaviest points, and all that have a floor."""
    if count >= len(weights):
        return np.arange(len(weights))
    return union(np.argpartition(-weights, count)[:count], support_of(floor))


def _stepped(weights: Floats, scores: Floats, exponent: float, floor: Floats) -> Floats:
    """Take a multiplicative step. Raises `LinAlgError` if the scores have overflowed."""
    weights = weights * (scores / scores.max()) ** exponent
    weights = weights * ((1 - START_SHARE) / weights.sum()) + floor
    if not np.isfinite(weights).all():
        raise np.linalg.LinAlgError
    return weights
