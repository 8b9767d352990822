"""What the search asks of a class: the value of a plan, and the effect of a move.

Moves are weighed for a stack of plans at once, so that small problems do not pay NumPy's overhead for each.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ..arrays import Floats, Indices
from ..criteria.swaps import Options
from .limits import CountLimits
from .sensors.greedy import greedy_plans
from .sensors.prior import Prior


class Effects(NamedTuple):
    """What a class says of some plans and of the moves from them."""

    losses: Floats  #: Of the plans as they stand. They may be too low, where `PlanLoss.evaluate` has more to learn.
    scores: Floats  #: Shaped like `Options.allowed`; within a plan, the lowest is the most promising.
    work: float  #: Roughly in nanoseconds, but from the sizes alone, so that a search can be repeated.


class Moves(Protocol):
    """A problem cut down to some of the points, on which moves are cheap to weigh."""

    def effects(self, plans: Indices, options: Options, record: float) -> Effects:
        """Weigh the moves. ``record`` is the loss to beat."""


class PlanLoss(ABC):
    """The loss of plans with a given number of runs.

    Attributes
    ----------
    goal
        What a plan must do for its loss to be finite, in the words of an error message.
    prior
        The Gaussian prior that a ridge amounts to, if there is one. It gives greedy plans, and a proof for small cases.
    starts_greedily
        True if the runs are so few that a greedy plan is a better start than rounded weights.
    screened
        Of very many points, how many are tried as the end of a move.
    """

    goal = "estimates all that is asked"
    prior: Prior | None = None
    starts_greedily = False
    screened = 10_000

    @property
    @abstractmethod
    def work(self) -> float:
        """How much a search may spend by default."""

    @property
    @abstractmethod
    def smooth(self) -> bool:
        """False for a maximum, which has many more local optima."""

    @abstractmethod
    def evaluate(self, counts: Indices) -> tuple[float, str]:
        """Return a plan's true loss, and where it is reached. Later `moves` heed what this finds."""

    @abstractmethod
    def appeal(self, weights: Floats) -> Floats:
        """Return, for every point, roughly how much more weight there would help."""

    @abstractmethod
    def moves(self, columns: Indices, total: int) -> Moves:
        """Return the problem on some of the points, for plans of ``total`` runs."""

    def recall(self, counts: Indices) -> tuple[float, str]:
        """Return a plan's loss, and where it is reached, by what `evaluate` has found so far."""
        return self.evaluate(counts)

    def is_singular(self, counts: Indices) -> bool:
        """Say whether a plan leaves some parameter unknown."""
        return False

    def largest_variance(self, counts: Indices) -> float | None:
        """Return a plan's largest variance at a target, if there is a quicker way to it than the problem's own."""
        return None

    def smooth_equivalent(self) -> "PlanLoss | None":
        """Return the same problem under a smooth criterion with the same optimal weights, if there is one."""
        return None

    @cached_property
    def greedy_plans(self) -> list[Indices]:
        """Plans that are built one run at a time, which the result must equal or beat."""
        return [] if self.prior is None else greedy_plans(self.prior)

    def listing_work(self, limits: CountLimits) -> float:
        """Return roughly the nanoseconds that `floors` spends on a plan; infinity if it cannot be used."""
        return np.inf

    def floors(self, points: Indices, amounts: Indices) -> Floats:
        """Return a lower bound on the loss of each plan, given as a row of points and a row of the runs there."""
        return np.zeros(len(points))


@runtime_checkable
class Game(Protocol):
    """A loss that is one over the least of many linear payoffs, so that an integer program can prove a plan."""

    def hardest_rows(self, weights: Floats, count: int) -> Floats:
        """Return the rows with the least payoffs ``row @ weights``, of those that are known."""


def supports(plans: Indices) -> Indices:
    """Return the points that each plan uses, padded to one length with points that it does not."""
    unused = plans == 0
    return unused.argsort(axis=1, kind="stable")[:, : plans.shape[1] - unused.sum(axis=1).min()]
