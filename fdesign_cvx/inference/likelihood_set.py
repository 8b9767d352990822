"""The members of a `ParametricClass` that fit nearly as well as the best: a likelihood-ratio confidence set."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Floats, Indices, Mask, spaced
from ..classes.model import require_possible
from ..classes.parametric.descent import Local, descend
from ..classes.parametric.family import snapped
from ..classes.parametric.members import Members
from .fitting import best_fit, fit, metric_at, misfit_of
from .observations import HUGE, Observations
from .widths import scheffe_radius, simultaneous_radius

SIMULATIONS = 400  # of the experiment, to calibrate the level
SIMULATED_STEPS = 10  # of each simulation's fit, which starts from the nearest of many members
ENTERING_STEPS = 40
PUSHING_STEPS = 30
BARRIERS = (1e-1, 5e-3, 2e-4)  # each stops short of an extreme by about this share of the band's half-width
HALVINGS = 16  # of the way from a member to a limit of its range
CHANCE_CELLS = 500_000  # values of the model that are spent on random members
CHANCE_TARGETS = 200  # at which the most extreme of them are kept
NEGLIGIBLE = 0.5  # of a standard error, for the largest error of an interpolant
CHECKED = 64  # members whose means are held to the noise's limits; any others beyond them just never fit
FACE_SHARE = 0.1  # of their coordinates lie on each face of the cube
#: From members, and the numbers of their searches, to a quantity and its derivatives by place.
Gauge = Callable[[Floats, Indices], tuple[Floats, Floats]]


class LikelihoodSet:
    """The members whose misfit is at most ``level``, which is ``excess`` above the least.

    The set holds the true parameters with probability ``1 - delta``. If it is only ``for_targets``, it need only hold
    their true values at each target; for one quantity of interest that gives the usual profile-likelihood interval.

    Attributes
    ----------
    data
        The observations, with their noise if that had to be estimated.
    best, inside
        The best fit, and members from all over the set.
    """

    def __init__(self, space: Members, data: Observations, *, for_targets: bool = False) -> None:
        space = _accurate_enough(space, data)
        starts = np.vstack([space.sample, space.net]) if space.is_rough else space.sample
        _require_possible(space, data, space.sample[:CHECKED])
        found = best_fit(space, data, starts)
        self.space = space
        self.data = found.data
        self.best = found.member
        self.excess = self._excess(np.vstack([starts, found.others]), for_targets=for_targets)
        self.level = self._misfits(self.best[None])[0] + self.excess
        entrants = fit(space, self.data, starts, ENTERING_STEPS, enough=self.level - self.excess / 10)[0]
        members = np.vstack([found.leaders, entrants])
        self.inside = np.vstack([members[self.contains(members)], self._by_chance()])

    def contains(self, members: Floats) -> Mask:
        return self._misfits(members) < self.level

    def push(self, members: Floats, gauge: Gauge) -> Floats:
        """Move each member as far up its gauge as the set allows, by a barrier method."""
        kinds = members[:, :1]
        places = members[:, 1:]
        spans = np.zeros(len(members))

        def objective(barrier: float, places: Floats, rows: Indices) -> Local:
            moved = np.hstack([kinds[rows], places])
            height, slope = gauge(moved, rows)
            misfit = misfit_of(self.space, self.data, moved)
            # The unit ball of this metric is roughly the set, which at the start gives each gauge its scale.
            metric = misfit.curvature / (2 * self.excess) + metric_at(self.space, moved)
            if not spans[rows].all():
                widths = np.sqrt(np.vecdot(slope, np.linalg.solve(metric, slope[..., None])[..., 0]))
                spans[rows] = np.where(widths > 0, widths, 1)
            room = np.maximum(self.level - misfit.value, 0)
            pull = misfit.gradient / room[:, None]
            curvature = misfit.curvature / room[:, None, None] + pull[:, None] * pull[..., None]
            cost = -height / spans[rows] - barrier * np.log(room)
            return Local(cost, barrier * pull - slope / spans[rows, None], barrier * curvature, metric)

        for barrier in BARRIERS:
            width = len(self.data.means)
            places = descend(partial(objective, barrier), places, PUSHING_STEPS, width, barrier / 100)[0]
        return np.hstack([kinds, places])

    def slide(self, members: Floats, axes: Floats) -> Floats:
        """Move each member along its axis to the edge of the set, by bisection, which a jump does not hinder."""
        inside = members.copy()
        outside = np.hstack([members[:, :1], (members[:, 1:] + axes).clip(0, 1)])
        trial = outside.copy()
        for _ in range(HALVINGS):
            is_inside = self.contains(trial)
            inside[is_inside] = trial[is_inside]
            outside[~is_inside] = trial[~is_inside]
            trial = (inside + outside) / 2
        return inside

    def _misfits(self, members: Floats) -> Floats:
        return self.data.misfits(self.space.values(members, self.data.positions))

    def _by_chance(self) -> Floats:
        """Return the most extreme of many random members that lie in the set, since descents miss its thin parts."""
        space = self.space
        copies = int(np.clip(CHANCE_CELLS // len(space.sample) // len(self.data.means), 1, 100))
        members = space.sample.repeat(copies, axis=0)
        rng = np.random.default_rng(self.data.seed)
        members[:, 1:] = rng.uniform(-FACE_SHARE, 1 + FACE_SHARE, members[:, 1:].shape).clip(0, 1)
        targets = space.targets[spaced(len(space.targets), CHANCE_TARGETS)]
        members = np.vstack([self.best, members[self.contains(members)][: CHANCE_CELLS // len(targets)]])
        values = np.hstack([space.values(members, targets), members[:, 1:]])
        return members[np.union1d(values.argmin(axis=0), values.argmax(axis=0))]

    def _excess(self, candidates: Floats, *, for_targets: bool) -> float:
        """Return by how much the truth's misfit may exceed the least.

        Scheffé's quantile is exact for a linear model. Where a model can bend to fit noise better than that,
        experiments that are simulated from the fit show it, and the quantile grows in proportion. A few targets
        of a smooth model need less, but none of that growth is spared.
        """
        data = self.data
        space = self.space
        truth = space.values(self.best[None], data.positions)[0]
        means = data.simulated(np.tile(truth, (SIMULATIONS, 1)), np.random.default_rng(data.seed))
        simulated = replace(data, means=means)

        candidates = np.vstack([self.best, candidates])
        factors = data.inverse_errors(truth)
        with np.errstate(over="ignore"):
            offsets = ((space.values(candidates, data.positions) - truth) * factors).clip(-HUGE, HUGE)
        nearest = (np.vecdot(offsets, offsets) - 2 * ((means - truth) * factors) @ offsets.T).argmin(axis=1)
        least = fit(space, simulated, candidates[nearest], SIMULATED_STEPS)[1]
        quantile = np.quantile(np.maximum(simulated.misfits(truth) - least, 0), 1 - data.delta)

        dimensions = min(space.dimension, len(data.means))
        bending = max(1.0, quantile / scheffe_radius(dimensions, data.delta, np.inf) ** 2)
        whole = scheffe_radius(dimensions, data.delta, data.freedom) ** 2
        if not for_targets or len(space.jumps):
            return bending * whole
        return (bending - 1) * whole + simultaneous_radius(
            len(space.targets), dimensions, data.delta, data.freedom
        ) ** 2


def _accurate_enough(space: Members, data: Observations) -> Members:
    """Do without the interpolants of a costly model if the observations are precise enough to show their errors."""
    error = max((interpolant.error for interpolant in space.interpolants.values()), default=0) * space.units[0]
    if not data.freedom or error <= NEGLIGIBLE * data.errors(data.means).min():
        return space
    exact = copy(space)
    exact.interpolants = {}
    return exact


def _require_possible(space: Members, data: Observations, members: Floats) -> None:
    """Raise if the noise rules out some member's mean where it was measured, naming the point and the parameters."""
    if not data.noise.depends_on_mean:
        return
    values = snapped(space.values(members, data.positions, exact=True), data.noise)
    row = int(data.noise.can_be_mean(values).all(axis=1).argmin())
    number, *parameters = space.to_parameters(members[row, None])[0]
    family = space.families[int(number)]
    require_possible(
        data.noise, values[row], family.curve.columns.take(data.positions), family.named(np.array(parameters))
    )
