"""Simulated experiments on held-out functions, and the errors of two ways to predict them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, blocks
from ..classes.finite import FiniteClass
from ..classes.linear.regression import Regression
from ..noise import Noise, Normal
from .observations import HUGE, Observations
from .splits import MOST_CELLS

EXPERIMENTS = 200  # about this many are simulated for each design and split, so few functions are each used again
EXACT = 1e-6  # the noise that predictors assume of exact observations, as a share of the largest difference
LEAST_LOG_WEIGHT = -100  # subnormal numbers are slow


class Errors(NamedTuple):
    """A row for each predictor."""

    largest: Floats  #: The mean over experiments of the largest absolute error at a target.
    squares: Floats  #: The mean squared error at each target.


def simulated_errors(
    known: FiniteClass, fresh: FiniteClass, counts: Indices, noise: Noise, unit: float, seed: int
) -> Errors:
    """Measure the fresh functions ``counts`` times at each site, and predict them; errors are in ``unit``."""
    sites = counts.nonzero()[0]
    values = known.values[:, sites].astype(float)
    repeats = max(1, min(EXPERIMENTS, MOST_CELLS // fresh.targets.shape[1]) // len(fresh.values))
    truths = np.tile(fresh.values[:, sites].astype(float), (repeats, 1))
    data = Observations(sites, counts[sites], truths, noise.at(sites), delta=1.0)
    data = replace(data, means=data.simulated(truths, np.random.default_rng(seed)))

    least = EXACT * (np.ptp(values, axis=0).max() or unit)
    if noise.is_constant and noise.scale < least:
        data = replace(data, noise=Normal(least))
    regression = Regression(values, known.targets, np.maximum(data.errors(values), least / np.sqrt(data.counts)))
    predictions = np.array([regression.predict(data.means), posterior_mean(values, known.targets, data)])
    errors = np.abs(predictions - np.tile(fresh.targets, (repeats, 1))) / unit
    return Errors(errors.max(axis=2).mean(axis=1), np.square(errors).mean(axis=1))


def posterior_mean(values: Floats, targets: Floats, data: Observations) -> Floats:
    """Return for each row of ``data.means`` the mean of the functions' targets, weighted by their likelihood.

    A deviance is linear in the observation, but for a term that all functions share. So it is worked out only for
    the least and the largest observation at each site, and interpolated by a product of matrices.
    """
    seen = np.where(data.noise.can_be_mean(data.means), data.means, data.means.clip(values.min(0), values.max(0)))
    low = seen.min(axis=0)
    high = seen.max(axis=0)
    shares = (seen - low) / np.where(high > low, high - low, 1)
    ends = np.hstack([replace(data, means=end).deviances(values) for end in (low, high)]).clip(max=HUGE)
    centre = targets.mean(axis=0, dtype=float)
    centred = targets - centre
    result = np.empty((len(seen), len(centre)))
    for block in blocks(len(seen), len(values), 1 << 20):
        logs = np.hstack([1 - shares[block], shares[block]]) @ ends.T / -2
        weights = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), LEAST_LOG_WEIGHT))
        result[block] = weights @ centred / weights.sum(axis=1, keepdims=True)
    return centre + result
