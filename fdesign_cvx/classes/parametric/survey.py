"""Where in its box a model changes quickly.

Lines through the box, parallel to its axes, are bisected until neighbouring members are close as curves. That finds
jumps, kinks, narrow peaks and the slow end of a range from 0, all of which an even sample of the box would miss.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, Mask, smallest
from ...clock import Clock
from .box import Box

LINES = 8  # for each axis
FEWEST_PIECES = 4  # into which a line is first cut
MOST_PIECES = 128
FIRST_SHARE = 1 / 8  # of the budget, spent on those cuts
CLOSE = 1 / 8  # neighbours may differ by this share of the most that their line changes
FAINT = 1e-3  # or by this share where the line is bent,
BENT = 0.1  # which is where a midpoint is off the chord by this share of its length
JUMP_WIDTH = 1e-7  # of the parameter's value or its range; a change within less is a jump
LEAST_WIDTH = 2.0**-46  # in places
SMOOTH_LEVELS = 2  # of bisection
SMOOTH_LENGTH = 4
EVEN_ENOUGH = 4  # a model that changes up to this many times faster than on average needs no smaller steps


class Segments(NamedTuple):
    """Pieces of lines: the line's number, the places of both ends along it, and how far apart those are as curves."""

    line: Indices
    ends: Floats
    chord: Floats

    def take(self, rows: Mask | Indices) -> "Segments":
        return Segments(self.line[rows], self.ends[rows], self.chord[rows])


class Ruler:
    """A scale along one axis, half of which is spread evenly, and half in proportion to the model's change."""

    def __init__(self, segments: Segments) -> None:
        self.knots = np.unique(segments.ends)
        travelled = [self.knots]
        for line in np.unique(segments.line[segments.chord > 0]):
            pieces = segments.take(segments.line == line)
            pieces = pieces.take(np.argsort(pieces.ends[:, 0]))
            distances = np.r_[0, pieces.chord.cumsum()]
            travelled.append(np.interp(self.knots, np.r_[0, pieces.ends[:, 1]], distances / distances[-1]))
        self.marks = (self.knots + np.mean(travelled[1:] or travelled, axis=0)) / 2
        widths = np.diff(self.knots)
        scales = np.pad(EVEN_ENOUGH * widths / np.maximum(np.diff(self.marks), widths / 2), 1, "edge")
        self.scales = np.minimum(scales[:-1], scales[1:]).clip(max=1)
        self.is_even = bool(self.scales.min() == 1)

    def places(self, marks: Floats) -> Floats:
        return np.interp(marks, self.marks, self.knots)

    def reading(self, places: Floats) -> Floats:
        """The inverse of `places`."""
        return np.interp(places, self.knots, self.marks)

    def scale(self, places: Floats) -> Floats:
        """Return the distance, at most 1, over which the model changes much."""
        return np.interp(places, self.knots, self.scales)


