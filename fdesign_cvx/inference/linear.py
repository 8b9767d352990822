"""Least squares and bands for a linear class."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..classes.linear.frame import Frame
from ..classes.linear.linear_class import LinearClass
from ..errors import InputError
from ..results.band import Band
from .observations import Observations
from .widths import ball_radius, union_radius


class Fit(NamedTuple):
    """A least-squares fit."""

    estimate: Floats  #: At each target; NaN where it cannot be estimated.
    variances: Floats  #: Of the estimate, over ``noise**2``; infinite where it cannot be estimated.
    coefficients: Floats
    misfit: float
    rank: int


def least_squares(frame: Frame, data: Observations) -> Fit:
    """Fit observations in a frame that has no ridge."""
    information = frame.information(data.counts_on(len(frame.points)))
    coordinates, fitted = np.zeros(frame.rank), np.zeros(len(data.means))
    for _ in range(2):  # the second pass regains the digits that the normal equations lose
        pull = np.bincount(data.positions, data.counts * (data.means - fitted), len(frame.points))
        coordinates += information.factor @ (pull @ frame.points @ frame.basis @ information.factor)
        fitted = (frame.points @ (frame.basis @ coordinates))[data.positions]
    variances = frame.variances(information)
    estimate = np.where(variances < np.inf, frame.targets @ (frame.basis @ coordinates), np.nan)
    with np.errstate(over="ignore"):
        misfit = float(np.square(data.residuals(fitted)).sum())
    return Fit(estimate, variances, frame.to_features @ coordinates, misfit, information.factor.shape[1])


def band(functions: LinearClass, data: Observations) -> Band:
    fit = least_squares(functions.frame(0.0), data)
    data.require_explained(fit.misfit, fit.rank, advice="Add features, or use ParametricClass or HolderClass.")
    radius = min(union_radius(2 * len(fit.estimate), data.delta), ball_radius(fit.rank, data.delta))
    reach, centre = data.noise * radius * np.sqrt(fit.variances), np.nan_to_num(fit.estimate)
    identified = fit.rank == len(functions.feature_names)
    return data.band(
        functions,
        fit.estimate,
        centre - reach,
        centre + reach,
        method="least squares",
        assumes="the truth is linear in the features, and the noise is independent and sub-Gaussian, at points chosen "
        "before any observation was seen",
        fit=dict(zip(functions.feature_names, fit.coefficients.tolist())) if identified else {},
    )


def narrow(functions: LinearClass, data: Observations) -> LinearClass:
    raise InputError(
        "Observations do not change where a linear class is best measured, so there is nothing to narrow. Give the "
        "runs already made to plan(..., existing=counts); for a non-linear model, use ParametricClass."
    )
