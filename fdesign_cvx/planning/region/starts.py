"""Starts for a plan on a list whose points have factors, so that a finer grid does not make the search worse."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ...arrays import Floats, Indices, smallest
from ...problem import Problem
from .grids import Grid
from .objective import Objective
from .request import FEW_SETTINGS, Request, formula_of, linear_class
from .space import Space

FEW_UNDER_A_MAXIMUM = 100  # candidates; under a maximum, the list's own search sticks on far smaller grids
COARSE_LEVELS = 5  # unless no number has more levels than this
REGION_SHARE = 0.5  # of a time limit
HARDER_TARGETS = 200  # that join the pool of a maximum at a time


def grid_starts(request: Request, grid: Grid) -> Iterator[Indices]:
    """Yield the candidate of each new run in classical plans, and in rounded ones from the region round the grid."""
    problem = request.problem
    layout = request.layout
    if problem.linear is None or not grid.names or not request.is_small_enough:
        return
    if not (request.existing.total or layout.is_blocked):
        centres = grid.centres(layout)
        for candidates in grid.classical_plans(layout.runs - layout.center):
            yield np.append(centres, candidates)
    model = formula_of(problem)
    if model is None or not _is_worth_a_region(request, grid) or (region := grid.region(model)) is None:
        return
    objective = Objective.of(problem, layout, linear_class(problem).features[request.existing.run_points])
    if layout.total >= objective.rank:
        from .search import RegionSearch

        space = Space(region, layout, lambda settings: objective.rows(model(region.columns(settings))))
        search = RegionSearch(space, objective, request.rng, harder_targets(problem, objective))
        search.run(request.clock.share(REGION_SHARE))
        for settings in search.finalists.plans:
            yield grid.rounded(region, settings)


def _is_worth_a_region(request: Request, grid: Grid) -> bool:
    """A short list is searched well as it is, and without waiting for a compiler."""
    is_fine = any(len(levels) > COARSE_LEVELS and levels.dtype.kind in "iuf" for levels in grid.levels)
    few = FEW_UNDER_A_MAXIMUM if is_fine and not request.problem.loss.is_smooth else FEW_SETTINGS
    return request.layout.is_blocked or (grid.count > few and len(grid.names) > 1)


def harder_targets(problem: Problem, objective: Objective) -> Callable[[Floats], Floats] | None:
    """Return the function that finds a plan's hardest listed targets, unless the objective holds all that matter."""
    targets = linear_class(problem).targets
    if not objective.is_maximum or objective.weighting.shape[1] == len(targets):
        return None

    def harder(factor: Floats) -> Floats:
        variances = replace(problem.whitened, basis=objective.basis).squared_norms(targets, factor)
        return objective.rows(targets[smallest(-variances, HARDER_TARGETS)])

    return harder
