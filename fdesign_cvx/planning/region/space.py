"""Where the runs of one plan may go."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats, Mask
from ...domain import Factor, Region
from ...errors import InputError, argument
from .aliasing import aliasing
from .layout import Layout

#: From settings to the rows of the model matrix.
Features = Callable[[Floats], Floats]

NEAT_TRIES = 12  # ways of rounding up or down, for a run that plain rounding takes out of the region


@dataclass(frozen=True, eq=False)
class Space:
    """A region, the rows that its settings give, and the layout. A plan is a matrix of settings, a row for each run."""

    region: Region
    layout: Layout
    features: Features
    is_formula: bool = True  #: If not, each call of `features` has a high fixed cost.

    @cached_property
    def is_hard(self) -> Mask:
        return np.isin(self.region.names, self.layout.hard_to_change)

    @cached_property
    def is_range(self) -> Mask:
        return np.array([factor.levels is None for factor in self.region.factors])

    @cached_property
    def is_share(self) -> Mask:
        return np.isin(self.region.names, self.region.mixture)

    @cached_property
    def has_steps(self) -> Mask:
        """Which factors have gaps between their settings, as levels have too."""
        return np.array([factor.step is not None for factor in self.region.factors])

    @cached_property
    def centres(self) -> Floats:
        """The settings of the centre points. A factor that has no middle takes its levels in turn."""
        layout = self.layout
        if not layout.center:
            return np.empty((0, len(self.region.names)))
        has_middle = np.array([factor.is_numeric and factor.count > 2 for factor in self.region.factors])
        require_middle(has_middle)
        centres = np.tile(self.region.centre, (layout.center, 1))
        turns = layout.centre_turns(self.is_hard)
        for position in np.flatnonzero(~has_middle):
            levels = self.region.factors[position].spaced(2)
            turned = centres.copy()
            turned[:, position] = levels[turns[:, position] % len(levels)]
            centres = np.where(self.region.contains(turned)[:, None], turned, centres)
        return centres

    def whole_plots(self) -> Floats:
        """Return settings that differ only in the hard factors."""
        settings = np.where(self.is_hard, self.region.representatives(), self.region.centre)
        return settings[self.region.contains(settings)]

    def coded_levels(self, position: int, coded: Floats) -> Floats:
        """Return a factor's settings for numbers from -1 to 1, which run through its levels in their natural order."""
        factor = self.region.factors[position]
        settings = factor.nearest(factor.low + (coded + 1) / 2 * (factor.high - factor.low))
        return settings if factor.levels is None else _order(factor)[settings.astype(np.intp)]

    def aliasing(self, settings: Floats) -> float:
        distinct, counts = np.unique(settings, axis=0, return_counts=True)
        columns = [
            coded_values(factor.values(column), factor.values(factor.spaced(2)))
            for factor, column in zip(self.region.factors, distinct.T)
        ]
        return aliasing(columns, counts)

    def runnable(self, settings: Floats, fallback: Floats) -> Floats:
        """Round a plan so that it can be run. A block whose hard factors that would split is taken from another."""
        layout = self.layout
        rounded = self.region.rounded(settings)
        rounded[layout.at_centre] = self.centres
        hard = rounded[:, self.is_hard]
        is_split = (hard != hard[layout.leaders]).any(axis=1)
        return np.where(np.isin(layout.new_blocks, layout.new_blocks[is_split])[:, None], fallback, rounded)

    def joined(self, settings: Floats, distance: float) -> Floats:
        """Give each run the settings of the first one within this coded distance, if it has the same steps and plot."""
        coded = self.region.coded(settings)
        reach = np.where(self.has_steps | self.is_hard, 0, distance)
        first = (np.abs(coded[:, None] - coded) <= reach).all(axis=2).argmax(axis=1)
        return np.where(self.layout.at_centre[:, None], settings, settings[first])

    def neat(self, settings: Floats, digits: int) -> Floats:
        """Write each range without steps to so many digits of its width, in the runs that stay inside if it is."""
        region = self.region
        widths = np.where(self.has_steps, 1, region.high - region.low)
        widths[self.is_share] = widths[self.is_share].min(initial=1)  # shares sum to 1 only if they have equal digits
        # Near the low end of a dose or a time, small differences matter.
        widths = np.where(
            (region.low >= 0) & (settings > 0) & ~self.is_share, np.minimum(widths, 10 * settings), widths
        )
        scales = 10.0 ** (digits - np.ceil(np.log10(widths)))
        is_kept = self.has_steps | (settings == region.low) | (settings == region.high)
        rng = np.random.default_rng(0)
        neat = settings.copy()
        is_open = np.ones(len(settings), bool)
        for attempt in range(NEAT_TRIES):
            shifts = rng.uniform(-0.5, 0.5, len(region.names)) * ~self.is_hard * bool(attempt)
            tried = np.where(is_kept, settings, np.rint(settings * scales + shifts) / scales + 0.0)
            tried = tried.clip(region.low, region.high)
            is_inside = is_open & region.contains(tried)
            neat[is_inside] = tried[is_inside]
            is_open &= ~is_inside
            if not is_open.any():
                break
        hard = neat[:, self.is_hard]
        return neat if (hard == hard[self.layout.leaders]).all() else settings


def require_middle(has_middle: Mask) -> None:
    """Raise unless some factor has a setting between its ends."""
    if not has_middle.any():
        raise InputError(
            f"{argument('center')} needs a factor with a middle: a range, or three or more levels that are numbers."
        )


def coded_values(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return numbers as -1 to 1 over the range of the ``levels``, and anything else as text."""
    if values.dtype.kind not in "iuf":
        return values.astype(str)
    return (2.0 * values - levels.min() - levels.max()) / (np.ptp(levels) or 1)


def _order(factor: Factor) -> Floats:
    assert factor.levels is not None
    positions = np.arange(len(factor.levels), dtype=float)
    return positions[np.argsort(factor.values(positions))] if factor.is_numeric else positions
