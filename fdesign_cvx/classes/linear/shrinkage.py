"""The variation that a table with fewer cases than columns has not yet shown.

Such a table's covariance is singular. Among the many sets of a few columns, some then predict a target only because
their residuals happen to cancel on these cases, and a thorough search finds them. So the covariance is taken as its
posterior mean under the vaguest inverse-Wishart prior, which is the sample's plus a multiple of the prior's scale.
That scale is a first-order autoregression along the standardised columns, fitted by marginal likelihood.

The targets follow the added variation through their regression on all the columns. Without that it would act as
more noise on the readings, which makes the choice worse.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, distinct_rows

CASES = 5, 200  # fewer cannot fit the prior; more leave it little to add, and make the fit slow
SINGULAR = 1e-12  # cases whose Gram matrix has this ratio of eigenvalues already span all that varies
CORRELATIONS = 1 - 0.5 ** np.arange(13)  # of neighbouring columns: from none, to a range of 4,000 columns
MOST_KNOTS = 400  # each is one more feature, so beyond this neighbouring columns share one
MOST_CELLS = 2_000_000  # of knots times columns
RIDGES = np.logspace(-12, 1, 27)  # as shares of the largest eigenvalue
MOST_SINGLED_OUT = 5  # columns with a coefficient of their own; more are as well served by the ridge
CHANCE = 4  # added to the deviance 2 log(columns) of the best of unrelated columns; 1 target in 30 then passes


class Autoregression(NamedTuple):
    """A scale matrix ``scale * correlation**abs(i - j)``, and minus twice its log marginal likelihood."""

    deviance: float
    scale: float
    correlation: float


def prior_cases(centred: Floats, targets: Floats) -> Floats:
    """Return rows of values and targets, to be added to the centred ones; none if those need no prior."""
    width = centred.shape[1]
    none = np.empty((0, width + targets.shape[1]))
    if not targets.size or len(centred) > min(width, CASES[1]):
        return none
    distinct = distinct_rows(centred)
    varies = np.ptp(centred, axis=0) > 0
    # As many targets as cases are as hard to overfit as the curve itself.
    if not max(CASES[0], targets.shape[1] + 1) <= len(distinct) <= varies.sum():
        return none
    sizes = np.abs(centred[:, varies]).max(axis=0)
    sizes *= (centred[:, varies] / sizes).std(axis=0)
    values, wanted = _contrasts(centred[distinct][:, varies] / sizes, targets[distinct])
    spectrum = np.vecdot(values, values)
    if spectrum.min() < SINGULAR * spectrum.max():
        return none

    root = _root(min(_fitted(values, correlation) for correlation in CORRELATIONS), len(sizes))
    coefficients = np.column_stack([_coefficients(values, spectrum, target) for target in wanted.T])
    rows = np.zeros((len(root), width))
    rows[:, varies] = root * sizes
    return np.hstack([rows, root @ coefficients])


def _contrasts(values: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Return both tables as orthonormal contrasts of their rows, chosen so that those of the values are orthogonal."""
    values = values - values.mean(axis=0)
    axes = np.linalg.eigh(values @ values.T)[1][:, 1:]
    return axes.T @ values, axes.T @ (targets - targets.mean(axis=0))


def _fitted(values: Floats, correlation: float) -> Autoregression:
    """Fit the scale, for a prior with one more degree of freedom than there are columns."""
    from scipy.optimize import brentq

    count, width = values.shape
    freedom = width + 1 + count
    innovation = 1 - correlation**2
    whitened = np.hstack([values[:, :1], (values[:, 1:] - correlation * values[:, :-1]) / np.sqrt(innovation)])
    spectrum = np.linalg.eigvalsh(whitened @ whitened.T)
    spectrum = np.maximum(spectrum, np.finfo(float).eps * spectrum[-1])

    def slope(log_scale: float) -> float:
        return count * width - freedom * (spectrum / (spectrum + np.exp(log_scale))).sum()

    scale = np.exp(brentq(slope, np.log(spectrum[0] / freedom), np.log(spectrum[-1] * freedom)))
    log_det = width * np.log(scale) + (width - 1) * np.log(innovation)
    return Autoregression(count * log_det + freedom * np.log1p(spectrum / scale).sum(), scale, correlation)


def _root(prior: Autoregression, width: int) -> Floats:
    """Return a square root of the scale matrix, with a row for each knot."""
    knots = int(np.clip(MOST_CELLS // width, 1, min(width, MOST_KNOTS)))
    correlation = prior.correlation ** (width / knots)
    lags = np.arange(knots) - np.arange(knots)[:, None]
    root = np.triu(correlation ** np.abs(lags))
    root[1:] *= np.sqrt(1 - correlation**2)
    return np.sqrt(prior.scale) * root[:, np.arange(width) * knots // width]


def _coefficients(values: Floats, spectrum: Floats, target: Floats) -> Floats:
    """Regress a target on all the columns: freely on the few that stand out, and with a ridge on the rest.

    A ridge alone would spread a target such as the difference of two columns over all of them.
    """
    if not (size := np.abs(target).max()):
        return np.zeros(values.shape[1])
    target = target / size
    deviations = np.sqrt(_likeliest_variances(spectrum, target))
    whitened = values / deviations[:, None]
    columns = _singled_out(whitened, target / deviations)
    own = np.linalg.lstsq(whitened[:, columns], target / deviations)[0]
    rest = target - values[:, columns] @ own
    coefficients = rest / _likeliest_variances(spectrum, rest) @ values
    coefficients[columns] += own
    return size * coefficients


def _likeliest_variances(spectrum: Floats, target: Floats) -> Floats:
    """Return the spectrum plus the ridge of greatest marginal likelihood."""
    variances = spectrum + RIDGES[:, None] * spectrum.max()
    squares = (np.square(target) / variances).sum(axis=1) + np.finfo(float).tiny
    return variances[(len(target) * np.log(squares) + np.log(variances).sum(axis=1)).argmin()]


def _singled_out(values: Floats, target: Floats) -> list[int]:
    """Select columns forwards, while the best explains more than the best of so many would by chance."""
    count, width = values.shape
    floors = SINGULAR * np.vecdot(values.T, values.T)
    exact = SINGULAR * (target @ target)
    columns: list[int] = []
    while len(columns) < min(MOST_SINGLED_OUT, count - 1) and target @ target > exact:
        norms = np.maximum(np.vecdot(values.T, values.T), floors)
        explained = np.square(target @ values) / norms / (target @ target)
        best = int(explained.argmax())
        if 1 - explained[best] > np.exp(-(2 * np.log(width) + CHANCE) / (count - 1 - len(columns))):
            break
        columns.append(best)
        axis = values[:, best] / np.sqrt(norms[best])
        values = values - np.outer(axis, axis @ values)
        target = target - axis * (axis @ target)
    return columns
