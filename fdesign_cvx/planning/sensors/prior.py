"""A linear problem with a ridge, seen as a Gaussian prior on the points and the targets."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from ...arrays import Floats, Indices, support_of, triangle_of
from ...classes.linear.posterior import Posterior
from ...criteria import Determinant, LargestVariance, MeanVariance
from ...problem import Problem
from ..limits import CountLimits
from .gram import Gram

MOST_RUNS = 500  # existing points and new runs; beyond, rounded weights serve better than adding runs one by one
MOST_CELLS = 30_000_000  # of the features, which are copied, and of a factor with a row for each run
SIGNAL_RANGE = 1e-16, 1e16  # of the largest prior variance over the noise's; outside it one is lost in the other
JITTER = 1e-13  # this share of a point's variance is added to its noise, so that rounding leaves pivots positive


class Aim(IntEnum):
    """What is minimised of the posterior."""

    LARGEST = 0  #: The largest variance at a target.
    MEAN = 1  #: The mean of those variances.
    VOLUME = 2  #: The determinant of the coefficients' covariance.


#: By exact type, since a subclass may have another loss.
AIMS: dict[type, Aim] = {LargestVariance: Aim.LARGEST, MeanVariance: Aim.MEAN, Determinant: Aim.VOLUME}


@runtime_checkable
class Featured(Protocol):
    """A linear class that holds its feature vectors, with a row for each point and for each target."""

    features: Floats
    targets: Floats


@dataclass(frozen=True, eq=False)
class Prior:
    """Features in units where the coefficients are standard normal, and one run has a noise of 1.

    Attributes
    ----------
    unit
        What turns a variance at one of the ``targets`` into V.
    aim
        None for a criterion that has no short form in the posterior.
    """

    features: Floats
    targets: Floats
    unit: float
    aim: Aim | None
    limits: CountLimits

    @cached_property
    def point_variances(self) -> Floats:
        return np.vecdot(self.features, self.features)

    @cached_property
    def target_variances(self) -> Floats:
        return np.vecdot(self.targets, self.targets)

    @cached_property
    def summed_targets(self) -> Floats:
        """No more targets than features, whose variances have the same sum as the real ones under every plan."""
        count, rank = self.targets.shape
        return self.targets if count <= rank else triangle_of(self.targets)

    @cached_property
    def points_by_points(self) -> Gram:
        return Gram.of(self.features, self.features)

    @cached_property
    def points_by_targets(self) -> Gram:
        return self.points_by_points if self.targets is self.features else Gram.of(self.features, self.targets)

    @cached_property
    def targets_by_points(self) -> Gram:
        return self.points_by_points if self.targets is self.features else self.points_by_targets.transposed()

    @cached_property
    def overlaps(self) -> Gram:
        """For two points, the sum over the targets of the products of their covariances with each."""
        if len(self.targets) > self.features.shape[1]:
            return Gram.of(self.features @ (self.targets.T @ self.targets), self.features)
        covariances = self.points_by_targets[np.arange(len(self.features))]
        return Gram.of(covariances, covariances)

    def posterior(self, counts: Indices | Floats) -> Posterior:
        """Condition on so many runs at each point."""
        used = support_of(counts)
        return Posterior(self.features[used] * np.sqrt(counts[used])[:, None])


def prior_of(problem: Problem, limits: CountLimits) -> Prior | None:
    """Return the prior of a linear problem with a ridge, if it has few runs and a size and a scale that suit."""
    functions = problem.linear
    if not isinstance(functions, Featured) or callable(problem.nu0) or not problem.nu0:
        return None
    runs = limits.free_runs + np.count_nonzero(limits.required)
    rows = max(len(functions.features), len(functions.targets))
    if runs > MOST_RUNS or rows * max(runs, functions.features.shape[1]) > MOST_CELLS:
        return None
    aim = AIMS.get(type(problem.loss))
    with np.errstate(over="ignore"):
        features = np.divide(functions.features, np.sqrt(problem.nu0 * limits.total), order="C")
        peak = np.abs(functions.targets).max()
        unit = float(np.square(peak / np.sqrt(problem.nu0)))
        signal = np.vecdot(features, features).max()
    if not (SIGNAL_RANGE[0] < signal < SIGNAL_RANGE[1] and 0 < unit < np.inf):
        return None
    if problem.measured.predicts_points:
        return Prior(features, features, limits.total, aim, limits)
    return Prior(features, np.divide(functions.targets, peak, order="C"), unit, aim, limits)
