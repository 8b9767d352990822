"""Moving all the runs at once along the gradient, which finds the settings between the levels of a menu."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ...arrays import Floats, Indices, blocks
from ...errors import InputError
from .budget import Budget
from .objective import Objective
from .quasi_newton import minimise
from .space import Space

DIFFERENCE = 1e-6  # of a range; wide enough for features that are finite differences themselves
PENALTIES = 10.0, 40.0, 200.0, 1000.0  # of the augmented Lagrangian, round by round
NEAR_PENALTIES = 200.0, 1000.0, 1000.0
JITTER = 0.5  # of a range, over the power: runs that a lower power has joined share one slope, and would never part
CLEARANCE = 1e-7  # of a margin's spread, so that runs end on the allowed side of an edge
UNDEFINED = 1e30  # the loss of a plan on which the model has no value
CELLS_AT_ONCE = 1 << 21
STACK_SECONDS = 2e-3  # of one evaluation; a larger stack would save nothing more on calls, and leave the cache


@dataclass(eq=False)
class Gradient:
    """L-BFGS on the ranges, as shares of their widths. Steps are ignored, and a whole plot moves as one."""

    space: Space
    objective: Objective
    rng: np.random.Generator

    @cached_property
    def _factors(self) -> Indices:
        """The ranges that can move: not those of a condition whose edge is not known as a formula."""
        region = self.space.region
        movable = self.space.is_range.copy()
        if region.condition is not None and region.margins(region.centre[None]) is None:
            movable &= ~np.isin(region.names, region.condition.names)
            if region.blend is not None and not movable[region.blend.positions].all():
                movable[region.blend.positions] = False
        return np.flatnonzero(movable)

    @cached_property
    def _variables(self) -> Indices:
        """The variable behind each run's setting of each factor; -1 if it is held at the centre."""
        layout = self.space.layout
        is_hard = self.space.is_hard[self._factors]
        leaders = np.where(is_hard, layout.leaders[:, None], np.arange(layout.runs)[:, None])
        cells = np.where(layout.at_centre[leaders], -1, leaders * len(is_hard) + np.arange(len(is_hard)))
        return np.unique(np.append(cells, -1), return_inverse=True)[1][:-1].reshape(cells.shape) - 1

    @property
    def size(self) -> int:
        """How many variables there are."""
        return int(self._variables.max(initial=-1)) + 1

    @property
    def moves_every_range(self) -> bool:
        return len(self._factors) == self.space.is_range.sum()

    def step_seconds(self, plans: int) -> float:
        """Roughly what one evaluation of so many plans costs, from the sizes alone."""
        calls = 3e-4 + 2e-5 * len(self.space.region.names) if self.space.is_formula else 2e-3
        return calls + plans * self._plan_seconds

    @property
    def _plan_seconds(self) -> float:
        rank = self.objective.rank
        targets = self.objective.weighting.shape[1]
        cells = self.space.layout.runs * rank * len(self._factors) + 2 * targets
        return 2e-5 + 1e-8 * cells + 1.5e-10 * rank**2 * (self.space.layout.total + rank + targets)

    @property
    def most_plans(self) -> int:
        """How many are worth a descent together."""
        return max(1, int(STACK_SECONDS / self._plan_seconds))

    def descend(
        self, plans: Floats, powers: Sequence[float], steps: int, budget: Budget, *, is_near: bool = False
    ) -> Floats:
        """Return a stack of better plans, after so many steps for each of the ``powers`` that smooth a maximum.

        If each plan ``is_near`` its optimum, it is not let far outside the region, from where it might not come back.
        """
        region = self.space.region
        low = region.low[self._factors]
        high = region.high[self._factors]
        moves = self._variables >= 0
        variables = self._variables[moves]
        shares: Floats = np.empty((len(plans), self.size))
        shares[:, variables] = ((plans[..., self._factors] - low) / (high - low))[:, moves]
        multipliers = np.zeros_like(self._margins(plans))

        def placed(shares: Floats, which: Indices | slice = slice(None)) -> Floats:
            at = shares[:, self._variables]
            moved = plans[which].copy()
            moved[..., self._factors] = np.where(moves, (1 - at) * low + at * high, moved[..., self._factors])
            return moved

        def loss_and_gradient(power: float, penalty: float, shares: Floats, which: Indices) -> tuple[Floats, Floats]:
            budget.spend(self.step_seconds(len(which)))
            losses, slopes = self._losses_where_defined(placed(shares, which), power, multipliers[which], penalty)
            cells = variables + self.size * np.arange(len(which))[:, None]
            gradients = np.bincount(cells.ravel(), slopes[:, moves].ravel(), shares.size)
            return losses, gradients.astype(float).reshape(shares.shape)

        penalties = NEAR_PENALTIES if is_near else PENALTIES
        for stage in range(max(len(powers), len(penalties) if multipliers.size else 1)):
            power = powers[min(stage, len(powers) - 1)]
            penalty = penalties[min(stage, len(penalties) - 1)]
            loss = partial(loss_and_gradient, power, penalty)
            if stage < len(powers) and not (is_near or self.objective.is_smooth):
                shaken = (shares + self.rng.uniform(-JITTER, JITTER, shares.shape) / power).clip(0, 1)
                shares = np.where(loss(shaken, np.arange(len(plans)))[0][:, None] < UNDEFINED, shaken, shares)
            shares = minimise(loss, shares, steps, budget.clock)
            multipliers = np.maximum(multipliers - penalty * self._margins(placed(shares)), 0)
            if budget.clock.expired:
                break
        return placed(shares)

    def _losses_where_defined(
        self, plans: Floats, power: float, multipliers: Floats, penalty: float
    ) -> tuple[Floats, Floats]:
        """A model may have no value just outside the region. A plan that strays there has a huge loss, and no slope."""
        try:
            return self._losses_and_slopes(plans, power, multipliers, penalty)
        except InputError:
            if len(plans) == 1:
                return np.full(1, UNDEFINED), np.zeros((1, *self._variables.shape))
        parts = (
            self._losses_where_defined(plans[half], power, multipliers[half], penalty)
            for half in (slice(len(plans) // 2), slice(len(plans) // 2, None))
        )
        losses, slopes = map(np.concatenate, zip(*parts))
        return losses, slopes

    def _losses_and_slopes(
        self, plans: Floats, power: float, multipliers: Floats, penalty: float
    ) -> tuple[Floats, Floats]:
        """Return each plan's augmented Lagrangian, and its slope in each run's share of each range."""
        region = self.space.region
        rows = self._features(plans)
        losses, by_rows = self.objective.smooth_loss(rows, power)
        margins = self._margins(plans)
        forces = np.maximum(multipliers - penalty * margins, 0)
        slopes = np.empty((len(self._factors), *plans.shape[:2]))
        for part in blocks(len(self._factors), rows.size, CELLS_AT_ONCE):
            factors = self._factors[part]
            is_high = np.moveaxis(plans > (region.low + region.high) / 2, -1, 0)[factors]
            differences = np.where(is_high, -DIFFERENCE, DIFFERENCE)
            shifted = plans[None].repeat(len(factors), axis=0)
            widths = (region.high - region.low)[factors, None, None]
            shifted[np.arange(len(factors)), ..., factors] += differences * widths
            changes = np.vecdot(self._features(shifted) - rows, by_rows)
            if forces.any():
                changes -= np.vecdot(self._margins(shifted) - margins, forces)
            slopes[part] = changes / differences
        return losses + np.square(forces).sum(axis=(1, 2)) / (2 * penalty), slopes.transpose(1, 2, 0)

    def _features(self, plans: Floats) -> Floats:
        return self.space.features(plans.reshape(-1, plans.shape[-1])).reshape(*plans.shape[:-1], -1)

    def _margins(self, plans: Floats) -> Floats:
        """Return a column for each constraint, which is >= 0 where it holds and has a spread of about 1."""
        region = self.space.region
        settings = plans.reshape(-1, plans.shape[-1])
        columns = [np.empty((len(settings), 0))]
        if self._spreads is not None and (margins := region.margins(settings)) is not None:
            columns.append(margins / self._spreads - CLEARANCE)
        if region.blend is not None:
            excess = settings[:, region.blend.positions].sum(axis=1, keepdims=True) - 1
            excess /= (region.blend.high - region.blend.low).max()
            columns += [excess, -excess]
        table = np.hstack(columns)
        return table.reshape(*plans.shape[:-1], table.shape[1])

    @cached_property
    def _spreads(self) -> Floats | None:
        region = self.space.region
        if region.condition is None or (margins := region.margins(region.representatives())) is None:
            return None
        return np.where(np.ptp(margins, axis=0) > 0, np.ptp(margins, axis=0), 1)
