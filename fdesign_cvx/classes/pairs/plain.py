"""The scan of a table small enough to look at every pair, or whose rows are the differences themselves."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats, Nu0, reciprocal, smallest
from ..base import FunctionClass
from ..differences import Differences
from ..oracle import Oracle
from .on_demand import measure_pairs, pointwise_of


class PlainOracle(Oracle):
    """Looks at every difference."""

    lists_cheaply = True

    def __init__(self, functions: FunctionClass, values: Floats, targets: Floats, nu0: Nu0, paired: bool) -> None:
        super().__init__(functions, nu0)
        rows = np.arange(len(values))
        self.targets = targets
        self.pairs: Differences
        if paired:
            self.pairs = measure_pairs(values, targets, np.column_stack((rows[:, None] < rows).nonzero()), nu0)
        else:
            self.pairs = Differences.of(values, nu0, targets=targets, witnesses=rows[:, None])

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        if len(self.pairs) <= count:
            return replace(self.pairs, others=0.0)
        payoffs = self.pairs.payoffs(weights)
        chosen = smallest(payoffs, count)
        return replace(self.pairs[chosen], others=reciprocal(payoffs[chosen[-1]]))

    def pointwise(self, weights: Floats) -> Floats:
        return pointwise_of(self.pairs, self.targets, weights)
