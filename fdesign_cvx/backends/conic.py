"""Problems modelled in cvxpy, solved by ECOS or Clarabel."""

import os
import signal
import threading
from importlib.util import find_spec

import cvxpy as cp

from ..clock import Clock

ECOS_SIGINT = -4
OPTIONS: dict[str, dict[str, float]] = {
    "ECOS": {},
    "CLARABEL": {"max_threads": 1},
}  # a pool of threads would hang a forked worker

# ECOS swaps the process's Ctrl-C handler for its own while it runs. Two at once would restore the wrong one.
_turn = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_turn.acquire, after_in_parent=_turn.release, after_in_child=_turn.release)


def reference_solver(clock: Clock) -> str:
    """Return ECOS, or Clarabel where ECOS is not installed or there is a time limit, which ECOS cannot heed."""
    return "ECOS" if find_spec("ecos") and not clock.is_limited else "CLARABEL"


def solved(problem: cp.Problem, solver: str, clock: Clock) -> bool:
    """Solve ``problem``, and say whether its variables now hold values from this solve.

    The values may be inaccurate: callers recompute every bound from them. So the steps of `cvxpy.Problem.solve` are
    taken one by one, which leaves out its warning.
    """
    options = OPTIONS[solver] | ({"time_limit": max(clock.left, 0.0)} if clock.is_limited else {})
    try:
        data, chain, inverse = problem.get_problem_data(solver, solver_opts={})
        with _turn:
            answer = chain.solve_via_data(problem, data, solver_opts=options)
    except cp.SolverError:
        return False
    if solver == "ECOS" and answer["info"]["exitFlag"] == ECOS_SIGINT:
        signal.raise_signal(signal.SIGINT)  # pass on what it caught
        return False
    solution = chain.invert(answer, inverse)
    if solution.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE, cp.USER_LIMIT):
        return False
    problem.unpack(solution)
    return True
