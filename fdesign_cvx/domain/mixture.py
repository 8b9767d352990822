"""Factors that are shares of a whole."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InputError, argument
from ..labels import listing, show
from .factor import SET_WITHIN, Factor

SWEEPS = 12  # of exchanges between pairs of components, after which a blend has forgotten where it started


class Mixture:
    """Components that lie in their ranges and sum to 1. A *blend* is a row with a share for each.

    Attributes
    ----------
    positions
        Where the components stand among the region's factors.
    low, high
        The shares that each can reach, given the others' ranges.
    """

    def __init__(self, names: Any, factors: Sequence[Factor]) -> None:
        known = [factor.name for factor in factors]
        if not isinstance(names, list | tuple) or len(names) < 2 or len(set(names)) < len(names):
            raise InputError(f"{argument('mixture')} must list two or more different factors, not {names!r:.60}.")
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"{argument('mixture')} names {listing(unknown)}, but the factors are {listing(known)}.")
        self.positions = np.array([known.index(name) for name in names])
        self.components = [factors[position] for position in self.positions]
        for component in self.components:
            if component.levels is not None or component.low < 0 or component.high > 1:
                raise InputError(f"A mixture's components are shares, with ranges within 0 to 1, unlike {component}.")
        low = np.array([component.low for component in self.components])
        high = np.array([component.high for component in self.components])
        if low.sum() > 1 - SET_WITHIN or high.sum() < 1 + SET_WITHIN:
            raise InputError(
                f"The mixture of {listing(names)} must sum to 1, with room to vary, but the low ends sum to "
                f"{show(float(low.sum()))} and the high ends to {show(float(high.sum()))}. Widen the ranges."
            )
        self.low = np.maximum(low, 1 - (high.sum() - high))
        self.high = np.minimum(high, 1 - (low.sum() - low))

    @property
    def centre(self) -> Floats:
        """The blend in which every component is equally far along its range."""
        widths = self.high - self.low
        return self.low + widths * (1 - self.low.sum()) / widths.sum()

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw blends uniformly, by a Gibbs sampler that shares out the sum of two components afresh."""
        blends = np.tile(self.centre, (count, 1))
        rows = np.arange(count)
        size = len(self.low)
        for first in list(range(size)) * SWEEPS:
            second = (first + rng.integers(1, size, count)) % size
            total = blends[:, first] + blends[rows, second]
            least = np.maximum(self.low[first], total - self.high[second])
            most = np.minimum(self.high[first], total - self.low[second])
            blends[:, first] = least + (most - least) * rng.random(count)
            blends[rows, second] = total - blends[:, first]
        return blends

    def vertices(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw extreme blends: from the low ends, fill up the components in a random order."""
        order = rng.random((count, len(self.low))).argsort(axis=1)
        widths = (self.high - self.low)[order]
        left = 1 - self.low.sum() - (widths.cumsum(axis=1) - widths)
        added = np.empty(order.shape)
        np.put_along_axis(added, order, left.clip(0, widths), axis=1)
        return (self.low + added).round(14)

    def nearest(self, blends: Floats) -> Floats:
        """Return blends nearby that are on the steps and, if those allow it, sum to 1."""
        exact = self._balanced(blends.clip(self.low, self.high), np.ones(len(self.low), bool))
        steps = np.array([component.step or 0.0 for component in self.components])
        if not steps.any():
            return exact
        rounded = self._on_steps(exact)
        rows = np.arange(len(blends))
        for _ in steps:
            rounded = self._balanced(rounded, steps == 0)
            shortfall = 1 - rounded.sum(axis=1, keepdims=True)
            # By largest remainders: step the component that rounding moved furthest the wrong way.
            moved = self._on_steps(rounded + np.sign(shortfall) * steps)
            helps = np.abs(shortfall - (moved - rounded)) < np.abs(shortfall) - SET_WITHIN
            best = np.where(helps, np.abs(moved - exact), np.inf).argmin(axis=1)
            rounded[rows, best] = np.where(helps, moved, rounded)[rows, best]
        return rounded

    def _on_steps(self, blends: Floats) -> Floats:
        return np.column_stack(
            [factor.nearest(column) for factor, column in zip(self.components, blends.T, strict=True)]
        )

    def _balanced(self, blends: Floats, free: np.ndarray) -> Floats:
        """Share what is missing from 1 among the free components, in proportion to the room that each has."""
        shortfall = 1 - blends.sum(axis=1, keepdims=True)
        room = np.where(shortfall > 0, self.high - blends, blends - self.low).clip(0) * free
        total = np.maximum(room.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        needed = np.abs(shortfall) > len(self.low) * np.finfo(float).eps
        return blends + needed * shortfall.clip(-total, total) * (room / total)
