"""The front door of planning."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Nu0, Seed
from ..backends.threads import serial_blas
from ..classes.base import FunctionClass, require_class
from ..classes.runs import Runs, factors_of
from ..clock import Clock
from ..criteria import Criterion
from ..errors import InputError, Interrupted, argument
from ..problem import Problem
from ..results.plan import Plan
from ..solvers.solve import refuse_listed
from .checked_limits import count_limits
from .listed import plan_on_list
from .region.grids import Grid
from .region.layout import MOST_LISTED_RUNS, Layout
from .region.request import FEW_SETTINGS, Request
from .region.request import MOST_RUNS as MOST_MOVED_RUNS
from .region.starts import grid_starts
from .rounding import MOST_RUNS


def plan(
    functions: FunctionClass,
    runs: int,
    *,
    noise: Any = None,
    nu0: Nu0 | None = None,
    criterion: str | Criterion = "G",
    existing: Any = None,
    max_per_point: Any = None,
    min_per_point: int | None = None,
    max_points: int | None = None,
    constraints: Sequence[Any] = (),
    blocks: Sequence[int] | None = None,
    hard_to_change: Sequence[str] | None = None,
    variance_ratio: float | None = None,
    center: int = 0,
    time_limit: float | None = None,
    seed: Seed = 0,
) -> Plan:
    """Choose where to make a whole number of runs.

    It minimises the loss of ``total_counts / total_counts.sum()``: it rounds the optimal weights, and then moves runs
    between points. It then finds a better plan or proves that there is none, if the problem is small, or if
    ``time_limit`` is given and the class is not linear.

    On a `Region`, and in blocks, it moves the settings of each run instead, starting from classical plans and from
    random ones. Such a plan can have up to 1,000 terms and 5,000 runs; with up to 100 terms and no blocks, a million.

    Parameters
    ----------
    runs
        The number of new runs.
    noise
        The standard deviation of one observation: a number, one for each point, or a `noise.Noise`. It also sets
        the default ``nu0``.
    nu0
        As in `solve`. By default ``noise**2 / total runs``, or without ``noise``, ``1e-4 * max h**2``; but 0 for a
        linear class built from features, a formula or a model.
    criterion
        ``"G"`` is V. Linear classes also take ``"D"``, ``"A"``, ``"E"`` and ``"I"``.
    existing
        The runs already made: a count for each point, a mapping from label to count, an earlier `Plan`, or a
        DataFrame of settings with a row for each run. For a formula or a model, those need not be candidates. The four
        limits below count them too. Beside ``blocks`` they are one more block, or as many as their column ``block``
        says.
    max_per_point
        The most runs at a point: one number (1 chooses distinct points), one for each point, or a mapping.
    min_per_point
        The fewest runs at any point that is used.
    max_points
        The most distinct points.
    constraints
        `scipy.optimize.LinearConstraint` objects on the total counts, such as a budget.
    blocks
        The size of each block: runs that are made together, and share an effect. Those effects are nuisances, so
        predictions are for the average block. It needs a linear class, and of the limits takes only ``max_per_point``.
    hard_to_change
        Factors that keep one setting throughout each block: a split plot.
    variance_ratio
        Makes the blocks' effects random, with this many times the variance of the noise. By default they are fixed,
        but in a split plot it is 1.
    center
        How many of the runs are at the centre. Factors that have no middle take their levels in turn.
    time_limit
        The most seconds to spend on a better plan or a proof. Without it, a seed gives one result.
        As in `solve`, scoring may take a little longer, or leave the value as a bound. Beyond that, the search
        overruns it only until it has a plan with a finite loss.

    Returns
    -------
    Plan
        Its value is recomputed from the data, and its status is ``"optimal"`` only if that is proved.

    Raises
    ------
    InfeasibleError
        If it is proved that no plan keeps the limits, or that all that do have an infinite loss.
    DesignError
        If no such plan was found, but one may exist.
    Interrupted
        On Ctrl-C, once there is a plan to keep.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> parabola = fd.LinearClass(np.vander(np.linspace(-1, 1, 5), 3))
    >>> result = fd.plan(parabola, 7, criterion="D", existing={0: 2})
    >>> result.counts, result.status
    (array([1, 0, 3, 0, 3]), 'optimal')
    >>> cubic = fd.LinearClass.from_formula("x + I(x**2) + I(x**3)", fd.Region({"x": (0, 100)}, steps={"x": 1}))
    >>> fd.plan(cubic, 4, criterion="D").support
    [0.0, 28.0, 72.0, 100.0]
    """
    clock = Clock.start(time_limit)
    require_class(functions)
    region = functions.domain.region
    runs = checks.whole("runs", runs, most=MOST_RUNS if region is None and not center else MOST_LISTED_RUNS)
    made = _checked_existing(functions, existing)
    if made.blocks is not None:
        blocks = [runs] if blocks is None else blocks
        variance_ratio = made.variance_ratio if variance_ratio is None else variance_ratio
    factors = factors_of(functions) if region is None else region.names
    layout = Layout.checked(runs, factors, blocks, hard_to_change, variance_ratio, center)
    support_limits = {"max_per_point": max_per_point, "min_per_point": min_per_point, "max_points": max_points}
    support_limits = {name: limit for name, limit in support_limits.items() if limit is not None}
    _refuse_what_cannot_apply(functions, made, layout, noise, support_limits, constraints)
    if made.total <= MOST_MOVED_RUNS:
        layout = replace(layout, earlier=made.run_blocks)
    stated = made.functions if region is None else functions
    problem = Problem.checked(stated, noise=noise, criterion=criterion, nu0=nu0, runs=made.total + runs)
    request = Request(problem, made, layout, clock, np.random.default_rng(seed))
    with serial_blas():
        if region is not None:
            from .region.on_region import plan_on_region

            return plan_on_region(request, support_limits)
        return _plan_on_candidates(request, functions, support_limits, constraints)


def _checked_existing(functions: FunctionClass, existing: Any) -> Runs:
    if existing is None:
        return Runs(functions, np.zeros(0, np.intp), np.zeros(0))
    made = Runs.of(functions, existing, "existing")
    if not made.is_whole:  # then this raises, and names the point
        checks.counts("existing", made.amounts, [made.functions.points[at] for at in made.positions.tolist()])
    return made


def _caps(made: Runs, candidates: FunctionClass, max_per_point: Any, total: int) -> Any:
    """Return ``max_per_point`` such that no new run goes to a point that is not one of the candidates."""
    listed = len(candidates.points)
    if listed == len(made.functions.points):
        return max_per_point
    if max_per_point is None or np.isscalar(max_per_point):
        caps = np.full(listed, total if max_per_point is None else checks.whole("max_per_point", max_per_point))
    else:
        caps = checks.counts("max_per_point", max_per_point, candidates.points, total)
    return np.append(caps, made.counts[listed:])


def _plan_on_candidates(
    request: Request, candidates: FunctionClass, support_limits: dict[str, Any], constraints: Sequence[Any]
) -> Plan:
    """Count the centre points as if they existed, and hand the rest to the planner that the layout needs."""
    problem = request.problem
    layout = request.layout
    made = request.existing
    points = problem.functions.points
    if layout.is_blocked:
        request.require_movable()
    grid = Grid(problem.functions, len(candidates.points))
    centres = np.bincount(grid.centres(layout), minlength=len(points))
    limits = count_limits(
        points,
        layout.runs - layout.center,
        made.counts + centres,
        _caps(made, candidates, support_limits.get("max_per_point"), made.total + layout.runs),
        support_limits.get("max_points"),
        constraints,
        support_limits.get("min_per_point"),
    )
    if layout.is_blocked:
        from .region.in_blocks import plan_in_blocks

        return plan_in_blocks(request, grid, limits)

    def with_centres(found: Plan) -> Plan:
        return replace(found, counts=found.counts + centres, center=layout.center)

    starts = (made.counts + np.bincount(each, minlength=len(points)) for each in grid_starts(request, grid))
    tie_break = grid.aliasing if len(grid.names) > 1 else None
    cutoff = request.clock.with_grace()
    try:
        return with_centres(plan_on_list(problem, limits, request.clock, request.rng, starts, tie_break, cutoff))
    except Interrupted as interruption:
        raise Interrupted(with_centres(interruption.design)) from None


def _refuse_what_cannot_apply(
    functions: FunctionClass,
    made: Runs,
    layout: Layout,
    noise: Any,
    support_limits: dict[str, Any],
    constraints: Sequence[Any],
) -> None:
    region = functions.domain.region
    cap = support_limits.get("max_per_point")
    if region is not None:
        refuse_listed("a region has no list of points", noise, constraints=constraints)
        if cap is not None and not (np.isscalar(cap) and region.count <= FEW_SETTINGS and not layout.is_blocked):
            raise InputError(
                f"{argument('max_per_point')} refers to listed points. On a region it must be one number, without "
                f"blocks, and with levels or steps that give at most {FEW_SETTINGS:,} settings. Or list the points."
            )
    elif functions.target_domain.region is not None:
        raise InputError(f"Give {argument('targets')} as a list, like the points; or give the points as a Region too.")
    elif len(made.functions.points) > len(functions.points):
        refuse_listed("some existing runs are at none of them", noise, constraints=constraints)
    unfit = [name for name in support_limits if name != "max_per_point"] + ["constraints"] * bool(constraints)
    if layout.is_blocked and unfit:
        raise InputError(f"A plan in {argument('blocks')} cannot keep {argument(unfit[0])}; drop one of the two.")
