"""Gaussian errors: constant, different at each point, or growing with the mean."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .. import checks
from ..arrays import Floats, Indices, Mask
from ..description import Description
from ..errors import InputError, argument
from .base import Noise


@dataclass(frozen=True, eq=False)
class Normal(Noise):
    """Gaussian errors with the variance ``sd**2 + (cv * mean)**2``.

    Parameters
    ----------
    sd
        The additive part: a number, or one for each point. For a model with several responses it may also have the
        shape ``(1, responses)`` or ``(points, responses)``.
    cv
        The proportional part, as a coefficient of variation: 0.1 is 10% of the mean.

    Examples
    --------
    >>> Normal(sd=0.3, cv=0.1).deviation(np.array([0.0, 4.0]))
    array([0.3, 0.5])
    """

    sd: Any = 0.0
    cv: float = 0.0

    possible = "positive, as the noise is purely proportional; give it an additive part too"

    def __post_init__(self) -> None:
        object.__setattr__(self, "sd", _checked_sd(self.sd))
        object.__setattr__(self, "cv", checks.number("cv", self.cv))

    @property
    def limits(self) -> tuple[float, float]:
        return 0.0 if self._is_proportional else -np.inf, np.inf

    @property
    def scale(self) -> float:
        if np.ndim(self.sd):
            largest = self.sd.max()  # taken out, since the squares might overflow
            return float(largest * np.sqrt(np.square(self.sd / largest).mean()))
        return 1.0 if self._is_proportional else self.sd

    @property
    def depends_on_mean(self) -> bool:
        return self.cv > 0

    @property
    def is_constant(self) -> bool:
        return not self.cv and not np.ndim(self.sd)

    @property
    def _is_proportional(self) -> bool:
        return self.cv > 0 and not np.any(self.sd)

    def deviation(self, mean: Floats) -> Floats:
        return np.hypot(self.sd, self.cv * mean)

    def stabilise(self, mean: Floats) -> Floats:
        if not self.cv:
            return mean / self.sd
        if self._is_proportional:
            return np.log(mean) / self.cv
        return np.arcsinh(self.cv * mean / self.sd) / self.cv

    def deviance(self, mean: Floats, observed: Floats) -> Floats:
        gap = observed - mean
        if not self.cv:
            return np.square(gap / self.sd)
        if self._is_proportional:
            # A sample may stray below zero, where the integral diverges.
            ratio = np.maximum(gap / mean, np.finfo(float).eps - 1)
            return 2 * (ratio - np.log1p(ratio)) / self.cv**2
        # In units of sd / cv the variance is 1 + t**2. Differences are taken first, so that they keep their digits.
        start, end, gap = (value * self.cv / self.sd for value in (mean, observed, gap))
        angle = np.arctan2(gap, 1 + start * end)
        growth = np.log1p(np.abs(gap * (start + end)) / (1 + np.minimum(start**2, end**2)))
        return np.maximum(2 * end * angle - np.sign(gap * (start + end)) * growth, 0) / self.cv**2

    def sample_mean(self, mean: Floats, counts: Indices, rng: np.random.Generator) -> Floats:
        return mean + (self.sample(mean, rng) - mean) / np.sqrt(counts)

    def can_be_mean(self, mean: Floats) -> Mask:
        return mean > self.limits[0]

    def can_observe(self, observed: Floats) -> Mask:
        return self.can_be_mean(observed)

    def at(self, positions: Indices) -> Self:
        return replace(self, sd=self.sd[positions]) if np.ndim(self.sd) and len(self.sd) > 1 else self

    def on_sites(self, points: int, responses: int) -> Self:
        if not np.ndim(self.sd):
            return self
        table = self.sd.reshape(len(self.sd), -1)
        if len(table) not in (1, points) or (self.sd.ndim == 2 and table.shape[1] != responses):
            raise InputError(
                f"{argument('noise')} has the shape {self.sd.shape}, but there are {points} points with {responses} "
                f"response{'s' * (responses > 1)} each. Give one number, one for each point, or the shape "
                f"(1, {responses})."
            )
        return replace(self, sd=np.broadcast_to(table, (points, responses)).ravel())

    def describe(self) -> Description:
        parts = []
        if np.ndim(self.sd) == 2 and len(self.sd) == 1:
            parts.append(", ".join(f"{sd:.6g}" for sd in self.sd[0]) + ", by response")
        elif np.ndim(self.sd):
            parts.append(f"from {self.sd.min():.6g} to {self.sd.max():.6g}, by point")
        elif not self._is_proportional:
            parts.append(f"{self.sd:.6g}")
        if self.cv:
            parts.append(f"{100 * self.cv:.6g}% of the mean")
        facts = {"kind": "Normal", "sd": np.asarray(self.sd).tolist(), "cv": self.cv}
        return Description((f"Noise: independent, with standard deviation {' and '.join(parts)}",), {"noise": facts})

    def _rule_for_means(self) -> str:
        return (
            "a noise that is purely proportional needs a positive one. Give it an additive part too, or leave that "
            "point out"
        )


def _checked_sd(sd: Any) -> Any:
    dimensions = np.asarray(sd, dtype=object).ndim
    if dimensions == 0:
        return checks.number("sd", sd)
    if dimensions == 1:
        values = checks.vector("sd", sd)
    else:
        values = checks.matrix("sd", sd, "a column for each response").astype(float)
    if not np.all(values > 0):
        raise InputError(f"sd is {values.min():g} at position {values.argmin()}; each one must be positive.")
    return values
