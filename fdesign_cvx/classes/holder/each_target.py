"""The oracle of a Hölder class, which works out the hardest difference target by target."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...arrays import Floats, Indices, Nu0, blocks, smallest
from ..differences import Differences
from ..oracle import Oracle

if TYPE_CHECKING:
    from .holder_class import HolderClass

FEWEST_GUESSED = 16
REFINEMENT = 2  # a guess looks at this many targets for each difference that binds


class EachTarget(Oracle):
    """Neighbouring targets have nearly the same hardest difference, so a guess looks at a few that are well spread.

    The game then grows from coarse to fine, and only as far as the tolerance needs.
    """

    guess_margin = 0.0

    def __init__(self, functions: "HolderClass", nu0: Nu0) -> None:
        super().__init__(functions, nu0)
        self.shapes = functions.shapes
        self.places = functions.places
        # What is known under the last weights: V at each target, NaN where it is still to be found.
        self.weights: Floats = np.empty(0)
        self.values: Floats = np.empty(0)
        self.witnesses: dict[int, Floats] = {}

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        return self._differences(smallest(-self.pointwise(weights), count))

    def guess(self, weights: Floats, near: Differences | None, count: int, floor: float = 0.0) -> Differences | None:
        size = max(FEWEST_GUESSED, 0 if near is None else REFINEMENT * len(near))
        if size >= len(weights) or not self.nu0:  # without nu0, no target says anything about another
            return None
        self._find(self._coarse_to_fine[:size], weights)
        return self._differences(self._coarse_to_fine[:size])

    def pointwise(self, weights: Floats) -> Floats:
        self._find(self._coarse_to_fine if self.cutoff.is_limited else np.arange(len(weights)), weights)
        return self.values

    def ceiling(self, weights: Floats) -> float:
        """Bound V by smoothness, from the targets at which it has been found.

        With ``s = sqrt(nu0 / (nu0 + weights @ h**2)) <= 1``, ``s * h`` is a difference too, and at each target it is
        at most ``sqrt(nu0 * V)``.
        """
        assert not callable(self.nu0)
        crude = super().ceiling(weights)
        if not self.nu0:
            return crude
        root = float(np.sqrt(self.nu0))
        largest = self.shapes.amplitude
        known = np.flatnonzero(np.isfinite(self.values))
        if len(known) and np.array_equal(self.weights, weights):
            limits = root * np.sqrt(self.values[known] * (1 + self.shapes.accuracy))
            largest = min(largest, float(self.shapes.reach(known, limits).max()))
        return min(crude, (largest / root) * (largest / root))

    def _find(self, targets: Indices, weights: Floats) -> None:
        assert not callable(self.nu0)
        if not np.array_equal(self.weights, weights):
            self.values = np.full(len(weights), np.nan)
            self.weights = weights.copy()
        targets = targets[np.isnan(self.values[targets])]
        for block in blocks(len(targets), 1, self.shapes.at_once):
            self.heed_cutoff()
            witnesses, values = self.shapes.hardest_at(targets[block], weights, self.nu0)
            self.witnesses.update(zip(targets[block].tolist(), witnesses))
            self.values[targets[block]] = values

    def _differences(self, targets: Indices) -> Differences:
        witnesses = np.array([self.witnesses[target] for target in targets.tolist()])
        return Differences.of(self.shapes.values(witnesses), self.nu0, witnesses=witnesses)

    @cached_property
    def _coarse_to_fine(self) -> Indices:
        """All the targets, each as far as can be from those before it."""
        axes = np.ascontiguousarray(self.places.T)
        distances = np.full(len(self.places), np.inf)
        order = [int(axes[0].argmin())]
        while len(order) < len(self.places):
            np.minimum(distances, np.square(axes - axes[:, order[-1], None]).sum(axis=0), out=distances)
            distances[order[-1]] = -1
            order.append(int(distances.argmax()))
        return np.array(order)
