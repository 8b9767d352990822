"""Observations, pooled by point: how far a curve lies from them, and how far their noise can reach."""

from dataclasses import dataclass, replace
from math import inf, sqrt
from typing import Any, Self

import numpy as np

from ..arrays import Floats, Indices, Seed
from ..classes.base import FunctionClass
from ..classes.parametric.family import snapped
from ..domain import Domain
from ..errors import InputError, argument
from ..noise import Noise, Normal
from ..results.band import Band, Measured
from . import widths

FALSE_ALARM = 1e-3  # a check refuses sound observations with at most this share of delta
EXACT_FIT = 1e-13  # residuals below this share of the observations are rounding errors, and say nothing of the noise
HUGE = 1e100  # residuals are cut to this, so that their squares can be summed
PROBES = 9  # means at which the largest deviation within an interval is sought
FIXED_POINTS = ", at points chosen before any observation was seen"


@dataclass(frozen=True)
class Observations:
    """The ``means`` of ``counts`` runs at each of some distinct ``positions`` among a class's points.

    Every method takes curves by their values at those positions, along the last axis.

    Attributes
    ----------
    noise
        That of one run at each of the positions.
    scatter, repeats
        The misfit of the observations to their own points' means, and its degrees of freedom.
    freedom
        The degrees of freedom behind ``noise``: infinite if it was given. While they are 0 it is only a unit of
        measure, which `explained_by` or `with_noise_of_repeats` replaces with an estimate.
    """

    positions: Indices
    counts: Indices
    means: Floats
    noise: Noise
    delta: float
    seed: Seed = 0
    scatter: float = 0.0
    repeats: int = 0
    freedom: float = inf

    @property
    def runs(self) -> int:
        return int(self.counts.sum())

    @property
    def weights(self) -> Floats:
        """What each mean is worth, in runs with the noise ``noise.scale``, if that does not depend on the mean."""
        return self.counts * (1.0 if self.noise.is_constant else self.noise.precision(np.zeros(len(self.counts))))

    @property
    def proof_assumption(self) -> str:
        """What a band that is built from `union_radius` or `ball_radius` assumes of the noise and the points."""
        is_known = self.freedom == inf and not self.noise.depends_on_mean
        return ("the noise is independent and sub-Gaussian" if is_known else self.assumption) + FIXED_POINTS

    @property
    def assumption(self) -> str:
        """What a band that rests on the likelihood assumes of the noise."""
        if self.freedom < inf:
            return "the noise is independent, Gaussian and the same everywhere"
        return "the noise is independent and " + ("as stated" if self.noise.depends_on_mean else "Gaussian")

    def spread(self, values: Floats | Indices, size: int) -> Floats:
        """Return one value for each position as one for each of all the points, with 0 where there was no run."""
        return np.bincount(self.positions, values, size).astype(float, copy=False)

    def errors(self, curves: Floats) -> Floats:
        """Return the standard error of each mean if the truth is a curve; for several, the root mean square."""
        if self.noise.is_constant:
            return self.noise.scale / np.sqrt(self.counts)
        if not self.noise.depends_on_mean:
            return self.noise.deviation(np.zeros(len(self.counts))) / np.sqrt(self.counts)
        deviations = self.noise.deviation(np.atleast_2d(curves).clip(*self.noise.limits))
        return np.sqrt(np.square(deviations).mean(axis=0) / self.counts)

    def inverse_errors(self, curves: Floats) -> Floats:
        """Return one over the standard error of each mean, under each curve; 0 where a mean can have no error."""
        if not self.noise.depends_on_mean:
            return 1 / self.errors(curves)
        return np.sqrt(self.counts * self.noise.precision(curves.clip(*self.noise.limits))) / self.noise.scale

    def deviances(self, curves: Floats) -> Floats:
        """Return twice the log-likelihood that curves lose at each position; infinite where they are impossible."""
        with np.errstate(all="ignore"):
            if self.noise.depends_on_mean:
                curves = snapped(curves, self.noise)
            deviances = self.counts * self.noise.deviance(curves, self.means)
        if not self.noise.depends_on_mean:
            return deviances
        return np.where(self.noise.can_be_mean(curves), np.maximum(deviances, 0), inf)

    def misfits(self, curves: Floats) -> Floats:
        """Return each curve's total deviance: under a constant noise, its sum of squares over ``noise**2``."""
        if self.noise.depends_on_mean:
            return self.deviances(curves).sum(axis=-1)
        with np.errstate(over="ignore"):
            return np.square((curves - self.means) / self.noise.scale) @ self.weights

    def surprise(self, curve: Floats) -> float:
        """Return a misfit that, for the truth, is no larger than chi-squared.

        With few runs at a point the deviance has too large a mean, and Pearson's statistic too long a tail, so each
        point counts with the smaller of the two.
        """
        if not self.noise.depends_on_mean:
            return float(self.misfits(curve))
        errors = self.errors(curve)
        with np.errstate(over="ignore"):
            pearson = np.divide(curve - self.means, errors, out=np.full(len(errors), inf), where=errors > 0) ** 2
        return float(np.minimum(pearson, self.deviances(curve)).sum())

    def simulated(self, curves: Floats, rng: np.random.Generator) -> Floats:
        """Return the means that the same runs might give, if each curve were the truth."""
        return self.noise.sample_mean(curves.clip(*self.noise.limits), self.counts, rng)

    def union_radius(self, count: int) -> float:
        """Return how many standard errors the noise may reach along any of ``count`` fixed directions."""
        if self.freedom == inf:
            return widths.union_radius(count, self.delta)
        return widths.student_radius(count, self.delta, self.freedom)

    def ball_radius(self, dimensions: int) -> float:
        """Return how many standard errors the noise may reach within a fixed subspace."""
        if self.freedom == inf:
            return widths.ball_radius(dimensions, self.delta)
        return widths.scheffe_radius(dimensions, self.delta, self.freedom)

    def with_noise_within(self, lower: Floats, upper: Floats) -> Self:
        """Replace a noise that depends on the mean by the largest that it can be, for means between two curves."""
        means = np.linspace(lower, upper, PROBES).clip(*self.noise.limits)
        deviations = self.noise.deviation(means).max(axis=0)
        # A point that seems to be exact must not take all the weight, or leave the fit without a scale.
        least = 1e-4 * (deviations.max() or self.noise.scale)
        return replace(self, noise=Normal(np.maximum(deviations, least)))

    def explained_by(self, misfit: float, fitted: int = 0, *, advice: str) -> Self:
        """Raise unless noise can account for the least misfit, left after fitting some parameters.

        Return the observations with their noise, which is estimated from all the residuals if it was not given.
        """
        spare = len(self.positions) - fitted
        alarm = FALSE_ALARM * self.delta
        if self.freedom:
            if spare > 0 and not sqrt(misfit) <= widths.ball_radius(spare, alarm):
                raise InputError(
                    f"No member of the class explains the observations: the best fit would need "
                    f"{self.needed_noise(sqrt(misfit / spare))}. {advice}"
                )
            return self
        if spare > 0 and self.scatter > 0:
            ratio = sqrt(misfit / (self.scatter / self.repeats))
            if not ratio <= widths.scheffe_radius(spare, alarm, self.repeats):
                raise InputError(
                    f"No member of the class explains the observations: the best fit misses their means by "
                    f"{ratio / sqrt(spare):.3g} times what the scatter of the repeats allows. {advice}"
                )
        if self.repeats + spare <= 0:
            raise InputError(
                f"The noise cannot be estimated: the fit uses up all the observations, and leaves no residual. Give "
                f"{argument('noise')}, or make more runs."
            )
        return self._estimated(self.scatter + misfit, self.repeats + spare)

    def with_noise_of_repeats(self) -> Self:
        """Return the observations with their noise, which is estimated from the repeats if it was not given."""
        if self.freedom:
            return self
        if not self.repeats:
            raise InputError(
                "The noise cannot be estimated: no point was measured twice, and this class is too flexible for "
                f"residuals to tell noise from signal. Give {argument('noise')}, or repeat some runs."
            )
        return self._estimated(self.scatter, self.repeats)

    def _estimated(self, misfit: float, freedom: int) -> Self:
        deviation = self.noise.scale * sqrt(misfit / freedom)
        if not EXACT_FIT * np.abs(self.means).max() < deviation < inf:
            raise InputError(
                f"The noise cannot be estimated, as the observations show none. Give {argument('noise')}; for rounded "
                "values it is at least half a step."
            )
        return replace(self, noise=Normal(deviation), scatter=self.scatter * freedom / misfit, freedom=freedom)

    def needed_noise(self, factor: float) -> str:
        """Say how much noise there seems to be, beside what was stated."""
        if self.noise.is_constant:
            return f"a standard deviation of {factor * self.noise.scale:.3g}, but {argument('noise', self.noise.scale)}"
        return f"{factor:.3g} times the standard deviation that {argument('noise')} states"

    def band(self, functions: FunctionClass, estimate: Floats, lower: Floats, upper: Floats, **about: Any) -> Band:
        """Return a `Band` over the class's targets; ``about`` holds its ``method``, ``assumes`` and so on."""
        targets = functions.target_domain
        measured = self._measured(functions)
        if functions.predicts_points or targets.coordinates:  # else the targets need not be responses at all
            estimate, lower, upper = (curve.clip(*self.noise.limits) for curve in (estimate, lower, upper))
        observed = np.full(len(estimate), np.nan)
        if functions.predicts_points:
            observed[self.positions] = self.means
        else:
            for target, site in _same_settings(targets, measured):
                observed[target] = self.means[site]
        return Band(
            targets=targets.labels,
            coordinates=targets.coordinates,
            estimate=estimate,
            lower=lower,
            upper=upper,
            observed=observed,
            measured=Measured(measured, self.counts, self.means),
            delta=self.delta,
            noise=self.noise.scale if self.noise.is_constant else self.noise,
            noise_df=None if self.freedom == inf else int(self.freedom),
            runs=self.runs,
            **about,
        )

    def _measured(self, functions: FunctionClass) -> Domain:
        responses = responses_of(functions)
        points = functions.domain.take(self.positions // responses)
        if responses == 1:
            return points
        return replace(points, coordinates={**points.coordinates, "response": self.positions % responses})


def responses_of(functions: FunctionClass) -> int:
    """Return how many numbers one run gives."""
    return getattr(functions, "responses", 1)


def _same_settings(targets: Domain, measured: Domain) -> list[tuple[int, int]]:
    """Return the positions of the targets that were measured, each with its position among the measured points."""
    names = list(targets.coordinates)
    if not names or not set(names) <= set(measured.coordinates):
        return []
    sites = {key: site for site, key in enumerate(zip(*(measured.coordinates[name].tolist() for name in names)))}
    likely = np.flatnonzero(np.all([np.isin(targets.coordinates[n], measured.coordinates[n]) for n in names], axis=0))
    keys = zip(*(targets.coordinates[name][likely].tolist() for name in names))
    return [(target, sites[key]) for target, key in zip(likely.tolist(), keys) if key in sites]
