"""Setting up the problem of a linear class, and handing its trials to the search."""

import numpy as np

from ...errors import InputError
from ...results import Certificate
from ..bounds import BestBounds
from ..limits import best_response
from .program import Program
from .rounds import rounds
from .start import first_targets, first_weights


def solve_linear(bounds: BestBounds) -> None:
    """Close the search's bracket, or run out of time."""
    problem = bounds.problem
    assert problem.linear is not None
    criterion = problem.loss
    whitened = problem.whitened
    if criterion.heeds_targets:
        problem.linear.require_estimable(whitened)
        if not (whitened.rank and whitened.targets.any()):
            bounds.offer_weights(best_response(bounds.limits, np.zeros(len(whitened.points)))[0], 0.0)
            return
    equivalent = criterion.smooth_equivalent(whitened) if bounds.limits is None else None
    if not criterion.is_maximum:
        whitened = criterion.condensed(whitened, np.empty(0, np.intp))
    program = Program(whitened, criterion, bounds.limits, equivalent, lambda: not bounds.clock.expired)
    bounds.solver = "interior point"
    weights = first_weights(program)
    for scored in rounds(program, weights, first_targets(program, weights), bounds.tol):
        witnesses = (whitened.to_features @ scored.solution.proof).T
        bounds.offer_bound(scored.bound, Certificate(witnesses, scored.multipliers, scored.solution.prices))
        hardest = str(problem.hardest_target(scored.variances)) if criterion.is_maximum else ""
        if scored.value < np.inf:
            bounds.offer_weights(scored.solution.weights, scored.value, hardest, prefer=True)
        bounds.record()
    if bounds.weights is None:
        bounds.offer_weights(weights, criterion.loss(whitened, whitened.information(weights)))
    if not 1e-300 < bounds.value < 1e300:
        raise InputError(
            f"Criterion {problem.criterion.name} is beyond floating point in these units; rescale the features."
        )
