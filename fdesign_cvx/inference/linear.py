"""Least squares and bands for a linear class."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..classes.linear.linear_class import LinearClass
from ..classes.linear.whitening import WhitenedFeatures
from ..errors import InputError
from ..results.band import Band
from .observations import FIXED_POINTS, NOISE, Observations
from .widths import ball_radius, union_radius


class Fit(NamedTuple):
    """A least-squares fit."""

    estimate: Floats  #: At each target; NaN where it cannot be estimated.
    variances: Floats  #: Of the estimate, over ``noise**2``; infinite where it cannot be estimated.
    coefficients: Floats
    misfit: float
    rank: int


def least_squares(whitened: WhitenedFeatures, data: Observations) -> Fit:
    """Fit observations in a frame that has no ridge."""
    information = whitened.information(data.counts_on(len(whitened.points)))
    measured, coordinates, fitted = whitened.points[data.positions], np.zeros(whitened.rank), np.zeros(len(data.means))
    for _ in range(2):  # the second pass regains the digits that the normal equations lose
        pull = (data.counts * (data.means - fitted)) @ measured @ whitened.basis
        coordinates += information.factor @ (pull @ information.factor)
        fitted = measured @ (whitened.basis @ coordinates)
    variances = whitened.variances(information)
    estimate = np.where(variances < np.inf, whitened.targets @ (whitened.basis @ coordinates), np.nan)
    with np.errstate(over="ignore"):
        misfit = float(np.square(data.residuals(fitted)).sum())
    return Fit(estimate, variances, whitened.to_features @ coordinates, misfit, information.factor.shape[1])


def band(functions: LinearClass, data: Observations) -> Band:
    at_points, at_targets = functions.origin or (np.zeros(len(functions.points)), 0.0)
    fit = least_squares(functions.whitened(0.0), replace(data, means=data.means - at_points[data.positions]))
    data.require_explained(fit.misfit, fit.rank, advice="Add features, or use ParametricClass or HolderClass.")
    radius = min(union_radius(2 * len(fit.estimate), data.delta), ball_radius(fit.rank, data.delta))
    estimate, bounded = fit.estimate + at_targets, fit.variances < np.inf
    reach, linearised = data.noise * radius * np.sqrt(fit.variances), functions.origin is not None
    names = [f"change in {name}" for name in functions.feature_names] if linearised else functions.feature_names
    truth = "so near the guess that the model is linear in its parameters" if linearised else "linear in the features"
    return data.band(
        functions,
        estimate,
        np.where(bounded, estimate - reach, -np.inf),
        np.where(bounded, estimate + reach, np.inf),
        method="least squares",
        assumes=f"the truth is {truth}, and {NOISE}{FIXED_POINTS}",
        fit=dict(zip(names, fit.coefficients.tolist())) if fit.rank == len(names) else {},
        certified=not linearised,
    )


def narrow(functions: LinearClass, data: Observations) -> LinearClass:
    raise InputError(
        "Observations do not change where a linear class is best measured, so there is nothing to narrow. Give the "
        "runs already made to plan(..., existing=counts); for a non-linear model, use ParametricClass."
    )
