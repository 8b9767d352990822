"""Ruling out the pairs of a large table in bulk, which takes nearly linear time if its curves have few parameters.

Let z be the rows' values at a target, and y their values on the support times the roots of the weights. A pair has
``V >= t`` there only if ``z_i - z_j >= sqrt(t) * |(y_i - y_j, sqrt(nu0))|``. A length is at least its product with any
(u, v) of length at most 1, so the pair needs::

    r_i - r_j >= sqrt(t * nu0) * v,    where r = z - sqrt(t) * y @ u

Of a set of upper rows i, this drops each that fails even against the least r of the lower rows j; and likewise of
those. Only `_cut` and `_compared` drop anything, so the rest of this module can affect nothing but the time.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

MOST_AXES = 16
FAINT_AXIS = 1e-4  # beside the widest; it would add time and hardly any distance
AXES_SAMPLE = 2000  # rows that choose the axes
SET_SAMPLE = 200  # and that stand for a set when it is halved
LEAF = 20_000  # so few pairs are compared one by one
SHRUNK = 0.9  # a cut that leaves more of the rows has failed
PATIENCE = 2  # failures in a row, after which a set is halved
INHERITED = 0.9  # of a half's aims; if it kept them whole, they might lie outside it for ever
STEPS = np.r_[0, np.geomspace(1e-5, 1, 24)][:, None, None]  # of a line search
HIGHEST = 1e30  # of t and nu0; lowering either only weakens the test
SHORTEST = 1e-100  # a length whose square cannot underflow
ROUNDING = 1e-14  # allowed for each term of a sum, which is some fifty times its error
CUT_TESTS = 50_000  # what a cut costs, however small, in tests of one row at one target


@dataclass
class _Sets:
    """Pairs that are still in doubt at some targets.

    Attributes
    ----------
    upper, lower
        A column for each row of the table: its y, its z at those targets, and its number.
    aims
        For each target, a mixture of differences in y and then z, along which the next cut is made.
    """

    upper: np.ndarray
    lower: np.ndarray
    aims: np.ndarray

    @property
    def size(self) -> int:
        return self.upper.shape[1] + self.lower.shape[1]

    @property
    def pairs(self) -> int:
        return self.upper.shape[1] * self.lower.shape[1]


class Pruning:
    """The ``places`` y of a table's rows, in a unit in which no z exceeds 1 in size. ``level()`` gives t.

    Attributes
    ----------
    tests
        The work so far, in tests of one row at one target.
    """

    def __init__(self, places: np.ndarray, nu0: float, level: Callable[[], float]) -> None:
        _, sizes, axes = np.linalg.svd(places[:: 1 + len(places) // AXES_SAMPLE], full_matrices=False)
        self.y = axes[sizes >= FAINT_AXIS * sizes[0]][:MOST_AXES] @ places.T  # which only shortens distances
        self.root_nu0 = min(nu0, HIGHEST) ** 0.5
        self.level = level
        self.rounding = ROUNDING * (places.shape[1] + MOST_AXES)
        self.reach = np.linalg.norm(places, axis=1).max() + self.root_nu0
        self.tests = 0

    def suspects(self, z: np.ndarray) -> Iterator[np.ndarray]:
        """Yield, in blocks, all the pairs that reach the level at some targets, which are the rows of ``z``."""
        rows = np.vstack([self.y, z, np.arange(z.shape[1])])
        pending = [_Sets(rows, rows, np.zeros((len(z), len(self.y) + 1)))]
        while pending:
            sets = pending.pop()
            failures = 0
            while sets.pairs > LEAF and failures < PATIENCE:
                size = sets.size
                self._cut(sets)
                failures = 0 if sets.size < SHRUNK * size else failures + 1
            if sets.pairs > LEAF:
                pending += self._halves(sets)
            elif sets.pairs:
                yield self._compared(sets)

    def _root_and_slack(self) -> tuple[float, float]:
        """Return ``sqrt(t)``, and a bound on the rounding error of either side of the test."""
        root = min(max(self.level(), 0), HIGHEST) ** 0.5
        return root, self.rounding * (1 + root * self.reach)

    def _cut(self, sets: _Sets) -> None:
        """Drop the targets where no pair can reach the level, and the rows that can at no target."""
        root, slack = self._root_and_slack()
        count = len(sets.aims)
        self.tests += sets.size * count + CUT_TESTS
        units = np.column_stack([sets.aims[:, :-1], np.full(count, self.root_nu0)])
        units /= np.maximum(np.linalg.norm(units, axis=1, keepdims=True), SHORTEST)
        slopes = np.hstack([-root * units[:, :-1], np.eye(count)])
        margins = root * self.root_nu0 * units[:, -1:] - slack
        high = slopes @ sets.upper[:-1]
        low = slopes @ sets.lower[:-1]
        top = high.argmax(axis=1)
        bottom = low.argmin(axis=1)
        rises = high >= np.take_along_axis(low, bottom[:, None], axis=1) + margins
        falls = low <= np.take_along_axis(high, top[:, None], axis=1) - margins

        is_open = rises.any(axis=1)
        sets.aims = self._aimed(sets.aims, (sets.upper[:, top] - sets.lower[:, bottom]).T, root)[is_open]
        fields = np.r_[np.ones(len(self.y), bool), is_open, True]
        sets.upper = _part(sets.upper, fields, rises.any(axis=0))
        sets.lower = _part(sets.lower, fields, falls.any(axis=0))

    def _compared(self, sets: _Sets) -> np.ndarray:
        from scipy.spatial.distance import cdist

        root, slack = self._root_and_slack()
        axes = len(self.y)
        self.tests += sets.pairs * (1 + len(sets.aims)) // 2
        lengths = np.sqrt(cdist(sets.upper[:axes].T, sets.lower[:axes].T, "sqeuclidean") + self.root_nu0**2)
        rises = (sets.upper[axes:-1, :, None] - sets.lower[axes:-1, None]).max(axis=0)
        first, second = np.nonzero(rises >= root * lengths - slack)
        pairs = np.column_stack([sets.upper[-1, first], sets.lower[-1, second]]).astype(np.intp)
        return pairs[pairs[:, 0] != pairs[:, 1]]

    def _aimed(self, aims: np.ndarray, worst: np.ndarray, root: float) -> np.ndarray:
        """Take a Frank-Wolfe step towards each target's ``worst`` difference, to the mixture that is nearest to t."""
        axes = len(self.y)
        tried = aims + STEPS * (np.column_stack([worst[:, :axes], worst[:, axes:].diagonal()]) - aims)
        excess = tried[..., -1] - root * np.sqrt(np.square(tried[..., :-1]).sum(axis=2) + self.root_nu0**2)
        return tried[excess.argmax(axis=0), np.arange(len(aims))]

    def _halves(self, sets: _Sets) -> Iterator[_Sets]:
        """Halve the set that is the wider in y, or else the larger, along its widest axis."""
        axes = len(self.y)
        sides = [sets.upper, sets.lower]
        widths = [_sample(rows)[:axes].std(axis=1) for rows in sides]
        side = max((0, 1), key=lambda side: (widths[side].max(), sides[side].shape[1]))
        axis = widths[side].argmax()
        whole = sides[side]
        for half in np.array_split(np.argpartition(whole[axis], whole.shape[1] // 2), 2):
            sides[side] = whole.take(half, axis=1)
            middle = _sample(sides[0]).mean(axis=1) - _sample(sides[1]).mean(axis=1)
            fresh = np.column_stack([np.tile(middle[:axes], (len(sets.aims), 1)), middle[axes:-1]])
            yield _Sets(sides[0], sides[1], INHERITED * sets.aims + (1 - INHERITED) * fresh)


def _part(rows: np.ndarray, fields: np.ndarray, kept: np.ndarray) -> np.ndarray:
    rows = rows if kept.all() else rows.compress(kept, axis=1)
    return rows if fields.all() else rows[fields]


def _sample(rows: np.ndarray) -> np.ndarray:
    return rows[:, :: 1 + rows.shape[1] // SET_SAMPLE]
