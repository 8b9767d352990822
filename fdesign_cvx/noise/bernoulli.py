"""Binary responses."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..description import Description
from .base import Noise


@dataclass(frozen=True)
class Bernoulli(Noise):
    """Each run gives 0 or 1, and the mean is the probability of 1."""

    limits = (0.0, 1.0)

    def deviation(self, mean: Floats) -> Floats:
        return np.sqrt(mean * (1 - mean))

    def stabilise(self, mean: Floats) -> Floats:
        return 2 * np.arcsin(np.sqrt(mean))

    def deviance(self, mean: Floats, observed: Floats) -> Floats:
        from scipy.special import rel_entr

        return 2 * (rel_entr(observed, mean) + rel_entr(1 - observed, 1 - mean))

    def sample(self, mean: Floats, rng: np.random.Generator) -> Floats:
        return (rng.random(mean.shape) < mean).astype(float)

    def describe(self) -> Description:
        return Description(("Noise: each run is 0 or 1, and the mean is a probability",), super().describe().facts)
