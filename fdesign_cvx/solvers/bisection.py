"""The reference method: bisection on t, with one linear program at each step.

``V(weights) <= t`` says that ``h(x)**2 <= t * (nu0(h) + weights @ h**2)`` for every difference h and target x. For a
fixed t that is linear in the weights: ``A @ weights >= 1 / t``, with a row ``(nu0(h) + h**2) / max h**2`` for each h.
So the optimum is the smallest t at which a linear program is feasible.
"""

import cvxpy as cp
import numpy as np

from ..arrays import Floats, round_robin
from ..backends import conic
from ..classes.differences import Differences
from ..classes.oracle import Oracle
from ..clock import Clock
from ..results import Limits
from .bounds import BestBounds
from .game import Game, Vertex
from .limits import tidy

ASKED = 1000  # how many hard differences the oracle is asked for
NEW_ROWS = 50  # how many violated differences enter the LP at a time
IDLE_PAYOFF = 1.1  # rows with this much to spare leave it
PROGRESS = 1 + 1e-6  # but only once the bound has risen by this factor, so that the steps cannot cycle
TIED = 1 + 1e-9  # a difference that is harder by no more than this factor tells nothing new


def solve_by_bisection(bounds: BestBounds, oracle: Oracle) -> None:
    """Halve an interval around the optimum. An end moves only when a bound recomputed from the data proves it."""
    bounds.solver = conic.reference_solver(bounds.clock)
    weights = bounds.start()
    rows = oracle.hardest(weights, ASKED)
    while bounds.evaluate(weights, rows) == np.inf:
        weights = bounds.covering(weights, rows)
        rows = oracle.hardest(weights, ASKED)
    if not len(rows):
        return
    rows = _violated(rows, weights, 0.0)
    bounds.prove(rows[:1], np.ones(1), np.empty(0))  # no design does better on one row than its best point

    low = bounds.lower_bound
    high = bounds.value
    pruned_at = 0.0
    program = FeasibilityProgram(rows, bounds.limits, bounds.solver)
    while high > low * (1 + bounds.tol / 2) and not bounds.clock.expired:
        t = low**0.5 * high**0.5
        if (answer := program.solve(t, bounds.clock)) is None:
            break
        weights, multipliers, prices = answer
        found = oracle.hardest(weights, ASKED)
        if bounds.prove(rows, multipliers, prices)[0] >= t:
            low = t
            verdict = "infeasible"
        elif bounds.evaluate(weights, found) <= t:
            high = t
            verdict = "feasible"
        elif len(missing := _violated(found, weights, max(t, rows.value(weights) * TIED))):
            if bounds.lower_bound > pruned_at * PROGRESS:
                pruned_at = bounds.lower_bound
                payoffs = rows.payoffs(weights)
                rows = rows[payoffs <= IDLE_PAYOFF * payoffs.min()]
            rows += missing
            verdict = "rows added"
            program = FeasibilityProgram(rows, bounds.limits, bounds.solver)
        else:
            verdict = "too close to call"
        bounds.record(t, verdict)
        if verdict == "too close to call":
            break
    _finish_on_a_vertex(bounds, oracle, rows)


class FeasibilityProgram:
    """``A @ weights >= 1 / t`` for feasible weights, asked as: how large can the smallest slack be?

    A plain feasibility problem makes solvers fail just where bisection takes them, at the boundary. This one always
    has a solution, and comes with evidence either way: weights, and a multiplier for each row.
    """

    def __init__(self, rows: Differences, limits: Limits | None, solver: str) -> None:
        matrix = rows.rows()
        self.unit = matrix.max(axis=1).min()  # at least 1 / V*
        self.useful = matrix.min(axis=1) <= self.unit  # any other row cannot bind, and may be huge
        self.limits = limits
        self.solver = solver
        self.weights = cp.Variable(matrix.shape[1], nonneg=True)
        self.level = cp.Parameter()
        slack = cp.Variable()
        self.coverage = (matrix[self.useful] / self.unit) @ self.weights - slack >= self.level
        constraints = [self.coverage, cp.sum(self.weights) == 1]
        if limits is not None:
            constraints += [self.weights >= limits.lower, self.weights <= limits.upper]
            constraints += [limits.matrix @ self.weights <= limits.bound] if len(limits.bound) else []
        self.problem = cp.Problem(cp.Maximize(slack), constraints)

    def solve(self, t: float, clock: Clock) -> tuple[Floats, Floats, Floats] | None:
        """Return weights, the rows' multipliers and the constraints' prices, or None if the solver failed."""
        self.level.value = 1 / (t * self.unit)
        if not conic.solved(self.problem, self.solver, clock):
            return None
        multipliers = np.zeros(len(self.useful))
        multipliers[self.useful] = np.maximum(self.coverage.dual_value, 0)
        priced = self.limits is not None and len(self.limits.bound)
        prices = np.maximum(self.problem.constraints[-1].dual_value, 0) * self.unit if priced else np.empty(0)
        if not multipliers.sum() > 0:
            return None
        return (
            tidy(self.limits, np.asarray(self.weights.value)),
            multipliers / multipliers.sum(),
            prices / multipliers.sum(),
        )


def _violated(found: Differences, weights: Floats, t: float) -> Differences:
    """Return the hardest of the differences whose V exceeds t, the first for each target first."""
    payoffs = found.payoffs(weights)
    ranked = np.argsort(payoffs, kind="stable")
    return found[round_robin(ranked[payoffs[ranked] * t < 1], found.where, NEW_ROWS)]


def _finish_on_a_vertex(bounds: BestBounds, oracle: Oracle, rows: Differences) -> None:
    """An interior-point solver leaves a little weight on every point; a vertex of the same LP has exact zeros."""
    points = np.arange(rows.width)
    while not bounds.clock.expired:
        vertex = Game(rows, points, bounds.limits).vertex(Vertex(), bounds.clock)
        if vertex is None:
            return
        binding = vertex.multipliers > 0
        if not bounds.closed:
            bounds.prove(rows[binding], vertex.multipliers[binding], vertex.prices)
        found = oracle.hardest(vertex.weights, ASKED)
        bounds.evaluate(vertex.weights, found, prefer=True)
        missing = _violated(found, vertex.weights, rows.value(vertex.weights) * TIED)
        if (bounds.closed and bounds.weights is vertex.weights) or not len(missing):
            return
        rows += missing
