"""Problems modelled in cvxpy, solved by ECOS or Clarabel."""

import os
import signal
import threading
from importlib.util import find_spec

import cvxpy as cp

ECOS_SIGINT = -4
OPTIONS = {"ECOS": {}, "CLARABEL": {"max_threads": 1}}  # a pool of threads would hang a forked worker

# ECOS swaps the process's Ctrl-C handler for its own while it runs. Two at once would restore the wrong one.
_turn = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_turn.acquire, after_in_parent=_turn.release, after_in_child=_turn.release)


def reference_solver() -> str:
    """Return ECOS, or Clarabel where ECOS is not installed."""
    return "ECOS" if find_spec("ecos") else "CLARABEL"


def solved(problem: cp.Problem, solver: str) -> bool:
    """Solve ``problem``, and say whether its variables now hold values from this solve.

    The values may be inaccurate: callers recompute every bound from them. So the steps of `cvxpy.Problem.solve` are
    taken one by one, which leaves out its warning.
    """
    try:
        data, chain, inverse = problem.get_problem_data(solver, solver_opts={})
        with _turn:
            answer = chain.solve_via_data(problem, data, solver_opts=dict(OPTIONS[solver]))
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
