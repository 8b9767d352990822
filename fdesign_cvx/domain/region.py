"""Every setting of some factors that an experimenter could choose."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats, Mask
from ..description import Description
from ..errors import InputError, argument
from ..labels import is_frame, listing
from .condition import Condition
from .factor import SET_WITHIN, Factor
from .mixture import Mixture

if TYPE_CHECKING:
    import pandas as pd

MOST_FACTORS = 100
MOST_DRAWN_CELLS = 20_000_000  # a region that so many random numbers miss is taken for empty
BATCH = 4096  # settings drawn at once
LINE_POINTS = 101  # that stand for a single range
FEWEST_REPRESENTATIVES = 600
NEAR_LOW_END = 1e-5, 5e-3, 10  # the least and greatest share of a range, and how many
FEW_FACTORS = 3
HALVINGS = 45  # bring a setting within rounding of a region's edge
MOST_BITS_AT_ONCE = 6
ALONG_EDGES = 0.7  # how often a corner that is cut off takes each edge that leads back
ROUNDING_TRIES = 48
MIDDLES_PER_CORNER = 1.5
FREE_ON_A_FACE = 0.2  # the chance that a further factor leaves its ends; with none, the face is an edge


class Region:
    """Factors with their ranges or levels, in place of a list of candidates.

    Parameters
    ----------
    factors
        For each name, a tuple ``(low, high)`` or a list of levels. Levels that are numbers stay numbers in a formula,
        unless it wraps them in ``C()``.
    where
        Which settings are allowed: an expression, or a function from a DataFrame to a truth value for each row. An
        expression is Python code, and is run: never take one from a source that you do not trust.
    steps
        How finely some ranges can be set, counting from the low end.
    mixture
        The factors that are shares, and sum to 1.

    Notes
    -----
    Methods work on *settings*: a matrix with a row for each point and a column for each factor, which holds a range's
    value or a level's position. `frame` and `settings` translate.

    Examples
    --------
    >>> import pandas as pd
    >>> region = Region({"temp": (150, 200), "time": (1, 5), "oven": ["A", "B"]}, where="temp + 10 * time <= 230")
    >>> region.contains(pd.DataFrame({"temp": [200, 200], "time": [3, 4], "oven": ["A", "B"]})).tolist()
    [True, False]
    """

    def __init__(
        self,
        factors: Mapping[str, Any],
        *,
        where: str | Callable[[Any], Any] | None = None,
        steps: Mapping[str, float] | None = None,
        mixture: Sequence[str] | None = None,
    ) -> None:
        if not isinstance(factors, Mapping) or not factors:
            raise InputError("A Region maps each factor to a range or to levels, as in {'x': (0, 1), 'kind': [1, 2]}.")
        if len(factors) > MOST_FACTORS:
            raise InputError(f"There are {len(factors):,} factors; the limit is {MOST_FACTORS}.")
        steps = {} if steps is None else steps
        if not isinstance(steps, Mapping) or not set(steps) <= set(factors):
            raise InputError(
                f"{argument('steps')} must map some of the factors ({listing(factors)}) to numbers, not {steps!r:.60}."
            )
        self.factors = tuple(Factor.checked(name, given, steps.get(name)) for name, given in factors.items())
        self.names = tuple(factors)
        self.low = np.array([factor.low for factor in self.factors])
        self.high = np.array([factor.high for factor in self.factors])
        self.blend = None if mixture is None else Mixture(mixture, self.factors)
        self.mixture = () if mixture is None else tuple(mixture)
        self.condition = None if where is None else Condition(where, self.factors)
        self._inside = self._first_points()

    def columns(self, settings: Floats) -> dict[str, np.ndarray]:
        """Return each factor's values, by name."""
        return {factor.name: factor.values(column) for factor, column in zip(self.factors, settings.T, strict=True)}

    def frame(self, settings: Floats) -> "pd.DataFrame":
        """Return settings as a person reads them."""
        import pandas as pd

        return pd.DataFrame(self.columns(settings))

    def settings(self, columns: Any) -> Floats:
        """Undo `frame` or `columns`. A value that is none of its factor's levels becomes NaN."""
        if missing := [name for name in self.names if name not in columns]:
            raise InputError(f"The settings have no column {listing(missing)}; they have {listing(columns, 20)}.")
        return np.column_stack([factor.settings(columns[factor.name]) for factor in self.factors])

    def contains(self, settings: Any, *, on_steps: bool = True) -> Mask:
        """Say which settings, or rows of a DataFrame, can be run. Unless ``on_steps``, ranges have no gaps."""
        settings = self.settings(settings) if is_frame(settings) else settings
        made = self._on_steps(settings) if on_steps else settings.clip(self.low, self.high)
        inside = (np.abs(made - settings) <= SET_WITHIN * (self.high - self.low)).all(axis=1)
        if self.blend is not None:
            inside &= np.abs(settings[:, self.blend.positions].sum(axis=1) - 1) <= SET_WITHIN
        if self.condition is not None and inside.any():
            inside[inside] = self.condition.holds(self.columns(settings[inside]))
        return inside

    def margins(self, settings: Floats) -> Floats | None:
        """Return a column for each inequality of the condition, >= 0 where it holds; None if it is of another kind."""
        return (
            np.empty((len(settings), 0)) if self.condition is None else self.condition.margins(self.columns(settings))
        )

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw settings uniformly. Those of a region that is very hard to hit may repeat."""
        found = self._drawn(count, rng)
        return np.vstack([found, rng.choice(self._inside, count - len(found))])

    def corners(self, count: int, rng: np.random.Generator, *, middles: float = 0.0) -> Floats:
        """Draw extreme settings, with each range at its middle with probability ``middles``.

        Those that the condition cuts off are drawn in to its edge.
        """
        shares = rng.random((count, len(self.factors)))
        is_range = np.array([factor.levels is None for factor in self.factors])
        is_middle = rng.random(shares.shape) < middles
        settings = self.quantiles(np.where(is_range, np.where(is_middle, 0.5, shares.round()), shares))
        if self.blend is not None:
            first, second = self.blend.vertices(count, rng), self.blend.vertices(count, rng)
            settings[:, self.blend.positions] = np.where(is_middle[:, :1], (first + second) / 2, first)
        anchors = rng.choice(self._inside, count)
        # From the other end of one factor, the way back runs along an edge of the box, and so ends at a vertex.
        for name in rng.permutation(self.condition.names) if self.condition else ():
            position = self.names.index(name)
            if is_range[position] and name not in self.mixture:
                flipped = settings.copy()
                is_high = self.coded(settings)[:, position] > 0
                flipped[:, position] = np.where(is_high, self.low[position], self.high[position])
                chosen = self.contains(flipped, on_steps=False) & (rng.random(count) < ALONG_EDGES)
                anchors[chosen] = flipped[chosen]
        return self.rounded(self.towards(anchors, settings))

    def extremes(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw so many `corners`, and as many with a range or two at the middle: where a quadratic's weights lie."""
        middles = min(MIDDLES_PER_CORNER / len(self.factors), 0.5)
        return np.vstack([self.corners(count, rng), self.corners(count, rng, middles=middles)])

    def faces(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw up to so many settings on the edges and faces of the box, where a non-linear model's peaks mostly lie.

        Half of those of a range that is never negative are spread on a logarithmic scale.
        """
        shape = count, len(self.factors)
        shares = rng.random(shape)
        is_range = np.array([factor.levels is None for factor in self.factors])
        is_free = rng.random(shape) < FREE_ON_A_FACE
        is_free[np.arange(count), rng.integers(len(self.factors), size=count)] = True
        is_logged = (self.low >= 0) & (rng.random(shape) < 1 / 2)
        along = np.where(is_free, np.where(is_logged, NEAR_LOW_END[1] ** shares, shares), shares.round())
        settings = self.nearest(self.quantiles(np.where(is_range, along, shares)))
        return settings[self.contains(settings)]

    def towards(self, inside: Floats, goals: Floats) -> Floats:
        """Go straight from each setting to its goal, or else to the region's edge. Ranges' steps are ignored."""
        reached = goals.copy()
        outside = ~self.contains(goals, on_steps=False)
        if outside.any():
            near = inside[outside]
            way = goals[outside] - near
            # A call of the condition costs about as much for few rows as for many, so few ways are cut more finely.
            bits = int(np.clip(np.log2(BATCH / near.size), 1, MOST_BITS_AT_ONCE))
            for _ in range(0, HALVINGS, bits):
                way = way / 2**bits
                stops = near + np.arange(2**bits)[:, None, None] * way
                allowed = self.contains(stops[1:].reshape(-1, near.shape[1]), on_steps=False).reshape(-1, len(near))
                near = stops[allowed.cumprod(axis=0).sum(axis=0), np.arange(len(near))]
            reached[outside] = near
        return reached

    def around(self, settings: Floats, radius: float) -> Floats:
        """Return neighbours of each setting along each range, up to ``radius`` times its width away."""
        widths = np.array([0.0 if factor.levels else factor.high - factor.low for factor in self.factors])
        shifts = np.multiply.outer([-1, -0.5, 0.5, 1], np.diag(radius * widths)[widths > 0]).reshape(-1, len(widths))
        near = self.nearest((settings[:, None] + shifts).reshape(-1, len(widths)))
        return np.unique(np.vstack([settings, near[self.contains(near)]]), axis=0)

    def nearest(self, settings: Floats) -> Floats:
        """Return the nearest settings within the ranges, on the steps and summing to 1, whatever the condition."""
        made = self._on_steps(settings)
        if self.blend is not None:
            made[:, self.blend.positions] = self.blend.nearest(settings[:, self.blend.positions])
        return made

    def rounded(self, settings: Floats) -> Floats:
        """Return settings nearby that can be run."""
        made = self.nearest(settings)
        for row in np.flatnonzero(~self.contains(made)):
            made[row] = self._repaired(settings[row])
        return made

    def coded(self, settings: Floats) -> Floats:
        """Return settings with each column running from -1 to 1."""
        return (2 * settings - self.low - self.high) / np.where(self.high > self.low, self.high - self.low, 1)

    @cached_property
    def centre(self) -> Floats:
        """The setting that can be run nearest to the middle. Levels that are names have no middle: any one is taken.

        Where the condition cuts off the middle of the ranges, the centroid takes its place.
        """
        middle = (self.low + self.high) / 2
        for position, factor in enumerate(self.factors):
            if factor.levels is not None and factor.is_numeric:
                levels = np.array(factor.levels)
                middle[position] = np.abs(levels - (levels.min() + levels.max()) / 2).argmin()
        if self.blend is not None:
            middle[self.blend.positions] = self.blend.centre
        if self.condition is not None and not self.contains(self.nearest(middle[None]))[0]:
            is_cut = [factor.levels is None and factor.name in self.condition.names for factor in self.factors]
            middle = np.where(is_cut, self._inside.mean(axis=0), middle)
        return self.rounded(middle[None])[0]

    @property
    def count(self) -> float:
        """How many settings the factors have together, before the condition and the mixture; it may be infinite."""
        return prod(float(factor.count) for factor in self.factors)

    def grid(self, count: int) -> Floats:
        """Return those combinations of all levels, and of ``count`` settings of each range, that can be run."""
        axes = np.meshgrid(*(factor.spaced(count) for factor in self.factors), indexing="ij")
        settings = np.column_stack([axis.ravel() for axis in axes])
        return settings[self.contains(settings)]

    def representatives(self, count: int = 0) -> Floats:
        """Return distinct settings that stand for the region, always the same: corners, middles and random ones.

        There are about ``count``, or by default enough for a quadratic model. A small region is listed whole.
        """
        levels = sum(len(factor.levels or ()) for factor in self.factors)
        count = max(count, FEWEST_REPRESENTATIVES, 2 * len(self.factors) ** 2, 20 * levels)
        if self.count <= 2 * count:
            return self.grid(2 * count)
        rng = np.random.default_rng(0)
        parts = [self.centre[None], self.corners(count // 4, rng), self.corners(count // 4, rng, middles=1 / 3)]
        line = self.grid(max(LINE_POINTS, count // 6)) if len(self.factors) == 1 else parts[0]
        parts.append(line if len(line) > LINE_POINTS // 2 else self.sample(count // 2, rng))
        # Doses and times often matter on a logarithmic scale, which an even spread would miss.
        shares = np.geomspace(*NEAR_LOW_END)[:, None, None] * np.eye(len(self.factors))
        if len(self.factors) <= FEW_FACTORS:
            near_low = self.nearest(self.low + (self.high - self.low) * shares.reshape(-1, len(self.factors)))
            parts.append(near_low[self.contains(near_low) & (self.low >= 0).all()])
        settings = np.vstack(parts)
        return settings[np.unique((self.coded(settings) / SET_WITHIN).round(), axis=0, return_index=True)[1]]

    def without_steps(self) -> "Region":
        """Return the region with no gaps in its ranges: all that lies between the settings must be predicted too."""
        if not any(factor.step and not factor.levels for factor in self.factors):
            return self
        whole = copy(self)
        whole.factors = tuple(factor if factor.levels else replace(factor, step=None) for factor in self.factors)
        whole.blend = None if self.blend is None else Mixture(self.mixture, whole.factors)
        return whole

    def describe(self) -> Description:
        """Say what the region is. A condition is kept as text, only to be compared: it is never run from a file."""
        facts = {
            "factors": {factor.name: factor.fact() for factor in self.factors},
            "where": None if self.condition is None else "".join(self.condition.text.split()),
            "mixture": sorted(self.mixture),
        }
        return Description((f"On the region {self}",), {"region": facts})

    def __str__(self) -> str:
        parts = [str(factor) for factor in self.factors]
        if self.mixture:
            parts.append(" + ".join(self.mixture) + " = 1")
        if self.condition is not None:
            parts.append(f"where {self.condition.text}" + " allows" * callable(self.condition.where))
        return "; ".join(parts)

    def __repr__(self) -> str:
        return f"Region({self})"

    def _on_steps(self, settings: Floats) -> Floats:
        return np.column_stack(
            [factor.nearest(column) for factor, column in zip(self.factors, settings.T, strict=True)]
        )

    def quantiles(self, shares: Floats) -> Floats:
        """Turn numbers that are uniform on [0, 1) into uniform settings of each factor on its own."""
        return np.column_stack(
            [factor.quantiles(column) for factor, column in zip(self.factors, shares.T, strict=True)]
        )

    def _drawn(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw up to ``count`` settings by rejection."""
        found = np.empty((0, len(self.factors)))
        size = count
        cells = 0
        while len(found) < count and cells < MOST_DRAWN_CELLS:
            settings = self.quantiles(rng.random((size, len(self.factors))))
            cells += settings.size
            if self.blend is not None:
                settings[:, self.blend.positions] = self.blend.nearest(self.blend.sample(size, rng))
                cells += 10 * settings.size  # blends cost that much more
            found = np.vstack([found, settings[self.contains(settings)]])
            size = max(count, min(2 * size, BATCH))
        return found[:count]

    def _first_points(self) -> Floats:
        """Find some settings that can be run, to which others can be drawn in."""
        found = (
            self.grid(BATCH) if self.count <= BATCH else self._drawn(FEWEST_REPRESENTATIVES, np.random.default_rng(0))
        )
        if len(found):
            return found
        if self.condition is None:
            raise InputError(f"No blend on these {argument('steps')} sums to 1: {self}. Change the steps.")
        raise InputError(
            f"The region is empty, or too thin to find: no setting that was tried meets the condition in "
            f"{argument('where')} ({self}). Loosen it, or narrow the ranges to what it allows. An equation leaves "
            f"no room: drop a factor that the others fix, or for shares that sum to 1, use {argument('mixture')}."
        )

    def _repaired(self, setting: Floats) -> Floats:
        """Return the nearest that can be run among other roundings, and points on the way to one known to be inside."""
        steps = np.array([factor.step or 0.0 for factor in self.factors])
        shifts = np.random.default_rng(0).uniform(-1, 1, (ROUNDING_TRIES, len(steps))) * steps
        inside = self._inside[self._closest(self._inside, setting)]
        on_the_way = setting + np.geomspace(SET_WITHIN**1.5, 1, ROUNDING_TRIES)[:, None] * (inside - setting)
        tries = np.vstack([self.nearest(np.vstack([setting + shifts, on_the_way, on_the_way + shifts])), inside])
        tries = tries[self.contains(tries)]
        return tries[self._closest(tries, setting)]

    def _closest(self, settings: Floats, setting: Floats) -> int:
        return int(np.square(self.coded(settings) - self.coded(setting)).sum(axis=1).argmin())
