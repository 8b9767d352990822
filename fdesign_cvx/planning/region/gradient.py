"""Moving all the runs at once along the gradient, which finds the settings between the levels of a menu."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats, Indices, blocks
from ...errors import InputError
from .budget import Budget
from .objective import Objective
from .space import Space

DIFFERENCE = 1e-6  # of a range; wide enough for features that are finite differences themselves
PENALTIES = 10.0, 40.0, 200.0, 1000.0  # of the augmented Lagrangian, round by round
CLEARANCE = 1e-7  # of a margin's spread, so that runs end on the allowed side of an edge
CELLS_AT_ONCE = 1 << 21
MEMORY = 20  # of L-BFGS-B


@dataclass(eq=False)
class Gradient:
    """L-BFGS-B on the ranges, as shares of their widths. Steps are ignored, and a whole plot moves as one."""

    space: Space
    objective: Objective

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

    @property
    def step_seconds(self) -> float:
        """Roughly what one evaluation costs, from the sizes alone."""
        rank = self.objective.rank
        cells = self.space.layout.runs * rank
        products = rank**2 * (self.space.layout.total + rank + self.objective.weighting.shape[1])
        calls = 1e-4 + 2e-5 * len(self.space.region.names) if self.space.is_formula else 3e-3
        return calls + 1e-8 * cells * len(self._factors) + 1.5e-10 * products

    def descend(self, settings: Floats, powers: Sequence[float], steps: int, budget: Budget) -> Floats:
        """Return better settings, after so many steps for each of the ``powers`` that smooth a maximum."""
        from scipy.optimize import minimize

        region = self.space.region
        low = region.low[self._factors]
        high = region.high[self._factors]
        moves = self._variables >= 0
        shares = np.empty(self.size)
        shares[self._variables[moves]] = ((settings[:, self._factors] - low) / (high - low))[moves]
        multipliers = np.zeros_like(self._margins(settings))

        def placed(shares: Floats) -> Floats:
            at = shares[self._variables]
            moved = settings.copy()
            moved[:, self._factors] = np.where(moves, (1 - at) * low + at * high, settings[:, self._factors])
            return moved

        def loss_and_gradient(shares: Floats, power: float, penalty: float) -> tuple[float, Floats]:
            budget.spend(self.step_seconds)
            loss, slopes = self._loss_and_slopes(placed(shares), power, multipliers, penalty)
            return loss, np.bincount(self._variables[moves], slopes[moves], self.size).astype(float)

        def heed_clock(_: Floats) -> None:
            if budget.clock.expired:
                raise StopIteration

        rounds = max(len(powers), len(PENALTIES) if multipliers.size else 1)
        options = {"maxfun": steps, "maxiter": steps, "ftol": 1e-11, "gtol": 1e-7, "maxcor": MEMORY}
        for stage in range(rounds):
            power = powers[min(stage, len(powers) - 1)]
            penalty = PENALTIES[min(stage, len(PENALTIES) - 1)]
            try:
                shares = minimize(
                    loss_and_gradient,
                    shares,
                    (power, penalty),
                    method="L-BFGS-B",
                    jac=True,
                    bounds=[(0, 1)] * self.size,
                    callback=heed_clock,
                    options=options,
                ).x
            except InputError:  # the model has no value just outside the region
                break
            multipliers = np.maximum(multipliers - penalty * self._margins(placed(shares)), 0)
            if budget.clock.expired:
                break
        return placed(shares)

    def _loss_and_slopes(
        self, settings: Floats, power: float, multipliers: Floats, penalty: float
    ) -> tuple[float, Floats]:
        """Return the augmented Lagrangian, and its slope in each run's share of each range."""
        region = self.space.region
        rows = self.space.features(settings)
        loss, by_rows = self.objective.smooth_loss(rows, power)
        margins = self._margins(settings)
        forces = np.maximum(multipliers - penalty * margins, 0)
        slopes = np.empty(self._variables.shape)
        for part in blocks(len(self._factors), rows.size, CELLS_AT_ONCE):
            factors = self._factors[part]
            widths = (region.high - region.low)[factors, None]
            is_high = settings.T[factors] > region.low[factors, None] + widths / 2
            differences = np.where(is_high, -DIFFERENCE, DIFFERENCE)
            shifted = np.tile(settings, (len(factors), 1, 1))
            shifted[np.arange(len(factors)), :, factors] += differences * widths
            shifted = shifted.reshape(-1, settings.shape[1])
            changes = np.vecdot(self.space.features(shifted).reshape(-1, *rows.shape) - rows, by_rows)
            if forces.any():
                changes -= np.vecdot(self._margins(shifted).reshape(-1, *margins.shape) - margins, forces)
            slopes[:, part] = (changes / differences).T
        return loss + np.vdot(forces, forces) / (2 * penalty), slopes

    def _margins(self, settings: Floats) -> Floats:
        """Return a column for each constraint, which is >= 0 where it holds and has a spread of about 1."""
        region = self.space.region
        columns = [np.empty((len(settings), 0))]
        if self._spreads is not None and (margins := region.margins(settings)) is not None:
            columns.append(margins / self._spreads - CLEARANCE)
        if region.blend is not None:
            excess = settings[:, region.blend.positions].sum(axis=1, keepdims=True) - 1
            excess /= (region.blend.high - region.blend.low).max()
            columns += [excess, -excess]
        return np.hstack(columns)

    @cached_property
    def _spreads(self) -> Floats | None:
        region = self.space.region
        if region.condition is None or (margins := region.margins(region.representatives())) is None:
            return None
        return np.where(np.ptp(margins, axis=0) > 0, np.ptp(margins, axis=0), 1)
