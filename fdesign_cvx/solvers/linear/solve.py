"""Setting up the problem of a linear class, and handing its trials to the search."""

import numpy as np

from ...arrays import Floats, Indices, smallest, spread_sample, union
from ...errors import InfeasibleError, InputError, argument
from ...results import Certificate
from ..bounds import BestBounds
from ..limits import best_response
from .program import Program
from .rounds import rounds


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
    weights = _start(program)
    for scored in rounds(program, weights, _first_targets(program, weights), bounds.tol):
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


def _start(program: Program) -> Floats:
    """Return feasible weights on few points that see every direction that any feasible weights see."""
    whitened, limits = program.whitened, program.limits
    weights: Floats = np.zeros(len(whitened.points))
    sample = spread_sample(len(weights), 20 + 3 * whitened.rank)
    weights[sample] = 1 / len(sample)
    if limits is not None:
        weights = best_response(limits, weights + np.arange(len(weights)) * 0.618034 % 1 / len(weights))[0]
    mixed = 1
    while (information := whitened.information(weights)).null_space.size:
        scores = whitened.squared_norms(whitened.points, information.null_space)
        scores[scores <= 1e-20 * whitened.squared_norms(whitened.points, np.eye(whitened.rank))] = 0
        remedy = best_response(limits, scores)[0]
        mixture = (mixed * weights + remedy) / (mixed := mixed + 1)
        if whitened.information(mixture).null_space.size >= information.null_space.size:
            if program.criterion.loss(whitened, information) == np.inf:
                raise InfeasibleError(
                    "Every design has an infinite value: the points that the bounds and constraints allow cannot "
                    f"estimate the model. Allow more points, or set {argument('nu0')} > 0."
                )
            break
        weights = mixture
    return weights


def _first_targets(program: Program, weights: Floats) -> Indices:
    if not program.picks_targets:
        return np.empty(0, np.intp)
    variances, size = program.whitened.variances(program.whitened.information(weights)), 10 + 2 * program.whitened.rank
    return union(smallest(-variances, size), spread_sample(len(variances), size))
