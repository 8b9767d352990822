"""Turning a heuristic's weights into a design with a proved lower bound."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...backends.threads import serial_blas
from ...classes.differences import Differences
from ...problem import Problem
from ...results import Design, Status
from ..bounds import BestBounds
from ..working_set import WorkingSet
from .walk import room


def conclude(bounds: BestBounds, weights: Floats, met: Differences, steps: int = 0) -> Design:
    """Offer the last weights. ``met`` holds their hardest difference, and the value of its game is the bound."""
    bounds.evaluate(weights, met)
    bounds.clock = replace(bounds.clock, limit=np.inf)  # the game is small
    if len(met):
        WorkingSet(bounds, met, bounds.start(), weights).optimise()
    if bounds.history:
        bounds.record(value=bounds.history.pop().value)  # the last step again, now with the bound
    return bounds.design(Status.TIME_LIMIT if len(bounds.history) < steps else Status.HEURISTIC)


def scored(problem: Problem, weights: Floats, method: str, hint: Floats | None = None) -> Design:
    """Return given weights as a design, with the bound that their hardest differences prove, and the ``hint``'s."""
    functions = problem.measured
    with serial_blas():
        oracle = functions.oracle(problem.nu0)
        hardest = oracle.hardest(weights, room(functions), varied=True)
        if hint is not None:
            hardest += oracle.hardest(hint, room(functions))
        return conclude(BestBounds(problem, method), weights, hardest)
