"""A `ScenarioLoss` as the interior-point method sees it on a few points."""

import numpy as np

from ..arrays import Floats
from .newton import SHRINK, MaximumNewton, NewtonObjective
from .scenario_losses import Inverses, ScenarioLoss


class MeanNewton(NewtonObjective):
    """The prior mean of the terms, where the weights at the ``columns`` add ``mass`` times theirs to those ``held``.

    Its `proof` is the share of each scenario; with the weights, that fixes a tangent plane.
    """

    shares: Floats

    def __init__(self, loss: ScenarioLoss, columns: np.ndarray, held: Floats, mass: float, start: Floats) -> None:
        weights = held.copy()
        weights[columns] += mass * start
        first = loss.assess(weights)
        # The method runs in coordinates where M starts as the identity, also in directions that no column sees.
        self.start = Inverses(first.inverses.factor + first.null_space, first.inverses.log_det)
        roots = np.concatenate([loss.roots(held), first.null_space.mT], axis=1) @ self.start.factor
        self.base = roots.mT @ roots
        self.loss = loss
        self.shape = len(loss.rows), len(columns), *loss.rows.shape[2:]
        self.rows = loss.rows[:, columns].reshape(len(loss.rows), -1, self.shape[3]) @ self.start.factor * mass**0.5

    def move_to(self, weights: Floats) -> None:
        factor, log_det = Inverses.of(self.base + _information(self.rows, weights))
        terms, self.axes = self.loss.terms(Inverses(self.start.factor @ factor, self.start.log_det + log_det))
        self.whitened = self.rows @ factor
        effects = (self.whitened @ self.axes).reshape(*self.shape[:2], -1)
        self._take(terms, np.einsum("sij,sij->is", effects, effects))

    def _take(self, terms: Floats, slopes: Floats) -> None:
        assert self.loss.prior is not None
        self.shares = self.loss.prior
        self.scores = slopes @ self.shares
        self.unit = 1.0 if self.loss.is_logarithmic else float(terms @ self.shares)

    def hessian(self) -> Floats:
        rows = self.whitened.reshape(self.shape)
        return self.loss.curvature(np.einsum("snri,snrj->snij", rows, rows), self.axes, self.shares)

    def proof(self) -> Floats:
        return self.shares

    def follow(self, change: Floats) -> float:
        steps = _information(self.whitened, change)
        steps = steps[np.linalg.matrix_norm(steps) > SHRINK / 2]  # the others allow more than a whole step
        return float(-np.linalg.eigvalsh(steps).min(initial=0) / SHRINK)


class WorstNewton(MeanNewton, MaximumNewton):
    """The largest of terms that are logarithms."""

    def _take(self, terms: Floats, slopes: Floats) -> None:
        self.set_terms(terms, slopes, unit=1.0)

    def hessian(self) -> Floats:
        return super().hessian() + self.slack_curvature()

    def follow(self, change: Floats) -> float:
        return max(self.follow_slacks(change), super().follow(change))


def _information(rows: Floats, weights: Floats) -> Floats:
    return (rows.mT * weights.repeat(rows.shape[1] // len(weights))) @ rows
