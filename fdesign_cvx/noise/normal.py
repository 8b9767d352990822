"""Gaussian errors: constant, different at each point, or growing with the mean."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .. import checks
from ..arrays import Floats, Indices, Mask
from ..description import Description
from ..errors import InputError, argument
from .base import Noise

LEAST_CV = 1e-30  # stands for 0 beside other responses' own, so that one formula serves them all


@dataclass(frozen=True, eq=False)
class Normal(Noise):
    """Gaussian errors with the variance ``sd**2 + (cv * mean)**2``.

    Parameters
    ----------
    sd
        The additive part: a number, or one for each point. For a model with several responses it may also have the
        shape ``(1, responses)`` or ``(points, responses)``.
    cv
        The proportional part, as a coefficient of variation: 0.1 is 10% of the mean. For a model with several
        responses it may also have the shape ``(1, responses)``.

    Examples
    --------
    >>> Normal(sd=0.3, cv=0.1).deviation(np.array([0.0, 4.0]))
    array([0.3, 0.5])
    """

    sd: Any = 0.0
    cv: Any = 0.0

    possible = "positive, as the noise is purely proportional; give it an additive part too"

    def __post_init__(self) -> None:
        object.__setattr__(self, "sd", _checked_sd(self.sd))
        object.__setattr__(self, "cv", _checked_cv(self.cv))
        if self._is_proportional and not np.all(self.cv):
            raise InputError("Some response has no noise at all, as sd is 0 and so is its cv. Give it an sd.")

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
        return bool(np.any(self.cv))

    @property
    def is_constant(self) -> bool:
        return not self.depends_on_mean and not np.ndim(self.sd)

    @property
    def _is_proportional(self) -> bool:
        return self.depends_on_mean and not np.any(self.sd)

    @property
    def _divisor(self) -> Any:
        return np.maximum(self.cv, LEAST_CV)

    def deviation(self, mean: Floats) -> Floats:
        return np.hypot(self.sd, self.cv * mean)

    def stabilise(self, mean: Floats) -> Floats:
        if not self.depends_on_mean:
            return mean / self.sd
        if self._is_proportional:
            return np.log(mean) / self.cv
        return np.arcsinh(self._divisor * mean / self.sd) / self._divisor

    def deviance(self, mean: Floats, observed: Floats) -> Floats:
        gap = observed - mean
        if not self.depends_on_mean:
            return np.square(gap / self.sd)
        if self._is_proportional:
            # A sample may stray below zero, where the integral diverges.
            ratio = np.maximum(gap / mean, np.finfo(float).eps - 1)
            return 2 * (ratio - np.log1p(ratio)) / self.cv**2
        # In units of sd / cv the variance is 1 + t**2. Differences are taken first, so that they keep their digits.
        start, end, gap = (value * self._divisor / self.sd for value in (mean, observed, gap))
        angle = np.arctan2(gap, 1 + start * end)
        growth = np.log1p(np.abs(gap * (start + end)) / (1 + np.minimum(start**2, end**2)))
        return np.maximum(2 * end * angle - np.sign(gap * (start + end)) * growth, 0) / self._divisor**2

    def sample_mean(self, mean: Floats, counts: Indices, rng: np.random.Generator) -> Floats:
        return mean + (self.sample(mean, rng) - mean) / np.sqrt(counts)

    def can_be_mean(self, mean: Floats) -> Mask:
        return mean > self.limits[0]

    def can_observe(self, observed: Floats) -> Mask:
        return self.can_be_mean(observed)

    def at(self, positions: Indices) -> Self:
        varied = {name: part[positions] for name, part in self._arrays().items() if len(part) > 1}
        return replace(self, **varied) if varied else self

    def on_sites(self, points: int, responses: int) -> Self:
        spread = {name: _on_sites(part, points, responses) for name, part in self._arrays().items()}
        return replace(self, **spread) if spread else self

    def _arrays(self) -> dict[str, Floats]:
        """Return the parts that are not one number."""
        return {name: part for name, part in (("sd", self.sd), ("cv", self.cv)) if np.ndim(part)}

    def describe(self) -> Description:
        parts = [] if self._is_proportional else [_phrase(self.sd)]
        if self.depends_on_mean:
            parts.append(_phrase(100 * self.cv, "% of the mean"))
        facts = {"kind": "Normal", "sd": np.asarray(self.sd).tolist(), "cv": np.asarray(self.cv).tolist()}
        return Description((f"Noise: independent, with standard deviation {' and '.join(parts)}",), {"noise": facts})

    def _rule_for_means(self) -> str:
        return (
            "a noise that is purely proportional needs a positive one. Give it an additive part too, or leave that "
            "point out"
        )


def _on_sites(part: Floats, points: int, responses: int) -> Floats:
    table = part.reshape(len(part), -1)
    if len(table) not in (1, points) or (part.ndim == 2 and table.shape[1] != responses):
        raise InputError(
            f"{argument('noise')} has the shape {part.shape}, but there are {points} points with {responses} "
            f"response{'s' * (responses > 1)} each. Give one number, one for each point, or the shape (1, {responses})."
        )
    return np.broadcast_to(table, (points, responses)).ravel()


def _phrase(part: Any, unit: str = "") -> str:
    if not np.ndim(part):
        return f"{part:.6g}{unit}"
    if part.ndim == 2 and len(part) == 1:
        return ", ".join(f"{value:.6g}" for value in part[0]) + f"{unit}, by response"
    return f"from {part.min():.6g} to {part.max():.6g}{unit}, by point"


def _checked_part(name: str, part: Any) -> Any:
    dimensions = np.asarray(part, dtype=object).ndim
    if dimensions == 0:
        return checks.number(name, part)
    if dimensions == 1:
        return checks.vector(name, part)
    return checks.matrix(name, part, "a column for each response").astype(float)


def _checked_cv(cv: Any) -> Any:
    values = _checked_part("cv", cv)
    if np.min(values) < 0:
        raise InputError(f"cv is {values.min():g} at position {values.argmin()}; none may be negative.")
    return values if np.any(values) else 0.0


def _checked_sd(sd: Any) -> Any:
    values = _checked_part("sd", sd)
    if np.ndim(values) and not np.all(values > 0):
        raise InputError(f"sd is {values.min():g} at position {values.argmin()}; each one must be positive.")
    return values
