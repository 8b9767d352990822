"""The front door of planning."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Nu0, Seed
from ..backends.threads import serial_blas
from ..classes.linear.linear_class import LinearClass
from ..classes.oracle import FunctionClass, checked_problem
from ..errors import InfeasibleError
from ..results import Status
from ..results.plan import Plan
from ..solvers.search import Search
from ..solvers.solve import run
from .exchange import Exchange
from .game_moves import GameObjective
from .linear_moves import LinearObjective
from .rounding import MOST_RUNS
from .rules import make_rules

WORK = 3e8


def plan(
    functions: FunctionClass,
    runs: int,
    *,
    noise: float | None = None,
    nu0: Nu0 | None = None,
    criterion: str = "G",
    existing: Any = None,
    max_per_point: Any = None,
    max_points: int | None = None,
    constraints: Sequence[Any] = (),
    time_limit: float | None = None,
    seed: Seed = 0,
) -> Plan:
    """Choose where to make a whole number of runs."""
    checked_problem(functions, 0.0 if nu0 is None else nu0, criterion)
    runs = checks.whole("runs", runs, most=MOST_RUNS)
    noise = None if noise is None else checks.number("noise", noise)
    rules = make_rules(functions.points, runs, existing, max_per_point, max_points, constraints)
    nu0 = checked_problem(functions, functions.default_nu0(noise, rules.total) if nu0 is None else nu0, criterion)
    seconds = np.inf if time_limit is None else checks.number("time_limit", time_limit)
    relaxed = Search(functions, nu0, "auto", criterion, rules.relaxed(), time_limit=seconds)
    run(relaxed)
    with serial_blas():
        if isinstance(functions, LinearClass):
            objective = LinearObjective(functions, functions.frame(nu0, criterion), criterion)
        else:
            objective = GameObjective(functions.oracle(nu0), relaxed.weights)
        exchange = Exchange(objective, rules, relaxed, np.random.default_rng(seed))
        exchange.improve(rules.rounded(relaxed.weights), WORK)
        if exchange.counts is None:
            from .integer import find_counts

            counts, proved = find_counts(rules, rules.matrix[:0], np.inf, 10000)
            if counts is None:
                raise InfeasibleError("No plan meets the constraints.")
            exchange.improve(counts, WORK)
        proved = exchange.closed
        if not proved and isinstance(objective, GameObjective) and (time_limit or len(rules.caps) <= 15):
            from .integer import prove_optimal

            proved = prove_optimal(exchange, objective, np.inf if time_limit else 10, None if time_limit else 1000)
    if exchange.value == np.inf:
        raise InfeasibleError("Too few runs.")
    return Plan(
        points=functions.points,
        coordinates=functions.coordinates,
        counts=exchange.counts - rules.existing,
        total_counts=exchange.counts,
        weights=exchange.counts / rules.total,
        value=exchange.value,
        lower_bound=min(relaxed.lower_bound, exchange.value),
        status=Status.OPTIMAL if proved and functions.certified else Status.HEURISTIC,
        certified=functions.certified,
        nu0=nu0,
        criterion=criterion,
        limits=relaxed.limits,
        certificate=relaxed.certificate,
        hardest=exchange.hardest,
    )
