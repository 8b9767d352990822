"""An upper bound on V from one pass over a table, for when there is no time to scan its pairs.

In the terms of `cuts`, take any slope c, and let the residuals ``r = z - y @ c`` of all the rows lie within a range
R. A pair then differs by at most ``|c| |y_i - y_j| + R``, so by Cauchy-Schwarz its V is at most
``|c|**2 + R**2 / nu0``. Ridge regression chooses c. The residuals are computed in double precision from coordinates
that were rounded to single, which moves R by less than ``4 u (1 + |c|)``.
"""

import numpy as np

from ...arrays import Floats, Indices, smallest, spaced, union
from ...backends.threads import share_out
from .cuts import project
from .encoding import EPSILON, Layout, principal_axes
from .exact import Denominator

FITTED_ROWS = 500  # ordinary ones, and as many outliers, which set R
RANGE_PER_DEVIATION = 20  # a guess at R, in standard deviations of the residuals, that sets the ridge
LEAST_RIDGE = 1e-12  # keeps the regression's matrix regular


def target_ceilings(denominator: Denominator, targets: Floats, layout: Layout) -> Floats:
    """Return a bound on V at each target. It is infinite if ``nu0`` is 0."""
    order, low = layout.order, layout.low
    spans = np.where(layout.ranges > 0, layout.ranges, 1)
    if denominator.root_nu0 == 0:
        return np.full(len(spans), np.inf)
    cloud = project(denominator, order, principal_axes(denominator, order, 0.0)[0])
    root_nu0 = denominator.root_nu0 / cloud.unit

    fitted = union(spaced(len(order), FITTED_ROWS), _outliers(cloud.coordinates))
    sample = cloud.coordinates[:, fitted].astype(float)
    sample -= sample.mean(axis=1, keepdims=True)
    ridge = len(fitted) * max((root_nu0 / RANGE_PER_DEVIATION) ** 2, LEAST_RIDGE)
    moments = sample @ ((targets[order[fitted]] - low) / spans)
    slopes = np.linalg.solve(sample @ sample.T + ridge * np.eye(len(sample)), moments)

    extremes: list[Floats] = []

    def pass_over(block: slice) -> None:
        residuals = targets[order[block]] - low
        residuals /= spans
        residuals -= cloud.coordinates[:, block].T.astype(float) @ slopes
        extremes.extend((residuals.min(axis=0), residuals.max(axis=0)))

    share_out(pass_over, len(order), len(spans))
    lengths = np.linalg.norm(slopes, axis=0)
    reach = np.ptp(extremes, axis=0) + 2 * EPSILON * (1 + lengths)
    with np.errstate(all="ignore"):
        with_slope = np.square(lengths * (spans / cloud.unit)) + np.square(reach * (spans / denominator.root_nu0))
        return np.fmin(with_slope, np.square(spans / denominator.root_nu0))


def _outliers(coordinates: Floats) -> Indices:
    """Return the rows that are furthest out, in standard deviations along the axes."""
    deviations = np.maximum(coordinates.std(axis=1, keepdims=True), EPSILON)
    return smallest(-np.linalg.norm(coordinates / deviations, axis=0), FITTED_ROWS)
