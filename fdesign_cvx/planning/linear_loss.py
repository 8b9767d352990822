"""The loss of a plan for a linear class."""

from copy import copy
from typing import Self

import numpy as np

from ..arrays import Floats, Indices, blocks, promising, spread_sample
from ..classes.linear.whitening import Information
from ..criteria.swaps import JITTER
from ..errors import NotEstimableError, argument
from ..problem import Problem
from .limits import CountLimits
from .linear_moves import LinearMoves
from .moves import PlanLoss
from .sensors.prior import Prior

FEW_TARGETS = 1000  # up to here, all the targets are in the pool from the start
FIRST_TARGETS = 200  # beyond, it starts with a sample
NEW_TARGETS = 50  # the hardest of each plan join it
CANDIDATES = 3000  # from among so many
ALIKE = 0.9  # predictions with a higher correlation are hard together
SMOOTH_WORK = 2e8  # of a search, roughly in nanoseconds
MAXIMUM_WORK = 5e8  # the same for a maximum, whose steps are dearer
FLOOR_WORK = 1000  # for scoring a listed plan, however small
IN_NULL_SPACE = 1e-7  # a smaller share of the targets is a rounding error


class LinearLoss(PlanLoss):
    """A criterion of the information matrix, with a pool of the targets that plans have found hard."""

    def __init__(self, problem: Problem, limits: CountLimits, prior: Prior | None = None) -> None:
        """Raise at once if the runs are too few for the rank that is needed."""
        assert problem.linear is not None
        self.problem = problem
        self.prior = prior
        self.total = limits.total
        self.whitened = problem.whitened
        self.criterion = problem.loss
        targets = len(self.whitened.targets)
        self.hard = spread_sample(targets, targets if targets <= FEW_TARGETS else FIRST_TARGETS)
        problem.linear.require_estimable(self.whitened)
        self._require_enough(limits)
        # The pool of a maximum grows; any other loss needs its few targets worked out once.
        self._condensed = None if self.criterion.is_maximum else self.criterion.condensed(self.whitened, self.hard)

    def _require_enough(self, limits: CountLimits) -> None:
        needed = self._shortfall(limits.existing)
        what = f"the {needed} parameters" + (" that the existing runs leave open" if limits.existing.any() else "")
        ridge = f"or set {argument('nu0')} > 0"
        if limits.runs < needed:
            raise NotEstimableError(f"{limits.runs} runs cannot identify {what}; ask for at least {needed}, {ridge}.")
        points = np.count_nonzero(limits.existing) + needed
        if limits.max_points is not None and limits.max_points < points:
            raise NotEstimableError(
                f"{argument('max_points', limits.max_points)} cannot identify {what}; allow at least {points}, {ridge}."
            )
        if limits.min_per_point > 1 and limits.free_runs < needed * limits.min_per_point:
            runs = limits.runs - limits.free_runs + needed * limits.min_per_point
            raise NotEstimableError(
                f"With {argument('min_per_point', limits.min_per_point)}, {limits.runs} runs cannot identify {what}; "
                f"ask for at least {runs}, lower it, {ridge}."
            )

    @property
    def work(self) -> float:
        return MAXIMUM_WORK if self.criterion.is_maximum else SMOOTH_WORK

    @property
    def smooth(self) -> bool:
        return self.criterion.is_smooth

    def smooth_equivalent(self) -> Self | None:
        if (criterion := self.criterion.smooth_equivalent(self.whitened)) is None:
            return None
        other = copy(self)
        other.criterion = criterion
        return other

    def is_singular(self, counts: Indices) -> bool:
        return bool(self.whitened.information(1.0 * counts).null_space.size)

    def _shortfall(self, counts: Indices) -> int:
        """Return how many more points it takes, at least, before the loss can be finite."""
        whitened = self.whitened
        if len(whitened.ridge):
            return 0
        null_space = whitened.information(1.0 * counts).null_space if counts.any() else np.eye(whitened.rank)
        if not self.criterion.heeds_targets or whitened.predicts_points or not null_space.size:
            return null_space.shape[1]
        root = whitened.target_root
        return int(np.linalg.matrix_rank(null_space.T @ root, tol=IN_NULL_SPACE * np.linalg.norm(root)))

    def evaluate(self, counts: Indices) -> tuple[float, str]:
        information = self.whitened.information(counts / counts.sum())
        if not self.criterion.is_maximum:
            return self.criterion.loss(self.whitened, information), ""
        variances = self.whitened.variances(information)
        self.hard = np.union1d(self.hard, self._hard_and_unlike(variances, information))
        return float(variances.max()), str(self.problem.hardest_target(variances))

    def _hard_and_unlike(self, variances: Floats, information: Information) -> Indices:
        """Return the hardest targets, less those that resemble a harder one: on a fine grid they are all neighbours."""
        if len(self.hard) == len(variances):
            return self.hard
        candidates = promising(variances, CANDIDATES)
        candidates = candidates[np.argsort(-variances[candidates], kind="stable")]
        rows = self.whitened.target_rows(candidates) @ np.hstack([information.factor, information.null_space])
        rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.finfo(float).tiny)
        is_left = np.ones(len(rows), bool)
        chosen: list[np.intp] = []
        while is_left.any() and len(chosen) < NEW_TARGETS:
            chosen.append(hardest := is_left.argmax())
            is_left &= np.abs(rows @ rows[hardest]) < ALIKE
            is_left[hardest] = False
        return candidates[chosen]

    def appeal(self, weights: Floats) -> Floats:
        information = self.whitened.information(weights)
        factor = np.hstack([information.factor, information.null_space / np.sqrt(JITTER)])
        directions = self.criterion.steepest_directions(self.whitened, factor, self.hard)
        return self.whitened.squared_norms(self.whitened.points, directions)

    def moves(self, columns: Indices, total: int) -> LinearMoves:
        whitened = self._condensed or self.criterion.condensed(self.whitened, self.hard)
        return LinearMoves(whitened.on(columns), self.criterion, total)

    def listing_work(self, limits: CountLimits) -> float:
        points = min(limits.runs, len(limits.caps)) + int(np.count_nonzero(limits.existing))
        return FLOOR_WORK + self._cells(points) * self.criterion.swap_model.cell_work

    def floors(self, points: Indices, amounts: Indices) -> Floats:
        moves = self.moves(np.arange(len(self.whitened.points)), self.total)
        floors = np.empty(len(points))
        for block in blocks(len(points), self._cells(points.shape[1])):
            floors[block] = moves.floors(points[block], amounts[block])
        return floors

    def _cells(self, points: int) -> int:
        """Count the numbers that it takes to score a plan on so many points."""
        rank = self.whitened.rank
        targets = len(self.hard) if self.criterion.is_maximum else rank
        return rank * (targets + points + rank)
