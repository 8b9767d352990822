"""What the search asks of a class: the value of a plan, and the effect of a move."""

from typing import NamedTuple, Protocol

from ..arrays import Floats, Indices, Mask


class Options(NamedTuple):
    """Moves to weigh: ``amounts[i]`` runs leave ``sources[i]`` for any point ``j`` with ``allowed[i, j]``."""

    sources: Indices
    amounts: Indices
    allowed: Mask


class Effects(NamedTuple):
    """What a class says of a plan and of the moves from it."""

    loss: float  #: Of the plan as it stands; it may be too low, where `Objective.judge` has more to learn.
    scores: Floats  #: One for each move; the lowest is the most promising.
    work: float  #: An estimate from the sizes alone, in nanoseconds, so that a search is repeatable.


class Moves(Protocol):
    """A problem cut down to some of the points, on which moves are cheap to weigh."""

    def effects(self, counts: Indices, options: Options) -> Effects: ...


class Objective(Protocol):
    """The loss of plans with a given number of runs."""

    width: int  #: How many points a search should work on at a time.
    work: float  #: That of one `judge` and one `moves`.

    def judge(self, counts: Indices) -> tuple[float, str]:
        """Return a plan's true loss, and where it is reached. Later `moves` heed what this finds."""

    def moves(self, columns: Indices, counts: Indices) -> Moves:
        """Return the problem on some points, as it looks from near the given plan."""
