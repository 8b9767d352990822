"""Plans that are built one run at a time, each where it helps most. The posterior takes a rank-one update a run."""

import numpy as np

from ...arrays import Floats, Indices, Mask
from .prior import JITTER, Aim, Prior

TIED = 1 + 1e-9  # variances within this factor differ only by rounding errors


def greedy_plans(prior: Prior) -> list[Indices]:
    """Return the greedy plan for the prior's aim, and for the smoother aims, whose plans often serve it better."""
    rules: list[type[Greedy]] = [Greedy]
    if prior.aim != Aim.VOLUME:
        rules.append(GreedyForMean)
    if prior.aim == Aim.LARGEST:
        rules.append(GreedyForLargest)
    return [rule(prior).plan() for rule in rules]


class Greedy:
    """Measures where the variance is largest, which shrinks the volume of the posterior most.

    Attributes
    ----------
    factor
        A row for each update so far: the points' posterior covariance is the prior's less ``factor.T @ factor``.
    """

    def __init__(self, prior: Prior) -> None:
        self.prior = prior
        self.limits = limits = prior.limits
        self.variances = prior.point_variances.copy()
        self.factor = np.empty((limits.free_runs + np.count_nonzero(limits.required), len(self.variances)))
        self.updates = 0

    def plan(self) -> Indices:
        """Return the total counts. They fall short of the total if the limits leave no point for some run."""
        counts = self.limits.required.copy()
        for point in counts.nonzero()[0].tolist():
            self.observe(point, counts[point])
        while (allowed := self.limits.open_for_one_more(counts)).any():
            point = self.choose(allowed)
            runs = 1 if counts[point] else self.limits.min_per_point
            self.observe(point, runs)
            counts[point] += runs
        return counts

    def choose(self, allowed: Mask) -> int:
        """Return the best point for one more run; of equals, the first."""
        variances = np.where(allowed, self.variances, -1)
        return int((variances * TIED >= variances.max()).argmax())

    def observe(self, point: int, runs: int) -> float:
        """Update the posterior, and return the standard deviation that the mean of the runs had."""
        earlier = self.factor[: self.updates]
        deviation = np.sqrt(1 / runs + self.variances[point] + JITTER * self.prior.point_variances[point])
        row = (self.prior.points_by_points[point] - earlier[:, point] @ earlier) / deviation
        self.variances = np.maximum(self.variances - row * row, 0)
        self.factor[self.updates] = row
        self.updates += 1
        return float(deviation)


class GreedyForMean(Greedy):
    """Measures where the sum of the targets' variances falls most.

    Attributes
    ----------
    partner
        The posterior's `Prior.overlaps` are the prior's less ``factor.T @ partner`` and its transpose.
    own_overlaps
        Their diagonal.
    """

    def __init__(self, prior: Prior) -> None:
        super().__init__(prior)
        self.partner = np.empty_like(self.factor)
        self.own_overlaps = prior.overlaps.diagonal().copy()

    def choose(self, allowed: Mask) -> int:
        return int(np.where(allowed, self.own_overlaps / (1 + self.variances), -np.inf).argmax())

    def observe(self, point: int, runs: int) -> float:
        step = self.updates
        factor = self.factor[:step]
        partner = self.partner[:step]
        overlaps = self.prior.overlaps[point] - factor[:, point] @ partner - partner[:, point] @ factor
        deviation = super().observe(point, runs)
        self.partner[step] = (overlaps - self.factor[step] * overlaps[point] / (2 * deviation)) / deviation
        self.own_overlaps -= 2 * self.factor[step] * self.partner[step]
        return deviation


class GreedyForLargest(Greedy):
    """Measures where the largest variance at a target falls most."""

    def __init__(self, prior: Prior) -> None:
        super().__init__(prior)
        self.target_variances = prior.target_variances.copy()
        self.target_factor = np.empty((len(self.factor), len(prior.targets)))

    def choose(self, allowed: Mask) -> int:
        """A few targets bound every point's result from below. Add the one that spoils the best, until none does."""
        floors = np.where(allowed, -np.inf, np.inf)
        target = int(self.target_variances.argmax())
        heeded = set()
        while target not in heeded:
            heeded.add(target)
            weights = self.target_factor[: self.updates, target]
            covariances = self.prior.targets_by_points[target] - weights @ self.factor[: self.updates]
            floors = np.maximum(floors, self.target_variances[target] - covariances**2 / (1 + self.variances))
            point = int(floors.argmin())
            left = self.target_variances - self._with_targets(point) ** 2 / (1 + self.variances[point])
            target = int(left.argmax())
        return point

    def observe(self, point: int, runs: int) -> float:
        covariances = self._with_targets(point)
        step = self.updates
        deviation = super().observe(point, runs)
        self.target_factor[step] = covariances / deviation
        self.target_variances -= self.target_factor[step] ** 2
        return deviation

    def _with_targets(self, point: int) -> Floats:
        """Return a point's posterior covariance with each target."""
        weights = self.factor[: self.updates, point]
        return self.prior.points_by_targets[point] - weights @ self.target_factor[: self.updates]
