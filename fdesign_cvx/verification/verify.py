"""Holding a design's claims against the data."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..backends.threads import serial_blas
from ..classes.base import FunctionClass, require_class
from ..classes.linear.linear_class import LinearClass
from ..classes.protocols import Tabular
from ..classes.runs import Runs
from ..errors import InputError, argument
from ..problem import Problem
from ..results import Bracket, Design, Status
from ..results.design import Bounded
from ..results.plan import Plan
from .blocks import within_blocks
from .case import Case, Recomputed, fixed_deviations, is_well_formed, recompute, sites
from .claims import inconsistent, other_problem
from .feasible import oversteps
from .region import recompute_on_region

AGREE = 1e-8  # how closely a claim must match
CROSSED = 1e-5  # a bound this far above the value shows weights that are not feasible


@serial_blas()
def verify(
    functions: FunctionClass, design: Bounded, *, exact: bool = False, noise: Any = None, criterion: Any = None
) -> Bracket:
    """Recompute a design's value and its lower bound from the data and the certificate alone.

    Parameters
    ----------
    design
        A `Design` or a `Plan`.
    exact
        For a finite class, work in rational arithmetic, and return `fractions.Fraction` bounds. A noise for each
        point is taken exactly; under one that depends on the mean, the table is first stabilised in floating point.
    noise, criterion
        By default the design's. A file holds no code, so a loaded design needs those of your own making again.

    Returns
    -------
    Bracket
        ``lower <= optimum`` and ``upper`` is the design's value, whatever the design says of itself. ``holds`` tells
        whether it is feasible, is for this problem and claims only what is true; ``problems`` says what is not.

    Notes
    -----
    Nothing bounds the value of a class that is not ``certified``, so there ``upper`` is infinite, and the claimed value
    is only held against the differences at hand. The bound of a `ParametricClass` is rebuilt from parameter values.
    On a `Region` the runs are held to it, and it is searched again from another seed; ``lower`` is then no proof.
    A value that is marked ``value_is_bound`` need only be no less than the true one.
    A table of some 200,000 rows or more is refused unless its pairs can be ruled out in bulk, as with few parameters.
    That no other plan of whole runs is better is not checked again.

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
    if noise is None and design.noise is None and "noise" in design.problem.facts:
        raise InputError(f"The design was made for a noise of your own, so give that as {argument('noise')}.")
    functions = _with_existing_runs(functions, design)
    problem = Problem.of_design(functions, design, noise=noise, criterion=criterion)
    problems = [*other_problem(problem, design), *inconsistent(problem, design)]
    if exact and not isinstance(sites(problem)[0], Tabular):
        raise InputError(f"Only finite classes can be checked in exact arithmetic; leave out {argument('exact')}.")
    if functions.domain.region is not None:
        return _on_region(problem, design, problems)
    try:
        weights = _weights(problem, design)
    except InputError as error:
        return Bracket(0.0, np.inf, (*problems, str(error)))

    checked, precision = sites(problem)
    certificate = design.certificate if is_well_formed(design.certificate) else None
    case = Case(weights, problem.nu0, problem.loss.name, design.limits, certificate, precision)
    if exact:
        case = replace(case, exact=True, deviations=fixed_deviations(problem))
    found = recompute(checked, case)
    if isinstance(design, Plan) and design.run_points is not None:
        checked, case = _in_blocks(checked, case, design)
        found = found._replace(upper=recompute(checked, case).upper)
    problems += oversteps(design.limits, weights, functions.points)
    problems += _false_bounds(design, found, checked.certified)
    problems += _false_error(problem, design, checked, case, found)
    return Bracket(found.lower, found.upper if checked.certified else np.inf, tuple(problems))


def _on_region(problem: Problem, design: Bounded, problems: list[str]) -> Bracket:
    """Both bounds rest on a search, so the value is only held against what a new one finds."""
    try:
        found, more = recompute_on_region(problem, design)
    except InputError as error:
        return Bracket(0.0, np.inf, (*problems, f"The design is for other points. {error}"))
    return Bracket(found.lower, np.inf, (*problems, *more, *_false_bounds(design, found, problem.measured.certified)))


