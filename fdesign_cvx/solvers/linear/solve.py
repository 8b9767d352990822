"""Setting up the problem of a linear class, and handing its trials to the search."""

import numpy as np

from ...arrays import Floats, Indices, smallest, spread_sample, union
from ...classes.linear.linear_class import LinearClass
from ...errors import InfeasibleError, InputError
from ...results import Certificate
from ..limits import best_response
from ..search import Search
from .problem import Problem
from .rounds import rounds


def solve_linear(search: Search) -> None:
    """Close the search's bracket, or run out of time."""
    functions, criterion = search.functions, search.criterion
    assert isinstance(functions, LinearClass)
    frame = functions.frame(search.nu0, criterion)
    if criterion in "GI":
        functions.require_estimable(frame)
        if not (frame.rank and frame.targets.any()):
            search.offer_weights(best_response(search.limits, np.zeros(len(frame.points)))[0], 0.0)
            return
    plain = criterion == "G" and not search.nu0 and search.limits is None and functions.targets is functions.features
    frame = frame.with_few_targets() if criterion == "I" else frame
    problem = Problem(frame, criterion, search.limits, plain, lambda: search.seconds_left > 0)
    search.solver = "interior point"
    weights = _start(problem)
    for trial in rounds(problem, weights, _first_targets(problem, weights), search.tol):
        witnesses = (frame.to_features @ trial.solution.proof).T
        search.offer_bound(trial.bound, Certificate(witnesses, trial.multipliers, trial.solution.prices))
        hardest = str(functions.name_target(int(trial.variances.argmax()))) if criterion == "G" else ""
        if trial.value < np.inf:
            search.offer_weights(trial.solution.weights, trial.value, hardest, prefer=True)
        search.record()
    if search.weights is None:
        search.offer_weights(weights, frame.loss(criterion, frame.information(weights)))
    if not 1e-300 < search.value < 1e300:
        raise InputError(f"Criterion {criterion} is beyond floating point in these units; rescale the features.")


def _start(problem: Problem) -> Floats:
    """Return feasible weights on few points that see every direction that any feasible weights see."""
    frame, limits = problem.frame, problem.limits
    weights: Floats = np.zeros(len(frame.points))
    sample = spread_sample(len(weights), 20 + 3 * frame.rank)
    weights[sample] = 1 / len(sample)
    if limits is not None:
        weights = best_response(limits, weights + np.arange(len(weights)) * 0.618034 % 1 / len(weights))[0]
    mixed = 1
    while (information := frame.information(weights)).unseen.size:
        scores = frame.squared_norms(frame.points, information.unseen)
        scores[scores <= 1e-20 * frame.squared_norms(frame.points, np.eye(frame.rank))] = 0
        remedy = best_response(limits, scores)[0]
        mixture = (mixed * weights + remedy) / (mixed := mixed + 1)
        if frame.information(mixture).unseen.size >= information.unseen.size:
            if problem.criterion in "DAE" or frame.loss(problem.criterion, information) == np.inf:
                raise InfeasibleError(
                    "Every design has an infinite value: the points that the bounds and constraints allow cannot "
                    "estimate the model. Allow more points, or set nu0 > 0."
                )
            break
        weights = mixture
    return weights


def _first_targets(problem: Problem, weights: Floats) -> Indices:
    if not problem.picks_targets:
        return np.empty(0, np.intp)
    variances, size = problem.frame.variances(problem.frame.information(weights)), 10 + 2 * problem.frame.rank
    return union(smallest(-variances, size), spread_sample(len(variances), size))
