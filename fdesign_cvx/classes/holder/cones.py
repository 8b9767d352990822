"""For ``beta <= 1`` the hardest difference at x is a cone, ``max(0, height - constant * distance(x, .)**beta)``."""

import numpy as np

from ...arrays import Floats, Indices, blocks


class Cones:
    """Functions with ``|h(x) - h(y)| <= constant * |x - y|**beta`` and ``|h| <= amplitude``.

    A witness is the position of a cone's tip, and its height.
    """

    at_once = 256  # targets between two looks at the clock
    accuracy = 1e-9  # of V

    def __init__(self, places: Floats, beta: float, constant: float, amplitude: float) -> None:
        self.places = places
        self.beta = beta
        self.constant = constant
        self.amplitude = amplitude

    def hardest_at(self, targets: Indices, weights: Floats, nu0: float) -> tuple[Floats, Floats]:
        """Return the witness of the hardest difference at each target, and its V there."""
        # Without nu0, a cone too low to reach a second point is as hard as any, and more telling.
        support = np.flatnonzero(weights) if nu0 else np.arange(len(weights))
        heights = np.empty(len(targets))
        values = np.empty(len(targets))
        for block in blocks(len(targets), len(support)):
            drops = self._drops(targets[block], support)
            heights[block] = self._heights(drops, weights[support], nu0)
            squares = np.square(np.maximum(1 - drops / heights[block, None], 0))
            with np.errstate(divide="ignore", over="ignore"):
                values[block] = 1 / (np.square(np.sqrt(nu0) / heights[block]) + squares @ weights[support])
        return np.column_stack([targets, heights]), values

    def values(self, witnesses: Floats) -> Floats:
        """Return the differences at all the points."""
        drops = self._drops(witnesses[:, 0].astype(np.intp), slice(None))
        return np.maximum(np.subtract(witnesses[:, 1:], drops, out=drops), 0, out=drops)

    def reach(self, known: Indices, limits: Floats) -> Floats:
        """Return the largest ``|h|`` at each point, given ``limits`` on it at the ``known`` ones."""
        everywhere = np.arange(len(self.places))
        parts = blocks(len(everywhere), len(known))
        return np.concatenate([(limits + self._drops(everywhere[part], known)).min(axis=1) for part in parts])

    def conflicts(self, positions: Indices, lower: Floats, upper: Floats) -> Floats:
        """Return by how much each ``lower`` is out of reach of the ``upper`` limits at the other positions."""
        parts = blocks(len(positions), len(positions))
        return lower - np.concatenate([(upper + self._drops(positions[part], positions)).min(axis=1) for part in parts])

    def _heights(self, drops: Floats, weights: Floats, nu0: float) -> Floats:
        """The best height is the least, over the nearest k points, of ``(nu0 + sum w drop**2) / sum w drop``."""
        if not nu0:
            return drops.min(axis=1, where=drops > 0, initial=self.amplitude)
        order = drops.argsort(axis=1)
        drops = np.take_along_axis(drops, order, axis=1)
        moments = weights[order] * drops
        with np.errstate(divide="ignore", over="ignore"):
            heights = (nu0 + (moments * drops).cumsum(axis=1)) / moments.cumsum(axis=1)
        return np.fmin.reduce(heights, axis=1, initial=self.amplitude)

    def _drops(self, tips: Indices, columns: Indices | slice) -> Floats:
        first, *others = (np.subtract.outer(axis[tips], axis[columns]) for axis in self.places.T)
        distances = np.sqrt(first**2 + sum(gaps**2 for gaps in others)) if others else np.abs(first)
        return self.constant * (distances if self.beta == 1 else distances**self.beta)
