"""The loss of a plan for a linear class."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from ..arrays import Floats, Indices, Nu0, smallest, spread_sample, triangle_of
from ..classes.linear.linear_class import LinearClass
from ..errors import NotEstimableError
from .linear_moves import NUDGE, LinearMoves
from .rules import Rules

FEW_TARGETS, FIRST_TARGETS = 1000, 200  # of more than a few targets, the pool starts with a sample


class LinearObjective:
    """One of the five criteria, with a pool of the targets that plans have found hard."""

    def __init__(self, functions: LinearClass, nu0: Nu0, criterion: str, rules: Rules) -> None:
        """Raise at once if the runs are too few for the rank that is needed."""
        self.functions, self.frame, self.criterion = functions, functions.frame(nu0, criterion), criterion
        targets = len(self.frame.targets)
        self.hard = spread_sample(targets, targets if targets <= FEW_TARGETS else FIRST_TARGETS)
        functions.require_estimable(self.frame)
        needed, runs = self.shortfall(rules.existing, criterion), rules.runs
        what = f"the {needed} parameters" + (" that the existing runs leave open" if rules.existing.any() else "")
        if runs < needed:
            raise NotEstimableError(f"{runs} runs cannot identify {what}; ask for at least {needed}, or set nu0 > 0.")
        if rules.max_points is not None and rules.max_points < (points := np.count_nonzero(rules.existing) + needed):
            raise NotEstimableError(
                f"max_points={rules.max_points} cannot identify {what}; allow at least {points}, or set nu0 > 0."
            )

    @property
    def work(self) -> float:
        return 5e8 if self.criterion == "G" else 2e8  # its steps are dearer

    @property
    def smooth(self) -> bool:
        return self.criterion in "DAI"

    def under_d(self) -> Self | None:
        """Return the same problem under D, if this is G and Kiefer and Wolfowitz's theorem relates the two."""
        if self.criterion != "G" or len(self.frame.ridge) or self.frame.targets is not self.frame.points:
            return None
        other = copy(self)
        other.criterion = "D"
        return other

    def shortfall(self, counts: Indices, criterion: str) -> int:
        """Return how many more points it takes, at least, before a criterion can be finite."""
        if len(self.frame.ridge):
            return 0
        unseen = self.frame.information(1.0 * counts).unseen if counts.any() else np.eye(self.frame.rank)
        if criterion not in "GI" or self.frame.targets is self.frame.points or not unseen.size:
            return unseen.shape[1]
        root = self.frame.target_root
        return int(np.linalg.matrix_rank(unseen.T @ root, tol=1e-7 * np.linalg.norm(root)))

    def judge(self, counts: Indices) -> tuple[float, str]:
        information = self.frame.information(counts / counts.sum())
        if self.criterion != "G":
            return self.frame.loss(self.criterion, information), ""
        variances = self.frame.variances(information)
        self.hard = np.union1d(self.hard, smallest(-variances, 50))
        return float(variances.max()), str(self.functions.name_target(int(variances.argmax())))

    def recall(self, counts: Indices) -> tuple[float, str]:
        return self.judge(counts)

    def appeal(self, weights: Floats) -> Floats:
        information = self.frame.information(weights)
        directions = factor = np.hstack([information.factor, information.unseen / np.sqrt(NUDGE)])
        if self.criterion != "D":
            guide = triangle_of(self._targets() @ factor)
            directions = factor @ guide.T / np.abs(guide).max()
        return self.frame.squared_norms(self.frame.points, directions)

    def moves(self, columns: Indices, total: int) -> LinearMoves:
        frame = self.frame
        local = replace(
            frame, points=frame.rows(columns), targets=self._targets(), basis=np.eye(frame.rank), aliased=np.empty(0)
        )
        return LinearMoves(local, self.criterion, total)

    def _targets(self) -> Floats:
        """Return rows K such that the loss is the largest, the mean or the sum of the diagonal of ``K M^-1 K^T``."""
        if self.criterion == "G":
            return self.frame.target_rows(self.hard)
        root = self.frame.target_root.T if self.criterion == "I" else None
        return self.frame.to_features if root is None else root * np.sqrt(len(root))
