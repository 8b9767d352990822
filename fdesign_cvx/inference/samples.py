"""Bands for `LinearClass.from_samples`, whose truth is like the rows but is not one of them."""

from math import ceil

import numpy as np

from ..arrays import Floats
from ..classes.linear.gaussian import GaussianClass
from ..errors import InputError
from ..results.band import Band
from .observations import FALSE_ALARM, Observations
from .regression import Regression
from .widths import ball_radius

FLOOR = 0.25  # the share of the mean squared error that is added at each target, since a rare error may miss every row
UNLIKE = 3  # observations may lie this many times as far out as the most unusual row


def band(functions: GaussianClass, data: Observations) -> Band:
    """Take the width from errors on rows left out in turn: the posterior variance takes the covariance as known.

    The multiplier is the larger of the errors' own quantile, for heavy tails, and Student's, for few rows.
    """
    from scipy.special import stdtrit

    estimate, errors = _estimate_and_errors(functions, data)
    unit = np.abs(errors).max() or data.noise.scale
    count, squares = len(errors), np.square(errors / unit)
    totals = squares.sum(axis=0)
    floor = np.full(len(estimate), FLOOR * totals.mean() / count)
    floor[data.positions] = np.minimum(
        floor[data.positions], np.minimum(data.errors(estimate[data.positions]) / unit, 1e100) ** 2
    )
    scores = np.sort((squares / ((totals - squares) / (count - 1) + floor + np.finfo(float).tiny)).max(axis=1))
    quantile = np.sqrt(scores[min(count, ceil((1 - data.delta) * (count + 1))) - 1])
    student = -stdtrit(min(count - 1, data.freedom), data.delta / (2 * len(estimate)))
    reach = unit * max(quantile, student) * np.sqrt(totals / count + floor)
    return data.band(
        functions,
        estimate,
        estimate - reach,
        estimate + reach,
        method="regression on the samples",
        assumes=f"the truth is one more draw from the population of the {count} rows, and the noise is independent "
        "and Gaussian",
        certified=False,
    )


def narrow(functions: GaussianClass, data: Observations) -> GaussianClass:
    """Return the ellipsoid of the estimate plus each row's error."""
    estimate, errors = _estimate_and_errors(functions, data)
    return functions.with_samples(estimate + (errors - errors.mean(axis=0)))


def _estimate_and_errors(functions: GaussianClass, data: Observations) -> tuple[Floats, Floats]:
    """Return the estimate, and the error that the same runs would leave on each row, were it new."""
    values = functions.samples[:, data.positions]
    regression = Regression(values, functions.samples, data.errors(values))
    residuals, distances = regression.left_out()
    allowed = UNLIKE * distances.max() + ball_radius(len(data.positions), FALSE_ALARM * data.delta)
    if not (distance := regression.distance(data.means)) <= allowed:
        raise InputError(
            f"No member of the class explains the observations: they lie {distance:.3g} standard deviations from the "
            f"sample curves' mean, and no curve lies beyond {distances.max():.3g}. Check their units, add curves "
            "that are more like the truth, or use ParametricClass or HolderClass."
        )
    noise = np.random.default_rng(data.seed).normal(size=(len(residuals), len(regression.gain)))
    return regression.predict(data.means), residuals + noise @ regression.gain
