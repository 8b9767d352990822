"""Scoring a given design."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Nu0, reciprocal
from ..backends.threads import serial_blas
from ..classes.base import FunctionClass, require_class
from ..classes.runs import Runs
from ..clock import Clock
from ..criteria import Criterion
from ..errors import InputError
from ..labels import Labels
from ..problem import Problem
from ..results import Design, Evaluation, Hardest
from ..results.design import Bounded
from .bounds import BestBounds
from .region import solve_on_region
from .scoring import Scoring
from .solve import refuse_listed, run

SEARCH_TOL = 1e-3  # a class that only searches is not accurate to six digits
REGION_SECONDS = 5.0  # after which the bound so far gives an efficiency that errs on the low side


def evaluate(
    functions: FunctionClass,
    design: Any,
    *,
    nu0: Nu0 | None = None,
    noise: Any = None,
    criterion: str | Criterion | None = None,
    variance_ratio: float | None = None,
) -> Evaluation:
    """Score a design: its loss, its efficiency, V at each target, and where V is largest.

    Parameters
    ----------
    design
        Weights or counts (one for each point, or a mapping from label to amount), a `Design` or a `Plan`. Or a
        DataFrame with the settings of each run, which for a formula or a model need not be candidates; its columns
        ``weight``, ``count`` and ``block`` are honoured.
    nu0, noise, criterion
        By default those of a `Design` or `Plan`, and otherwise 0, None and ``"G"``. Whole runs with a ``noise`` get
        the ``nu0`` that `plan` would give them.
    variance_ratio
        For runs in blocks, the variance of the blocks' effects over that of the noise. By default it is a plan's own,
        and otherwise the effects are fixed.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> fd.evaluate(fd.FiniteClass([[0, 0], [1, 1], [2, 0]]), [1, 3]).pointwise
    array([4., 1.])
    """
    require_class(functions)
    placed = Runs.of(functions, design).with_variance_ratio(variance_ratio)
    domain = placed.functions.domain
    weights = weights_of(placed.totals, domain.labels)
    runs = placed.total if placed.is_whole and not isinstance(design, Design) else None
    if domain.region is not None or len(domain) > len(functions.domain):
        refuse_listed("these runs are at others", getattr(design, "noise", None) if noise is None else noise)
    problem = Problem.of_design(functions, design, noise=noise, criterion=criterion, nu0=nu0, runs=runs)
    scoring = Scoring(problem, placed, weights)
    with serial_blas():
        listed, weights = scoring.at_hardest_targets()
        value, pointwise, hardest = _score(listed, weights)
        if scoring.listing.averages:
            value = scorer(scoring.averaged())(weights)
    error = listed.standard_error(weights, value, runs or 1)
    if runs and placed.blocks is None:
        error = listed.on_new_cases(error, placed.totals)
    stated = problem.settings()
    stated["certified"] &= functions.domain.region is None and functions.target_domain.region is None
    return Evaluation(
        **stated,
        value=value,
        pointwise=pointwise,
        hardest=hardest,
        runs=runs,
        standard_error=error,
        targets=listed.measured.target_points,
        coordinates=dict(listed.measured.target_domain.coordinates),
        _find_optimum=partial(_least_loss, problem),
    )


def _score(problem: Problem, weights: Floats) -> tuple[float, Floats, Hardest | None]:
    return (_score_by_oracle if problem.linear is None else _score_linear)(problem, weights)


def _score_linear(problem: Problem, weights: Floats) -> tuple[float, Floats, Hardest | None]:
    information = problem.whitened.information(weights)
    variances = problem.whitened.variances(information)
    hardest = problem.hardest_target(variances) if variances.any() else None
    return problem.loss.loss(problem.whitened, information), variances, hardest


def _score_by_oracle(problem: Problem, weights: Floats) -> tuple[float, Floats, Hardest | None]:
    oracle = problem.measured.oracle(problem.nu0)
    found = oracle.hardest(weights)
    payoffs = found.payoffs(weights)
    hardest = problem.measured.name_hardest(found, int(payoffs.argmin())) if len(found) else None
    return reciprocal(payoffs.min(initial=np.inf)), oracle.pointwise(weights), hardest


def _least_loss(problem: Problem) -> float:
    if problem.functions.domain.region is not None:
        return solve_on_region(BestBounds(problem, tol=SEARCH_TOL, clock=Clock(REGION_SECONDS))).lower_bound
    bounds = BestBounds(problem) if problem.measured.certified else BestBounds(problem, tol=SEARCH_TOL)
    run(bounds)
    return bounds.lower_bound


def scorer(problem: Problem) -> Callable[[Floats], float]:
    """Return the loss of weights or counts. Unlike `evaluate`, it spends no time on V at each target."""
    oracle = problem.measured.oracle(problem.nu0) if problem.linear is None else None

    def loss(amounts: Floats) -> float:
        weights = amounts / amounts.sum()
        with serial_blas():
            if oracle is None:
                return problem.loss.loss(problem.whitened, problem.whitened.information(weights))
            return oracle.hardest(weights).value(weights)

    return loss


def weights_of(design: Any, points: Labels) -> Floats:
    """Return any form of a design as weights on ``points`` that sum to 1."""
    amounts = design.weights_on(points) if isinstance(design, Bounded) else checks.per_point("design", design, points)
    if not amounts.any():
        raise InputError("The design is zero at every point; give at least one a positive weight or count.")
    amounts = amounts / amounts.max()
    return amounts / amounts.sum()
