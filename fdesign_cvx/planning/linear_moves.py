"""Moves for a linear class, weighed by its criterion's closed form."""

import numpy as np

from ..arrays import Floats, Indices, pick
from ..classes.linear.whitening import WhitenedFeatures
from ..criteria import MatrixCriterion
from ..criteria.swaps import InverseRoots, Options, Swaps
from .moves import Effects, supports

NEARLY_SINGULAR = 1e6  # a variance that only the jitter keeps finite

# The work of a step, roughly in nanoseconds.
PLAN_WORK = 3e3  # for each plan, however small
FACTOR_WORK = 80  # for each entry of its inverse root
COPY_WORK = 2  # for each entry of a vector that is multiplied by that root
PRODUCT_WORK = 0.06  # for each multiplication in that product
MOVE_WORK = 3  # for each move
CROSS_WORK = 0.03  # for each move and feature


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
        """Estimate the work of weighing the moves from one plan."""
        rank, points = self.model.points.shape
        entries = roots.matrix[0].size
        products = 1 if roots.axes is None else 2
        vector_work = COPY_WORK * rank + PRODUCT_WORK * entries * products
        moves_work = points * sources * (MOVE_WORK + CROSS_WORK * rank)
        swaps_work = PLAN_WORK + FACTOR_WORK * entries + (used + points) * vector_work + moves_work
        return self.model.work(swaps_work, vector_work)

    def _confirmed(self, plans: Indices, losses: Floats, leverages: Floats, record: float) -> Floats:
        """Check each nearly singular plan that claims a record: the jitter may hide that it misses a target."""
        doubtful = (losses < record) & (leverages.max(axis=1) * self.total > NEARLY_SINGULAR)
        for row in doubtful.nonzero()[0]:
            true_loss = self.criterion.loss(self.whitened, self.whitened.information(plans[row] / self.total))
            # An infinite loss stays finite here, so that the walk can still tell which plans are less singular.
            with np.errstate(over="ignore"):
                losses[row] = true_loss if true_loss < np.inf else losses[row] * NEARLY_SINGULAR
        return losses
