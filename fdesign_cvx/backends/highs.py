"""Linear and integer programs through HiGHS."""

from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import highspy
import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Mask
from ..errors import DesignError

LARGEST_ENTRY = 1e12  # HiGHS refuses a model with an entry of 1e15
LONG_CELLS = 100_000  # a smaller LP is over too soon to be worth asking Python about Ctrl-C at every pivot
POLL_SECONDS = 0.1  # on Windows, a wait without a timeout is deaf to Ctrl-C
_STATUS = highspy.HighsModelStatus


class ProgramResult(NamedTuple):
    """What HiGHS found for ``min cost @ x``."""

    x: Floats | None  #: None if no feasible point was found.
    duals: Floats  #: Positive where a row's lower limit binds, negative where its upper limit does.
    bound: float  #: A lower bound on the minimum: infinite if the program is infeasible.
    finished: bool  #: Whether ``x`` is optimal, or the program infeasible.


def minimise(
    cost: Floats,
    matrix: Any,
    row_limits: tuple[ArrayLike, ArrayLike],
    bounds: tuple[ArrayLike, ArrayLike] = (0, np.inf),
    *,
    integer: Mask | None = None,
    seconds: float = np.inf,
    nodes: int | None = None,
) -> ProgramResult:
    """Minimise ``cost @ x`` with ``matrix @ x`` within ``row_limits`` and ``x`` within ``bounds``.

    ``matrix`` is an array or a SciPy sparse array, and should be scaled to entries of order one. The program must
    be bounded. An LP's solution is a vertex.
    """
    solver = highspy.Highs()
    options: dict[str, Any] = {
        "output_flag": False,
        "threads": 1,
        "small_matrix_value": 1e-12,
        "primal_feasibility_tolerance": 1e-9,
        "dual_feasibility_tolerance": 1e-9,
        "time_limit": max(float(seconds), 1e-3),
    }
    if integer is not None:
        options |= {"mip_rel_gap": 1e-7, "mip_abs_gap": 0.0, "mip_feasibility_tolerance": 1e-8}
        options |= {} if nodes is None else {"mip_max_nodes": nodes}
    elif isinstance(matrix, np.ndarray):
        options["presolve"] = "off"  # it finds nothing to remove from a dense matrix
    for name, value in options.items():
        _require(solver.setOptionValue(name, value), f"the option {name}")
    _load(solver, cost, matrix, row_limits, bounds, integer)
    _run(solver, is_long=integer is not None or matrix.size > LONG_CELLS)

    status, info, solution = solver.getModelStatus(), solver.getInfo(), solver.getSolution()
    if status in (_STATUS.kInfeasible, _STATUS.kUnboundedOrInfeasible):
        return ProgramResult(None, np.zeros(matrix.shape[0]), np.inf, True)
    optimal = status == _STATUS.kOptimal
    found = optimal or info.primal_solution_status == highspy.kSolutionStatusFeasible
    bound = info.mip_dual_bound if integer is not None else info.objective_function_value if optimal else -np.inf
    duals = np.array(solution.row_dual) if solution.dual_valid else np.zeros(matrix.shape[0])
    return ProgramResult(np.array(solution.col_value) if found else None, duals, bound, optimal)


def _run(solver: Any, is_long: bool) -> None:
    """Solve in a thread of its own, which leaves this one free to take Ctrl-C.

    HiGHS also keeps a pool of workers for each thread that calls it. A pool that a user's own solve left in this one
    would refuse our number of threads, and would hang a forked process.
    """
    solver.HandleUserInterrupt = is_long
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(solver.run)
            while not wait([running], POLL_SECONDS).done:
                pass
            running.result()
        finally:
            solver.cancelSolve()
    solver.HandleUserInterrupt = False  # its callbacks would keep the solver alive


def _load(solver: Any, cost: Floats, matrix: Any, row_limits: Any, bounds: Any, integer: Mask | None) -> None:
    height, width = matrix.shape
    if isinstance(matrix, np.ndarray):
        starts = np.arange(height) * width
        columns = np.tile(np.arange(width), height)
        entries = matrix.ravel()
    else:
        matrix = matrix.tocsr()
        starts = matrix.indptr[:-1]
        columns = matrix.indices
        entries = matrix.data
    everything = np.arange(width, dtype=np.int32)
    _require(solver.addVars(width, *(np.full(width, limit, dtype=float) for limit in bounds)), "the bounds")
    _require(solver.changeColsCost(width, everything, np.asarray(cost, dtype=float)), "the costs")
    lower, upper = (np.full(height, limit, dtype=float) for limit in row_limits)
    entries = np.clip(entries, -LARGEST_ENTRY, LARGEST_ENTRY)
    indices = starts.astype(np.int32), columns.astype(np.int32)
    _require(solver.addRows(height, lower, upper, len(entries), *indices, entries), "the rows")
    if integer is not None:
        _require(solver.changeColsIntegrality(width, everything, integer.astype(np.uint8)), "the integers")


def _require(status: Any, what: str) -> None:
    """HiGHS reports errors as return codes, and then solves what is left of the model."""
    if status == highspy.HighsStatus.kError:
        raise DesignError(f"HiGHS refused {what} of a linear program; rescale the problem's constraints.")
