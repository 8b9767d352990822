"""Planning on a region for any class: on a short list, then again on the plan's points and their neighbours."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Floats, Indices, spread_sample
from ...clock import Clock
from ...domain import Domain
from ...errors import Interrupted
from ...results import Design
from ...results.plan import Plan
from ..checked_limits import count_limits
from ..limits import CountLimits
from ..listed import plan_on_list
from .layout import Layout
from .problem import RegionProblem
from .request import FEW_SETTINGS

RADII = 0.05, 0.01, 0.002  # of each range, round by round; each is twice the last one's resolution
SPARE_ROUNDS = 3  # while a plan leans on a gap between the listed targets,
MISLED = 1.01  # which shows as this factor between its V on the region and on the list
SPREAD = 60  # points from all over the region in the first list
DIGITS = 3


@dataclass(eq=False)
class Pools:
    """The search, with the ``settings`` of the new runs in the best plan so far."""

    problem: RegionProblem
    support_limits: dict[str, Any]
    clock: Clock
    settings: Floats | None = None

    def __post_init__(self) -> None:
        self.request = self.problem.request
        self.listing = self.problem.listing
        self.space = self.problem.space
        self._targets = self.listing.first_targets if self.listing.picks_targets else None
        self._was_misled = False
        self._limits(self.space.region.representatives())  # raises if they contradict each other

    def neat_best(self) -> Floats | None:
        return self.settings

    def run(self, weights: Design | None, start: Floats | None) -> None:
        """Plan on the support of the optimal ``weights``, the runs of a ``start``, and some other points."""
        region = self.space.region
        parts = [] if start is None else [start]
        if region.count <= FEW_SETTINGS:
            self._plan_on(np.vstack([*parts, region.grid(FEW_SETTINGS)]), start, 1.0)
            return
        if weights is not None:
            parts.append(self._neat(region.settings(weights.coordinates)))
        parts += [self._neat(region.around(part, RADII[0])) for part in parts]
        everywhere = region.representatives()
        parts.append(self._neat(everywhere[spread_sample(len(everywhere), SPREAD)]))
        targets = self.request.problem.functions.target_domain
        if targets.region is None and set(region.names) <= set(targets.coordinates):
            # One target is often estimated best by runs at that very point, which no neighbour can stand in for.
            wanted = region.settings(targets.coordinates)[spread_sample(len(targets), SPREAD)]
            parts.append(wanted[region.contains(wanted)])
        self._plan_on(np.vstack(parts), start, 1 / 2)
        for done, radius in enumerate(RADII + RADII[1:2] * SPARE_ROUNDS):
            if self.clock.expired or not self.space.is_range.any() or (done >= len(RADII) and not self._was_misled):
                return
            assert self.settings is not None
            used = np.unique(self.settings, axis=0)
            pool = np.vstack([used, self._neat(region.around(used, radius)), *parts[:1]])
            self._plan_on(pool, self.settings, 1 / max(len(RADII) - done, 1))

    def _neat(self, settings: Floats) -> Floats:
        unblocked = Layout(np.array([len(settings)]), np.zeros(0, np.intp))
        return replace(self.space, layout=unblocked).neat(settings, DIGITS)

    def _limits(self, pool: Floats) -> tuple[Floats, Indices, CountLimits]:
        """Return the distinct points, which of them each row of the pool is, and the limits with the centre forced."""
        request = self.request
        centres = self.space.centres
        points, point = np.unique(np.vstack([pool, centres, self.problem.made]), axis=0, return_inverse=True)
        amounts = np.append(np.ones(len(centres)), request.existing.amounts)
        forced = np.bincount(point[len(pool) :], amounts, len(points))
        runs = request.layout.runs - len(centres)
        options = self.support_limits
        limits = count_limits(
            range(len(points)),
            runs,
            forced,
            options.get("max_per_point"),
            options.get("max_points"),
            (),
            options.get("min_per_point"),
        )
        caps = np.where(self.space.region.contains(points), limits.caps, limits.required)
        return points, point[: len(pool)], replace(limits, caps=caps)

    def _plan_on(self, pool: Floats, start: Floats | None, share: float) -> None:
        request = self.request
        region = self.space.region
        free = pool[:0] if start is None else np.delete(start, slice(request.layout.center), axis=0)
        points, point, limits = self._limits(np.vstack([free, pool]))
        chosen = np.bincount(point[: len(free)], minlength=len(points))
        starts = [limits.existing + chosen * (limits.runs // len(free))] if len(free) else []
        problem = self.listing.on(Domain.within(region, points), self._targets)

        def keep(plan: Plan) -> None:
            self.settings = np.vstack([self.space.centres, points.repeat(plan.counts, axis=0)])

        try:
            plan = plan_on_list(problem, limits, self.clock.share(share), request.rng, starts)
        except Interrupted as interruption:
            keep(interruption.design)
            raise
        keep(plan)
        if self._targets is not None and not self.clock.expired:
            found = self.listing.hardest_targets(problem, plan.weights)
            self._targets = np.unique(np.vstack([self._targets, found.settings]), axis=0)
            self._was_misled = found.values[0] > plan.value * MISLED
