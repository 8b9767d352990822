"""The argmax oracle along a path of weights: what is the hardest difference now, and at which point?"""

import numpy as np

from ...arrays import Floats, Nu0, reciprocal
from ...classes.base import FunctionClass
from ...classes.differences import Differences

TIE = 1 + 1e-12  # values this close differ by rounding alone
POOL = 2000  # differences kept at hand, where a class lists them cheaply
MOST_MET = 100  # differences kept for the lower bound
MOST_MET_CELLS = 10_000_000
Ties = np.random.Generator | None


class Walk:
    """Weights that move. The class is asked again only when the differences at hand may miss the hardest.

    Attributes
    ----------
    hardest, value
        A hardest difference under `weights` (none if all the members agree), and its V.
    rng
        Breaks ties among the hardest differences, and among the points where one peaks. None takes the first point.
    """

    def __init__(
        self, functions: FunctionClass, nu0: Nu0, weights: Floats, rng: Ties = None, *, pooled: bool = True
    ) -> None:
        self.functions = functions
        self.nu0 = nu0
        self.rng = rng
        self.oracle = functions.oracle(nu0)
        self.count = POOL if pooled and self.oracle.lists_cheaply else 1
        self.latest: dict[bytes, Differences] = {}
        self._ask(weights, 0.0)
        self.go(weights)

    def _ask(self, weights: Floats, floor: float) -> None:
        self.pool = self.oracle.hardest(weights, self.count, floor)
        self.asked = weights

    def _outside(self, weights: Floats) -> float:
        """Bound V outside the pool: if no weight has shrunk below a share of what it was, neither has ``1 / V``."""
        if self.pool.others in (0, np.inf):
            return self.pool.others
        used = self.asked > 0
        return self.pool.others * reciprocal((weights[used] / self.asked[used]).min(initial=1))

    def go(self, weights: Floats) -> None:
        """Move to any weights."""
        if self.pool.others == np.inf and weights is not self.asked:
            self._ask(weights, 0.0)
        payoffs = self.pool.payoffs(weights)
        known = reciprocal(payoffs.min(initial=np.inf))
        if weights is not self.asked and self._outside(weights) * TIE >= known > 0:
            self._ask(weights, known if self.count == 1 else known / 2)
            payoffs = self.pool.payoffs(weights)
        least = payoffs.min(initial=np.inf)
        tied = np.flatnonzero(payoffs <= least * TIE)
        order = self.pool.where[tied] if self.rng is None else self.rng.random(len(tied))
        first = tied[order.argsort(kind="stable")[:1]]
        self.weights = weights
        self.value = reciprocal(least)
        self.hardest: Differences = self.pool[first]
        self.latest.pop(key := self.hardest.witnesses.tobytes(), None)
        self.latest[key] = self.hardest
        if len(self.latest) > room(self.functions):
            del self.latest[next(iter(self.latest))]

    def scaled(self, factor: float) -> "Walk":
        """Return a second walk that starts from these weights, times a factor."""
        return type(self)(self.functions, self.nu0, factor * self.weights, self.rng)

    def met(self) -> Differences:
        """Return the latest distinct hardest differences."""
        return joined(list(self.latest.values()))

    def hardest_point(self) -> int:
        """Return a point where V is largest; with separate targets, where the hardest difference shows most."""
        if not len(self.hardest):
            return 0
        if not self.functions.predicts_points:
            return largest(self.hardest.squares()[0], self.rng)
        if self.rng is None:
            point = int(self.hardest.where[0])
            unseen_ties = point and self.count > 1 and self._outside(self.weights) * TIE >= self.value
        else:
            point = largest(self.hardest.squares()[0], self.rng)
            unseen_ties = not self.oracle.lists_cheaply and len(self.pool) == 1
        return largest(self.oracle.pointwise(self.weights), self.rng) if unseen_ties else point

    def mixed(self, point: int, keep: float, add: float) -> Floats:
        """Return ``keep`` times the weights, with ``add`` more at a point."""
        weights = keep * self.weights
        weights[point] += add
        return weights

    def mix(self, point: int, keep: float, add: float) -> None:
        """Move to the `mixed` weights."""
        if keep != 1 or add:
            self.go(self.mixed(point, keep, add))


def largest(values: Floats, rng: Ties) -> int:
    """Return the position of the largest value: of several that tie, a random one, or without ``rng`` the first."""
    tied = np.flatnonzero(values >= values.max() / TIE)
    return int(tied[0 if rng is None or len(tied) == 1 else rng.integers(len(tied))])


def joined(parts: list[Differences]) -> Differences:
    """Join differences by halves, so that no row is copied often."""
    half = len(parts) // 2
    return joined(parts[:half]) + joined(parts[half:]) if half else parts[0]


def room(functions: FunctionClass) -> int:
    """Return how many differences to keep for a lower bound, so that it costs less than the steps did."""
    return max(1, min(MOST_MET, MOST_MET_CELLS // len(functions.points)))
