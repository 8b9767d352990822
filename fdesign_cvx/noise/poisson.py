"""Counts."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..description import Description
from .base import Noise


@dataclass(frozen=True)
class Poisson(Noise):
    """Each run gives a count, whose variance equals its mean."""

    limits = (0.0, np.inf)

    def deviation(self, mean: Floats) -> Floats:
        return np.sqrt(mean)

    def stabilise(self, mean: Floats) -> Floats:
        return 2 * np.sqrt(mean)

    def deviance(self, mean: Floats, observed: Floats) -> Floats:
        from scipy.special import kl_div

        return 2 * kl_div(observed, mean)

    def sample(self, mean: Floats, rng: np.random.Generator) -> Floats:
        return rng.poisson(mean).astype(float)

    def describe(self) -> Description:
        return Description(("Noise: each run is a Poisson count",), super().describe().facts)
