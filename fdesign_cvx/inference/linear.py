"""Weighted least squares, and bands for a linear class."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..classes.linear.formula_class import FormulaClass
from ..classes.linear.linear_class import LinearClass
from ..classes.linear.whitening import WhitenedFeatures
from ..errors import InputError, argument
from ..noise import Normal
from ..results.band import Band, coding_phrase
from .observations import Observations

ADVICE = f"Add features, or use {argument('ParametricClass')} or {argument('HolderClass')}."
#: A noise that depends on the mean is taken as the largest within this many standard errors of the fit. As in Wilson's
#: interval, a point where nothing has happened yet then keeps a width.
WILSON_RADIUS = 2
MOST_REWEIGHTINGS = 100
SETTLED = 1e-4  # the relative change in the standard errors at which reweighting stops


class Fit(NamedTuple):
    """A least-squares fit. Variances are in units of ``noise.scale**2``."""

    estimate: Floats  #: At each target; NaN where it cannot be estimated.
    variances: Floats  #: Of the estimate; infinite where it cannot be estimated.
    coefficients: Floats
    root: Floats  #: The coefficients' covariance is ``root @ root.T``.
    fitted: Floats  #: At each measured point.
    fitted_variances: Floats

    @property
    def rank(self) -> int:
        return self.root.shape[1]


def least_squares(whitened: WhitenedFeatures, data: Observations, weights: Floats | None = None) -> Fit:
    """Fit observations in coordinates that have no ridge, by default with their own `Observations.weights`."""
    weights = data.weights if weights is None else weights
    information = whitened.information(data.spread(weights, len(whitened.points)))
    measured = whitened.points[data.positions]
    coordinates = np.zeros(whitened.rank)
    fitted = np.zeros(len(data.means))
    for _ in range(2):  # the second pass regains the digits that the normal equations lose
        pull = (weights * (data.means - fitted)) @ measured @ whitened.basis
        coordinates += information.factor @ (pull @ information.factor)
        fitted = measured @ (whitened.basis @ coordinates)
    variances = whitened.variances(information)
    return Fit(
        estimate=np.where(variances < np.inf, whitened.targets @ (whitened.basis @ coordinates), np.nan),
        variances=variances,
        coefficients=whitened.to_features @ coordinates,
        root=whitened.to_features @ information.factor,
        fitted=fitted,
        fitted_variances=whitened.squared_norms(measured, information.factor),
    )


def band(functions: LinearClass, data: Observations) -> Band:
    at_points, at_targets = functions.origin or (np.zeros(len(functions.points)), 0.0)
    origin = at_points[data.positions]
    whitened = functions.whitened(0.0)
    bounded = with_bounded_noise(whitened, data, origin, ADVICE) if data.noise.depends_on_mean else data
    fit = least_squares(whitened, replace(bounded, means=data.means - origin))
    if not data.noise.depends_on_mean:
        data = bounded = data.explained_by(data.surprise(origin + fit.fitted), fit.rank, advice=ADVICE)
    return band_of(functions, data, fit._replace(estimate=fit.estimate + at_targets), bounded.noise.scale)


def band_of(functions: LinearClass, data: Observations, fit: Fit, scale: float) -> Band:
    """Return the band about a fit whose variances are in units of ``scale**2``."""
    radius = min(data.union_radius(2 * len(fit.estimate)), data.ball_radius(fit.rank))
    names = functions.feature_names
    truth = "linear in the features"
    if functions.origin is not None:
        names = [f"change in {name}" for name in names]
        truth = "so near the guess that the model is linear in its parameters"
    if fit.rank < len(names):
        names = []
    found = data.band(
        functions,
        fit.estimate,
        *limits_about(fit.estimate, scale * radius * np.sqrt(fit.variances)),
        method="least squares" if data.noise.is_constant else "weighted least squares",
        assumes=f"the truth is {truth}, and {data.proof_assumption}",
        fit=dict(zip(names, fit.coefficients.tolist())),
        standard_errors=dict(zip(names, (scale * np.linalg.norm(fit.root, axis=1)).tolist())),
        certified=functions.origin is None and not data.noise.depends_on_mean,
    )
    if names and isinstance(functions, FormulaClass) and functions.model.coded_factors:
        return replace(
            found, coding=coding_phrase(functions.model.shares), natural_fit=_natural_fit(functions, fit, scale)
        )
    return found


def _natural_fit(functions: FormulaClass, fit: Fit, scale: float) -> dict[Hashable, tuple[float, float]]:
    """Return the coefficients in the factors' own units, with their standard errors."""
    # The coded columns are the well-conditioned ones, so the others are regressed on them.
    columns = np.linalg.lstsq(functions.features, functions.natural(functions.coordinates))[0]
    coefficients = np.linalg.solve(columns, fit.coefficients)
    errors = scale * np.linalg.norm(np.linalg.solve(columns, fit.root), axis=1)
    return dict(zip(functions.natural.names, zip(coefficients.tolist(), errors.tolist())))


def limits_about(estimate: Floats, reach: Floats) -> tuple[Floats, Floats]:
    """Return ``estimate ± reach``, which is everything where there is no estimate."""
    is_known = ~np.isnan(estimate)
    return np.where(is_known, estimate - reach, -np.inf), np.where(is_known, estimate + reach, np.inf)


def with_bounded_noise(whitened: WhitenedFeatures, data: Observations, origin: Floats, advice: str) -> Observations:
    """Reweight until the noise at each point is the largest near the fit that it leads to; raise if that fit is bad."""
    whitened = whitened.with_few_targets()
    everywhere = np.ones(len(data.means))
    bounded = data.with_noise_within(data.means.min() * everywhere, data.means.max() * everywhere)
    for _ in range(MOST_REWEIGHTINGS):
        fit = least_squares(whitened, replace(bounded, means=data.means - origin))
        reach = WILSON_RADIUS * bounded.noise.scale * np.sqrt(fit.fitted_variances)
        lower, upper = limits_about(origin + fit.fitted, reach)
        last = bounded.errors(data.means)
        errors = data.with_noise_within(lower, upper).errors(data.means)
        # Half a step, since a fit that dips below a limit can make whole ones alternate.
        bounded = replace(data, noise=Normal((last + errors) / 2 * np.sqrt(data.counts)))
        if np.abs(errors / last - 1).max() < SETTLED:
            data.explained_by(data.surprise(data.means.clip(lower, upper)), fit.rank, advice=advice)
            return bounded
    raise InputError(
        f"These runs are too few to bound a {argument('noise')} that grows with the mean. Make more, or give a model "
        f"and ranges to {argument('ParametricClass')}."
    )


def narrow(functions: LinearClass, data: Observations) -> LinearClass:
    raise InputError(
        "Observations do not change where a linear class is best measured, so there is nothing to narrow. Give the "
        f"runs already made to plan as {argument('existing')}; for a non-linear model, use "
        f"{argument('ParametricClass')}."
    )
