"""Bands for `LinearClass.from_samples`, whose truth is like the rows but is not one of them."""

from math import ceil

import numpy as np

from ..arrays import Floats
from ..classes.linear.gaussian import GaussianClass
from ..classes.linear.regression import EXACT, Regression
from ..classes.linear.selection import optimism
from ..errors import InputError
from ..results.band import Band
from . import kernel
from .observations import FALSE_ALARM, HUGE, Observations
from .widths import ball_radius

FLOOR = 0.25  # the share of the mean squared error that is added at each target, since a rare error may miss every row
UNLIKE = 3  # observations may lie this many times as far out as the most unusual row


def band(functions: GaussianClass, data: Observations) -> Band:
    """Take the width from errors on rows left out in turn: the posterior variance takes the covariance as known.

    The multiplier is the larger of the errors' own quantile, for heavy tails, and Student's, for few rows.
    """
    from scipy.special import stdtrit

    if functions.samples is None or functions.target_samples is None:
        return kernel.band(functions, data)
    estimate, errors = _estimate_and_errors(functions.samples, functions.target_samples, data)
    errors = errors * _optimism(functions, errors, data)
    count = len(errors)
    units = _units(errors, data, alike=functions.predicts_points)
    squares = np.square(errors / units)
    totals = squares.sum(axis=0)
    floor = np.full(len(estimate), FLOOR * totals.mean() / count)
    if functions.predicts_points:  # a point that is measured is known at least as well as its own runs say
        own_errors = np.minimum(data.errors(estimate[data.positions]) / units[data.positions], HUGE)
        floor[data.positions] = np.minimum(floor[data.positions], own_errors**2)

    others = (totals - squares) / (count - 1)  # each row is scored by the width that the other rows give
    scores = np.sort((squares / (others + floor + np.finfo(float).tiny)).max(axis=1))
    quantile = np.sqrt(scores[min(count, ceil((1 - data.delta) * (count + 1))) - 1])
    student = -stdtrit(min(count - 1, data.freedom), data.delta / (2 * len(estimate)))
    reach = units * max(quantile, student) * np.sqrt(totals / count + floor)

    # A curve that is negative anywhere may be so elsewhere, though a few rows happen not to show it.
    lowest = functions.target_samples.min(axis=None if functions.predicts_points else 0)
    # Where the whole band lies below zero, the observations have shown that this truth is negative after all.
    is_positive = (lowest >= 0) & (estimate + reach >= 0)
    least = np.where(is_positive, 0.0, -np.inf)
    sign = ", not negative where none of them is" if (estimate - reach < least).any() else ""
    return data.band(
        functions,
        np.maximum(estimate, least),
        np.maximum(estimate - reach, least),
        estimate + reach,
        method="regression on the samples",
        assumes=f"the truth is one more draw from the population of the {count} rows{sign}, and {data.assumption}",
        certified=False,
    )


def narrow(functions: GaussianClass, data: Observations) -> GaussianClass:
    """Return the ellipsoid of the estimate plus each row's error."""
    samples = functions.samples
    if samples is None or functions.target_samples is None:
        return kernel.narrow(functions, data)
    both = samples if functions.predicts_points else np.hstack([samples, functions.target_samples])
    estimate, errors = _estimate_and_errors(samples, both, data)
    at_targets = errors[:, samples.shape[1] :]
    at_targets *= _optimism(functions, at_targets, data)
    curves, targets = np.hsplit(estimate + (errors - errors.mean(axis=0)), [samples.shape[1]])
    return functions.with_samples(curves, targets)


def _optimism(functions: GaussianClass, errors: Floats, data: Observations) -> Floats:
    """Return the factors by which errors at the targets must grow, since the rows may have chosen these sensors."""
    samples, targets = functions.samples, functions.target_samples
    if functions.predicts_points or samples is None or targets is None:  # no choice is lucky for a whole curve
        return np.ones(1)
    return optimism(samples, targets, data.errors(samples[:, data.positions].astype(float)), errors)


def _units(errors: Floats, data: Observations, *, alike: bool) -> Floats:
    """Return a unit for each target's error. The points of a curve are ``alike``; other targets each have their own."""
    sizes = np.abs(errors).max(axis=0)
    if alike:
        return np.full(len(sizes), sizes.max() or data.noise.scale)
    return np.maximum(sizes, np.finfo(float).tiny)


def _estimate_and_errors(samples: Floats, targets: Floats, data: Observations) -> tuple[Floats, Floats]:
    """Return the estimate, and the error that the same runs would leave on each row, were it new."""
    values = samples[:, data.positions].astype(float)
    standard_errors = data.errors(values)
    regression = Regression(values, targets, np.where(standard_errors > 0, standard_errors, EXACT * data.noise.scale))
    residuals, distances = regression.left_out()
    allowed = UNLIKE * distances.max() + ball_radius(len(data.positions), FALSE_ALARM * data.delta)
    if not (distance := regression.distance(data.means)) <= allowed:
        raise InputError(
            f"No member of the class explains the observations: they lie {distance:.3g} standard deviations from the "
            f"sample curves' mean, and no curve lies beyond {distances.max():.3g}. Check their units, add curves "
            "that are more like the truth, or use ParametricClass or HolderClass."
        )
    noise = data.simulated(values, np.random.default_rng(data.seed)) - values
    return regression.predict(data.means), residuals - regression.response(noise)