def _with_existing_runs(functions: FunctionClass, design: Bounded) -> FunctionClass:
    """A plan's points are the candidates, and then the settings of any existing runs that were none of them."""
    require_class(functions)
    size = len(functions.points)
    is_longer = isinstance(design, Plan) and len(design.points) > size and not design.counts[size:].any()
    if is_longer and functions.domain.region is None:
        with suppress(InputError):  # a design for other points is reported as such later
            return Runs.of(functions, design).functions
    return functions


def _weights(problem: Problem, design: Bounded) -> np.ndarray:
    """Return the design's weights on the class's points; raise if it cannot be scored there."""
    try:
        weights = design.weights_on(problem.functions.points)
    except InputError as error:
        raise InputError(f"The design is for other points. {error}") from None
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError("The weights are not all finite and >= 0, with some positive.")
    by_position = design.limits is not None or np.ndim(getattr(design.noise, "sd", 0.0))
    if by_position and not np.array_equal(weights, design.weights):
        raise InputError("The design's limits or noises refer to its own points; give those, in the same order.")
    return weights


def _in_blocks(functions: FunctionClass, case: Case, plan: Plan) -> tuple[FunctionClass, Case]:
    """Return the class with a point for each run, less what the blocks take, and the case of using each once."""
    if not isinstance(functions, LinearClass) or plan.run_blocks is None:
        raise InputError("The plan has blocks, which only a linear class takes.")
    rows = within_blocks(functions.features[plan.run_points], plan.run_blocks, plan.variance_ratio)
    runs = LinearClass(rows, targets=functions.targets, precision=functions.precision)
    once = np.ones((len(rows), 1))
    return runs, replace(case, weights=once[:, 0], precision=once, limits=None, certificate=None)


def _false_bounds(design: Bounded, found: Recomputed, certified: bool) -> Iterator[str]:
    lower, upper = found.lower, found.upper
    slack = 1 + AGREE + found.rounding
    bound_slack = slack + found.bound_rounding
    is_exact = certified and not design.value_is_bound
    if not upper <= design.value * slack or (is_exact and not design.value / slack <= upper):
        shown = f"{'' if certified else 'at least '}{float(min(upper, np.inf)):.9g}"
        yield f"The design claims the value {design.value:.9g}, but has {shown}."
    if not design.lower_bound <= lower * bound_slack:
        yield f"The design claims the bound {design.lower_bound:.9g}, but proves {float(lower):.9g}."
    if certified and lower > upper * (bound_slack + CROSSED):
        yield "The design does better than its bound allows, so it is not within its own limits."
    # A plan is optimal among whole numbers of runs, which a bound on all weights cannot show.
    closed = isinstance(design, Design) and design.status in (Status.OPTIMAL, Status.CONVERGED)
    if closed and not upper <= lower * (1 + design.tol) * bound_slack:
        yield f"The design claims to be {design.status} within {design.tol:g}, but its bounds are further apart."


def _false_error(
    problem: Problem, design: Bounded, checked: FunctionClass, case: Case, found: Recomputed
) -> Iterator[str]:
    """Check the standard error, where it follows from the value or from one information matrix."""
    if design.standard_error is None or problem.noise is None:
        return
    if problem.criterion is problem.loss and problem.loss.is_maximum:
        variance = design.value
    elif problem.linear is not None:
        variance = recompute(checked, replace(case, criterion="G", certificate=None)).upper
    else:
        return
    runs = design.total_counts.sum() if isinstance(design, Plan) else 1
    error = problem.noise.scale * np.sqrt(variance / runs)
    if isinstance(design, Plan) and design.run_points is None:
        error = problem.on_new_cases(error, design.total_counts_on(problem.functions.points))
    if not np.isclose(design.standard_error, error, rtol=100 * AGREE + found.rounding, atol=0):
        yield f"The design claims the standard error {design.standard_error:.9g}, but has {error:.9g}."
