"""What the search asks of a class: the value of a plan, and the effect of a move.

Moves are weighed for a stack of plans at once, so that small problems do not pay NumPy's overhead for each.
"""

from typing import NamedTuple, Protocol

from ..arrays import Floats, Indices
from ..criteria.swaps import Options


class Effects(NamedTuple):
    """What a class says of some plans and of the moves from them."""

    losses: Floats  #: Of the plans as they stand. They may be too low, where `Objective.judge` has more to learn.
    scores: Floats  #: Shaped like `Options.allowed`; within a plan, the lowest is the most promising.
    work: float  #: Roughly in nanoseconds, but from the sizes alone, so that a search can be repeated.


class Moves(Protocol):
    """A problem cut down to some of the points, on which moves are cheap to weigh."""

    def effects(self, plans: Indices, options: Options, record: float) -> Effects:
        """Weigh the moves. ``record`` is the loss to beat."""


class PlanLoss(Protocol):
    """The loss of plans with a given number of runs."""

    @property
    def work(self) -> float:
        """How much a search may spend by default."""

    @property
    def smooth(self) -> bool:
        """False for a maximum, which has many more local optima."""

    def evaluate(self, counts: Indices) -> tuple[float, str]:
        """Return a plan's true loss, and where it is reached. Later `moves` heed what this finds."""

    def recall(self, counts: Indices) -> tuple[float, str]:
        """Return a plan's loss, and where it is reached, by what `evaluate` has found so far."""

    def appeal(self, weights: Floats) -> Floats:
        """Return, for every point, roughly how much more weight there would help."""

    def moves(self, columns: Indices, total: int) -> Moves:
        """Return the problem on some of the points, for plans of ``total`` runs."""


def supports(plans: Indices) -> Indices:
    """Return the points that each plan uses, padded to one length with points that it does not."""
    unused = plans == 0
    return unused.argsort(axis=1, kind="stable")[:, : plans.shape[1] - unused.sum(axis=1).min()]
