"""Holding a design's claims against the data."""

from typing import Any

import numpy as np

from ..classes.finite import FiniteClass
from ..classes.linear.linear_class import LinearClass
from ..classes.oracle import FunctionClass, checked_problem
from ..errors import InputError
from ..results import Bracket, Certificate, Design, Status
from ..results.design import Bounded
from .feasible import fractions, oversteps
from .finite import Table
from .linear import Model

AGREE = 1e-8  # how closely a claim must match


def verify(functions: FunctionClass, design: Bounded, *, exact: bool = False) -> Bracket:
    """Recompute a design's value and its lower bound from the data and the certificate alone.

    Parameters
    ----------
    design
        A `Design` or a `Plan`.
    exact
        For a finite class, work in rational arithmetic, and return `fractions.Fraction` bounds.

    Returns
    -------
    Bracket
        ``lower <= optimum`` and ``upper`` is the design's value, whatever the design says of itself. ``holds`` tells
        whether it is feasible and its claims are true, and ``problems`` says what is not.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> functions = fd.FiniteClass(np.eye(4))
    >>> fd.verify(functions, fd.solve(functions), exact=True)
    Bracket(lower=Fraction(2, 1), upper=Fraction(2, 1), problems=())
    """
    if not isinstance(design, Bounded):
        raise InputError(f"verify checks a Design or a Plan, not {type(design).__name__}; evaluate scores weights.")
    checked_problem(functions, design.nu0, design.criterion)
    if exact and not isinstance(functions, FiniteClass):
        raise InputError("Only finite classes can be checked in exact arithmetic; leave out `exact`.")
    weights = design.weights_on(functions.points)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        return Bracket(0.0, np.inf, ("The weights are not all finite and >= 0, with some positive.",))
    if design.limits is not None and not np.array_equal(weights, design.weights):
        raise InputError("The design's constraints refer to its own points; give the same points, in the same order.")
    certificate = design.certificate if _is_well_formed(design.certificate) else None
    lower, upper, rounding = _bounds(functions, design, weights, certificate, exact)

    problems, slack = oversteps(design.limits, weights, functions.points), 1 + AGREE + rounding
    if not design.value / slack <= upper <= design.value * slack:
        problems.append(f"The design claims the value {design.value:.9g}, but has {float(min(upper, np.inf)):.9g}.")
    if not design.lower_bound <= lower * slack:
        problems.append(f"The design claims the bound {design.lower_bound:.9g}, but proves {float(lower):.9g}.")
    # A plan is optimal among whole numbers of runs, which a bound on all weights cannot show.
    if isinstance(design, Design) and design.status == Status.OPTIMAL and not upper <= lower * (1 + design.tol) * slack:
        problems.append(f"The design claims to be optimal within {design.tol:g}, but its bounds are further apart.")
    return Bracket(lower, upper, tuple(problems))


def _is_well_formed(certificate: Certificate | None) -> bool:
    return (
        certificate is not None
        and certificate.witnesses.ndim == 2
        and certificate.multipliers.shape == (len(certificate.witnesses),)
        and certificate.witnesses.size > 0
        and all(np.isfinite(part).all() for part in vars(certificate).values())
    )


def _bounds(
    functions: FunctionClass, design: Bounded, weights: np.ndarray, certificate: Certificate | None, exact: bool
) -> tuple[Any, Any, float]:
    """Return the proved bound, the value, and the share by which rounding may excuse a claim."""
    if isinstance(functions, FiniteClass):
        table = Table(functions.values, functions.targets, functions.paired, design.nu0)
        nothing = fractions([0])[0] if exact else 0.0
        lower = table.bound(certificate, design.limits, exact) if certificate else nothing
        return lower if exact else float(lower), table.value(weights, exact), 0.0
    assert not callable(design.nu0)
    if isinstance(functions, LinearClass):
        model = Model(functions.features, functions.targets, design.nu0, functions.precision)
        lower = model.bound(certificate, design.limits, design.criterion) if certificate else 0.0
        return lower, model.value(weights / weights.sum(), design.criterion), model.rounding
    raise InputError(f"verify has no independent check for a {type(functions).__name__}; evaluate scores its designs.")
