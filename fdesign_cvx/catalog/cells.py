"""The design behind the upper bound of the paper's Example 2."""

from itertools import combinations_with_replacement
from math import ceil, comb
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats
from ..classes.holder.holder_class import places_of
from ..classes.linear.linear_class import LinearClass
from ..domain import Domain
from ..errors import InputError
from ..solvers.solve import solve

MOST_TERMS = 200


def two_stage_design(points: Any, *, beta: float, nu0: float, constant: float = 1.0) -> Floats:
    """Return weights for functions of any smoothness ``beta``, in any dimension d, by the paper's construction.

    The points are covered with cubes, in each of which a member is nearly a polynomial of degree ``ceil(beta) - 1``.
    Each cube gets the same weight, spread by the G-optimal design for those polynomials. The cubes' width is
    proportional to ``(nu0 / constant**2)**(1 / (2 beta + d))``, so V has the optimal rate, but not the optimal
    constant.

    Parameters
    ----------
    points, beta, constant
        As for `HolderClass`, but ``beta`` may be any positive number.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> weights = two_stage_design(np.linspace(0, 1, 81), beta=1, nu0=1e-3)
    >>> fd.evaluate(fd.HolderClass(np.linspace(0, 1, 81), beta=1), weights, nu0=1e-3).value < 1.5 * 11.39
    True
    """
    places = places_of(Domain.of(points))
    beta = checks.number("beta", beta, strict=True)
    nu0, constant = checks.number("nu0", nu0, strict=True), checks.number("constant", constant, strict=True)
    extents = np.ptp(places, axis=0)
    degree = ceil(beta) - 1
    places = (places - places.min(axis=0))[:, extents > 0]
    extents = extents[extents > 0]
    if (terms := comb(degree + len(extents), degree)) > MOST_TERMS:
        raise InputError(f"Each cube's polynomial would have {terms:,} terms; the limit is {MOST_TERMS}. Lower beta.")
    # A bump that fills one cube should cost about as much as nu0.
    width = np.exp((np.log(nu0) - 2 * np.log(constant) + np.log(extents).sum()) / (2 * beta + len(extents)))
    cubes = np.maximum(np.round(extents / (width * (beta + 1) / 2)), 1)
    corners = np.minimum(np.floor(places / extents * cubes), cubes - 1)
    local = 2 * (places / extents * cubes - corners) - 1
    numbers = np.unique(corners, axis=0, return_inverse=True)[1].ravel()
    weights = np.zeros(len(places))
    for rows in np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[:-1]):
        weights[rows] = _local_design(local[rows], degree)
    return weights / weights.sum()


def _local_design(places: Floats, degree: int) -> Floats:
    if degree == 0 or len(places) == 1:  # for constants every design is optimal
        return np.full(len(places), 1 / len(places))
    factors = np.column_stack([np.ones(len(places)), places])
    terms = combinations_with_replacement(range(factors.shape[1]), degree)
    return solve(LinearClass(np.column_stack([factors[:, term].prod(axis=1) for term in terms])), tol=1e-4).weights
