"""Least squares over a model's parameters, and the envelope of the members that fit nearly as well."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import chdtri

from ..arrays import Floats, Indices, blocks, smallest, spaced
from ..classes.parametric import ParametricClass
from ..classes.parametric.descent import Local, descend
from ..classes.parametric.members import Members
from ..results.band import Band
from .observations import FIXED_POINTS, Observations

SIMULATIONS = 400
RIVALS = 8  # starts that climb to each extreme
BARRIERS = (1e-1, 5e-3, 2e-4)  # each stops short of an extreme by about this share of the band's half-width
SEARCHED = 20_000  # the most targets, times measured points, whose extremes get searches of their own
CHANCE_CELLS = 500_000  # values of the model that are spent on random members
#: From members, and the numbers of their searches, to a quantity and its derivatives by place.
Gauge = Callable[[Floats, Indices], tuple[Floats, Floats]]


class Region:
    """The members whose misfit is at most ``level``: a likelihood-ratio confidence region.

    Attributes
    ----------
    best, inside
        The least-squares fit, and members from all over the region.
    """

    def __init__(self, space: Members, data: Observations) -> None:
        self.space, self.data = space, data
        fits, misfits = self._fit(space.sample, data.means, 20)
        leaders, least = self._fit(fits[smallest(misfits, 16)], data.means, 300)
        self.best = leaders[least.argmin()]
        data.require_explained(least.min(), advice="Widen the ranges, add a rival model, or check the noise.")
        self.excess = self._excess(np.vstack([space.sample, fits]))
        self.level = least.min() + self.excess
        entrants, misfits = self._fit(space.sample, data.means, 40, enough=self.level - self.excess / 10)
        self.inside = np.vstack([leaders[least < self.level], entrants[misfits < self.level], self._by_chance()])

    def push(self, members: Floats, gauge: Gauge) -> Floats:
        """Move each member as far up its gauge as the region allows, by a barrier method."""
        kinds, places, spans = members[:, :1], members[:, 1:], np.zeros(len(members))

        def objective(barrier: float, places: Floats, rows: Indices) -> Local:
            moved = np.hstack([kinds[rows], places])
            (height, slope), (misfit, pull, curvature) = gauge(moved, rows), self._misfit(moved, self.data.means)
            # The unit ball of this metric is roughly the region, which at the start gives each gauge its scale.
            metric = curvature / (2 * self.excess) + _identities(places)
            if not spans[rows].all():
                widths = np.sqrt(np.vecdot(slope, np.linalg.solve(metric, slope[..., None])[..., 0]))
                spans[rows] = np.where(widths > 0, widths, 1)
            room = np.maximum(self.level - misfit, 0)
            pull /= room[:, None]
            curvature = curvature / room[:, None, None] + pull[:, None] * pull[..., None]
            cost, gradient = -height / spans[rows] - barrier * np.log(room), barrier * pull - slope / spans[rows, None]
            return Local(cost, gradient, barrier * curvature, metric)

        for barrier in BARRIERS:
            places = descend(partial(objective, barrier), places, 30, len(self.data.means), barrier / 100)[0]
        return np.hstack([kinds, places])

    def _by_chance(self) -> Floats:
        """Return the most extreme of many random members that lie in the region, since descents miss its thin parts."""
        space, rng = self.space, np.random.default_rng(self.data.seed)
        members = space.sample.repeat(
            int(np.clip(CHANCE_CELLS // len(space.sample) // len(self.data.means), 1, 100)), 0
        )
        members[:, 1:] = rng.uniform(-0.1, 1.1, members[:, 1:].shape).clip(0, 1)  # the faces get a share
        misfits = np.square(self.data.residuals(space.values(members, self.data.positions))).sum(axis=1)
        members = np.vstack([self.best, members[misfits < self.level][: CHANCE_CELLS // min(space.size, 200)]])
        values = space.values(members, spaced(space.size, 200))
        return members[np.union1d(values.argmin(axis=0), values.argmax(axis=0))]

    def _excess(self, candidates: Floats) -> float:
        """Return by how much the truth's misfit may exceed the least.

        Wilks's chi-squared quantile is exact for a linear model. Where a model can bend to fit noise better than
        that, the quantile over experiments simulated from the fit is larger, and is used instead.
        """
        data, space = self.data, self.space
        noise = np.random.default_rng(data.seed).standard_normal((SIMULATIONS, len(data.means)))
        fitted = replace(data, means=space.values(self.best[None], data.positions)[0])
        candidates = np.vstack([self.best, candidates])
        offsets = fitted.residuals(space.values(candidates, data.positions)).clip(-1e100, 1e100)
        nearest = (np.vecdot(offsets, offsets) - 2 * noise @ offsets.T).argmin(axis=1)
        least = self._fit(candidates[nearest], fitted.means + noise * data.noise / np.sqrt(data.counts), 10)[1]
        simulated = np.quantile(np.vecdot(noise, noise) - least, 1 - data.delta)
        return max(simulated, chdtri(min(space.dimension, len(data.means)), data.delta))

    def _fit(self, members: Floats, means: Floats, steps: int, enough: float = 0.0) -> tuple[Floats, Floats]:
        """Fit each member to ``means``, or to its own row of them, until its misfit is small ``enough``."""
        kinds, means = members[:, :1], np.broadcast_to(means, (len(members), means.shape[-1]))

        def objective(places: Floats, rows: Indices) -> Local:
            misfit, pull, curvature = self._misfit(np.hstack([kinds[rows], places]), means[rows])
            share = ((misfit > enough) / (1 + misfit))[:, None]
            return Local(np.log1p(misfit), pull * share, curvature * share[..., None], _identities(places))

        places, costs = descend(objective, members[:, 1:], steps, means.shape[1])
        return np.hstack([kinds, places]), np.expm1(costs)

    def _misfit(self, members: Floats, means: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the misfits, with their gradients and Gauss-Newton curvatures."""
        values, slopes = self.space.slopes(members, self.data.positions)
        residuals = replace(self.data, means=means).residuals(values)
        slopes *= np.sqrt(self.data.counts) / self.data.noise
        return np.vecdot(residuals, residuals), 2 * np.vecdot(slopes, residuals[:, None]), 2 * slopes @ slopes.mT