class Survey:
    """The findings along the lines.

    Parameters
    ----------
    curves
        From places to rows of values.
    anchors
        `LINES` places for each axis, through which the lines pass.
    budget
        The most members to evaluate.
    blur
        A difference between curves that may be no more than their error.
    clock
        Once it has expired, no more segments are cut.

    Attributes
    ----------
    rulers
        One for each axis.
    jumps
        Pairs of places, of shape (pairs, 2, dimension), that bisection did not bring close as curves, line by line.
    length
        How far the curves travel along the longest line, as a multiple of how far apart they get. It is near 1 for a
        model that rises or falls steadily.
    is_rough
        Whether the model oscillates, or has features finer than the first cuts: its derivatives may then mislead.
    """

    def __init__(
        self,
        curves: Callable[[Floats], Floats],
        box: Box,
        anchors: Floats,
        budget: int,
        blur: float,
        rng: np.random.Generator,
        clock: Clock,
    ) -> None:
        self._clock = clock
        self._curves = curves
        self._box = box
        self._anchors = anchors
        self._blur = blur
        self._reach = np.zeros(len(anchors))  # the most that each line has been seen to change
        self._levels = 0
        segments, jumps = self._bisect(budget, rng)
        segments.chord[segments.chord <= blur] = 0
        self.rulers = [Ruler(segments.take(segments.line // LINES == axis)) for axis in range(len(box))]
        jumps = jumps.take(np.argsort(jumps.line, kind="stable"))
        self.jumps = np.stack([self._places(jumps.line, end) for end in jumps.ends.T], axis=1)
        self._segments = segments._replace(chord=segments.chord / np.maximum(self._reach, blur)[segments.line])
        self.length = float(np.bincount(segments.line, self._segments.chord).max())
        self.is_rough = self._levels > SMOOTH_LEVELS or self.length > SMOOTH_LENGTH

    def places_on_lines(self, count: int) -> Floats:
        """Return up to ``count`` places on the lines, evenly spaced as curves, and as many on the edges of jumps."""
        segments = self._segments.take(np.lexsort((self._segments.ends[:, 0], self._segments.line)))
        travelled = segments.chord.cumsum()
        chosen = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], count, endpoint=False)))
        edges = self.jumps.reshape(-1, len(self._box))[:count]
        return np.vstack([self._places(segments.line[chosen], segments.ends[chosen, 1]), edges])

    def _bisect(self, budget: int, rng: np.random.Generator) -> tuple[Segments, Segments]:
        """Return segments that cover the lines, and those of them whose ends are still far apart."""
        segments, left, right, origins = self._first_cuts(budget, rng)
        budget -= len(left)
        done = []
        jumps = []
        while len(segments.line):
            self._levels += 1
            middles = segments.ends.mean(axis=1)
            centre = self._curves(self._places(segments.line, middles))
            budget = 0 if self._clock.expired else budget - len(centre)
            np.maximum.at(self._reach, segments.line, _distance(centre, origins[segments.line]))
            is_bent = _distance(centre, (left + right) / 2) > BENT * segments.chord

            left = np.vstack([left, centre])
            right = np.vstack([centre, right])
            ends = np.column_stack([np.r_[segments.ends[:, 0], middles], np.r_[middles, segments.ends[:, 1]]])
            halves = Segments(np.tile(segments.line, 2), ends, _distance(left, right))
            allowed = np.where(np.tile(is_bent, 2), FAINT, CLOSE) * self._reach[halves.line]
            is_far = halves.chord > np.maximum(allowed, self._blur)
            is_open = self._worth_cutting(halves, is_far, budget // 4)  # the deeper levels need their share
            done.append(halves.take(~is_open))
            jumps.append(halves.take(is_far & ~is_open))
            segments = halves.take(is_open)
            left = left[is_open]
            right = right[is_open]
        return _joined(done), _joined(jumps)

    def _first_cuts(self, budget: int, rng: np.random.Generator) -> tuple[Segments, Floats, Floats, Floats]:
        """Cut each line at places of its own. Return the segments, their two ends' curves, and each line's first."""
        count = len(self._anchors)
        pieces = int(np.clip(FIRST_SHARE * budget / count, FEWEST_PIECES, MOST_PIECES))
        inner = (np.arange(pieces) + rng.uniform(0.05, 0.95, (count, 1))) / pieces
        cuts = np.pad(inner, ((0, 0), (1, 1)), constant_values=((0, 0), (0, 1)))
        lines = np.arange(count)
        curves = self._curves(self._places(lines.repeat(pieces + 2), cuts.ravel())).reshape(*cuts.shape, -1)
        self._reach[:] = np.ptp(curves, axis=1).max(axis=1)
        left = np.concatenate(curves[:, :-1])
        right = np.concatenate(curves[:, 1:])
        ends = np.column_stack([cuts[:, :-1].ravel(), cuts[:, 1:].ravel()])
        return Segments(lines.repeat(pieces + 1), ends, _distance(left, right)), left, right, curves[:, 0]

    def _worth_cutting(self, segments: Segments, is_far: Mask, most: int) -> Mask:
        """Choose, among the segments whose ends are far apart, the steepest of those that are wider than a jump."""
        rows = np.flatnonzero(is_far)
        line, ends, chord = segments.take(rows)
        axes = line // LINES
        low, high = (self._box.parameters(self._places(line, end))[np.arange(len(rows)), axes] for end in ends.T)
        scale = np.minimum(np.abs(low), (self._box.high - self._box.low)[axes])
        widths = ends[:, 1] - ends[:, 0]
        is_wide = (high - low > JUMP_WIDTH * scale) & (widths > LEAST_WIDTH)
        steepness = chord / widths / self._reach[line]
        is_open = np.zeros(len(is_far), bool)
        is_open[rows[is_wide][smallest(-steepness[is_wide], max(most, 0))]] = True
        return is_open

    def _places(self, lines: Indices, positions: Floats) -> Floats:
        places = self._anchors[lines]
        places[np.arange(len(lines)), lines // LINES] = positions
        return places


def _distance(first: Floats, second: Floats) -> Floats:
    return np.abs(first - second).max(axis=1)


def _joined(parts: list[Segments]) -> Segments:
    return Segments(*map(np.concatenate, zip(*parts)))
