"""Bands for `LinearClass.from_model`: the model is fitted, and only then linearised.

The delta method alone fails where a curve bends in its parameters, as in the tails of a logistic. So the band also
holds the model's own curves at the edge of the likelihood-ratio set, in the directions that move the targets most.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np

from ..arrays import Floats, Mask, spaced
from ..classes.base import FunctionClass
from ..classes.linear.gradient import gradient
from ..classes.linear.local_model import LocalModel, LocalResponses
from ..classes.linear.whitening import WhitenedFeatures, whiten
from ..classes.model import show_parameters
from ..errors import InputError, argument
from ..results.band import Band
from .linear import Fit, least_squares, limits_about, with_bounded_noise
from .observations import FIXED_POINTS, Observations
from .widths import simultaneous_radius

RANGES = f"give ranges for the parameters to {argument('ParametricClass')}"
ADVICE = f"Check the model and the guess, or {RANGES}."
FIRST_STEP = 0.5  # of a parameter's size; some models, such as differential equations, hang far from their guess
VANISHED = 1e-2  # of its guess
MOST_EVALUATIONS = 300
#: The relative gain in misfit at which a fit stops. A fit whose best lies at infinity, as for a saturating curve
#: through straight data, then stops while its derivatives can still be told apart.
LEAST_GAIN = 1e-5
LEAST_MOVE = 1e-10
PEARSON_BELOW = 1e-4  # a smaller deviance residual has lost its digits, and equals Pearson's
RAY_TARGETS = 16
RAY_STEPS = 6
AT_EDGE = 0.01  # of the radius
SATURATED = 0.1  # a mean this many standard errors from a limit of the response has reached it


def band(functions: LocalModel | LocalResponses, data: Observations) -> Band:
    sites = cast(LocalModel, functions.sites) if isinstance(functions, LocalResponses) else functions
    return band_of(functions, sites, data)


def band_of(functions: FunctionClass, sites: LocalModel, data: Observations) -> Band:
    """Return the band of a class, given its model with a point for each response at each point."""
    fitted = sites.around(_maximum_likelihood(sites, data))
    data, step = _last_step(fitted, data)
    if step.rank < _rank(sites, data):
        raise InputError(
            f"The fit runs off to {show_parameters(fitted.guess)}, where the parameters cannot be told apart, so these "
            f"runs do not determine them. Make more, or {RANGES}."
        )
    radius = simultaneous_radius(len(fitted.targets), step.rank, data.delta, data.freedom)
    estimate = np.where(step.variances < np.inf, fitted.origin[1], np.nan)
    lower, upper = limits_about(estimate + step.estimate, data.noise.scale * radius * np.sqrt(step.variances))
    root = data.noise.scale * step.root
    moved = np.flatnonzero((step.variances > 0) & (step.variances < np.inf))
    for slope in fitted.targets[moved[spaced(len(moved), RAY_TARGETS)]] @ step.root:
        for sign in 1, -1:
            curve = _at_edge(fitted, data, sign * radius * root @ slope / np.linalg.norm(slope), radius)
            lower = np.minimum(lower, curve)
            upper = np.maximum(upper, curve)

    # As for a linear class, parameters that the runs cannot tell apart are not reported.
    parameters = fitted.guess if step.rank == len(fitted.guess) else {}
    return data.band(
        functions,
        estimate,
        lower,
        upper,
        method="maximum likelihood",
        assumes=f"the truth follows the model, and {data.assumption}{FIXED_POINTS}",
        fit=dict(parameters),
        standard_errors=dict(zip(parameters, np.linalg.norm(root, axis=1).tolist())),
        certified=False,
    )


def _last_step(fitted: LocalModel, data: Observations) -> tuple[Observations, Fit]:
    """Return the observations with their noise, and a step of Fisher scoring: nil, but it gives the covariance."""
    values = fitted.mean[data.positions]
    whitened = _whitened(fitted)
    is_saturated = _saturated(values, data) & fitted.features[data.positions].any(axis=1)
    if not is_saturated.any():
        weights = np.square(data.noise.scale * data.inverse_errors(values))
    elif np.count_nonzero(~_saturated(values, data)) >= len(fitted.guess):
        # A mean of 0 would pass for exact, and may have stopped the fit short.
        weights = np.square(data.noise.scale / with_bounded_noise(whitened, data, values, ADVICE).errors(values))
    else:
        raise InputError(
            "The fit runs off to a curve that is at a limit of the response nearly wherever it was measured, so these "
            f"runs do not determine the parameters. Measure where the response is in doubt, or {RANGES}."
        )
    step = least_squares(whitened, replace(data, means=data.means - values), weights)
    return data.explained_by(data.surprise(values), step.rank, advice=ADVICE), step


def _whitened(functions: LocalModel) -> WhitenedFeatures:
    return whiten(functions.features, functions.targets, 0.0, functions.precision)


def _rank(functions: LocalModel, data: Observations) -> int:
    """Return how many parameters the runs can tell apart at the guess."""
    return _whitened(functions).information(data.spread(data.counts, len(functions.points))).factor.shape[1]


def _maximum_likelihood(functions: LocalModel, data: Observations) -> dict[str, float]:
    """Fit by factors first, so that no step jumps over a pole at 0; and then freely, so that a sign may change."""
    guess = np.array(list(functions.guess.values()))
    values = functions.mean[data.positions]
    if not np.isfinite(data.misfits(values)):
        raise InputError(
            f"With {show_parameters(functions.guess)} the model cannot give these observations, so no fit can start "
            f"there. Give a nearer guess, or {RANGES}."
        )
    rough = _fit_by_factors(functions, data, guess)
    if (has_vanished := np.abs(rough) < VANISHED * np.abs(guess)).any():  # it may have been guessed with the wrong sign
        with suppress(InputError):  # the model may have no meaning on that side
            flipped = _fit_by_factors(functions, data, np.where(has_vanished, -guess, guess))
            rough = min(rough, flipped, key=lambda each: float(data.misfits(_values(functions, data, each))))
    steps = FIRST_STEP * np.maximum(np.where(guess, np.abs(guess), 1), np.abs(rough))
    best, has_converged = _minimise(functions, data, lambda moves: (rough + steps * moves, steps))
    parameters = _named(functions, best)
    if not has_converged:
        raise InputError(
            f"The fit does not settle: it has reached {show_parameters(parameters)}, and still moves. These runs may "
            f"not determine the parameters. Make more, give a nearer guess, or {RANGES}."
        )
    return parameters


def _fit_by_factors(functions: LocalModel, data: Observations, start: Floats) -> Floats:
    """Fit the logarithms of the parameters' sizes; one that starts at 0 moves by sums instead."""

    def chart(moves: Floats) -> tuple[Floats, Floats]:
        parameters = np.where(start, start * np.exp(FIRST_STEP * moves), FIRST_STEP * moves)
        return parameters, FIRST_STEP * np.where(start, parameters, 1)

    can_start = np.isfinite(data.misfits(_values(functions, data, start)))
    return _minimise(functions, data, chart)[0] if can_start else start


