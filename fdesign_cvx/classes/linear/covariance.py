"""Square roots of covariances, from sample curves or from a kernel. Each has a row for each point."""

from inspect import Parameter, signature
from typing import Any

import numpy as np

from ... import checks
from ...arrays import Floats, triangle_of
from ...backends.lapack import dpstrf
from ...domain import Domain
from ...errors import InputError, argument
from ...labels import axis_labels, is_frame, locate, show
from .shrinkage import prior_cases

EPSILON = float(np.finfo(float).eps)
EXACT = 1e-10  # the most by which a Cholesky factor may miss a correlation
ROUNDED = 1e-5  # how far a matrix that was printed, or held in single precision, may be from a covariance


def root_of_samples(values: Floats, targets: Floats) -> tuple[Floats, Floats, bool]:
    """Return a root of the covariance of both tables' columns, the values' mean, and whether a prior adds to it."""
    mean, centred = _centred(values)
    centred_targets = _centred(targets)[1]
    # A target has units of its own, in which it must neither swamp the points nor pass for their rounding errors.
    exponents = np.frexp(np.abs(centred_targets).max(axis=0))[1] - np.frexp(np.abs(centred).max())[1]
    centred_targets = np.ldexp(centred_targets, -exponents)
    added = prior_cases(centred, centred_targets)
    both = np.hstack([centred, centred_targets])
    if len(added):
        both = np.vstack([both, added])
    _, spreads, axes = np.linalg.svd(triangle_of(both), full_matrices=False)
    kept = spreads > spreads[0] * max(both.shape) * EPSILON
    kept[0] = True
    root = axes[kept].T * (spreads[kept] / np.sqrt(len(values) - 1))
    root[len(mean) :] = np.ldexp(root[len(mean) :], exponents[:, None])
    return root, mean, bool(len(added))


def _centred(table: Floats) -> tuple[Floats, Floats]:
    """Return the mean row, and the rows less it. Sums are taken from the first row, so an offset costs no digits."""
    shifted = table - table[0].astype(float)
    shift = shifted.mean(axis=0)
    return table[0] + shift, shifted - shift


def covariance_of(kernel: Any, points: Any, most: int) -> tuple[Floats, Domain]:
    """Return the matrix that ``kernel`` is or gives, and the points, of which there may be so many at ``most``."""
    are_names = not callable(kernel) and np.ndim(points) == 1 and any(isinstance(point, str) for point in points)
    domain = Domain.labelled(points) if are_names else Domain.of(points)
    if domain.region is not None:
        raise InputError(f"A kernel needs a list of {argument('points')}, not a region; use a grid or a sample of it.")
    if len(domain) > most:
        raise InputError(
            f"There are {len(domain):,} points, whose covariance takes {len(domain) ** 2 * 8e-9:.1f} GB; the limit for "
            f"a kernel is {most:,}. Use a coarser grid, or a sample of the points."
        )
    given = _called(kernel, domain) if callable(kernel) else kernel
    matrix = checks.matrix("kernel", given, "a row and a column for each point")
    if matrix.shape != (len(domain), len(domain)):
        raise InputError(
            f"{argument('kernel')} gives a matrix of shape {matrix.shape}; it needs a row and a column for each of the "
            f"{len(domain)} points."
        )
    if are_names and is_frame(given) and (names := axis_labels(given, 1, len(domain))) != range(len(domain)):
        order = locate(names, domain.labels)
        matrix = matrix[np.ix_(order, order)]
    return np.asarray(matrix, dtype=float), domain


def _called(kernel: Any, domain: Domain) -> Any:
    """Call ``kernel(X)``, as scikit-learn does for its own points, or ``kernel(X, X)`` if it needs both."""
    settings = np.asarray(domain.inputs).reshape(len(domain), -1)
    positional = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    needed = [p for p in signature(kernel).parameters.values() if p.kind in positional and p.default is p.empty]
    return kernel(settings, settings) if len(needed) == 2 else kernel(settings)


def root_of_covariance(covariance: Floats, domain: Domain) -> Floats:
    """Return a square root with as few columns as the matrix's rank; raise if it is no covariance."""
    variances = covariance.diagonal()
    if variances.min() < 0:
        point = show(domain.name(int(variances.argmin())))
        raise InputError(f"{argument('kernel')} gives point {point} the variance {variances.min():g}; it must be >= 0.")
    deviations = np.sqrt(variances)
    scales = np.where(deviations > 0, deviations, deviations.max() or 1.0)
    correlation = covariance / scales / scales[:, None]
    asymmetry = np.abs(correlation - correlation.T)
    if asymmetry.max() > ROUNDED:
        first, second = (show(domain.name(point)) for point in divmod(int(asymmetry.argmax()), len(domain)))
        raise InputError(f"{argument('kernel')} must be symmetric, but is not for the points {first} and {second}.")
    root = _pivoted_cholesky(correlation)
    return (_clipped_root(correlation) if root is None else root) * deviations[:, None]


def _pivoted_cholesky(correlation: Floats) -> Floats | None:
    """The quick way, which fails if rounding errors have left the matrix a little indefinite."""
    triangle, pivots, rank, _ = dpstrf(correlation, lower=True)
    order = pivots - 1
    root = np.zeros((len(order), max(rank, 1)))
    root[order, :rank] = np.tril(triangle[:, :rank])
    rest = order[rank:]
    missed = correlation[np.ix_(rest, rest)] - root[rest] @ root[rest].T
    return root if np.abs(missed).max(initial=0) <= EXACT else None


def _clipped_root(correlation: Floats) -> Floats:
    sizes, axes = np.linalg.eigh(correlation)
    if sizes[0] < -ROUNDED * sizes[-1]:
        raise InputError(
            f"{argument('kernel')} is not a covariance: its correlations have the negative eigenvalue {sizes[0]:.3g}. "
            "Give covariances, not distances, and with all their digits."
        )
    kept = sizes > max(-sizes[0], len(sizes) * EPSILON * sizes[-1])
    return axes[:, kept] * np.sqrt(sizes[kept])
