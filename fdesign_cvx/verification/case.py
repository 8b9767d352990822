"""What a checker is given, what it returns, and the registry that finds the checker of a class."""

from dataclasses import dataclass
from functools import cached_property, singledispatch
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Nu0
from ..classes.base import FunctionClass
from ..classes.weighted import WeightedClass
from ..noise import Normal
from ..problem import Problem
from ..results import Certificate, Limits
from .feasible import fractions


@dataclass(frozen=True, eq=False)
class Case:
    """A design's weights and proof, under the settings that it claims them for.

    Attributes
    ----------
    precision
        What a run at each point is worth at each of its sites, of shape (points, responses). The class that is
        checked has a point for each site.
    certificate
        None if the design has no well-formed one.
    deviations
        The noise at each site, if the ``precision`` is its mean variance over each one's, rounded.
    """

    weights: np.ndarray
    nu0: Nu0
    criterion: str
    limits: Limits | None
    certificate: Certificate | None
    precision: np.ndarray
    exact: bool = False
    deviations: np.ndarray | None = None

    @cached_property
    def exact_precision(self) -> np.ndarray:
        """The precision in fractions."""
        if self.deviations is None:
            return fractions(self.precision)
        variances = fractions(self.deviations).reshape(self.precision.shape) ** 2
        return variances.sum() / variances.size / variances

    @property
    def effective_weights(self) -> np.ndarray:
        """The weight on each site."""
        return (self.weights[:, None] / self.weights.sum() * self.precision).ravel()

    @property
    def witnesses(self) -> np.ndarray:
        return self.certificate.witnesses.astype(float) if self.certificate else np.zeros((0, 1))


class Recomputed(NamedTuple):
    """The proved bound, the value as far as it is known, and the share of them that rounding may excuse."""

    lower: Any
    upper: Any
    rounding: float = 0.0
    bound_rounding: float = 0.0  #: What the rounding of the certificate's own numbers may excuse, of the bound alone.


@singledispatch
def recompute(functions: Any, case: Case) -> Recomputed:
    """Recompute both bounds. Each kind of class registers its checker."""
    raise NotImplementedError


def sites(problem: Problem) -> tuple[FunctionClass, np.ndarray]:
    """Return the class whose data is checked, and what a run at each point is worth at each of its sites."""
    measured = problem.measured
    if isinstance(measured, WeightedClass):
        return measured.sites, measured.precision
    return measured, np.ones((len(measured.points), 1))


def fixed_deviations(problem: Problem) -> np.ndarray | None:
    """Return the standard deviation at each point, if the noise is just a list of those."""
    noise = problem.noise
    is_listed = isinstance(noise, Normal) and not (noise.is_constant or noise.depends_on_mean)
    return noise.deviation(np.zeros(len(problem.functions.points))) if noise and is_listed else None


def is_well_formed(certificate: Certificate | None) -> bool:
    return (
        certificate is not None
        and certificate.witnesses.ndim == 2
        and certificate.multipliers.shape == (len(certificate.witnesses),)
        and certificate.witnesses.size > 0
        and all(np.isfinite(part).all() for part in vars(certificate).values())
    )
