"""Planning on a list whose points have factors, or whose runs are made in blocks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Indices, smallest
from ...classes.linear.formula import FormulaModel
from ...errors import Interrupted
from ...problem import Problem
from ...results import Status
from ...results.plan import Plan
from ...solvers.bounds import BestBounds
from ...solvers.solve import run
from ..limits import CountLimits
from . import exact
from .budget import Budget
from .grids import FEW_LEVELS, Grid
from .objective import Objective
from .request import MOST_RUNS, MOST_TERMS, Request
from .space import Space

#: A grid with more candidates is searched as a region first. The list's search sees only about so many at a time,
#: and under a maximum it sticks far sooner.
SMOOTH_CANDIDATES, MAXIMUM_CANDIDATES = 1100, 100
GRID_SHARE = 0.5  # of a time limit, for that search
BOUND_SHARE = 0.3  # of what is left, for the optimal weights beside a plan in blocks
SECONDS = 2.0  # of work, by default, for annealing on the list
SWEEPS_PER_RUN = 100
LONG = 30  # given time, it ends after this many times the default work
HARDER_TARGETS = 200


def grid_starts(request: Request, problem: Problem, grid: Grid) -> Iterator[Indices]:
    """Yield the candidate of each new run in some good plans: classical ones, and a rounded one from the region."""
    layout = request.layout
    if problem.linear is None or request.existing.total + layout.runs > MOST_RUNS:
        return
    if not (request.existing.total or layout.is_blocked):
        centres = grid.centres(layout)
        for candidates in grid.classical_plans(layout.runs - layout.center):
            yield np.append(centres, candidates)
    functions: Any = problem.functions
    if problem.measured is not functions or not isinstance(getattr(functions, "model", None), FormulaModel):
        return
    is_fine = any(len(levels) > FEW_LEVELS and levels.dtype.kind in "iuf" for levels in grid.levels)
    fewest = MAXIMUM_CANDIDATES if is_fine and not problem.loss.is_smooth else SMOOTH_CANDIDATES
    is_worth_it = layout.is_blocked or (grid.count > fewest and len(grid.names) > 1)
    if is_worth_it and functions.model.width <= MOST_TERMS and (region := grid.region(functions.model)) is not None:
        from .search import RegionSearch

        existing = functions.features[request.existing.run_points]
        objective = Objective.of(problem, layout, existing)
        if layout.total < objective.rank:
            return
        space = Space(region, layout, lambda settings: objective.rows(functions.model(region.columns(settings))))
        search = RegionSearch(space, objective, request.rng, _harder_targets(problem, objective))
        search.run(request.clock.share(GRID_SHARE))
        for settings in search.finalists.plans:
            yield grid.rounded(region, settings)


def _harder_targets(problem: Problem, objective: Objective) -> Any:
    """Return the function that finds a plan's hardest targets, unless the objective holds all that matter."""
    measured: Any = problem.measured
    if not objective.is_maximum or objective.weighting.shape[1] == len(measured.targets):
        return None

    def harder(factor: Any) -> Any:
        variances = replace(problem.whitened, basis=objective.basis).squared_norms(measured.targets, factor)
        return objective.rows(measured.targets[smallest(-variances, HARDER_TARGETS)])

    return harder


def plan_in_blocks(request: Request, problem: Problem, grid: Grid, limits: CountLimits) -> Plan:
    """Anneal on the candidates. The ``limits`` count the centre points as existing runs."""
    from .annealing import Annealer
    from .factoring import sectioned
    from .menu import Menu
    from .restarts import Finalists, annealed_plans

    layout = request.layout
    measured: Any = problem.measured
    measured.require_estimable(problem.whitened)
    objective = Objective.of(problem, layout, measured.features[request.existing.run_points])
    centres = grid.centres(layout)
    request.require_enough_runs(objective, objective.rows(measured.features[centres]))
    candidates = np.arange(grid.count)
    hard = np.isin(grid.names, layout.hard_to_change)
    plots = grid.codes[:, hard] if hard.any() else np.empty((grid.count, 0))
    menu = Menu.of(
        [sectioned(np.arange(1), candidates[:, None], objective.rows(measured.features[: grid.count]), plots)]
    )
    candidate_of = menu.groups[0].settings[:, 0]
    level_of = np.argsort(candidate_of)[:, None]
    room = (limits.caps - request.existing.counts)[candidate_of]
    is_capped = (limits.caps[: grid.count] < limits.total).any()
    annealer = Annealer(
        menu, objective, Budget(0, request.clock), request.rng, level_of[centres], room if is_capped else None
    )
    relaxed = BestBounds(problem.within(limits.relaxed()), clock=request.clock.share(BOUND_SHARE))
    finalists = Finalists(1, lambda chosen: grid.aliasing(np.bincount(candidate_of[chosen[:, 0]])))

    def result(status: Status) -> Plan:
        return _result(request, relaxed, candidate_of[finalists.plans[0][:, 0]], status)

    try:
        run(relaxed)
        starts = [] if is_capped else [annealer.settled(level_of[each]) for each in grid_starts(request, problem, grid)]
        work = min(SECONDS, SWEEPS_PER_RUN * layout.runs * annealer.sweep_seconds)
        harder = _harder_targets(problem, objective)
        for rounds_left in range(1 if harder is None else 3, 0, -1):
            effort = LONG if request.clock.is_limited else 1
            annealer.budget = Budget(effort * work, request.clock.share(1 / rounds_left))
            for chosen in annealed_plans(annealer, starts):
                finalists.offer(annealer.loss(chosen), chosen)
            starts = finalists.plans
            if harder is not None and rounds_left > 1:
                objective.add_targets(harder(objective.inverse_root(menu.rows(starts[0]))))
                finalists.entries = [(annealer.loss(starts[0]), starts[0])]
    except KeyboardInterrupt:
        if not finalists.plans:
            raise
        raise Interrupted(result(Status.TIME_LIMIT)) from None
    return result(Status.TIME_LIMIT if request.clock.expired else Status.HEURISTIC)


def _result(request: Request, relaxed: BestBounds, candidates: Indices, status: Status) -> Plan:
    problem = relaxed.problem
    measured: Any = problem.measured
    run_points = np.append(request.existing.run_points, candidates)
    value, information, variances = exact.score(problem, request.layout, measured.features[run_points])
    if value == np.inf:
        raise request.nothing_found()
    totals = np.bincount(run_points, minlength=len(measured.points))
    return Plan(
        **relaxed.settings(),
        **request.layout.fields(run_points),
        counts=totals - request.existing.counts,
        total_counts=totals,
        weights=totals / totals.sum(),
        value=value,
        lower_bound=min(relaxed.lower_bound, value),
        standard_error=exact.standard_error(problem, variances.max(), len(run_points)),
        status=Status.OPTIMAL if relaxed.proves(value) else status,
        singular=bool(information.null_space.size),
        hardest=str(problem.hardest_target(variances)) * problem.loss.is_maximum,
    )
