"""Planning on a region: choose the search that suits the problem, and report what it finds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, spread_sample
from ...classes.linear.formula import FormulaModel
from ...classes.linear.linear_class import LinearClass
from ...domain import Domain, Region
from ...errors import InputError, Interrupted, argument
from ...results import Design, Hardest, Status
from ...results.plan import Plan
from ...solvers.bounds import BestBounds
from ...solvers.evaluate import evaluate
from ...solvers.region import Listing, solve_on_region
from . import exact
from .bound import own_bound
from .layout import Layout
from .objective import Objective
from .pools import FEW_SETTINGS, Pools
from .request import MOST_RUNS, Request
from .space import Space

BOUND_TOL = 1e-3
BOUND_SHARE = 0.15  # of a time limit, for the optimal weights when they serve only as a bound
WEIGHTS_SHARE = 0.4  # and when the plan is made from them
BOUND_SECONDS = 3.0  # a shorter time limit is all spent on the plan
BOUND_TERMS = 16  # with more, the optimal weights cost more than the plan; its own gradient then gives a bound
POOLED_TERMS = 100  # up to here, more runs than can be moved one by one are rounded from the weights
FEW_FACTORS = 2  # for a model with no more, pools are as good and need no compiler
GRID_LEVELS = 101, 21, 7, 5, 3
GRID_TARGETS = 750  # the most in a grid that starts the pool of a maximum
HARDER_TARGETS = 150  # that join it at a time


def plan_on_region(request: Request, support_limits: dict[str, Any]) -> Plan:
    """Return the best plan that is found. ``support_limits`` are the options of `plan` that count runs at a point."""
    planner = RegionPlanner(request, support_limits)
    try:
        planner.search()
    except KeyboardInterrupt:
        if planner.best is None:
            raise
        raise Interrupted(planner.result(interrupted=True)) from None
    return planner.result()


@dataclass(eq=False)
class RegionPlanner:
    """A linear class has its runs moved one by one. Any other is planned on pools, and so are limits on the support."""

    request: Request
    support_limits: dict[str, Any]
    weights: Design | None = None
    _search: Any = None

    @property
    def best(self) -> Floats | None:
        """The settings of the new runs."""
        return None if self._search is None else self._search.neat_best()

    def search(self) -> None:
        request = self.request
        clock = request.clock
        if not self._needs_pools:
            request.require_movable()
            request.require_enough_runs(self._objective, self._rows(self._space.centres))
            if self._objective.rank <= BOUND_TERMS and clock.left > BOUND_SECONDS:
                self._find_weights(BOUND_SHARE)
            self._move_runs(self._space, self._objective, 1.0)
            return
        pools = Pools(request, self.listing, self._space, self.support_limits)
        start = None
        if self._is_formula and self._objective.needs_every_parameter and (layout := self._distinct_runs()):
            self._move_runs(replace(self._space, layout=layout), replace(self._objective, layout=layout), WEIGHTS_SHARE)
            start = self.best
        self._search = pools
        if start is None or self._objective.rank <= BOUND_TERMS:
            self._find_weights(WEIGHTS_SHARE)
        pools.run(self.weights, start)

    def result(self, *, interrupted: bool = False) -> Plan:
        """Return the best plan so far, on its own points, with its loss worked out afresh."""
        request = self.request
        existing = request.existing
        settings = self.best
        assert settings is not None
        made = self.region.settings(existing.functions.domain.take(existing.positions).coordinates)
        distinct, point = np.unique(np.vstack([made, settings]), axis=0, return_inverse=True)
        counts = np.bincount(point[len(made) :], minlength=len(distinct))
        totals = counts + np.bincount(point[: len(made)], existing.amounts, len(distinct)).astype(np.int64)
        points = Domain.within(self.region, distinct)
        run_points = np.append(point[: len(made)].repeat(existing.amounts), point[len(made) :])
        plan = Plan(
            **request.problem.settings() | {"certified": False},
            **request.layout.fields(run_points),
            points=points.labels,
            coordinates=points.coordinates,
            counts=counts,
            total_counts=totals,
            weights=totals / totals.sum(),
            value=np.inf,
            lower_bound=0.0,
            status=Status.HEURISTIC,
        )
        plan = self._scored(plan, distinct[run_points]) if self._is_linear else self._evaluated(plan)
        if plan.value == np.inf:
            raise request.nothing_found()
        is_cut_short = interrupted or request.clock.expired
        plan = replace(plan, status=Status.TIME_LIMIT if is_cut_short else Status.HEURISTIC)
        if not self.region.without_steps().contains(made).all():
            return plan  # runs from outside the region may beat any weights within it
        bounds = [(0.0, None)] if self.weights is None else [(self.weights.lower_bound, self.weights.certificate)]
        may_be_tighter = not 0 < bounds[0][0] * (1 + 2 * BOUND_TOL) < plan.value
        if self._is_linear and may_be_tighter and not (is_cut_short or plan.singular):
            bounds.append(own_bound(self._listed, self.region, self._features, distinct[run_points], request.rng))
        bound, certificate = max(bounds, key=lambda each: each[0])
        status = Status.CONVERGED if plan.value <= bound * (1 + plan.tol) else plan.status
        return replace(plan, lower_bound=min(bound, plan.value), certificate=certificate, status=status)

    @cached_property
    def region(self) -> Region:
        region = self.request.problem.functions.domain.region
        assert region is not None
        return region

    @cached_property
    def listing(self) -> Listing:
        return Listing(self.request.problem)

    @property
    def _is_linear(self) -> bool:
        return isinstance(self.request.problem.measured, LinearClass)

    @cached_property
    def _is_formula(self) -> bool:
        problem = self.request.problem
        return problem.measured is problem.functions and isinstance(
            getattr(problem.functions, "model", None), FormulaModel
        )

    @cached_property
    def _needs_pools(self) -> bool:
        request = self.request
        if request.layout.is_blocked:
            return False
        if not self._is_linear:
            return True
        if self._listed.measured.features.shape[1] > POOLED_TERMS and not self.support_limits:
            return False
        return (
            bool(self.support_limits)
            or request.existing.total + request.layout.runs > MOST_RUNS
            or not self._objective.needs_every_parameter
            or (not self._is_formula and len(self.region.names) <= FEW_FACTORS)
            or (not self._objective.is_smooth and self.region.count <= FEW_SETTINGS and self._space.has_steps.all())
        )

    @cached_property
    def _listed(self) -> Any:
        """The problem on the points that stand for the region, with the targets that its loss needs."""
        problem = self.request.problem
        return self.listing.on(problem.functions.domain) if self.listing.averages else problem

    def _features(self, settings: Floats) -> Floats:
        functions: Any = self.request.problem.functions
        if not len(settings):
            return self._listed.measured.features[:0]
        if self._is_formula:
            return functions.model(self.region.columns(settings))
        listed: Any = self.listing.on(Domain.within(self.region, settings))
        return listed.measured.features

    def _rows(self, settings: Floats) -> Floats:
        return self._objective.rows(self._features(settings))

    @cached_property
    def _space(self) -> Space:
        return Space(self.region, self.request.layout, self._rows, is_formula=self._is_formula)

    @cached_property
    def _objective(self) -> Objective:
        listed = self._listed
        existing = self.request.existing
        listed.linear.require_estimable(listed.whitened)
        made = self.region.settings(existing.functions.domain.take(existing.positions).coordinates)
        if np.isnan(made).any():
            name = self.region.names[np.isnan(made).any(axis=0).argmax()]
            raise InputError(
                f"A run in {argument('existing')} has a {name} that is none of its levels; "
                f"give {name} as a range, or add the level."
            )
        features = self._features(made).repeat(existing.amounts, axis=0)
        objective = Objective.of(listed, self.request.layout, features)
        if self.listing.picks_targets:
            objective.weighting = self._target_rows(objective, first_targets(self.listing.target_region)).T
        return objective

    def _target_rows(self, objective: Objective, settings: Floats) -> Floats:
        assert self.listing.target_region is not None
        targets = Domain.within(self.listing.target_region, settings)
        listed: Any = self.listing.on(targets, targets)
        return objective.rows(listed.measured.targets)

    def _harder_targets(self, factor: Floats) -> Floats:
        objective = self._objective
        whitened_factor = np.linalg.lstsq(self._listed.whitened.to_features, objective.basis @ factor)[0]
        found = self.listing.largest_variances(self._listed, whitened_factor)
        return self._target_rows(objective, found.settings[:HARDER_TARGETS])

    def _move_runs(self, space: Space, objective: Objective, share: float) -> None:
        from .search import RegionSearch

        harder_targets = self._harder_targets if self.listing.picks_targets else None
        self._search = RegionSearch(space, objective, self.request.rng, harder_targets)
        self._search.run(self.request.clock.share(share))

    def _distinct_runs(self) -> Layout | None:
        """Return the layout of a plan with a run for each point that the limits allow, if that is enough runs."""
        layout = self.request.layout
        free = (layout.runs - layout.center) // (self.support_limits.get("min_per_point") or 1)
        free = min(free, self.support_limits.get("max_points") or free)
        if not self._objective.rank <= free + len(layout.earlier) <= MOST_RUNS or not free:
            return None
        return replace(layout, sizes=np.array([free + layout.center]))

    def _find_weights(self, share: float) -> None:
        try:
            self.weights = solve_on_region(
                BestBounds(self.request.problem, tol=BOUND_TOL, clock=self.request.clock.share(share))
            )
        except Interrupted:
            raise KeyboardInterrupt from None  # weights are no plan

    def _scored(self, plan: Plan, runs: Floats) -> Plan:
        listed = self._listed
        listing = self.listing
        value, information, variances = exact.score(listed, self.request.layout, self._features(runs))
        largest = variances.max()
        hardest = listed.hardest_target(variances)
        is_singular = bool(information.null_space.size)
        if listing.target_region is not None and (listing.picks_targets or plan.noise is not None) and not is_singular:
            found = listing.largest_variances(listed, information.factor)
            if found.values[0] > largest or listing.averages:
                largest = found.values[0]
                hardest = Hardest((), Domain.within(listing.target_region, found.settings[:1]).name(0))
        return replace(
            plan,
            value=float(largest if listed.loss.is_maximum else value),
            hardest=str(hardest) * listed.loss.is_maximum,
            standard_error=exact.standard_error(listed, largest, len(runs)),
            singular=is_singular,
        )

    def _evaluated(self, plan: Plan) -> Plan:
        found = evaluate(self.request.problem.functions, plan)
        return replace(plan, value=found.value, hardest=str(found.hardest or ""), standard_error=found.standard_error)


def first_targets(region: Any) -> Floats:
    """Return the finest small grid with a middle, since variances peak at corners and middles; else a sample."""
    for count in GRID_LEVELS if region.blend is None and region.condition is None else ():
        if np.prod([len(factor.spaced(count)) for factor in region.factors], dtype=float) <= GRID_TARGETS:
            return region.grid(count)
    settings = region.representatives()
    return settings[spread_sample(len(settings), 3 * GRID_TARGETS)]
