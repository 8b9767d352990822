"""Counts."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Indices, Mask
from ..description import Description
from .base import Noise


@dataclass(frozen=True)
class Poisson(Noise):
    """Each run gives a count, whose variance equals its mean.

    Examples
    --------
    >>> Poisson().deviation(np.array([0.0, 4.0]))
    array([0., 2.])
    """

    limits = (0.0, np.inf)
    possible = "a count: a whole number that is not negative"
    has_likelihood = True

    def deviation(self, mean: Floats) -> Floats:
        return np.sqrt(mean)

    def stabilise(self, mean: Floats) -> Floats:
        return 2 * np.sqrt(mean)

    def deviance(self, mean: Floats, observed: Floats) -> Floats:
        from scipy.special import kl_div

        return 2 * kl_div(observed, mean)

    def sample(self, mean: Floats, rng: np.random.Generator) -> Floats:
        return rng.poisson(mean).astype(float)

    def sample_mean(self, mean: Floats, counts: Indices, rng: np.random.Generator) -> Floats:
        return rng.poisson(counts * mean) / counts

    def can_observe(self, observed: Floats) -> Mask:
        return (observed >= 0) & (observed % 1 == 0)

    def describe(self) -> Description:
        return Description(("Noise: each run is a Poisson count",), super().describe().facts)