def _identities(places: Floats) -> Floats:
    return np.tile(np.eye(places.shape[1]), (len(places), 1, 1))


def band(functions: ParametricClass, data: Observations) -> Band:
    space, region = functions.space, Region(functions.space, data)
    members = np.vstack([region.inside, _outermost(region)])
    # The region may have several lobes, so some targets try rival starts before all try the best that was found.
    count = int(np.clip(SEARCHED // len(data.means), 64, 1000))
    groups = [members[k::RIVALS] for k in range(min(RIVALS, len(members)))]
    members = np.vstack([members, _extremes(region, groups, spaced(space.size, min(count // 3, 100)))])
    members = np.vstack([members, _extremes(region, [members], spaced(space.size, count))])
    estimate = space.values(region.best[None])[0]
    lower, upper = estimate.copy(), estimate.copy()
    for block in blocks(len(members), space.size, 1 << 18):
        values = space.values(members[block])
        lower, upper = np.minimum(lower, values.min(axis=0)), np.maximum(upper, values.max(axis=0))
    margin = BARRIERS[-1] * (upper - lower) + 8 * space.resolution * np.abs(estimate)
    number, *parameters = space.to_parameters(region.best[None])[0]
    family = functions.families[int(number)]
    assumes = f"the truth is a member of the class, and the noise is independent and Gaussian{FIXED_POINTS}"
    return data.band(
        functions,
        estimate,
        lower - margin,
        upper + margin,
        method="profile likelihood",
        assumes=assumes,
        fit=({"model": family.name} if family.name else {}) | family.named(np.array(parameters)),
        certified=False,
    )


def narrow(functions: ParametricClass, data: Observations) -> ParametricClass:
    """Shrink each model's ranges to the box around its part of the region, and drop the models that have none."""
    members, rivals = _outermost(Region(functions.space, data)), {}
    for number, family in enumerate(functions.families):
        if len(places := members[members[:, 0] == number, 1:]):
            margin = 0.01 * np.ptp(places, axis=0) + 1e-9
            corners = family.parameters(np.array([places.min(axis=0) - margin, places.max(axis=0) + margin]))
            rivals[family.name] = family.model, dict(zip(family.ranges, corners.T)) | family.fixed
    return ParametricClass.from_rivals(rivals, functions.domain, draws=functions.draws, seed=data.seed)


def _extremes(region: Region, groups: list[Floats], targets: Indices) -> Floats:
    """Return high and low members of the region at each target, climbing from the best of each group of members."""
    values = [region.space.values(group, targets) for group in groups]
    starts = np.vstack([group[np.r_[rows.argmax(axis=0), rows.argmin(axis=0)]] for group, rows in zip(groups, values)])
    signs, columns = np.repeat([1, -1] * len(groups), len(targets)), np.tile(targets, 2 * len(groups))[:, None]

    def gauge(members: Floats, rows: Indices) -> tuple[Floats, Floats]:
        heights, slopes = region.space.slopes(members, columns[rows])
        return heights[:, 0] * signs[rows], slopes[..., 0] * signs[rows, None]

    return region.push(starts, gauge)


def _outermost(region: Region) -> Floats:
    """Return members of the region with the largest and the least value of each parameter of each model."""
    axes = np.vstack([np.eye(region.space.dimension), -np.eye(region.space.dimension)])
    groups = (region.inside[region.inside[:, 0] == number] for number in np.unique(region.inside[:, 0]))
    starts = np.vstack([group[np.argsort(-group[:, 1:] @ axes.T, axis=0)[:4].ravel()] for group in groups])
    slopes = np.resize(axes, (len(starts), len(axes.T)))
    return region.push(starts, lambda members, rows: (np.vecdot(members[:, 1:], slopes[rows]), slopes[rows]))
