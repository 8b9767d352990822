"""The front door of the exact solvers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Nu0
from ..backends.threads import serial_blas
from ..classes.linear.linear_class import LinearClass
from ..classes.oracle import FunctionClass, checked_problem
from ..errors import InputError, Interrupted
from ..results import Design, Status
from .limits import make_limits
from .linear import solve_linear
from .search import Progress, Search, print_progress
from .working_set import solve_by_generation


def solve(
    functions: FunctionClass,
    *,
    nu0: Nu0 = 0.0,
    criterion: str = "G",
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
        The class of models.
    nu0
        Squared differences that are small beside ``nu0`` hardly count. For a linear class it is the ridge. For a
        finite class it may be a function, from a block of differences (rows) to one value each.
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
        Seconds after which the search stops. A step of the bisection is not cut short, and scoring the best weights
        may take two more scans of the class.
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
    nu0 = checked_problem(functions, nu0, criterion)
    search = Search(
        functions,
        nu0,
        checks.choice("method", method, ("auto", "bisection")),
        criterion,
        make_limits(functions.points, weight_bounds, constraints),
        checks.number("tol", tol, most=1, strict=True),
        np.inf if time_limit in (None, np.inf) else checks.number("time_limit", time_limit),
        progress if callable(progress) else print_progress if progress else None,
    )
    try:
        run(search, client)
    except KeyboardInterrupt:
        if search.weights is None:
            raise
        raise Interrupted(search.design(Status.TIME_LIMIT)) from None
    return search.design()


def run(search: Search, client: Any = None) -> None:
    """Hand a search to the method that suits it."""
    with serial_blas():
        if search.method == "bisection":
            if search.criterion != "G":
                raise InputError(f"Bisection solves criterion 'G' only; use method='auto' for {search.criterion!r}.")
            from .bisection import solve_by_bisection

            solve_by_bisection(search, search.functions.oracle(search.nu0, client))
        elif isinstance(search.functions, LinearClass):
            solve_linear(search)
        else:
            solve_by_generation(search, search.functions.oracle(search.nu0, client))
