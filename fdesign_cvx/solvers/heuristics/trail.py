"""What a heuristic leaves behind: its history, and a lower bound from the hard differences that it met."""

from dataclasses import dataclass, field

from ...arrays import Floats, Nu0
from ...backends.threads import serial_blas
from ...classes.differences import Differences
from ...classes.oracle import FunctionClass
from ...results import Design, Status
from ..search import Search
from ..working_set import WorkingSet
from .walk import Walk

MOST_MET, MOST_MET_CELLS = 100, 10_000_000  # so that the bound costs less than the steps did


@dataclass
class Trail(Search):
    """A search that remembers the latest hard differences. The value of their game is a lower bound."""

    met: dict[bytes, Differences] = field(default_factory=dict)

    @property
    def room(self) -> int:
        return max(1, min(MOST_MET, MOST_MET_CELLS // len(self.functions.points)))

    def add(self, walk: Walk) -> None:
        """Record a step."""
        key = walk.hardest.witnesses.tobytes()
        self.met.pop(key, None)
        self.met[key] = walk.hardest
        if len(self.met) > self.room:
            del self.met[next(iter(self.met))]
        self.record(value=walk.value)

    def finish(self, weights: Floats, found: Differences) -> Design:
        """Offer the last weights, given their hardest differences, and prove the bound."""
        self.judge(weights, found)
        parts = [found, *self.met.values()]
        while len(parts) > 1:  # in pairs, so that no row is copied often
            parts = [sum(parts[k + 1 : k + 2], parts[k]) for k in range(0, len(parts), 2)]
        if len(parts[0]):
            WorkingSet(self, parts[0], self.start(), weights).optimise()
        if self.history:
            self.record(value=self.history.pop().value)
        return self.design(Status.HEURISTIC)


def scored(functions: FunctionClass, weights: Floats, nu0: Nu0, method: str) -> Design:
    """Return given weights as a design, with the bound that their hardest differences prove."""
    trail = Trail(functions, nu0, method)
    with serial_blas():
        return trail.finish(weights, functions.oracle(nu0).hardest(weights, trail.room, varied=True))
