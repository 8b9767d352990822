"""Searching for long eluder sequences and large stars.

Both are lists of points that hold at some *level* ``e**2``: each point has a row whose square exceeds the level
there, and whose squares sum to at most the level at the earlier points (for a star, at all the others).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices

TIE = 1 + 1e-12  # a square must exceed the level by more than rounding


class Chain(NamedTuple):
    """Points, and a level at which they hold."""

    points: tuple[int, ...]
    level: float


class Node(NamedTuple):
    """Points that may hold at levels in ``[low, high)``, with the rows and the points that can still extend them."""

    points: tuple[int, ...]
    low: float
    high: float
    rows: Indices
    columns: Indices


def dives(squares: Floats, floor: float, star: bool, rng: np.random.Generator) -> Iterator[Chain]:
    """Yield greedy chains for ever: the first at the lowest level, and the rest at random ones, most of them low."""
    level = floor
    while True:
        yield _dive(squares, level, star, rng)
        level = floor * max(1, squares[rng.integers(len(squares))].max() / floor) ** rng.random() ** 2


def _dive(squares: Floats, level: float, star: bool, rng: np.random.Generator) -> Chain:
    """Keep adding the point that uses up the fewest rows."""
    large = squares > level * TIE
    backers = large.sum(axis=0)
    reach = large.sum(axis=1)
    noise = rng.uniform(1, 2, squares.shape[1])
    live = np.flatnonzero(reach)
    sums = np.zeros(len(live))
    allowed = np.ones(squares.shape[1], bool)
    points: list[int] = []
    witnesses = np.empty(0, np.intp)
    slack = np.empty(0)
    while len(options := np.flatnonzero(allowed & (backers > 0))):
        points.append(point := int(options[(backers * noise)[options].argmin()]))
        if star:  # each point's row must stay small at all the later points too
            able = np.flatnonzero(large[live, point])
            best = able[(reach[live[able]] + sums[able] / level).argmin()]
            slack = np.append(slack - squares[witnesses, point], level - sums[best])
            changed = np.append(squares[witnesses, point] > 0, True)
            witnesses = np.append(witnesses, live[best])
            allowed &= (squares[witnesses[changed]] <= slack[changed, None]).all(axis=0)
        sums += squares[live, point]
        backers -= large[live[sums > level]].sum(axis=0)
        live, sums = live[sums <= level], sums[sums <= level]
    return Chain(tuple(points), level)


class Tree:
    """Depth-first search through all the chains longer than `best`, at all levels at once."""

    def __init__(self, squares: Floats, floor: float, star: bool) -> None:
        self.squares = squares
        self.star = star
        self.best = Chain((), floor)
        height, width = squares.shape
        self.stack = [iter([Node((), floor, np.inf, np.arange(height), np.arange(width))])]
        self.seen: dict[bytes, list[tuple[float, float]]] = {}

    def offer(self, chain: Chain) -> None:
        if len(chain.points) > len(self.best.points):
            self.best = chain

    def step(self) -> None:
        """Visit the next node. The search is complete once `stack` is empty."""
        node = next(self.stack[-1], None)
        if node is None:
            self.stack.pop()
        elif (node := self._as_star(node) if self.star else self._unseen(node)) is not None:
            self.offer(Chain(node.points, node.low))
            self.stack.append(self._children(node))

    def _unseen(self, node: Node) -> Node | None:
        """What can follow depends on the set of points, not on their order."""
        spans = self.seen.setdefault(np.array(sorted(node.points), np.int32).tobytes(), [])
        if any(low <= node.low and node.high <= high for low, high in spans):
            return None
        spans.append((node.low, node.high))
        return node

    def _as_star(self, node: Node) -> Node | None:
        """Narrow the levels to those at which the points are a star, if any. A row can only back its largest point."""
        if not node.points:
            return node
        part = self.squares[:, node.points]
        owned = np.arange(part.shape[1]) == part.argmax(axis=1, keepdims=True)
        starts = np.maximum(np.where(owned, 0, part).sum(axis=1), node.low)
        order = starts.argsort()
        ends = np.maximum.accumulate((part * owned)[order]).min(axis=1)
        holds = ends > starts[order] * TIE
        return node._replace(low=starts[order][holds][0], high=ends[-1]) if holds.any() else None

    def _children(self, node: Node) -> Iterator[Node]:
        rows, columns, branches = self._branches(node)
        for place, low, high in branches:
            rest = columns[place + 1 :] if self.star else np.delete(columns, place)
            if len(node.points) + min(len(rest) + 1, len(rows)) <= len(self.best.points):
                return
            yield Node((*node.points, int(columns[place])), low, high, rows, rest)

    def _branches(self, node: Node) -> tuple[Indices, Indices, list[tuple[int, float, float]]]:
        """Return the rows and points still of use; and for each such point, the spans of levels at which it can follow.

        A row lets a point follow at the levels from its sum so far up to its square at that point.
        """
        starts = np.maximum(self.squares[node.rows[:, None], list(node.points)].sum(axis=1), node.low)
        order = starts.argsort()[: np.count_nonzero(starts * TIE < node.high)]
        rows = node.rows[order]
        starts = starts[order]
        ends = np.minimum(self.squares[rows[:, None], node.columns], node.high)
        valid = ends > starts[:, None] * TIE
        useful, backers = valid.any(axis=1), valid.sum(axis=0)
        places = backers.argsort(kind="stable")[np.count_nonzero(backers == 0) :]
        rows = rows[useful]
        columns = node.columns[places]
        if len(node.points) + min(len(rows), len(columns)) <= len(self.best.points):
            return rows, columns, []
        starts = starts[useful]
        ends = (ends * valid)[useful][:, places]
        reach = np.maximum.accumulate(np.vstack([np.zeros(len(places)), ends]))  # of the rows before each
        if self.star:
            return rows, columns, [(place, node.low, high) for place, high in enumerate(reach[-1])]
        place, first = ((ends > 0) & (starts[:, None] * TIE >= reach[:-1])).T.nonzero()
        after = np.where(np.append(place[1:], -1) == place, np.roll(first, -1), len(rows))
        return rows, columns, list(zip(place.tolist(), starts[first].tolist(), reach[after, place].tolist()))
