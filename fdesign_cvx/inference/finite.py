"""Least squares and bands over a table of functions."""

import numpy as np

from ..arrays import Floats, Indices, blocks, smallest
from ..classes.finite import FiniteClass
from ..errors import InputError, argument
from ..results.band import Band
from .observations import FIXED_POINTS, NOISE, Observations
from .widths import union_radius

ADVICE = (
    f"If the truth is like the rows but not one of them, use {argument('LinearClass.from_samples')}; if it follows a "
    f"model, {argument('ParametricClass')}."
)


def misfits(values: Floats, data: Observations) -> Floats:
    """Return each row's residual sum of squares over ``noise**2``, less a constant. The least is the best fit."""
    result = np.empty(len(values))
    with np.errstate(over="ignore"):
        for block in blocks(len(values), len(data.positions)):
            residuals = data.residuals(values[block, data.positions])
            result[block] = np.vecdot(residuals, residuals)
    return result


def plausible_rows(misfit: Floats, delta: float) -> Indices:
    """Return the rows within ``2 ln(N / delta)`` of the best fit. They hold the truth however points were chosen."""
    return np.flatnonzero(misfit <= misfit.min() + union_radius(len(misfit), delta) ** 2)


def band(functions: FiniteClass, data: Observations, method: str = "auto") -> Band:
    values, targets = functions.members()
    misfit = _explained_misfits(values, data)
    estimate = targets[misfit.argmin()].astype(float)
    if method == "theorem":
        reach = _theorem_reach(values, targets, data)
        lower, upper = estimate - reach, estimate + reach
    else:
        rows = plausible_rows(misfit, data.delta) if method == "sequential" else _unrefuted(functions, data, misfit)
        # The fit need not pass the test against every rival, but a band must hold its own estimate.
        kept = targets[np.append(rows, misfit.argmin())]
        lower, upper = kept.min(axis=0).astype(float), kept.max(axis=0).astype(float)
    name = {"auto": "envelope", "sequential": "sequential envelope", "theorem": "Theorem 5.1"}[method]
    truth = f"exactly one of the {len(values)} rows (for a new curve, use LinearClass.from_samples)"
    assumes = f"the truth is {truth}, and {NOISE}" + FIXED_POINTS * (method == "auto")
    fit = {"member": functions.names[int(misfit.argmin())]}
    return data.band(functions, estimate, lower, upper, method=name, assumes=assumes, fit=fit)


def narrow(functions: FiniteClass, data: Observations) -> FiniteClass:
    """Keep the rows of the sequential band, since a second stage chooses its points from observations."""
    return FiniteClass.of(functions, plausible_rows(_explained_misfits(functions.members()[0], data), data.delta))


def _explained_misfits(values: Floats, data: Observations) -> Floats:
    misfit = misfits(values, data)
    data.require_explained(misfit.min(), advice=ADVICE)
    return misfit


def _theorem_reach(values: Floats, targets: Floats, data: Observations) -> Floats:
    """Return Theorem 5.1's half-width. It is worked out in units of the noise, whose square might underflow."""
    measured, wanted = ((table - table[0].astype(float)) / data.noise for table in (values[:, data.positions], targets))
    pointwise = FiniteClass(measured, targets=wanted).oracle(1.0).pointwise(data.counts.astype(float))
    return data.noise * np.sqrt(pointwise * (1 + 4 * union_radius(len(values), data.delta) ** 2))


def _unrefuted(functions: FiniteClass, data: Observations, misfit: Floats) -> Indices:
    """Return rows with the same envelope as those that no other row refutes.

    Only rows on the envelope are tested against all. A row that refutes one of them is then tried on the rest.
    """
    values, targets = functions.members()
    radius, rows = union_radius(len(values), data.delta), plausible_rows(misfit, data.delta)
    with np.errstate(over="ignore"):
        residuals = data.residuals(values[:, data.positions]).clip(-1e100, 1e100)
    passed, rivals = misfit <= radius**2, smallest(misfit, 16)  # no component of a residual exceeds its length
    while len(rivals):
        doubtful = rows[~passed[rows]]
        refuted = doubtful[_refuters(residuals[doubtful], residuals[rivals], radius) >= 0]
        if not len(rows := np.setdiff1d(rows, refuted, assume_unique=True)):
            raise InputError(f"No member of the class explains the observations: they lie between its rows. {ADVICE}")
        kept = targets[rows]
        edge = rows[np.union1d(kept.argmin(axis=0), kept.argmax(axis=0))]
        edge = edge[~passed[edge]]
        found = _refuters(residuals[edge], residuals, radius)
        passed[edge[found < 0]] = True
        rows, rivals = np.setdiff1d(rows, edge[found >= 0], assume_unique=True), np.unique(found[found >= 0])
    return rows


def _refuters(suspects: Floats, rivals: Floats, radius: float) -> Indices:
    """Return for each suspect the rival towards which its residual points furthest; -1 if that is within ``radius``."""
    found, lengths = np.empty(len(suspects), np.intp), np.vecdot(rivals, rivals)
    for block in blocks(len(suspects), len(rivals), 1 << 21):
        own = np.vecdot(suspects[block], suspects[block])[:, None]
        along = own - suspects[block] @ rivals.T
        # Rounding can only lengthen a distance, so that a row is never refuted by its own copy.
        distances = 2 * along + (lengths * (1 + 1e-12) - own * (1 - 1e-12))
        scores = along / np.sqrt(distances)
        found[block] = np.where(scores.max(axis=1) > radius, scores.argmax(axis=1), -1)
    return found
