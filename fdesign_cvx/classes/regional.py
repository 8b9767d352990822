"""What solvers and checkers alike ask of a class whose targets or points are a region."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..domain import Domain
from ..domain.quadrature import even_sample
from ..errors import InputError, argument
from .base import FunctionClass
from .linear.protocol import Linear
from .protocols import Witnessed
from .weighted import WeightedClass

NODES = 4096  # for the mean over a region, where a class cannot give it exactly
NODES_UNDER_A_PRIOR = 256  # for each factor; every node is evaluated in every scenario


def averaged(functions: Any) -> FunctionClass:
    """Return the class with targets whose plain mean stands for the uniform mean over the targets' region."""
    if hasattr(functions, "averaged"):
        return functions.averaged()
    region = functions.target_domain.region
    count = NODES if isinstance(functions, Linear) else min(NODES, NODES_UNDER_A_PRIOR * len(region.factors))
    return functions.at(functions.domain, targets=Domain.within(region, even_sample(region, count)))


class Squares(NamedTuple):
    """Some differences h, a row each: ``nu0(h) + h**2`` for a run at each point, and ``h**2`` at each target."""

    payoffs: Floats
    at_targets: Floats


def witnessed(functions: FunctionClass, witnesses: Floats, nu0: float) -> Squares:
    """Rebuild differences from their witnesses, which may come from other points of the same class."""
    sites: Any = getattr(functions, "sites", functions)
    if isinstance(sites, Linear):
        values: Floats = witnesses @ sites.features.T
        at_targets: Floats = witnesses @ sites.targets.T
        offsets = nu0 * np.square(witnesses).sum(axis=1, keepdims=True)
    elif isinstance(sites, Witnessed):
        values, at_targets = sites.differences(witnesses)
        offsets = np.full((len(witnesses), 1), nu0)
    else:
        raise InputError(
            f"On a region, {type(functions).__name__} must rebuild its differences at new points; see "
            f"classes.protocols.Witnessed. Or give it a list of {argument('points')}."
        )
    squares = np.square(values).reshape(len(witnesses), len(functions.points), -1)
    precision = functions.precision if isinstance(functions, WeightedClass) else 1.0
    return Squares(offsets + (squares * precision).sum(axis=2), np.square(at_targets))
