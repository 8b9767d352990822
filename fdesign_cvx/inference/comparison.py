"""Designs side by side with the optimum."""

import time
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import checks
from ..arrays import Nu0, Seed
from ..classes.base import FunctionClass, require_class
from ..criteria import Criterion, checked_criterion
from ..errors import InputError, argument
from ..problem import Problem
from ..results.design import Bounded
from ..solvers.evaluate import SEARCH_TOL
from ..solvers.heuristics import frank_wolfe, greedy, subgradient
from ..solvers.solve import solve
from .entrants import ComparisonSettings, Entry, Makers, loss_of_entries, own_designs
from .grid import with_listed_points
from .held_out import held_out_table
from .splits import splits_of

if TYPE_CHECKING:
    import pandas as pd


def compare(
    functions: FunctionClass,
    designs: Mapping[Any, Any] | None = None,
    *,
    nu0: Nu0 | None = None,
    criterion: str | Criterion = "G",
    steps: int = 200,
    runs: int | None = None,
    noise: Any = None,
    max_per_point: int | None = None,
    max_points: int | None = None,
    time_limit: float | None = None,
    seed: Seed = 0,
) -> "pd.DataFrame":
    """Score the paper's heuristics, the uniform design and your own against the optimum; or, given runs, whole plans.

    Parameters
    ----------
    designs
        Your own, by name: anything that `evaluate` takes, or a function from the class to that, which is timed.
    nu0
        By default the class chooses, as in `plan`. At 0, the heuristics that need it positive are left out.
    criterion
        The heuristics are for ``"G"`` on listed points, and are left out otherwise.
    steps
        How many steps each heuristic takes; 0 leaves them out.
    noise
        As in `solve`. Only with ``runs`` does it set the default ``nu0``.
    runs, max_per_point, max_points
        Given ``runs``, the rows are those of `held_out_error`, and your own weights are rounded to that many runs.
    time_limit
        Seconds for each solve, heuristic or plan.

    Returns
    -------
    DataFrame
        A row for each design: its ``value``, the ``ratio`` of that to the best that any weights can do (to the
        proved lower bound, if a search stopped short), the size of its ``support``, and the ``seconds`` taken to make
        it. Given ``runs`` and functions to hold out, the columns of `held_out_error` follow. ``attrs`` holds
        ``"nu0"``, ``"lower_bound"``, and the heuristics' ``"history"`` of values for `plots.convergence`.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> table = fd.compare(fd.FiniteClass([[0, 0, 0], [1, 0, 0], [0, 1, 0]]), {"mine": [3, 1, 0]}, nu0=0.0)
    >>> table.loc[["optimum", "uniform", "mine"], "ratio"].round(6).tolist()
    [1.0, 1.5, 2.0]
    """
    limits = {"max_per_point": max_per_point, "max_points": max_points}
    if runs is None:
        if given := [name for name, value in limits.items() if value is not None]:
            raise InputError(f"{argument(given[0])} applies to whole runs; give {argument('runs')} too.")
        if nu0 is None:
            require_class(functions)
            nu0 = checked_criterion(criterion).default_nu0(functions, None, 1)
        problem = Problem.checked(functions, noise=noise, criterion=criterion, nu0=nu0)
        makers = _built_in(problem, checks.whole("steps", steps, least=0), time_limit)
        return _table(problem, makers | own_designs(functions, designs, makers))
    settings = ComparisonSettings.checked(functions, runs, noise, nu0, criterion, seed, time_limit=time_limit, **limits)
    splits = splits_of(functions, np.random.default_rng(seed))
    makers = settings.entrants(functions, designs, splits[0].known if splits else None)
    table = _table(settings.problem(functions), makers)
    return table.assign(**held_out_table(splits, settings, designs)) if splits else table


def _built_in(problem: Problem, steps: int, time_limit: float | None) -> Makers:
    functions = problem.functions
    options: dict[str, Any] = {"nu0": problem.nu0, "time_limit": time_limit}
    is_listed = functions.domain.region is None
    accuracy: dict[str, Any] = {} if functions.certified else {"tol": SEARCH_TOL}
    terms: dict[str, Any] = {"noise": problem.noise, "criterion": problem.criterion}
    makers: Makers = {"optimum": partial(solve, functions, **terms, **accuracy, **options)}
    if steps and is_listed and problem.criterion is problem.loss and problem.loss.is_maximum:
        # The measured class has the noise built in, so the heuristics need not know of it.
        usable: dict[Any, Any] = {greedy: problem.nu0, frank_wolfe: problem.nu0 or problem.linear, subgradient: True}
        for method in filter(usable.get, usable):
            makers[method.__name__] = partial(method, problem.measured, steps, **options)
    listed = with_listed_points(functions)
    return makers | {"uniform": lambda: Entry(listed, np.ones(len(listed.points)))}


def _table(problem: Problem, makers: Makers) -> "pd.DataFrame":
    """Make and score each design. The first one bounds the optimum."""
    import pandas as pd

    results: dict[Any, Any] = {}
    rows = []
    loss = loss_of_entries(problem)
    for name, make in makers.items():
        start = time.perf_counter()
        made = make()
        seconds = time.perf_counter() - start
        if isinstance(made, Bounded):
            results[name] = made
            rows.append((made.value, np.count_nonzero(made.weights), seconds))
        else:
            rows.append((loss(made), np.count_nonzero(made.amounts), seconds))
    index = pd.Index(list(makers), name="design", tupleize_cols=False)
    table = pd.DataFrame(rows, index, ["value", "support", "seconds"])
    best = results.pop(index[0])
    optimum = best.value if best.value <= best.lower_bound * (1 + best.tol) else best.lower_bound
    table.insert(1, "ratio", (table["value"] / optimum).fillna(1.0))  # 0 / 0, where all the members agree
    history = {name: tuple(step.value for step in design.history) for name, design in results.items()}
    table.attrs = {"nu0": problem.nu0, "lower_bound": best.lower_bound, "history": history}
    return table
