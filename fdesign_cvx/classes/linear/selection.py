"""How far errors on left-out rows flatter sensors that were chosen, for a few targets, with those very rows."""

from math import comb, exp, log

import numpy as np

from ...arrays import Floats, spaced
from .regression import Regression

MOST_SENSORS = 30  # more share the work, so that no one choice is lucky
LUCK = 1.5  # the best of m sets looks better than it is by about m**(1 / spare rows); this power of that is ample
LEAST_OPTIMISM = 1.15  # the band's own margin covers less than this
MOST_OPTIMISM = 1e6
FOLDS = 20  # rows that are left out
LEAST_NOISE = 1e-7  # of the widest spread, or the choice would follow rounding errors


def optimism(samples: Floats, targets: Floats, noises: Floats, errors: Floats) -> Floats:
    """Return the factor by which each target's ``errors`` on left-out rows must grow.

    It is found by choosing as many sensors anew, without the row that is left out. ``noises`` has the standard error
    of each sensor's reading.
    """
    count, width = samples.shape
    sensors = len(noises)
    if count <= 2 or sensors >= min(width, MOST_SENSORS):
        return np.ones(1)
    most = exp(min(LUCK * log(comb(width, sensors)) / max(count - 1 - sensors, 1), log(MOST_OPTIMISM)))
    if most < LEAST_OPTIMISM:
        return np.ones(1)
    unit = float(np.ptp(targets, axis=0).max()) or 1.0
    seen = np.sqrt(np.square(errors / unit).mean(axis=0))
    shifted = (targets - targets[0].astype(float)) / unit
    honest = _errors_when_chosen(samples - samples[0].astype(float), shifted, noises)
    return np.clip(honest / np.where(seen > 0, seen, np.inf), 1, most)


def _errors_when_chosen(samples: Floats, targets: Floats, noises: Floats) -> Floats:
    """Return the root mean square error at each target, of greedy's sensors on a row that it has not seen."""
    noise = max(float(np.sqrt(np.square(noises).mean())), LEAST_NOISE * np.abs(samples).max()) or 1.0
    squares = []
    for row in spaced(len(samples), FOLDS):
        known = np.delete(samples, row, axis=0)
        wanted = np.delete(targets, row, axis=0)
        chosen = _greedy(_root(known) / noise, _root(wanted), len(noises))
        regression = Regression(known[:, chosen], wanted, np.full(len(noises), noise))
        missed = targets[row] - regression.predict(samples[row, chosen])
        squares.append(np.square(missed) + np.square(regression.gain).sum(axis=0))
    return np.sqrt(np.mean(squares, axis=0))


def _greedy(features: Floats, targets: Floats, sensors: int) -> list[int]:
    """Add the point that lowers the targets' summed variance most, given roots of covariances and a noise of 1."""
    variances = np.vecdot(features, features)
    with_targets = features @ targets.T
    factor = np.zeros((sensors, len(features)))  # the posterior covariance is the prior's less factor.T @ factor
    chosen: list[int] = []
    for step in range(sensors):
        gains = np.vecdot(with_targets, with_targets) / (1 + variances)
        gains[chosen] = -1
        best = int(gains.argmax())
        deviation = np.sqrt(1 + variances[best])
        factor[step] = (features @ features[best] - factor[:, best] @ factor) / deviation
        with_targets -= np.outer(factor[step], with_targets[best] / deviation)
        variances = np.maximum(variances - factor[step] ** 2, 0)
        chosen.append(best)
    return chosen


def _root(table: Floats) -> Floats:
    """Return a root of the covariance of a table's columns."""
    return (table - table.mean(axis=0)).T / np.sqrt(len(table) - 1)
