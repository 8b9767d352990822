"""Setting up the problem of a linear class, and handing each round's bounds to the bracket."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...classes.cutoff import cut_off_at
from ...classes.linear.whitening import WhitenedFeatures
from ...classes.protocols import Evaluable
from ...errors import InputError
from ...problem import Problem
from ...results import Certificate
from ..bounds import BestBounds
from ..limits import best_response
from .program import Program
from .rounds import rounds
from .start import Start, first_targets, first_weights

LARGEST_VALUE = 1e300  # beyond this, or its reciprocal, a loss has overflowed or lost digits
Loss = Callable[[float], float]


def solve_linear(bounds: BestBounds) -> None:
    """Close the bracket, or run out of time."""
    problem = bounds.problem
    assert problem.linear is not None
    criterion = problem.loss
    whitened, whole_loss = _coordinates(problem)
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
    start = first_weights(program)
    try:
        if program.has_time():
            with cut_off_at(bounds.clock):
                _search(bounds, program, start, whole_loss)
    finally:  # so that Ctrl-C, too, leaves a design
        if bounds.weights is None:
            _offer_start(bounds, program, start, whole_loss)
    if not 1 / LARGEST_VALUE < bounds.value < LARGEST_VALUE:
        raise InputError(
            f"Criterion {problem.criterion.name} is beyond floating point in these units; rescale the features."
        )


def _coordinates(problem: Problem) -> tuple[WhitenedFeatures, Loss]:
    """Return the coordinates in which to search, and what turns a loss in them into the problem's own.

    Outside the span of the points M is the ridge alone, whatever the weights. A class that is defined beyond
    its points keeps all its directions, since the search of a region needs them in the certificate.
    """
    assert problem.linear is not None
    assert not callable(problem.nu0)
    if problem.nu0 and problem.loss.splits_off_ridge and not isinstance(problem.functions, Evaluable):
        whitened = problem.linear.whitened(problem.nu0, for_predictions=True)
        width, rank = whitened.to_features.shape
        if rank == width:
            return whitened, float
        return whitened, partial(problem.loss.with_ridge_outside, whitened=whitened, nu0=problem.nu0)
    return problem.whitened, float


def _search(bounds: BestBounds, program: Program, start: Start, whole_loss: Loss) -> None:
    for scored in rounds(program, start.weights, first_targets(program, start), bounds.tol):
        solution = scored.solution
        witnesses = (program.whitened.to_features @ solution.proof).T
        bounds.offer_bound(whole_loss(scored.bound), Certificate(witnesses, scored.multipliers, solution.prices))
        if scored.value < np.inf:
            hardest = str(bounds.problem.hardest_target(scored.variances)) if program.criterion.is_maximum else ""
            bounds.offer_weights(solution.weights, whole_loss(scored.value), hardest, prefer=True)
        bounds.record()


def _offer_start(bounds: BestBounds, program: Program, start: Start, whole_loss: Loss) -> None:
    information = start.information
    if program.criterion.is_maximum:
        variances = program.whitened.variances(information)
        bounds.offer_weights(start.weights, variances.max(), str(bounds.problem.hardest_target(variances)))
    else:
        bounds.offer_weights(start.weights, whole_loss(program.criterion.loss(program.whitened, information)))
