"""How easily a design tells a pair of members apart, and moves that make it harder.

At one target x, ``1 / V = (nu0 + weights @ h**2) / h(x)**2`` is a sum of squares in the parameters of the two
members. So many pairs, each with a target of its own, descend together by Gauss-Newton steps.
"""

import numpy as np

from ...arrays import Floats, Indices, blocks, support_of
from ...clock import Clock
from .descent import CELLS, Local, descend
from .members import Members
from .starts import Starts

SHRINKINGS = 8.0 ** -np.arange(7)
SHORTEST_MOVE = 3e-3  # of those made at random, in places; the longest is 1
MOVED_AXES = 0.6  # the chance of each
MOVERS = np.array([[1, 1], [1, 1], [1, 0], [0, 1]])  # most often both members, which keeps a close pair close
LEAST_SQUARED_DISTANCE = 1e-14


class PairCost:
    """``log(1 / V)`` of pairs, each at its own target, under one design. ``nu0 = root**2``."""

    def __init__(self, members: Members, weights: Floats, root: float, clock: Clock) -> None:
        self.members = members
        self.weights = weights
        self.root = root
        self.clock = clock
        self.support = support_of(weights)
        self._roots = np.sqrt(weights[self.support])
        self._apart = np.kron([[1, -1], [-1, 1]], np.eye(members.dimension))

    def __call__(self, starts: Starts) -> Floats:
        costs = np.empty(len(starts.targets))
        with np.errstate(all="ignore"):
            for block in blocks(len(costs), len(self.support), CELLS):
                pairs, targets = starts.take(block)
                first, second = (self.members.values(pairs[:, side], self._columns(targets)) for side in range(2))
                residuals = self._residuals(first, second)
                costs[block] = np.log(np.vecdot(residuals, residuals))
        return np.where(np.isnan(costs), np.inf, costs)

    def descend(self, starts: Starts, steps: int) -> tuple[Starts, Floats]:
        """Make each pair harder at its target; return the pairs and their costs."""
        families = starts.pairs[..., :1]
        dimension = self.members.dimension

        def pairs_at(places: Floats, rows: Indices | slice) -> Floats:
            return np.dstack([families[rows], places.reshape(-1, 2, dimension)])

        def objective(places: Floats, rows: Indices) -> Local:
            return self._local(pairs_at(places, rows), starts.targets[rows])

        places = starts.pairs[..., 1:].reshape(-1, 2 * dimension)
        places, costs = descend(objective, places, steps, len(self.support), clock=self.clock)
        moved = Starts(pairs_at(places, slice(None)), starts.targets)
        unknown = np.flatnonzero(np.isnan(costs))
        costs[unknown] = self(moved.take(unknown))
        return moved, costs

    def shrink(self, starts: Starts) -> Starts:
        """Draw each pair together as far as makes it hardest. Small steps would only creep towards that limit."""
        if self.clock.expired:
            return starts
        pairs = starts.pairs
        on_faces = [pairs.min(axis=1) == 0, pairs.max(axis=1) == 1]
        pivots = np.select(on_faces, [0, 1], pairs.mean(axis=1))[:, None, None]
        shrunk_pairs = pivots + (pairs[:, None] - pivots) * SHRINKINGS[:, None, None]
        shrunk_pairs[..., 0] = pairs[:, None, :, 0]
        return self._best_of(shrunk_pairs, starts.targets)

    def wander(self, pairs: Floats, targets: Indices, rounds: int, rng: np.random.Generator) -> Starts:
        """Keep the random moves that make a pair harder at any of the ``targets``. They cross jumps and kinks."""
        columns, positions = np.unique(np.r_[self.support, targets], return_inverse=True)
        at_support, at_targets = np.split(positions, [len(self.support)])
        best = Starts(pairs.copy(), np.full(len(pairs), targets[0]))
        payoffs = np.full(len(pairs), np.inf)
        for _ in range(rounds):
            first, second = (self.members.values(pairs[:, side], columns) for side in range(2))
            peaks = np.abs(first - second)[:, at_targets].argmax(axis=1)
            own = np.column_stack([np.tile(at_support, (len(pairs), 1)), at_targets[peaks]])
            with np.errstate(all="ignore"):
                residuals = self._residuals(*(np.take_along_axis(side, own, axis=1) for side in (first, second)))
                tried = np.vecdot(residuals, residuals)
            better = tried <= payoffs  # a level move may lead off a plateau
            best.pairs[better] = pairs[better]
            best.targets[better] = targets[peaks[better]]
            payoffs[better] = tried[better]
            if self.clock.expired:
                break
            pairs = self._moved(best.pairs, rng)
        return best

    def _moved(self, pairs: Floats, rng: np.random.Generator) -> Floats:
        """Move one member or both, along some of the axes, by a step of any size."""
        count, _, width = pairs.shape
        lengths = SHORTEST_MOVE ** rng.random((count, 1)) * self.members.scales(pairs[:, 0])
        steps = rng.normal(size=(count, width - 1)) * lengths * (rng.random((count, width - 1)) < MOVED_AXES)
        moved = pairs.copy()
        moved[..., 1:] += rng.choice(MOVERS, count)[..., None] * steps[:, None]
        moved[..., 1:] = moved[..., 1:].clip(0, 1)
        return moved

    def _best_of(self, variants: Floats, targets: Indices) -> Starts:
        """Return the hardest of each pair's variants, which have the shape (pairs, variants, 2, 1 + dimension)."""
        flat = Starts(variants.reshape(-1, *variants.shape[2:]), targets.repeat(variants.shape[1]))
        best = self(flat).reshape(variants.shape[:2]).argmin(axis=1)
        return Starts(variants[np.arange(len(variants)), best], targets)

    def _columns(self, targets: Indices) -> Indices:
        return np.column_stack([np.tile(self.support, (len(targets), 1)), targets])

    def _residuals(self, first: Floats, second: Floats) -> Floats:
        """Return the terms whose squares sum to ``1 / V``, from the members' values at `_columns`."""
        h = first - second
        # Differences within reach of the values' error are no evidence. The search is kept off them as by a tiny nu0.
        target_sizes = np.abs(first[:, -1]) * (self.members.units[0] / self.members.units[-1])
        sizes = np.maximum(np.abs(first[:, :-1]).max(axis=1, initial=0), target_sizes)
        offsets = np.hypot(self.root, self.members.blur * sizes)
        return np.column_stack([h[:, :-1] * self._roots, offsets]) / h[:, -1:]

    def _local(self, pairs: Floats, targets: Indices) -> Local:
        members = pairs.reshape(2 * len(pairs), -1)
        values, slopes = self.members.slopes(members, self._columns(targets).repeat(2, axis=0))
        residuals = self._residuals(values[::2], values[1::2])
        slopes[1::2] *= -1
        peaks = values[::2, -1] - values[1::2, -1]
        slopes = slopes.reshape(len(pairs), -1, values.shape[1]) / peaks[:, None, None]
        jacobian = slopes * np.append(self._roots, 0) - slopes[..., -1:] * residuals[:, None]
        total = np.vecdot(residuals, residuals)
        gradient = 2 * np.vecdot(jacobian, residuals[:, None]) / total[:, None]
        curvature = 2 * jacobian @ jacobian.mT / total[:, None, None]
        return Local(np.log(total), gradient, curvature, self._metric(pairs))

    def _metric(self, pairs: Floats) -> Floats:
        """Close members may move far together, but apart only by about their distance."""
        scales = self.members.scales(pairs.reshape(2 * len(pairs), -1)).reshape(len(pairs), 2, -1)
        shared = scales.max(axis=1)
        gaps = pairs[:, 0] - pairs[:, 1]
        gaps[:, 1:] /= shared
        distances = np.vecdot(gaps, gaps) + LEAST_SQUARED_DISTANCE
        apart = self._apart / (distances[:, None] * np.tile(np.square(shared), 2))[:, None]
        return apart + np.eye(len(self._apart)) / np.square(scales).reshape(len(pairs), 1, -1)