def _minimise(
    functions: LocalModel, data: Observations, chart: Callable[[Floats], tuple[Floats, Floats]]
) -> tuple[Floats, bool]:
    """Minimise the misfit over moves from 0. The ``chart`` takes them to parameters, and to their derivatives."""
    from scipy import optimize

    def residuals_of(values: Floats) -> Floats:
        return np.sign(values - data.means) * np.sqrt(data.deviances(values))

    def residuals(moves: Floats) -> Floats:
        return residuals_of(_values(functions, data, chart(moves)[0]))

    def jacobian(moves: Floats) -> Floats:
        parameters, slopes = chart(moves)
        values = _values(functions, data, parameters)
        factors = data.inverse_errors(values)
        roots = residuals_of(values)
        factors = factors * np.where(np.abs(roots) > PEARSON_BELOW, (values - data.means) * factors / roots, 1)
        gradients = gradient(functions.curve, _named(functions, parameters)).slopes[data.positions]
        return gradients * factors[:, None] * slopes

    limits = {"ftol": LEAST_GAIN, "xtol": LEAST_MOVE, "gtol": LEAST_MOVE, "max_nfev": MOST_EVALUATIONS}
    with np.errstate(all="ignore"):
        found = optimize.least_squares(residuals, np.zeros(len(functions.guess)), jacobian, **limits)
    return chart(found.x)[0], found.success


def _at_edge(fitted: LocalModel, data: Observations, direction: Floats, radius: float) -> Floats:
    """Return the targets' values as far along a direction as the misfit stays within ``radius**2`` of the least."""
    best = np.array(list(fitted.guess.values()))
    least = data.misfits(_values(fitted, data, best))
    inside = 0.0
    length = 1.0
    for _ in range(RAY_STEPS):
        rise = data.misfits(_values(fitted, data, best + length * direction)) - least
        share = np.sqrt(np.maximum(rise, 0)) / radius  # about proportional to the length
        if share <= 1 + AT_EDGE:
            inside = max(inside, length)
        if abs(share - 1) <= AT_EDGE:
            break
        length /= float(np.clip(share, 0.5, 2))
    try:
        return fitted.predict(_named(fitted, best + inside * direction))[1]
    except InputError:
        return fitted.origin[1]


def _saturated(values: Floats, data: Observations) -> Mask:
    """Say which means have reached a limit of the response, as when a dose separates all the 0s from all the 1s."""
    is_saturated = np.zeros(len(values), bool)
    for limit in filter(np.isfinite, data.noise.limits):
        with np.errstate(all="ignore"):
            distances = data.noise.stabilise(values) - data.noise.stabilise(np.full(len(values), limit))
        is_saturated |= np.abs(distances) * np.sqrt(data.counts) <= SATURATED
    return is_saturated


def _values(functions: LocalModel, data: Observations, parameters: Floats) -> Floats:
    """Return the model where it was measured; infinite if it fails, so that a search turns back."""
    try:
        return functions.curve(_named(functions, parameters))[data.positions]
    except InputError:
        return np.full(len(data.positions), np.inf)


def _named(functions: LocalModel, parameters: Floats) -> dict[str, float]:
    return dict(zip(functions.guess, parameters.tolist()))
