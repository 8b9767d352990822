"""The question that every method puts to a class: under these weights, which differences are hardest?"""

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, Nu0, reciprocal
from ..clock import Clock
from ..errors import InputError
from .differences import Differences

if TYPE_CHECKING:
    from .base import FunctionClass


class OutOfTime(Exception):
    """An oracle gave up a question, since an answer from part of the class would prove nothing."""


class Oracle:
    """A run of questions to one class with one ``nu0``. Subclass it to keep work from one question to the next.

    Attributes
    ----------
    worth_asking
        The dearer a question, the more spare differences a solver should ask for in the hope of saving one.
    guess_margin
        A `guess` saves a call of `hardest` if it raises the known V by this share.
    lists_cheaply
        True if thousands of differences take little memory, and come with a bound on the V of the rest.
    clock
        The verb's. A search that proves nothing anyway may cut itself short once it has expired.
    cutoff
        Once it has expired, a search that must be complete may raise `OutOfTime`. Only a solver that can fall back
        on `ceiling` sets it.
    """

    worth_asking = 0
    guess_margin = 0.01
    lists_cheaply = False
    clock = Clock()
    cutoff = Clock()

    def __init__(self, functions: "FunctionClass", nu0: Nu0) -> None:
        self.functions = functions
        self.nu0 = nu0

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        """Return differences that include a hardest one.

        The rest are hints: about ``count`` are wanted; some difference is known to have ``V >= floor``; and
        ``varied`` ones are of more use than the very next hardest.
        """
        found = self.functions.hardest(weights, self.nu0)
        if not isinstance(found, Differences) or found.width != len(weights):
            name = type(self.functions).__name__
            raise InputError(f"{name}.hardest must return Differences.of(rows, nu0), with a column for each point.")
        return found

    def guess(self, weights: Floats, near: Differences | None, count: int, floor: float = 0.0) -> Differences | None:
        """Return hard differences found cheaply, from ``near`` if given; None if nothing is cheaper than `hardest`."""
        return None

    def heed_cutoff(self) -> None:
        """Give up the question if time has run out. Call it between the pieces of a long search."""
        if self.cutoff.expired:
            raise OutOfTime

    def ceiling(self, weights: Floats) -> float:
        """Return a proved upper bound on V that costs far less than `hardest`.

        For any class, a difference that peaks at a point is seen with that point's weight.
        """
        return reciprocal(weights.min()) if self.functions.predicts_points else np.inf

    def pointwise(self, weights: Floats) -> Floats:
        """Return V at each target, from the differences that `hardest` returns."""
        found = self.hardest(weights)
        with np.errstate(all="ignore"):
            ratios = 1 / found.payoffs(weights)
            if self.functions.predicts_points:
                return np.fmax.reduce(found.squares() * ratios[:, None], axis=0, initial=0.0)  # 0 / 0 counts as 0
        values = np.zeros(len(self.functions.target_points))
        np.maximum.at(values, found.where, ratios)
        return values
