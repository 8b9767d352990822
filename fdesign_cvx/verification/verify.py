"""Holding a design's claims against the data."""

import numpy as np

from ..classes.base import FunctionClass
from ..classes.finite import FiniteClass
from ..classes.weighted import WeightedClass
from ..errors import InputError, argument
from ..problem import Problem
from ..results import Bracket, Certificate, Design, Status
from ..results.design import Bounded
from .case import Case, recompute
from .feasible import oversteps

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
    problem = Problem.of_design(functions, design)
    functions = problem.measured
    precision: np.ndarray = np.ones(len(functions.points))
    if isinstance(functions, WeightedClass):
        precision = functions.precision.ravel()
        functions = functions.sites
    if exact and not isinstance(functions, FiniteClass):
        raise InputError(f"Only finite classes can be checked in exact arithmetic; leave out {argument('exact')}.")
    weights = design.weights_on(functions.points)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        return Bracket(0.0, np.inf, ("The weights are not all finite and >= 0, with some positive.",))
    if design.limits is not None and not np.array_equal(weights, design.weights):
        raise InputError("The design's constraints refer to its own points; give the same points, in the same order.")
    certificate = design.certificate if _is_well_formed(design.certificate) else None
    case = Case(weights, problem.nu0, problem.loss.name, design.limits, certificate, precision, exact)
    lower, upper, rounding = recompute(functions, case)

    problems, slack = oversteps(design.limits, weights, functions.points), 1 + AGREE + rounding
    if not upper <= design.value * slack or (functions.certified and not design.value / slack <= upper):
        shown = f"{'' if functions.certified else 'at least '}{float(min(upper, np.inf)):.9g}"
        problems.append(f"The design claims the value {design.value:.9g}, but has {shown}.")
    if not design.lower_bound <= lower * slack:
        problems.append(f"The design claims the bound {design.lower_bound:.9g}, but proves {float(lower):.9g}.")
    # A plan is optimal among whole numbers of runs, which a bound on all weights cannot show.
    if (
        isinstance(design, Design)
        and design.status in (Status.OPTIMAL, Status.CONVERGED)
        and not upper <= lower * (1 + design.tol) * slack
    ):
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
