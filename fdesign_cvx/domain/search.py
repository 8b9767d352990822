"""Where in a region a function is largest: a coordinate search from many starts at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, takewhile
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Mask, blocks, distinct_rows, smallest
from ..clock import Clock
from .region import Region

Score = Callable[[Floats], Floats]

LISTED = 5000  # a region with no more settings than this is scored whole
STARTS = 64
FEW_FACTORS = 5  # with more, a random point is too far from any peak for a climb alone to pay
SCANS = 6  # sweeps over each factor's whole range; few starts still move after that
SCAN_POINTS = 16  # shared among the factors, though each gets its ends and its middle
WINDOW = np.array([-1, -2 / 3, -1 / 3, 1 / 3, 2 / 3, 1])  # the moves that are tried, as shares of the radius
FIRST_RADIUS = 1 / 32  # as a share of each range
MOST_RADIUS = 1 / 8  # to which it doubles on a long slope
SHRINKING = 4
LEAST_RADIUS = 1e-7
END_RADIUS = 1e-3  # a setting that stays at the end of a range down to this radius belongs there
MOST_SWEEPS = 40
FLAT = 1e-9  # relative: a smaller gain is no gain
CONTENDING = 8  # a start goes on while this many times what its window spans could take it to the level that matters
MOST_SLIDES = 6  # ways in which a move that leaves the region is led back to its edge
SLIDE_REACH = 4  # how much longer than that move the way back may be
SCORED_AT_ONCE = 4096


class Maxima(NamedTuple):
    """Distinct local maxima, the highest first."""

    settings: Floats
    values: Floats


def maxima(
    region: Region,
    score: Score,
    rng: np.random.Generator,
    *,
    near: Floats | None = None,
    starts: int = STARTS,
    level: float | None = None,
    tol: float = FLAT,
    clock: Clock | None = None,
) -> Maxima:
    """Search a region for the maxima of a positive function of settings. It may miss some.

    Parameters
    ----------
    near
        Settings from which to climb, beside those that the search picks.
    starts
        How many it picks; it may be none.
    level
        Maxima below this are not polished; by default, those below the highest.
    tol
        The share of a maximum that is not worth another sweep.
    clock
        Once it has expired, the climbs end where they are.

    Examples
    --------
    >>> triangle = Region({"x": (0, 1), "y": (0, 1)}, where="x + 2 * y <= 1")
    >>> maxima(triangle, lambda at: at[:, 0] * at[:, 1], np.random.default_rng(0)).settings[0].round(4)
    array([0.5 , 0.25])
    """
    search = _Search(region, score, rng, tol, clock or Clock())
    if region.count <= LISTED:
        return _ranked(region, *search.scored(region.grid(LISTED)))
    if near is not None and not starts:
        return _ranked(region, *search.polished(np.unique(near, axis=0), level))
    parts = [
        region.corners(4 * starts, rng),
        region.corners(4 * starts, rng, middles=1 / 3),
        region.sample(4 * starts, rng),
    ]
    if len(region.factors) == 1:
        pool, values = search.scored(np.unique(np.vstack([region.representatives(), parts[-1]]), axis=0))
        sides = np.pad(values, 1, constant_values=-np.inf)
        peaks = np.flatnonzero((values >= sides[:-2]) & (values > sides[2:]))
        chosen = pool[peaks[smallest(-values[peaks], starts)]]
    else:
        pool, values = search.scored(np.unique(np.vstack([region.centre, *parts]), axis=0))
        best = pool[smallest(-values, starts)]
        scanned = search.scanned(np.vstack([best[: starts // 2], rng.permutation(pool)[: starts // 2]]))
        # A scan leaps to the highest peaks, past those that only a climb would show to be higher still.
        chosen = np.vstack([scanned, best[: starts * FEW_FACTORS // max(FEW_FACTORS, len(region.factors))]])
    if near is not None:
        chosen = np.vstack([chosen, near[region.contains(near)]])
    return _ranked(region, *search.polished(np.unique(chosen, axis=0), level))


def _ranked(region: Region, settings: Floats, values: Floats) -> Maxima:
    order = np.argsort(-values, kind="stable")
    cells = (region.coded(settings[order]) / (100 * LEAST_RADIUS)).round()
    order = order[np.sort(np.unique(cells, axis=0, return_index=True)[1])]
    return Maxima(settings[order], values[order])


@dataclass
class _Search:
    """Each direction changes one factor over its whole width, or passes a share between two components."""

    region: Region
    score: Score
    rng: np.random.Generator
    tol: float
    clock: Clock
    directions: Floats = field(init=False)

    def __post_init__(self) -> None:
        widths = self.region.high - self.region.low
        axes = np.eye(len(widths))
        components = [] if self.region.blend is None else self.region.blend.positions.tolist()
        single = [axes[k] * widths[k] for k in range(len(widths)) if widths[k] and k not in components]
        pairs = [(axes[j] - axes[k]) * min(widths[j], widths[k]) for j, k in combinations(components, 2)]
        self.directions = np.array(single + pairs)
        self.steps = np.array([factor.step or 0.0 for factor in self.region.factors])
        self.has_levels = np.array([factor.levels is not None for factor in self.region.factors])

    def scored(self, settings: Floats) -> tuple[Floats, Floats]:
        values = [self.score(settings[block]) for block in blocks(len(settings), 1, SCORED_AT_ONCE)]
        return settings, np.concatenate([np.empty(0), *values])

    def scanned(self, settings: Floats) -> Floats:
        """Move each setting to the best of a coarse grid along one direction after another, until it stays."""
        settings, values = self.scored(settings.copy())
        active = np.arange(len(settings))
        for _ in range(SCANS):
            before = values[active]
            for direction in self._shuffled():
                least, most = self._reach(settings[active], direction)
                count = max(3, SCAN_POINTS // len(self.directions) | 1)
                if self.has_levels[direction != 0].any():
                    count = round(direction.max()) + 1
                self._move(settings, values, active, direction, np.linspace(least, most, count, axis=1))
            active = active[values[active] > before * (1 + self.tol)]
            if not len(active):
                break
        return settings

    def polished(self, settings: Floats, level: float | None) -> tuple[Floats, Floats]:
        """Climb within a window round each setting, which shrinks once the best move lies well inside it."""
        settings, values = self.scored(settings.copy())
        radii = np.full(len(settings), FIRST_RADIUS)
        is_kept = np.ones(len(settings), bool)
        active = np.arange(len(settings))
        for _ in range(MOST_SWEEPS):
            before = values[active]
            at_rim = np.zeros(len(active), bool)
            spans = np.zeros(len(active))
            for direction in self._shuffled():
                if not self.has_levels[direction != 0].any():
                    moving = direction != 0
                    step = (self.steps[moving] / np.abs(direction[moving])).max()
                    reach = np.maximum(radii[active], step / WINDOW[len(WINDOW) // 2])
                    lengths, span = self._move(settings, values, active, direction, np.outer(reach, WINDOW))
                    at_rim |= np.abs(lengths) >= reach
                    # Scores fall away steeply from the end of a range, which says nothing of a gain nearby.
                    is_at_end = np.prod(self._reach(settings[active], direction), axis=0) == 0
                    spans += np.where(is_at_end & (radii[active] < END_RADIUS) & (lengths == 0), 0, span)
            radii[active] = np.where(at_rim, np.minimum(2 * radii[active], MOST_RADIUS), radii[active] / SHRINKING)
            wanted = values.max() if level is None else level
            hopes = values[active] + CONTENDING * (spans + values[active] - before)
            is_open = (radii[active] > LEAST_RADIUS) & (spans > self.tol * before) & (hopes >= wanted)
            is_kept[active] = self._leads(settings[active], values[active], radii[active])
            if not len(active := active[is_open & is_kept[active]]):
                break
        return settings[is_kept], values[is_kept]

    def _leads(self, settings: Floats, values: Floats, radii: Floats) -> Mask:
        """Say which settings are the best of those that have come together."""
        scaled = np.where(self.has_levels, settings, self.region.coded(settings) / radii[:, None])
        order = np.argsort(-values, kind="stable")
        leads = np.zeros(len(values), bool)
        leads[order[distinct_rows(np.column_stack([scaled.round(), radii])[order])]] = True
        return leads

    def _shuffled(self) -> Iterator[Floats]:
        """Yield the directions in a random order, while there is time."""
        return takewhile(lambda _: not self.clock.expired, self.rng.permutation(self.directions))

    def _reach(self, settings: Floats, direction: Floats) -> tuple[Floats, Floats]:
        """Return how far back and forth each setting can go within the ranges."""
        moving = direction != 0
        ends = np.stack([self.region.low[moving], self.region.high[moving]])[:, None] - settings[:, moving]
        ends /= direction[moving]
        return ends.min(axis=0).max(axis=1), ends.max(axis=0).min(axis=1)

    def _move(
        self, settings: Floats, values: Floats, active: Indices, direction: Floats, lengths: Floats
    ) -> tuple[Floats, Floats]:
        """Make each active setting's best move, in place. Return its length, and how far the tries' scores spread."""
        least, most = self._reach(settings[active], direction)
        lengths = lengths.clip(least[:, None], most[:, None])
        is_new = (lengths != 0) & (np.diff(lengths, axis=1, prepend=-np.inf) > 0)
        owners = is_new.nonzero()[0]
        lengths = lengths[is_new]
        origins = settings[active[owners]]
        tries = self.region.nearest(origins + lengths[:, None] * direction)
        inside = np.ones(len(tries), bool) if self._is_box else self.region.contains(tries)
        if not inside.all() and self.region.condition is not None:
            which, slid = self._slid(origins[~inside], tries[~inside], np.abs(lengths[~inside]), direction)
            which = np.flatnonzero(~inside)[which]
            tries = np.vstack([tries, slid])
            owners = np.concatenate([owners, owners[which]])
            lengths = np.concatenate([lengths, lengths[which]])
            inside = np.concatenate([inside, self.region.contains(slid)])
        owners = owners[inside]
        tries, scores = self.scored(tries[inside])
        spans = np.zeros(len(active))
        np.maximum.at(spans, owners, np.abs(scores - values[active[owners]]))
        order = np.argsort(-scores, kind="stable")
        best = order[np.unique(owners[order], return_index=True)[1]]
        best = best[scores[best] > values[active[owners[best]]] * (1 + self.tol / 100)]
        settings[active[owners[best]]] = tries[best]
        values[active[owners[best]]] = scores[best]
        made = np.zeros(len(active))
        made[owners[best]] = lengths[inside][best]
        return made, spans

    @property
    def _is_box(self) -> bool:
        return self.region.condition is None and self.region.blend is None

    def _slid(self, origins: Floats, outside: Floats, lengths: Floats, direction: Floats) -> tuple[Indices, Floats]:
        """Lead settings back to the region's edge: the way they came, or along another direction, so as to follow it.

        Return which of them each result comes from, and the results.
        """
        assert self.region.condition is not None
        matters = np.isin(self.region.names, self.region.condition.names) & ~self.has_levels
        others = [way for way in self.directions if way[matters].any() and not np.array_equal(way, direction)]
        ways = self.rng.permutation([sign * way for way in others for sign in (-1, 1)])[:MOST_SLIDES]
        ends = [origins]
        for way in ways:
            ends.append(outside + np.minimum(SLIDE_REACH * lengths, self._reach(outside, way)[1])[:, None] * way)
        anchors = np.vstack(ends)
        usable = self.region.contains(anchors, on_steps=False)
        which = np.tile(np.arange(len(outside)), len(ends))[usable]
        edges = self.region.towards(anchors[usable], outside[which])
        # Half a step inwards, so that rounding does not take them out again.
        inwards = np.sign(anchors[usable] - outside[which]) * self.steps * 0.499
        return which, self.region.nearest(edges + inwards)
