"""Observations, checked and pooled by point."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Indices, Seed
from ..classes.base import FunctionClass, require_class
from ..errors import InputError, argument
from ..labels import Labels, is_frame, locate
from ..results.band import Band
from .widths import ball_radius

FALSE_ALARM = 1e-3  # a check refuses sound observations with at most this share of delta
NOISE = "the noise is independent and sub-Gaussian"
FIXED_POINTS = ", at points chosen before any observation was seen"


@dataclass(frozen=True)
class Observations:
    """The ``means`` of ``counts`` runs at each of some distinct ``positions`` among a class's points."""

    positions: Indices
    counts: Indices
    means: Floats
    noise: float
    delta: float
    seed: Seed = 0

    @property
    def runs(self) -> int:
        return int(self.counts.sum())

    def counts_on(self, size: int) -> Floats:
        """Return the number of runs at each of all the points."""
        return np.bincount(self.positions, self.counts, size).astype(float, copy=False)

    def residuals(self, values: Floats) -> Floats:
        """Return how many standard errors curves lie from the means. A curve's misfit is their sum of squares."""
        return (values - self.means) / self.noise * np.sqrt(self.counts)

    def require_explained(self, misfit: float, fitted: int = 0, *, advice: str) -> None:
        """Raise unless noise can account for the least misfit, left after fitting some linear parameters."""
        freedom = len(self.positions) - fitted
        if freedom > 0 and not np.sqrt(misfit) <= ball_radius(freedom, FALSE_ALARM * self.delta):
            raise InputError(
                f"No member of the class explains the observations: the best fit would need a noise of "
                f"{self.noise * np.sqrt(misfit / freedom):.3g}, but {argument('noise', self.noise)}. {advice}"
            )

    def band(self, functions: FunctionClass, estimate: Floats, lower: Floats, upper: Floats, **about: Any) -> Band:
        """Return a `Band` over the class's targets; ``about`` holds its ``method``, ``assumes`` and so on."""
        observed = np.full(len(estimate), np.nan)
        if functions.predicts_points:
            observed[self.positions] = self.means
        return Band(
            targets=functions.target_points,
            coordinates=functions.target_domain.coordinates,
            estimate=estimate,
            lower=lower,
            upper=upper,
            observed=observed,
            delta=self.delta,
            noise=self.noise,
            runs=self.runs,
            **about,
        )


def observe(functions: Any, points: Any, observations: Any, noise: Any, delta: Any, seed: Seed = 0) -> Observations:
    """Check the arguments of `confidence_band` and `narrow`, and pool the runs at each point."""
    require_class(functions)
    noise, delta = checks.number("noise", noise, strict=True), checks.number("delta", delta, most=1, strict=True)
    values, where = checks.vector("observations", observations), _positions(functions.points, points)
    if len(values) != len(where) or not len(values):
        raise InputError(
            f"There are {len(where)} points and {len(values)} observations; give at least one observation, and name "
            "the point of each, repeats included."
        )
    counts, anchors = np.bincount(where), np.zeros(where.max() + 1)
    anchors[where] = values  # sums are taken from one observation at each point, so that an offset costs no digits
    steps = (values - anchors[where]) / noise
    shifts = np.bincount(where, steps) / np.maximum(counts, 1)
    positions = counts.nonzero()[0]
    with np.errstate(over="ignore"):
        scatter, freedom = np.linalg.norm(steps - shifts[where]), len(values) - len(positions)
    if scatter > ball_radius(freedom, FALSE_ALARM * delta):
        raise InputError(
            f"Repeated observations at the same point have a standard deviation of "
            f"{noise * scatter / np.sqrt(freedom):.3g}, so no member explains them with {argument('noise', noise)}. "
            "Give the noise of a single observation."
        )
    return Observations(positions, counts[positions], (anchors + noise * shifts)[positions], noise, delta, seed)


def _positions(labels: Labels, points: Any) -> Indices:
    if is_frame(points) or isinstance(points, str | Set | Mapping) or not np.iterable(points):
        raise InputError(f"points must list the label of each observation's point, but is a {type(points).__name__}.")
    return locate(labels, points)
