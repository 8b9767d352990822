"""The best fit and bands over a table of functions."""

import numpy as np

from ..arrays import Floats, Indices, blocks, smallest
from ..classes.finite import FiniteClass
from ..errors import InputError, argument
from ..results.band import Band
from .observations import FIXED_POINTS, HUGE, Observations

FIRST_RIVALS = 16  # the best fits, which refute most of the rows that can be refuted
DISTANCE_ERROR = 1e-12  # of a squared distance that is worked out from inner products
ADVICE = (
    f"If the truth is like the rows but not one of them, use {argument('LinearClass.from_samples')}; if it follows a "
    f"model, {argument('ParametricClass')}."
)


def misfits(values: Floats, data: Observations) -> Floats:
    """Return each row's deviance, less a constant. The least is the best fit."""
    result = np.empty(len(values))
    for block in blocks(len(values), len(data.positions)):
        result[block] = data.misfits(values[block, data.positions].astype(float, copy=False))
    return result


def plausible_rows(misfit: Floats, data: Observations) -> Indices:
    """Return the rows within ``2 ln(N / delta)`` of the best fit. They hold the truth however points were chosen.

    With an estimated noise the bound is the square of Student's quantile, and the points must be fixed.
    """
    return np.flatnonzero(misfit <= misfit.min() + data.union_radius(len(misfit)) ** 2)


def band(functions: FiniteClass, data: Observations, method: str = "auto") -> Band:
    values, targets = functions.members()
    # Only a known noise that is the same for every row lets each be tested against each other.
    is_plain = bool(data.freedom) and not data.noise.depends_on_mean
    if (method == "theorem" and not is_plain) or (method == "sequential" and not data.freedom):
        raise InputError(
            f"{argument('method', method)} needs a known {argument('noise')}"
            + " that does not depend on the mean" * (method == "theorem")
            + f". Give one, or use {argument('method', 'auto')}."
        )
    data, misfit = _fitted(functions, data)
    best = int(misfit.argmin())
    estimate = targets[best].astype(float)
    if method == "theorem":
        name = "Theorem 5.1"
        reach = _theorem_reach(values, targets, data)
        limits = np.array([estimate - reach, estimate + reach])
    elif method == "auto" and is_plain:
        name = "envelope"
        # The fit need not pass the test against every rival, but a band must hold its own estimate.
        limits = targets[np.append(_unrefuted(functions, data, misfit), best)]
    else:
        name = "sequential envelope" if data.freedom == np.inf else "likelihood-ratio envelope"
        limits = targets[plausible_rows(misfit, data)]
    of_noise = data.proof_assumption
    if name in ("Theorem 5.1", "sequential envelope"):
        of_noise = of_noise.removesuffix(FIXED_POINTS)
    return data.band(
        functions,
        estimate,
        limits.min(axis=0).astype(float),
        limits.max(axis=0).astype(float),
        method=name,
        assumes=f"the truth is exactly one of the {len(values)} rows (for a new curve, use LinearClass.from_samples), "
        f"and {of_noise}",
        fit={"member": functions.names[best]},
        certified=data.noise.has_likelihood or not data.noise.depends_on_mean,
    )


def narrow(functions: FiniteClass, data: Observations) -> FiniteClass:
    """Keep the rows of the sequential band, since a second stage chooses its points from observations."""
    data, misfit = _fitted(functions, data)
    return FiniteClass.of(functions, plausible_rows(misfit, data))


def _fitted(functions: FiniteClass, data: Observations) -> tuple[Observations, Floats]:
    """Return the observations with their noise, and each row's misfit."""
    values = functions.members()[0]
    if data.noise.depends_on_mean:
        data.noise.require_possible(values[:, data.positions], functions.domain.take(data.positions))
    misfit = misfits(values, data)
    surprise = data.surprise(values[misfit.argmin(), data.positions].astype(float))
    # A rival takes one direction out of the truth's residual, which an estimate of the noise must allow for.
    explained = data.explained_by(surprise, 0 if data.freedom else 1, advice=ADVICE)
    return explained, misfit * (data.noise.scale / explained.noise.scale) ** 2


def _theorem_reach(values: Floats, targets: Floats, data: Observations) -> Floats:
    """Return Theorem 5.1's half-width. It is worked out in units of the noise, whose square might underflow."""
    unit = data.noise.scale
    measured, wanted = ((table - table[0].astype(float)) / unit for table in (values[:, data.positions], targets))
    pointwise = FiniteClass(measured, targets=wanted).oracle(1.0).pointwise(data.weights)
    return unit * np.sqrt(pointwise * (1 + 4 * data.union_radius(len(values)) ** 2))


def _unrefuted(functions: FiniteClass, data: Observations, misfit: Floats) -> Indices:
    """Return rows with the same envelope as those that no other row refutes.

    Only rows on the envelope are tested against all. A row that refutes one of them is then tried on the rest.
    """
    values, targets = functions.members()
    radius = data.union_radius(len(values))
    with np.errstate(over="ignore"):
        residuals = ((values[:, data.positions] - data.means) * data.inverse_errors(data.means)).clip(-HUGE, HUGE)
    rows = plausible_rows(misfit, data)
    passed = misfit <= radius**2  # no component of a residual exceeds its length
    rivals = smallest(misfit, FIRST_RIVALS)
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
        rows = np.setdiff1d(rows, edge[found >= 0], assume_unique=True)
        rivals = np.unique(found[found >= 0])
    return rows


def _refuters(suspects: Floats, rivals: Floats, radius: float) -> Indices:
    """Return for each suspect the rival towards which its residual points furthest; -1 if that is within ``radius``."""
    found = np.empty(len(suspects), np.intp)
    lengths = np.vecdot(rivals, rivals)
    for block in blocks(len(suspects), len(rivals), 1 << 21):
        own = np.vecdot(suspects[block], suspects[block])[:, None]
        along = own - suspects[block] @ rivals.T
        # Rounding can only lengthen a distance, so that a row is never refuted by its own copy.
        distances = 2 * along + (lengths * (1 + DISTANCE_ERROR) - own * (1 - DISTANCE_ERROR))
        scores = along / np.sqrt(distances)
        found[block] = np.where(scores.max(axis=1) > radius, scores.argmax(axis=1), -1)
    return found
