"""The search for the hardest pairs of members.

At one target x, ``1 / V = (nu0 + weights @ h**2) / h(x)**2`` is a sum of squares in the parameters of the two
members. So many pairs, each with a target of its own, descend together by Gauss-Newton steps.
"""

import numpy as np

from ...arrays import Floats, Indices, spaced
from ..base import FunctionClass
from ..differences import Differences
from ..oracle import Oracle
from .descent import Local, descend
from .members import Members
from .starts import Starts, close_starts, distant_starts, joined

SKETCH = 48  # the most points on which all the starts are tried
MEASURED = 200_000  # cells of differences that a search returns


class PairSearch(Oracle):
    """Every full search sets out from the same starts, and from the hardest pairs that were met before."""

    def __init__(self, functions: FunctionClass, nu0: float, members: Members, starts: Starts) -> None:
        super().__init__(functions, nu0)
        self.members, self.starts, self.known = members, starts, starts.take(slice(0))
        self.root = np.sqrt(nu0)
        self.apart = np.kron([[1, -1], [-1, 1]], np.eye(members.dimension))
        self.last: tuple[Floats, Differences] | None = None

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        if self.last is None or not np.array_equal(self.last[0], weights):
            sketch = _sketch(weights)
            scouts, costs = self._climb(self._scouts(sketch), sketch, 6)
            scouts, costs = self._climb(self._leaders(scouts, costs, len(costs) // 3, sketch), sketch, 16)
            starts = joined(self._leaders(scouts, costs, len(costs) // 3, sketch), self.known)
            self.last = weights.copy(), self._polish(starts, weights, 6)
        return self.last[1]

    def guess(self, weights: Floats, near: Differences | None, count: int, floor: float = 0.0) -> Differences | None:
        if near is None:
            return self._measure(*self._climb(self._scouts(_sketch(weights)), _sketch(weights), 2))
        pairs = self.members.from_parameters(near.witnesses.reshape(-1, self.members.dimension + 1))
        return self._polish(joined(Starts(pairs.reshape(-1, 2, pairs.shape[1]), near.where), self.known), weights, 1)

    def _scouts(self, weights: Floats) -> Starts:
        targets = _landmarks(weights, len(self.members.sample) // 8)
        question = self.members, weights[targets], targets, self.root
        return joined(self.starts, close_starts(*question), distant_starts(*question))

    def _polish(self, starts: Starts, weights: Floats, rounds: int) -> Differences:
        """Climb to the top, then let the leaders try the targets where they differ most."""
        starts, costs = self._climb(self._rescaled(starts, weights), weights, 20)
        for _ in range(rounds):
            leaders = self._rescaled(self._leaders(starts, costs, 12), weights)
            nearby = np.argsort(-np.abs(self._differences(leaders.pairs)[0]), axis=1)[:, :3]
            tried, new = self._climb(Starts(leaders.pairs.repeat(nearby.shape[1], axis=0), nearby.ravel()), weights, 20)
            gained = new.min(initial=np.inf) < costs.min(initial=np.inf) - 1e-8
            starts, costs = joined(starts, tried), np.r_[costs, new]
            if not gained:
                break
        self.known = self._leaders(starts, costs, 40)
        return self._measure(starts, costs)

    def _leaders(self, starts: Starts, costs: Floats, count: int, weights: Floats | None = None) -> Starts:
        """Return the best pairs that are not copies of each other. Given the weights, aim each at its own peak."""
        order = np.argsort(costs)
        pairs, targets = starts.take(order[np.isfinite(costs[order])])
        if weights is not None:
            columns = np.union1d(_landmarks(weights, 256), targets)
            targets = columns[np.abs(self._differences(pairs, columns)[0]).argmax(axis=1)]
        first = np.unique(np.column_stack([targets, (pairs.mean(axis=1) * 4).round()]), axis=0, return_index=True)[1]
        return Starts(pairs, targets).take(np.sort(first)[: max(count, 8)])

    def _rescaled(self, starts: Starts, weights: Floats) -> Starts:
        """Draw each pair together as far as makes it hardest. Small steps would only creep towards that limit."""
        pairs, weights = starts.pairs, _sketch(weights)
        pivots = np.select([pairs.min(axis=1) == 0, pairs.max(axis=1) == 1], [0, 1], pairs.mean(axis=1))[:, None, None]
        ladders = pivots + (pairs[:, None] - pivots) * 8.0 ** -np.arange(7)[:, None, None]
        ladders[..., 0] = pairs[:, None, :, 0]
        rungs = Starts(ladders.reshape(-1, *pairs.shape[1:]), starts.targets.repeat(7))
        costs = self._climb(rungs, weights, 0)[1].reshape(-1, 7)
        return rungs.take(7 * np.arange(len(pairs)) + np.nan_to_num(costs, nan=np.inf).argmin(axis=1))

    def _climb(self, starts: Starts, weights: Floats, steps: int) -> tuple[Starts, Floats]:
        """Make each pair harder at its target; return the pairs, and ``log(1 / V)`` there."""
        support, kinds, dimension = np.flatnonzero(weights), starts.pairs[..., :1], self.members.dimension
        roots = np.sqrt(weights[support])

        def pairs_at(places: Floats, rows: Indices | slice) -> Floats:
            return np.dstack([kinds[rows], places.reshape(-1, 2, dimension)])

        def objective(places: Floats, rows: Indices) -> Local:
            columns = np.column_stack([np.tile(support, (len(rows), 1)), starts.targets[rows]])
            return self._local(pairs_at(places, rows), columns, roots)

        places, costs = descend(objective, starts.pairs[..., 1:].reshape(-1, 2 * dimension), steps, len(support))
        return Starts(pairs_at(places, slice(None)), starts.targets), costs

    def _local(self, pairs: Floats, columns: Indices, roots: Floats) -> Local:
        """Model ``log(1 / V)`` of each pair at the last of its columns; the others are the design's support."""
        count, dimension = len(pairs), self.members.dimension
        values, slopes = self.members.slopes(pairs.reshape(2 * count, -1), columns.repeat(2, axis=0))
        slopes[1::2] *= -1
        h = values[::2] - values[1::2]
        shapes, slopes = h / h[:, -1:], slopes.reshape(count, 2 * dimension, -1) / h[:, None, -1:]
        # Differences within reach of rounding error are no evidence. The search is kept off them as by a tiny nu0.
        offsets = np.hypot(self.root, self.members.blur * np.abs(values[::2]).max(axis=1)) / h[:, -1]
        residuals = np.column_stack([shapes[:, :-1] * roots, offsets])
        jacobian = slopes * np.append(roots, 0) - slopes[..., -1:] * residuals[:, None]
        total = np.vecdot(residuals, residuals)
        gradient = 2 * np.vecdot(jacobian, residuals[:, None]) / total[:, None]
        curvature = 2 * jacobian @ jacobian.mT / total[:, None, None]
        # Close members may move far together, but apart only by about their distance.
        distances = np.square(pairs[:, 0] - pairs[:, 1]).sum(axis=1) + 1e-14
        return Local(np.log(total), gradient, curvature, np.eye(2 * dimension) + self.apart / distances[:, None, None])

    def _differences(self, pairs: Floats, columns: Indices | None = None) -> tuple[Floats, Floats]:
        """Return each pair's difference, by default at all the points, and the size of its members."""
        first, second = self.members.values(pairs[:, 0], columns), self.members.values(pairs[:, 1], columns)
        return first - second, np.abs(first).max(axis=1)

    def _measure(self, starts: Starts, costs: Floats) -> Differences:
        """Return the differences of as many of the pairs as the grid's size affords, the best first."""
        pairs = starts.pairs if len(costs) else self.starts.pairs[:1]
        if len(pairs) > (most := max(40, MEASURED // self.members.size)) and np.isfinite(costs).any():
            pairs = self._leaders(starts, costs, most).pairs
        h, sizes = self._differences(pairs)
        h[np.abs(h).max(axis=1) < 100 * self.members.blur * sizes] = 0
        witnesses = self.members.to_parameters(pairs.reshape(2 * len(pairs), -1)).reshape(len(pairs), -1)
        return Differences.of(h, self.nu0, witnesses=witnesses)


def _landmarks(weights: Floats, count: int) -> Indices:
    """Return the points with weight, and ``count`` more from all over the grid."""
    return np.union1d(np.flatnonzero(weights), spaced(len(weights), count))


def _sketch(weights: Floats) -> Floats:
    """Gather weights that are spread widely on a few points, by systematic sampling."""
    if np.count_nonzero(weights) <= SKETCH:
        return weights
    chosen = np.searchsorted(weights.cumsum(), (np.arange(SKETCH) + 0.5) / SKETCH * weights.sum())
    return np.bincount(chosen, minlength=len(weights)) * weights.sum() / SKETCH
