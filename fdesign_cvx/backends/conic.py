"""Problems modelled in cvxpy, solved by ECOS or Clarabel."""

import warnings
from importlib.util import find_spec

import cvxpy as cp

ECOS_SIGINT = -4


def reference_solver() -> str:
    """Return ECOS, or Clarabel where ECOS is not installed."""
    return "ECOS" if find_spec("ecos") else "CLARABEL"


def solved(problem: cp.Problem, solver: str) -> bool:
    """Solve ``problem``, and say whether its variables now hold values from this solve.

    The values may be inaccurate: callers recompute every bound from them.
    """
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message="Solution may be inaccurate")
            data, chain, inverse = problem.get_problem_data(solver, solver_opts={})
            answer = chain.solve_via_data(problem, data, solver_opts={})
            if solver == "ECOS" and answer["info"]["exitFlag"] == ECOS_SIGINT:  # it catches Ctrl-C itself
                raise KeyboardInterrupt
            problem.unpack_results(answer, chain, inverse)
    except cp.SolverError:  # the variables keep the values of the solve before
        return False
    return problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE, cp.USER_LIMIT)
