"""The scan of a table small enough to look at every pair, or whose rows are the differences themselves."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats, Nu0, reciprocal, smallest
from ..base import FunctionClass
from ..differences import Differences
from ..oracle import Oracle
from .on_demand import Pairs, measure_pairs, pointwise_of
from .unpaired import measure_rows

STORED_CELLS = 50_000  # so small a game is quicker to keep than to work out again
WHOLE_POOL = 25_000  # up to so many pairs, a solver does better to keep them all than to ask again
POINTWISE_CELLS = 30_000_000  # beyond which the screens find V at every target sooner


class PlainOracle(Oracle):
    """Looks at every difference."""

    lists_cheaply = True

    def __init__(self, functions: FunctionClass, values: Floats, targets: Floats, nu0: Nu0, paired: bool) -> None:
        super().__init__(functions, nu0)
        self.values = values
        self.targets = targets
        if paired:
            rows = np.arange(len(values))
            pairs = np.column_stack((rows[:, None] < rows).nonzero())
            self.pairs = measure_pairs(values, targets, pairs, nu0).stored(STORED_CELLS)
        else:
            self.pairs = measure_rows(values, targets, nu0)
        self.worth_asking = len(self.pairs) if paired and len(self.pairs) <= WHOLE_POOL else 0

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        if len(self.pairs) <= count:
            return replace(self.pairs, others=0.0)
        payoffs = self.pairs.payoffs(weights)
        chosen = smallest(payoffs, count)
        return replace(self.pairs[chosen], others=reciprocal(payoffs[chosen[-1]]))

    def guess(self, weights: Floats, near: Differences | None, count: int, floor: float = 0.0) -> Differences | None:
        """At first, hand over all the differences, or the hardest if they are many."""
        return self.hardest(weights, max(count, self.worth_asking)) if near is None else None

    def pointwise(self, weights: Floats) -> Floats:
        if isinstance(self.pairs, Pairs) and len(self.pairs) * self.targets.shape[1] > POINTWISE_CELLS:
            from .screened import ScreenedOracle

            return ScreenedOracle(self.functions, self.values, self.targets, self.nu0, None).pointwise(weights)
        return pointwise_of(self.pairs, self.targets, weights)
