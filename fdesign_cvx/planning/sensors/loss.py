"""The loss of a few runs on a class with many points and features."""

from functools import cached_property

import numpy as np

from ...arrays import Floats, Indices, smallest, spread_sample, union
from ...problem import Problem
from ..moves import Moves, PlanLoss
from .moves import LargestMoves, MeanMoves, VolumeMoves
from .prior import Aim, Prior

MANY_POINTS = 200  # on fewer, stacks of plans make moves through the information matrix as quick
POOL_SIZES = 200, 2000  # a cut-down problem samples as many targets as it has points, within these limits
NEW_TARGETS = 10  # the hardest of each plan join it
APPEAL_TARGETS = 30  # the hardest, which say where more weight would help
SMOOTH_WORK = 2e8  # of a search, roughly in nanoseconds
MAXIMUM_WORK = 5e8  # the same for a maximum, whose steps are dearer


def has_few_sensors(prior: Prior) -> bool:
    """Say whether `SensorLoss` suits a problem better than the information matrix does."""
    points, rank = prior.features.shape
    return prior.aim is not None and points >= MANY_POINTS and 2 * prior.limits.most_points <= rank


class SensorLoss(PlanLoss):
    """The largest or the mean posterior variance, or the posterior's volume, with a pool of hard targets."""

    prior: Prior
    starts_greedily = True

    def __init__(self, problem: Problem, prior: Prior) -> None:
        self.problem = problem
        self.prior = prior
        self.hard: Indices = np.empty(0, np.intp)

    @property
    def work(self) -> float:
        return SMOOTH_WORK if self.smooth else MAXIMUM_WORK

    @property
    def smooth(self) -> bool:
        return self.prior.aim != Aim.LARGEST

    @cached_property
    def prior_volume(self) -> float:
        """The loss D without any run."""
        assert not callable(self.problem.nu0)
        shift = getattr(self.problem.measured, "log_det_shift", 0.0)
        return float(np.exp(-shift / self.prior.features.shape[1]) / self.problem.nu0)

    def evaluate(self, counts: Indices) -> tuple[float, str]:
        prior = self.prior
        posterior = prior.posterior(counts)
        if prior.aim == Aim.VOLUME:
            return self.prior_volume * np.exp(-posterior.log_det / prior.features.shape[1]), ""
        if prior.aim == Aim.MEAN:
            return prior.unit * posterior.variances(prior.summed_targets).sum() / len(prior.targets), ""
        variances = posterior.variances(prior.targets)
        self.hard = union(self.hard, smallest(-variances, NEW_TARGETS))
        return prior.unit * variances.max(), str(self.problem.hardest_target(variances))

    def largest_variance(self, counts: Indices) -> float:
        return self.prior.unit * self.prior.posterior(counts).variances(self.prior.targets).max()

    def appeal(self, weights: Floats) -> Floats:
        prior = self.prior
        posterior = prior.posterior(weights * prior.limits.total)
        if prior.aim == Aim.VOLUME:
            return posterior.variances(prior.features)
        targets = prior.targets[self._pool(0)]
        hardest = targets[smallest(-posterior.variances(targets), APPEAL_TARGETS)]
        covariances = prior.features @ posterior.times(hardest).T
        return np.vecdot(covariances, covariances)

    def moves(self, columns: Indices, total: int) -> Moves:
        if self.prior.aim == Aim.VOLUME:
            return VolumeMoves(self.prior, columns, self.prior_volume)
        if self.prior.aim == Aim.MEAN:
            return MeanMoves(self.prior, columns)
        return LargestMoves(self.prior, columns, self._pool(len(columns)))

    def _pool(self, size: int) -> Indices:
        """Return the hard targets, and a sample of about so many others."""
        return union(self.hard, spread_sample(len(self.prior.targets), int(np.clip(size, *POOL_SIZES))))
