"""Scoring a given design."""

from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Nu0, reciprocal
from ..backends.threads import serial_blas
from ..classes.linear.linear_class import LinearClass
from ..classes.oracle import FunctionClass, checked_problem
from ..errors import InputError
from ..labels import Labels
from ..results import Evaluation
from ..results.design import Bounded


def evaluate(
    functions: FunctionClass, design: Any, *, nu0: Nu0 | None = None, criterion: str | None = None
) -> Evaluation:
    """Score a design: its loss, V at each target, and where V is largest.

    Parameters
    ----------
    design
        Weights or counts (one for each point, or a mapping from label to amount), a `Design` or a `Plan`.
    nu0, criterion
        By default those of a `Design` or `Plan`, and otherwise 0 and ``"G"``.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> fd.evaluate(fd.FiniteClass([[0, 0], [1, 1], [2, 0]]), [1, 3]).pointwise
    array([4., 1.])
    """
    known = isinstance(design, Bounded)
    criterion = criterion if criterion is not None else design.criterion if known else "G"
    nu0 = checked_problem(functions, nu0 if nu0 is not None else design.nu0 if known else 0.0, criterion)
    weights = weights_of(design, functions.points)
    hardest = None
    with serial_blas():
        if isinstance(functions, LinearClass):
            frame = functions.frame(nu0, criterion)
            information = frame.information(weights)
            value, pointwise = frame.loss(criterion, information), frame.variances(information)
            hardest = functions.name_target(int(pointwise.argmax())) if pointwise.any() else None
        else:
            oracle = functions.oracle(nu0)
            found = oracle.hardest(weights)
            payoffs, pointwise = found.payoffs(weights), oracle.pointwise(weights)
            value = reciprocal(payoffs.min(initial=np.inf))
            hardest = functions.name_hardest(found, int(payoffs.argmin())) if len(found) else None
    return Evaluation(
        value=value,
        pointwise=pointwise,
        hardest=hardest,
        targets=functions.target_points,
        nu0=nu0,
        criterion=criterion,
        certified=functions.certified,
        coordinates=dict(functions.target_coordinates),
    )


def weights_of(design: Any, points: Labels) -> Floats:
    """Return any form of a design as weights on ``points`` that sum to 1."""
    amounts = design.weights_on(points) if isinstance(design, Bounded) else checks.per_point("design", design, points)
    if not amounts.any():
        raise InputError("The design is zero at every point; give at least one a positive weight or count.")
    amounts = amounts / amounts.max()
    return amounts / amounts.sum()
