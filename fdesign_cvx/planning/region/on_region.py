"""Planning on a region: which search suits which problem."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...arrays import Floats
from ...clock import Clock
from ...errors import Interrupted
from ...results import Design
from ...results.plan import Plan
from ...solvers.bounds import BestBounds
from ...solvers.region import solve_on_region
from .layout import Layout
from .pools import Pools
from .problem import RegionProblem
from .request import FEW_SETTINGS, MOST_RUNS, POOLED_TERMS, Request, linear_class
from .result import WEIGHTS_TOL, region_plan

if TYPE_CHECKING:
    from .search import RegionSearch

SEARCH_SHARE = 0.92  # of a time limit; the rest is for scoring the plan, and for its own bound
LEAST_SEARCH_SHARE = 0.5
SCORING_SECONDS = 0.05  # for each factor, roughly what it takes to find a plan's largest variance
BOUND_SHARE = 0.15  # of that, for the optimal weights when they serve only as a bound
START_SHARE = 0.4  # for each kind of start that pools have
BOUND_SECONDS = 3.0  # a shorter time limit is all spent on the plan
BOUND_TERMS = 21  # with more, the optimal weights cost more than the plan; a rougher bound then serves
ROUGH_WEIGHTS_TOL = 1e-2  # where V takes a search for members and for targets; a plan is seldom that near the bound
FEW_FACTORS = 2  # for a model with no more, pools are as good and need no compiler


def plan_on_region(request: Request, support_limits: dict[str, Any]) -> Plan:
    """Return the best plan that is found. ``support_limits`` are the options of `plan` that count runs at a point."""
    problem = RegionProblem(request)
    clock = _search_clock(problem)
    planner = RegionPlanner(problem, support_limits, clock)
    try:
        planner.run()
    except KeyboardInterrupt:
        if (settings := planner.best()) is None:
            raise
        raise Interrupted(region_plan(problem, settings, planner.weights, is_cut_short=True)) from None
    settings = planner.best()
    assert settings is not None
    return region_plan(problem, settings, planner.weights, is_cut_short=clock.expired)


def _search_clock(problem: RegionProblem) -> Clock:
    """Keep back time for the bound, and for the search of the region without which a maximum has no value."""
    clock = problem.request.clock
    left = clock.left
    share = SEARCH_SHARE if left > BOUND_SECONDS else 1.0
    if problem.listing.picks_targets and left > 0:
        share = min(share, max(1 - SCORING_SECONDS * len(problem.region.names) / left, LEAST_SEARCH_SHARE))
    return clock.share(share)


@dataclass(eq=False)
class RegionPlanner:
    """A linear class has its runs moved one by one. Any other is planned on pools, and so are limits on the support."""

    problem: RegionProblem
    support_limits: dict[str, Any]
    clock: Clock
    weights: Design | None = None
    _search: "RegionSearch | Pools | None" = None

    def best(self) -> Floats | None:
        """Return the settings of the new runs in the best plan so far."""
        return None if self._search is None else self._search.neat_best()

    def run(self) -> None:
        problem = self.problem
        request = problem.request
        if self._needs_pools():
            self._run_pools()
            return
        request.require_movable()
        request.require_enough_runs(problem.objective, problem.rows(problem.space.centres))
        if request.layout.hard_to_change:
            request.require_enough_plots(problem.objective, problem.rows(problem.space.whole_plots()))
        if problem.objective.rank <= BOUND_TERMS and request.clock.left > BOUND_SECONDS:
            self._find_weights(BOUND_SHARE)
        self._search = self._region_search(request.layout)
        self._search.run(self.clock)

    def _needs_pools(self) -> bool:
        problem = self.problem
        request = problem.request
        if request.layout.is_blocked:
            return False
        if self.support_limits or not problem.is_linear:
            return True
        if linear_class(request.problem).features.shape[1] > POOLED_TERMS:
            return False
        if not request.is_small_enough:
            return True
        is_short_list = bool(problem.space.has_steps.all()) and problem.region.count <= FEW_SETTINGS
        return (
            not problem.objective.needs_every_parameter  # the best plan may be singular, which no gradient reaches
            or (not problem.space.is_formula and len(problem.region.names) <= FEW_FACTORS)
            or (is_short_list and not problem.objective.is_smooth)
        )

    def _run_pools(self) -> None:
        problem = self.problem
        pools = Pools(problem, self.support_limits, self.clock)
        start = None
        if (layout := self._distinct_runs()) is not None:
            search = self._region_search(layout)
            search.run(self.clock.share(START_SHARE))
            start = search.neat_best()
        self._search = pools
        if start is None or problem.objective.rank <= BOUND_TERMS:
            self._find_weights(START_SHARE)
        pools.run(self.weights, start)

    def _distinct_runs(self) -> Layout | None:
        """Return the layout with a run for each point that the limits allow, if moving those gives a useful start."""
        request = self.problem.request
        layout = request.layout
        if not (self.problem.space.is_formula and request.is_small_enough):
            return None
        free = (layout.runs - layout.center) // self._limit("min_per_point", 1)
        free = min(free, self._limit("max_points", MOST_RUNS))
        objective = self.problem.objective
        if not (free and objective.needs_every_parameter and objective.rank <= free + len(layout.earlier)):
            return None
        return replace(layout, sizes=np.array([free + layout.center]))

    def _limit(self, name: str, default: int) -> int:
        return int(self.support_limits.get(name, default))

    def _region_search(self, layout: Layout) -> "RegionSearch":
        from .search import RegionSearch

        problem = self.problem
        harder_targets = problem.harder_targets if problem.listing.picks_targets else None
        space = replace(problem.space, layout=layout)
        return RegionSearch(space, replace(problem.objective, layout=layout), problem.request.rng, harder_targets)

    def _find_weights(self, share: float) -> None:
        request = self.problem.request
        tol = ROUGH_WEIGHTS_TOL if self.problem.listing.picks_targets and not self.problem.is_linear else WEIGHTS_TOL
        try:
            self.weights = solve_on_region(BestBounds(request.problem, tol=tol, clock=self.clock.share(share)))
        except Interrupted:
            raise KeyboardInterrupt from None  # weights are no plan
