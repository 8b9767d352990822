"""Holding a design's claims against the data."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..classes.finite import FiniteClass
from ..classes.holder import HolderClass
from ..classes.linear.linear_class import LinearClass
from ..classes.oracle import FunctionClass, checked_problem
from ..classes.parametric import ParametricClass
from ..errors import InputError
from ..results import Bracket, Certificate, Design, Status
from ..results.design import Bounded
from . import parametric
from .feasible import fractions, oversteps
from .finite import Table
from .holder import Rough, Smooth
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

    Notes
    -----
    Nothing bounds the value of a class that is not ``certified``, so there ``upper`` is infinite, and the claimed value
    is only held against the differences at hand. The bound of a `ParametricClass` is rebuilt from parameter values.

    For a class of your own the arithmetic is checked, but the class is trusted: that the certificate's rows are its
    differences, and that its ``hardest`` misses none.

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
    if not upper <= design.value * slack or (functions.certified and not design.value / slack <= upper):
        shown = f"{'' if functions.certified else 'at least '}{float(min(upper, np.inf)):.9g}"
        problems.append(f"The design claims the value {design.value:.9g}, but has {shown}.")
    if not design.lower_bound <= lower * slack:
        problems.append(f"The design claims the bound {design.lower_bound:.9g}, but proves {float(lower):.9g}.")
    # A plan is optimal among whole numbers of runs, which a bound on all weights cannot show.
    if isinstance(design, Design) and design.status == Status.OPTIMAL and not upper <= lower * (1 + design.tol) * slack:
        problems.append(f"The design claims to be optimal within {design.tol:g}, but its bounds are further apart.")
    return Bracket(lower, upper if functions.certified else np.inf, tuple(problems))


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
    """Return the proved bound, the value as far as it is known, and the share that rounding may excuse."""
    if isinstance(functions, FiniteClass):
        table = Table(functions.values, functions.targets, functions.paired, design.nu0)
        nothing = fractions([0])[0] if exact else 0.0
        lower = table.bound(certificate, design.limits, exact) if certificate else nothing
        return lower if exact else float(lower), table.value(weights, exact), 0.0
    if isinstance(functions, LinearClass):
        assert not callable(design.nu0)
        model = Model(functions.features, functions.targets, design.nu0, functions.precision)
        lower = model.bound(certificate, design.limits, design.criterion) if certificate else 0.0
        return lower, model.value(weights / weights.sum(), design.criterion), model.rounding
    witnesses = certificate.witnesses.astype(float) if certificate else np.zeros((0, 1))
    rows, value, rounding = _rebuilt(functions, design.nu0, weights / weights.sum(), witnesses)
    if rows is None or certificate is None:
        return 0.0, value, rounding
    table = Table(rows, rows, False, design.nu0)
    lower = table.bound(replace(certificate, witnesses=np.arange(len(rows))[:, None]), design.limits, False)
    return float(lower), max(value, table.value(weights, False)), rounding


def _rebuilt(
    functions: FunctionClass, nu0: Any, weights: np.ndarray, witnesses: np.ndarray
) -> tuple[np.ndarray | None, float, float]:
    """Return the differences that the witnesses stand for, if they do; the value, or 0 if unknown; and the rounding."""
    if isinstance(functions, ParametricClass):
        rows, rounding = parametric.differences(functions.families, witnesses)
        return rows, 0.0, rounding
    if isinstance(functions, HolderClass):
        places, limits = functions.places, (2 * functions.constant, 2 * functions.amplitude)
        shapes = Smooth(places[:, 0], *limits) if functions.beta == 2 else Rough(places, functions.beta, *limits)
        return shapes.differences(witnesses), shapes.value(weights, nu0), shapes.rounding
    found = functions.oracle(nu0).hardest(weights)
    rows = found.witnesses
    if (
        functions.target_points is not functions.points
        or rows.shape[1:] != weights.shape
        or not np.allclose(np.abs(rows) / found.peaks[:, None], np.sqrt(found.squares()))
    ):
        raise InputError(
            f"verify can check a {type(functions).__name__} only if it returns Differences.of(rows, nu0), with no "
            "targets or witnesses of its own; evaluate scores its designs."
        )
    value = Table(rows, rows, False, nu0).value(weights, False) if len(rows) else 0.0
    return witnesses if witnesses.shape[1:] == weights.shape else None, value, 0.0
