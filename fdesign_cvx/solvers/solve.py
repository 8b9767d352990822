"""The front door of the exact solvers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Nu0
from ..backends.threads import serial_blas
from ..classes.base import FunctionClass, require_class
from ..classes.oracle import Oracle, OutOfTime
from ..clock import Clock
from ..criteria import Criterion
from ..criteria.scenario_class import ScenarioClass
from ..errors import InputError, Interrupted, argument
from ..problem import Problem
from ..results import Design, Status
from .bounds import BestBounds, Progress, print_progress
from .limits import make_limits
from .linear import solve_linear
from .scenarios import solve_scenarios
from .working_set import solve_by_generation


def solve(
    functions: FunctionClass,
    *,
    nu0: Nu0 = 0.0,
    noise: Any = None,
    criterion: str | Criterion = "G",
    method: str = "auto",
    weight_bounds: tuple[Any, Any] | None = None,
    constraints: Sequence[Any] = (),
    tol: float = 1e-6,
    time_limit: float | None = None,
    progress: bool | Progress = False,
    client: Any = None,
) -> Design:
    """Find the weights on the points that minimise the F-condition number, with a proof.

    The F-condition number is::

        V(weights) = max over h = f - f' and targets x of  h(x)**2 / (nu0(h) + weights @ h**2)

    Parameters
    ----------
    functions
        The class of models. If its points are a `Region`, the design holds just the best settings in it, and both
        of its bounds rest on a search.
    nu0
        Squared differences that are small beside ``nu0`` hardly count. For a linear class it is the ridge. For a
        finite class it may be a function, from a block of differences (rows) to one value each.
    noise
        The standard deviation of one observation: a number, one for each point, or a `noise.Noise`. Only how it
        varies changes the weights.
    criterion
        ``"G"`` is V. Linear classes also take ``"D"``, ``"A"``, ``"E"`` and ``"I"``.
    method
        ``"auto"`` is the fast one. ``"bisection"`` is the reference, with one LP a step.
    weight_bounds
        ``(lower, upper)``: each None, a number, one number for each point, or a mapping from label to number.
    constraints
        `scipy.optimize.LinearConstraint` objects on the weights.
    tol
        The design is optimal once ``value <= lower_bound * (1 + tol)``.
    time_limit
        Seconds after which the search stops. Scoring the best weights may take a quarter as long again, or 0.4 s.
        If that is not enough, the value is a proved upper bound, and the design's ``value_is_bound`` says so.
    progress
        True to print each round on standard error, or a function that takes each `Step`.
    client
        A ``dask.distributed.Client`` on which to scan the pairs of a finite class.

    Returns
    -------
    Design
        Its value and bound are recomputed from the data, so they hold whatever its status.

    Raises
    ------
    InfeasibleError
        If no weights meet the constraints, or all that do have an infinite value.
    Interrupted
        On Ctrl-C, once there is a design to keep. It is a `KeyboardInterrupt`.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> design = fd.solve(fd.FiniteClass(np.eye(4)))
    >>> round(design.value, 6), design.status
    (2.0, 'optimal')
    """
    clock = Clock.start(time_limit)
    require_class(functions)
    if functions.domain.region is not None:
        refuse_listed("a region has no list of points", noise, weight_bounds=weight_bounds, constraints=constraints)
    elif functions.target_domain.region is not None:
        raise InputError(f"Give {argument('targets')} as a list, like the points; or give the points as a Region too.")
    problem = Problem.checked(functions, noise=noise, criterion=criterion, nu0=0.0 if nu0 is None else nu0)
    bounds = BestBounds(
        problem.within(make_limits(functions.points, weight_bounds, constraints)),
        checks.choice("method", method, ("auto", "bisection")),
        checks.number("tol", tol, most=1, strict=True),
        clock,
        progress if callable(progress) else print_progress if progress else None,
    )
    if functions.domain.region is not None:
        from .region import solve_on_region

        return solve_on_region(bounds)
    try:
        run(bounds, client, cutoff=clock.with_grace())
    except KeyboardInterrupt:
        if bounds.weights is None:
            raise
        raise Interrupted(bounds.design(Status.TIME_LIMIT)) from None
    return bounds.design()


def refuse_listed(reason: str, noise: Any, **options: Any) -> None:
    """Raise if the noise, or any of the options, has an entry for each listed point."""
    deviations = getattr(noise, "sd", noise)
    is_listed = isinstance(deviations, Mapping) or (np.ndim(deviations) and np.shape(deviations)[:-1] != (1,))
    given = [name for name, value in options.items() if value not in (None, (), [])] + ["noise"] * bool(is_listed)
    if given:
        way_out = "give one number, or a model from fd.noise" if given[0] == "noise" else "cut the region with `where`"
        raise InputError(f"{argument(given[0])} refers to listed points, but {reason}. List them all, or {way_out}.")


def run(bounds: BestBounds, client: Any = None, cutoff: Clock | None = None) -> None:
    """Hand a problem to the engine that suits it. After the ``cutoff``, its value may be left as a bound."""
    problem = bounds.problem
    with serial_blas():
        if bounds.method == "auto" and problem.linear is not None:
            solve_linear(bounds)
            return
        if bounds.method == "auto" and isinstance(problem.measured, ScenarioClass):
            solve_scenarios(bounds, cutoff or Clock())
            return
        if not problem.loss.is_maximum:
            raise InputError(
                f"Bisection solves criterion 'G' only; use {argument('method', 'auto')} for {problem.criterion.name!r}."
            )
        _solve_game(bounds, client, cutoff or Clock())


def _solve_game(bounds: BestBounds, client: Any, cutoff: Clock) -> None:
    """However early the search is stopped, the starting weights are left as an answer."""
    functions = bounds.functions
    nu0 = bounds.problem.nu0
    oracle = Oracle(functions, nu0)  # it can bound a value while the class's own is still being prepared
    try:
        oracle = functions.oracle(nu0) if client is None else functions.distributed_oracle(nu0, client)
        oracle.clock = bounds.clock
        oracle.cutoff = cutoff
        if bounds.method == "auto":
            solve_by_generation(bounds, oracle)
        else:
            from .bisection import solve_by_bisection

            solve_by_bisection(bounds, oracle)
    except (OutOfTime, KeyboardInterrupt) as stop:
        if bounds.weights is None or bounds.value_is_bound:
            bounds.offer_unscored(oracle, bounds.start())
        if isinstance(stop, KeyboardInterrupt):
            raise
