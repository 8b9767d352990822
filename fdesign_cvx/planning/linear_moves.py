"""Moves for a linear class, weighed by its criterion's closed form."""

import numpy as np

from ..arrays import Floats, Indices, pick
from ..classes.linear.whitening import WhitenedFeatures
from ..criteria import MatrixCriterion
from ..criteria.swaps import InverseRoots, Options, Swaps
from .moves import Effects, supports

NEARLY_SINGULAR = 1e6  # a variance that only the jitter keeps finite


class LinearMoves:
    """A linear problem on some of its points and targets, for plans of ``total`` runs."""

    def __init__(self, whitened: WhitenedFeatures, criterion: MatrixCriterion, total: int) -> None:
        self.whitened = whitened
        self.criterion = criterion
        self.total = total
        weighting = criterion.weighting(whitened, np.arange(len(whitened.targets)))
        self.model = criterion.swap_model(whitened, weighting, total)

    def floors(self, points: Indices, amounts: Indices) -> Floats:
        """Return a lower bound on the loss of each plan, given as a row of points and a row of the runs there.

        It is the loss itself, but for the jitter and for any targets that are not in the pool.
        """
        return self.model.losses(self.model.roots(points, amounts))

    def effects(self, plans: Indices, options: Options, record: float) -> Effects:
        used = supports(plans)
        roots = self.model.roots(used, pick(plans, used))
        swaps = Swaps(roots, self.model.points, options)
        losses, scores = self.model.scores(swaps)
        work = len(plans) * self._work(roots, used.shape[1], options.sources.shape[1])
        return Effects(self._confirmed(plans, losses, swaps.leverages, record), scores, work)

    def _work(self, roots: InverseRoots, used: int, sources: int) -> float:
        rank, points = self.model.points.shape
        vector = 2 * rank + 0.06 * roots.matrix[0].size * (1 if roots.axes is None else 2)
        swaps = 3e3 + 80 * roots.matrix[0].size + used * vector + points * (vector + sources * (3 + 0.03 * rank))
        return self.model.work(swaps, vector)

    def _confirmed(self, plans: Indices, losses: Floats, leverages: Floats, record: float) -> Floats:
        """Check each nearly singular plan that claims a record: the jitter may hide that it misses a target."""
        doubtful = (losses < record) & (leverages.max(axis=1) * self.total > NEARLY_SINGULAR)
        for row in doubtful.nonzero()[0]:
            true = self.criterion.loss(self.whitened, self.whitened.information(plans[row] / self.total))
            with np.errstate(over="ignore"):
                losses[row] = true if true < np.inf else losses[row] * NEARLY_SINGULAR
        return losses
