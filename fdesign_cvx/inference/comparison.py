"""Designs side by side with the optimum."""

import time
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import checks
from ..arrays import Nu0, Seed
from ..classes.linear.linear_class import LinearClass
from ..classes.oracle import FunctionClass, checked_problem
from ..errors import InputError
from ..results.design import Bounded
from ..solvers.heuristics import frank_wolfe, greedy, subgradient
from ..solvers.solve import solve
from .contest import Contest, Makers, own_designs, scorer
from .held_out import held_out_table
from .splits import splits_of

if TYPE_CHECKING:
    import pandas as pd


def compare(
    functions: FunctionClass,
    designs: Mapping[Any, Any] | None = None,
    *,
    nu0: Nu0 | None = None,
    criterion: str = "G",
    steps: int = 200,
    runs: int | None = None,
    noise: float | None = None,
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
        The heuristics are for ``"G"``, and are left out under the others.
    steps
        How many steps each heuristic takes; 0 leaves them out.
    runs, noise, max_per_point, max_points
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
        if given := [name for name, value in (limits | {"noise": noise}).items() if value is not None]:
            raise InputError(f"{given[0]} applies to whole runs; give runs too.")
        checked_problem(functions, 0.0, criterion)
        nu0 = functions.default_nu0(None, 1) if nu0 is None else checked_problem(functions, nu0)
        makers = _built_in(functions, nu0, criterion, checks.whole("steps", steps, least=0), time_limit)
        return _table(functions, makers | own_designs(functions, designs, makers), nu0, criterion)
    contest = Contest.checked(functions, runs, noise, nu0, criterion, seed, time_limit=time_limit, **limits)
    splits = splits_of(functions, np.random.default_rng(seed))
    makers = contest.entrants(functions, designs, splits[0].known if splits else None)
    table = _table(functions, makers, contest.nu0, criterion)
    return table.assign(**held_out_table(splits, contest, designs)) if splits else table


def _built_in(functions: FunctionClass, nu0: Nu0, criterion: str, steps: int, time_limit: float | None) -> Makers:
    options: dict[str, Any] = {"nu0": nu0, "time_limit": time_limit}
    tol = 1e-6 if functions.certified else 1e-3  # a search is not accurate to six digits
    makers: Makers = {"optimum": partial(solve, functions, criterion=criterion, tol=tol, **options)}
    usable: dict[Any, Any] = {greedy: nu0, frank_wolfe: nu0 or isinstance(functions, LinearClass), subgradient: True}
    if steps and criterion == "G":
        makers |= {method.__name__: partial(method, functions, steps, **options) for method in usable if usable[method]}
    return makers | {"uniform": partial(np.ones, len(functions.points))}


def _table(functions: FunctionClass, makers: Makers, nu0: Nu0, criterion: str) -> "pd.DataFrame":
    """Make and score each design. The first one bounds the optimum."""
    import pandas as pd

    results: dict[Any, Any] = {}
    rows, loss = [], scorer(functions, nu0, criterion)
    for name, make in makers.items():
        start = time.perf_counter()
        made, seconds = make(), time.perf_counter() - start
        if isinstance(made, Bounded):
            results[name] = made
        value, amounts = (made.value, made.weights) if name in results else (loss(made), made)
        rows.append((value, np.count_nonzero(amounts), seconds))
    index = pd.Index(list(makers), name="design", tupleize_cols=False)
    table, best = pd.DataFrame(rows, index, ["value", "support", "seconds"]), results.pop(index[0])
    optimum = best.value if best.value <= best.lower_bound * (1 + best.tol) else best.lower_bound
    table.insert(1, "ratio", (table["value"] / optimum).fillna(1.0))  # 0 / 0, where all the members agree
    history = {name: tuple(step.value for step in design.history) for name, design in results.items()}
    table.attrs = {"nu0": nu0, "lower_bound": best.lower_bound, "history": history}
    return table
