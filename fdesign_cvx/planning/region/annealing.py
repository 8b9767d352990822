"""Coordinate exchange on a menu: from a random plan down to a local optimum, or annealed to a better one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...arrays import Floats, Indices
from ...errors import DesignError, argument
from . import kernels
from .budget import Budget
from .menu import Menu
from .objective import Objective

TRIES = 24  # levels of a section that are weighed at a time while it is warm
COLD_TRIES = 2000  # and in a descent
JITTER = 1e-6  # of one run's information; so that the annealer can climb out of a singular plan
#: The temperature falls between these multiples of a typical rise. They suit quadratic and screening models alike.
HOT, COLD = 0.26, 0.09
TYPICAL_RISE = 0.2  # the quantile of what the moves from a local optimum add to the loss
LOCAL_SQUARINGS = 6  # small moves need a norm that is nearer to the maximum
MOST_DESCENTS = 30  # sweeps
CALL_SECONDS = 0.02  # between two looks at the clock
LEAST_CALLS = 12  # in a cooling, if the annealer's loss must be fitted to the plan again and again


@dataclass(eq=False)
class Annealer:
    """A plan here is a matrix with the level of each group of the ``menu`` in each new run.

    Attributes
    ----------
    centres
        The levels of the runs at the centre, which do not move.
    caps
        How many new runs each level may take; by default any number.
    is_local
        True if each run has a section of its own, so that it cannot trade places with another.
    """

    menu: Menu
    objective: Objective
    budget: Budget
    rng: np.random.Generator
    centres: Indices | None = None
    caps: Indices | None = None
    is_local: bool = False
    _rise: float | None = field(default=None, init=False)

    def loss(self, chosen: Indices) -> float:
        return self.objective.loss(self.menu.rows(chosen))

    def random_plan(self) -> Indices:
        starts = self.menu.levels.starts
        if self.caps is not None:
            return self._random_plan_within(self.caps.copy())
        return self.settled(self.rng.integers(starts[:-1], starts[1:], (self.objective.layout.runs, len(starts) - 1)))

    def _random_plan_within(self, room: Indices) -> Indices:
        """Fill the blocks of a menu with one group, the largest first, each from a section that has room."""
        layout = self.objective.layout
        first = self.menu.levels.first
        chosen = np.full(layout.runs, -1)
        if self.centres is not None:
            chosen[layout.at_centre] = self.centres[:, 0]
            np.subtract.at(room, self.centres[:, 0], 1)
        for block in np.lexsort([-layout.sizes, ~layout.at_centre[layout.starts[:-1]]]):
            runs = np.flatnonzero((layout.new_blocks == block) & ~layout.at_centre)
            has_room = np.bincount(first, room) >= max(len(runs), 1)
            if (leader := chosen[layout.starts[block]]) >= 0:
                has_room &= np.arange(len(has_room)) == first[leader]
            if len(runs) and not has_room.any():
                raise DesignError(
                    f"The search found no way to fill the blocks within {argument('max_per_point')}, since a block's "
                    f"runs share their {argument('hard_to_change')} factors. Raise it, or use smaller blocks."
                )
            if len(runs):
                levels = np.flatnonzero(first == self.rng.choice(np.flatnonzero(has_room)))
                drawn = self.rng.multivariate_hypergeometric(room[levels].clip(0, len(runs)), len(runs))
                chosen[runs] = levels.repeat(drawn)
                room[levels] -= drawn
        return chosen[:, None]

    def settled(self, chosen: Indices) -> Indices:
        """Put in the centre points, and move each run into the section of the first in its block."""
        layout = self.objective.layout
        levels = self.menu.levels
        chosen = chosen.copy()
        if self.centres is not None:
            chosen[layout.at_centre] = self.centres
        leaders = chosen[layout.leaders]
        return levels.first[leaders] + (chosen - levels.first[chosen]) % levels.size[leaders]

    def descend(self, chosen: Indices, most_sweeps: int = MOST_DESCENTS) -> Indices:
        """Make every change of one group in one run that helps."""
        loss = self.loss(chosen)
        for _ in range(most_sweeps):
            _, reached, _ = self._sweep(chosen, np.zeros(1), COLD_TRIES)
            if (reached == chosen).all() or (new_loss := self.loss(reached)) >= loss:
                break
            chosen, loss = reached, new_loss
            if self.budget.clock.expired:
                break
        return chosen

    def cool(self, chosen: Indices, sweeps: int) -> Iterator[Indices]:
        """Anneal for so many sweeps, or faster if time runs short. Yield the best plan of each stretch."""
        if self._rise is None:
            for _ in range(2):  # the first sweeps may start from a singular plan, whose inverse is inexact
                chosen, _, rises = self._sweep(chosen, np.zeros(2), TRIES)
                yield chosen
                if self.budget.clock.expired:
                    return
            rises = rises[(rises > kernels.GAIN**0.75) & (rises < np.inf)]
            self._rise = float(np.quantile(rises, TYPICAL_RISE)) if rises.size else 0.0
        stretch = max(1, int(CALL_SECONDS / self.sweep_seconds))
        if not self.objective.is_maximum and self.objective.order != 1 and self.objective.weighting.size:
            stretch = min(stretch, -(-sweeps // LEAST_CALLS))
        if self.budget.clock.is_limited:
            stretch = max(1, min(stretch, int(self.budget.clock.left / self.sweep_seconds / LEAST_CALLS)))
        chosen, _, _ = self._sweep(chosen, np.full(1, self._rise * HOT), TRIES)
        progress = 0.0
        while progress < 1 and not self.budget.clock.expired:
            left = self.budget.clock.left
            goal = min(1, progress + stretch / sweeps)
            steps = np.linspace(progress, goal, max(1, round((goal - progress) * sweeps)))
            chosen, best, _ = self._sweep(chosen, self._rise * HOT * (COLD / HOT) ** steps, TRIES)
            yield best
            progress = goal
            if self.budget.clock.is_limited and progress < 1:
                affordable = self.budget.clock.left / (left - self.budget.clock.left) * len(steps)
                sweeps = max(1, min(sweeps, int(affordable / (1 - progress))))

    @property
    def cells(self) -> int:
        """How large the problem is: the runs, times the other levels that a sweep weighs for each."""
        levels = self.menu.levels
        return self.objective.layout.runs * int(np.minimum(levels.size[levels.starts[:-1]] - 1, TRIES).sum())

    @cached_property
    def sweep_seconds(self) -> float:
        """Roughly what a warm sweep costs, from the sizes alone."""
        return self._seconds(TRIES)

    def _seconds(self, tries: int) -> float:
        layout = self.objective.layout
        levels = self.menu.levels
        width = self.objective.rank + layout.nuisance[0].shape[1]
        targets = self.objective.weighting.shape[1]
        sizes = levels.size[levels.starts[:-1]]
        touched = (levels.columns >= 0).sum(axis=1)
        trial = 60 + touched**2 / 2 + targets * (touched / 4 + (8 if self.objective.is_maximum else 2))
        image = 150 + width * (width + targets) / 4
        nanoseconds = layout.runs * (2 * image + np.minimum(sizes - 1, tries) @ trial)
        if layout.is_blocked and not self.is_local:
            whole_plot_groups = np.count_nonzero(sizes < np.diff(levels.starts))
            nanoseconds += image * (10 * len(layout.sizes) + 5 * layout.runs * whole_plot_groups)
        return 1.5e-9 * float(nanoseconds)

    def _sweep(self, chosen: Indices, temperatures: Floats, tries: int) -> tuple[Indices, Indices, Floats]:
        """Return the last plan, the best one, and the rises of the last sweep."""
        layout = self.objective.layout
        rows = self.menu.rows(chosen)
        targets, squarings = self.objective.guide(rows, self.rng)
        if squarings and self.is_local:
            squarings = LOCAL_SQUARINGS
        state = self._state(chosen, rows, targets)
        best = np.empty_like(state.chosen)
        rises = np.zeros(chosen.shape)
        block_starts = layout.starts if layout.is_blocked and not self.is_local else None
        free = ~layout.at_centre
        kernels.anneal(
            self.menu.levels, state, free, block_starts, temperatures, squarings, tries, self.rng, best, rises
        )
        self.budget.spend((len(temperatures) + 1) * (self.sweep_seconds if tries == TRIES else self._seconds(tries)))
        return state.chosen, best, rises

    def _state(self, chosen: Indices, rows: Floats, targets: Floats) -> kernels.State:
        """Give the blocks columns of their own, as in Henderson's equations, and invert the information."""
        objective = self.objective
        rank = objective.rank
        nuisance, precision = objective.layout.nuisance
        rows = np.hstack([np.vstack([objective.existing, rows]), nuisance])
        prior = precision * np.eye(rows.shape[1])
        prior[:rank, :rank] = len(rows) * objective.ridge + JITTER * objective.uniform
        inverse = np.linalg.inv(rows.T @ rows + prior)
        targets = targets / np.sqrt(np.vecdot(targets.T, targets.T @ inverse[:rank, :rank]).max(initial=0))
        covariances = inverse[:, :rank] @ targets
        used = np.bincount(chosen.ravel(), minlength=len(self.menu.levels.first))
        return kernels.State(
            np.array(chosen, order="C"),
            (len(chosen) if self.caps is None else self.caps) - used,
            np.ascontiguousarray(rows[len(objective.existing) :]),
            np.ascontiguousarray(np.hstack([(inverse + inverse.T) / 2, covariances])),
            np.vecdot(targets.T, covariances[:rank].T),
        )
