"""Planning in blocks on a list of candidates: the annealer, on a menu whose one group is the list."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Indices
from ...errors import Interrupted
from ...results import Status
from ...results.plan import Plan
from ...solvers.bounds import BestBounds
from ...solvers.solve import run
from ..limits import CountLimits
from . import exact
from .annealing import Annealer
from .budget import LONG_EFFORT, Budget
from .factoring import sectioned
from .grids import Grid
from .menu import Menu
from .objective import Objective
from .request import Request, linear_class
from .restarts import Finalists, annealed_plans
from .starts import grid_starts, harder_targets

BOUND_SHARE = 0.3  # of a time limit, for the optimal weights
SECONDS = 2.0  # of work in a round, by default
SWEEPS_PER_RUN = 100  # a small problem needs no more
TARGET_ROUNDS = 3  # where a maximum has more targets than the annealer holds at first


def plan_in_blocks(request: Request, grid: Grid, limits: CountLimits) -> Plan:
    """Return the best plan that is found. The ``limits`` count the centre points as existing runs."""
    search = BlockSearch(request, grid, limits)
    try:
        search.run()
    except KeyboardInterrupt:
        if not search.finalists.plans:
            raise
        raise Interrupted(search.result(Status.TIME_LIMIT)) from None
    return search.result(Status.TIME_LIMIT if request.clock.expired else Status.HEURISTIC)


@dataclass(eq=False)
class BlockSearch:
    """The search, and the bound that the optimal weights give: blocks can only lose information."""

    request: Request
    grid: Grid
    limits: CountLimits

    def __post_init__(self) -> None:
        request = self.request
        self.features = linear_class(request.problem).features
        self.objective = Objective.of(request.problem, request.layout, self.features[request.existing.run_points])
        self.centres = self.grid.centres(request.layout)
        request.require_enough_runs(self.objective, self.objective.rows(self.features[self.centres]))
        self.relaxed = BestBounds(request.problem.within(self.limits.relaxed()), clock=request.clock.share(BOUND_SHARE))
        self.finalists = Finalists(1, lambda chosen: self.grid.aliasing(np.bincount(self._candidates(chosen))))

    @cached_property
    def menu(self) -> Menu:
        """Its one "factor" is a candidate's position."""
        grid = self.grid
        is_hard = np.isin(grid.names, self.request.layout.hard_to_change)
        plots = grid.codes[:, is_hard] if is_hard.any() else np.empty((grid.count, 0))
        rows = self.objective.rows(self.features[: grid.count])
        return Menu.of([sectioned(np.arange(1), np.arange(grid.count)[:, None], rows, plots)])

    def run(self) -> None:
        request = self.request
        run(self.relaxed)
        annealer = self._annealer()
        starts = []
        if annealer.caps is None:
            starts = [annealer.settled(self._chosen(each)) for each in grid_starts(request, self.grid)]
        effort = LONG_EFFORT if request.clock.is_limited else 1
        seconds = effort * min(SECONDS, SWEEPS_PER_RUN * request.layout.runs * annealer.sweep_seconds)
        harder = harder_targets(request.problem, self.objective)
        for rounds_left in range(1 if harder is None else TARGET_ROUNDS, 0, -1):
            annealer.budget = Budget(seconds, request.clock.share(1 / rounds_left))
            for chosen in annealed_plans(annealer, starts):
                self.finalists.offer(annealer.loss(chosen), chosen)
            starts = self.finalists.plans
            if harder is not None:
                self.objective.add_targets(harder(self.objective.inverse_root(self.menu.rows(starts[0]))))
                self.finalists.rescore(annealer.loss)

    def result(self, status: Status) -> Plan:
        """Return the best plan so far, with this status unless it meets the bound."""
        request = self.request
        problem = request.problem
        run_points = np.append(request.existing.run_points, self._candidates(self.finalists.plans[0]))
        totals = np.bincount(run_points, minlength=len(self.features))
        plan = Plan(
            **self.relaxed.settings(),
            **request.layout.fields(run_points),
            counts=totals - request.existing.counts,
            total_counts=totals,
            weights=totals / totals.sum(),
            value=np.inf,
            lower_bound=0.0,
            status=status,
        )
        value, information, variances = exact.score(problem, plan, self.features)
        if value == np.inf:
            raise request.nothing_found()
        return replace(
            plan,
            value=value,
            lower_bound=min(self.relaxed.lower_bound, value),
            standard_error=exact.standard_error(problem, variances.max(), len(run_points)),
            status=Status.OPTIMAL if self.relaxed.proves(value) else status,
            singular=bool(information.null_space.size),
            hardest=str(problem.hardest_target(variances)) if problem.loss.is_maximum else "",
        )

    def _annealer(self) -> Annealer:
        request = self.request
        caps = None
        if (self.limits.caps[: self.grid.count] < self.limits.total).any():
            caps = (self.limits.caps - request.existing.counts)[self._candidates(np.arange(self.grid.count)[:, None])]
        return Annealer(
            self.menu, self.objective, Budget(0, request.clock), request.rng, self._chosen(self.centres), caps
        )

    def _candidates(self, chosen: Indices) -> Indices:
        return self.menu.groups[0].settings[chosen[:, 0], 0].astype(np.intp)

    def _chosen(self, candidates: Indices) -> Indices:
        return np.argsort(self.menu.groups[0].settings[:, 0])[candidates, None]
