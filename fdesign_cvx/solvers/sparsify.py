"""Thinning a design by drawing from it (Lemma 4.1)."""

import math
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Nu0, Seed, reciprocal
from ..classes.base import FunctionClass
from ..classes.protocols import Countable
from ..errors import InputError
from ..problem import Problem
from ..results import Design
from .evaluate import weights_of
from .heuristics.bound import scored


def draws_needed(
    functions: FunctionClass, design: Any, *, nu0: Nu0 | None = None, factor: float = 4.0, delta: float = 0.05
) -> int:
    """Return how many draws from a design keep V within ``factor`` of its own, with probability ``1 - delta``.

    By Chernoff's bound that is ``V * log(m / delta) / (1 - (1 + log(factor)) / factor)``, or ``2.48 V log(m / delta)``
    for a factor of 4. For a finite class m counts the pairs; for a linear class, by the bound's matrix form, the
    features. V is here taken over the points, even if the class has other targets.

    Parameters
    ----------
    design, nu0
        As for `evaluate`.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> fd.draws_needed(fd.catalog.singletons(10), [1] * 10)
    85
    """
    problem = Problem.of_design(functions, design, criterion="G", nu0=nu0).on_a_list("Drawing from a design")
    weights = weights_of(design, functions.points)
    factor = checks.number("factor", factor, least=1, strict=True)
    delta = checks.number("delta", delta, most=1, strict=True)
    if not isinstance(problem.measured, Countable):
        raise InputError("No number of draws is guaranteed for this kind of class; give sparsify `draws`.")
    own, events = problem.measured.union_bound()
    value = own.hardest(weights, problem.nu0).value(weights)
    draws = value * math.log(max(events, 1) / delta) * reciprocal((factor - 1 - math.log(factor)) / factor)
    if not draws < 2**53:
        raise InputError(f"V over the points is {value:.3g}, too large for any guarantee; raise nu0 or factor.")
    return max(1, math.ceil(draws))


def sparsify(
    functions: FunctionClass, design: Any, draws: int | None = None, *, nu0: Nu0 | None = None, seed: Seed = 0
) -> Design:
    """Draw points independently from a design, and weigh each by how often it came up.

    Parameters
    ----------
    design, nu0
        As for `evaluate`. The draws heed no constraints that the design was made under.
    draws
        By default `draws_needed`, after which V is at most 4 times the design's with probability 0.95.

    Returns
    -------
    Design
        With the V that these draws really have.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> cubic = fd.catalog.polynomials(3, np.linspace(-1, 1, 1001))
    >>> len(fd.sparsify(cubic, np.ones(1001), 50).support) <= 50
    True
    """
    problem = Problem.of_design(functions, design, criterion="G", nu0=nu0).on_a_list("Drawing from a design")
    weights = weights_of(design, functions.points)
    draws = draws_needed(functions, design, nu0=nu0) if draws is None else checks.whole("draws", draws)
    support = weights.nonzero()[0]
    drawn = np.zeros(len(weights))
    drawn[support] = np.random.default_rng(seed).multinomial(draws, weights[support]) / draws
    return scored(problem, drawn, "sparsify", weights)
