"""Turning a heuristic's weights into a design with a proved lower bound."""

import numpy as np

from ...arrays import Floats, Nu0
from ...backends.threads import serial_blas
from ...classes.differences import Differences
from ...classes.oracle import FunctionClass
from ...results import Design, Status
from ..search import Search
from ..working_set import WorkingSet
from .walk import room


def conclude(search: Search, weights: Floats, met: Differences, steps: int = 0) -> Design:
    """Offer the last weights. ``met`` holds their hardest difference, and the value of its game is the bound."""
    search.judge(weights, met)
    search.time_limit = np.inf  # the game is small
    if len(met):
        WorkingSet(search, met, search.start(), weights).optimise()
    if search.history:
        search.record(value=search.history.pop().value)  # the last step again, now with the bound
    return search.design(Status.TIME_LIMIT if len(search.history) < steps else Status.HEURISTIC)


def scored(functions: FunctionClass, weights: Floats, nu0: Nu0, method: str, hint: Floats | None = None) -> Design:
    """Return given weights as a design, with the bound that their hardest differences prove, and the ``hint``'s."""
    with serial_blas():
        oracle = functions.oracle(nu0)
        hardest = oracle.hardest(weights, room(functions), varied=True)
        if hint is not None:
            hardest += oracle.hardest(hint, room(functions))
        return conclude(Search(functions, nu0, method), weights, hardest)
