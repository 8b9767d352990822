"""A cheap first guess for a smooth criterion: the multiplicative algorithm, on ever fewer points."""

from contextlib import suppress

import numpy as np

from ...arrays import Floats, Indices, support_of, union
from ...criteria.newton import SmoothNewton
from .program import Program, Solution

KEPT_SHARE = 0.3  # of the points, at each pruning
BOLDNESS = 2.0  # times the exponent that is sure to descend; beyond 2, the weights oscillate
LAST_STEPS = 4  # after the last pruning; there is one before each
START_SHARE = 1e-3  # of the weight stays with the start, which keeps M regular


def sieved(program: Program, start: Floats, size: int) -> Solution | None:
    """Return weights on the support of the ``start`` and about ``size`` other points; None if that fails."""
    anchors = np.count_nonzero(start)
    no_targets = np.empty(0, np.intp)
    columns: Indices = np.arange(len(start))
    whitened = program.whitened
    criterion = program.equivalent or program.criterion
    ridge = whitened.ridge.T @ whitened.ridge
    weighting = criterion.weighting(whitened, no_targets)
    objective = criterion.newton(whitened.rows(slice(None)), ridge, weighting / np.abs(weighting).max())
    assert isinstance(objective, SmoothNewton)
    exponent = BOLDNESS / (1 + criterion.order)
    floor = START_SHARE * start
    weights = np.full(len(columns), 1 / len(columns))
    last_steps = 0
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        while last_steps < LAST_STEPS:
            if not program.has_time():
                return None
            objective.move_to(weights)
            weights = weights * (objective.scores / objective.scores.max()) ** exponent
            weights = weights * ((1 - START_SHARE) / weights.sum()) + floor
            if not np.isfinite(weights).all():
                return None
            if len(columns) <= size + anchors:
                last_steps += 1
                continue
            count = max(int(KEPT_SHARE * (len(columns) - anchors)), size)
            kept = union(np.argpartition(-weights, count)[:count], support_of(floor))
            columns = columns[kept]
            floor = floor[kept]
            weights = weights[kept] / weights[kept].sum()
            objective.points = objective.points.take(kept, axis=0)
        spread = np.zeros(len(start))
        spread[columns] = weights
        return Solution(spread, columns, no_targets, objective.proof(), np.empty(0), np.zeros(len(columns)))
    return None
