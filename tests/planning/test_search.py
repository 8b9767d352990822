"""The hooks of the search, and the parts of it that only hard problems show."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import fdesign_cvx as fd
from fdesign_cvx.clock import Clock
from fdesign_cvx.planning.checked_limits import count_limits
from fdesign_cvx.planning.linear_loss import LinearLoss
from fdesign_cvx.planning.listed import plan_on_list
from fdesign_cvx.planning.tabu import TabuSearch
from fdesign_cvx.problem import Problem


def planned(functions, runs, clock=None, **hooks):
    limits = count_limits(functions.points, runs, None, None, None, ())
    problem = Problem.checked(functions, criterion="D")
    return plan_on_list(problem, limits, clock or Clock(), np.random.default_rng(0), **hooks)


def test_a_given_start_is_kept_when_there_is_no_time():
    signs = np.array(list(product([-1.0, 1.0], repeat=7)))
    features = np.column_stack([np.ones(128), signs])
    a, b, c = signs[:, :3].T
    fraction = (signs[:, 3:] == np.column_stack([a * b, a * c, b * c, a * b * c])).all(axis=1).astype(int)
    plan = planned(fd.LinearClass(features), 8, Clock(0), starts=[fraction])
    assert plan.counts.tolist() == fraction.tolist()


@pytest.mark.parametrize("copies", [2, 40])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_tie_break_chooses_among_equal_plans(copies, sign):
    ends = np.tile([[1.0, -1.0], [1.0, 1.0]], (copies, 1))
    plan = planned(fd.LinearClass(ends), 4, tie_break=lambda counts: sign * np.count_nonzero(counts))
    assert plan.value == pytest.approx(1)
    assert np.count_nonzero(plan.counts) < 4 if sign > 0 else np.count_nonzero(plan.counts) == 4


def end_of_one_walk(features, start, constraints=()):
    """Walk under criterion D, with no kicks and no restarts, and return the points of the best plan on the way."""
    functions = fd.LinearClass(features)
    limits = count_limits(functions.points, len(start), None, None, None, constraints)
    moves = LinearLoss(Problem.checked(functions, criterion="D"), limits).moves(np.arange(len(features)), len(start))
    walk = TabuSearch(moves, limits, np.random.default_rng(0), np.inf)
    best, _ = walk.best_from(np.bincount(start, minlength=len(features))[None], 100, lambda: True)
    return best.nonzero()[0].tolist()


def test_the_tabu_list_leads_out_of_a_local_optimum():
    # Each axis has a near copy, among which a walk would circle. The diagonals are better, but only as a pair.
    axes = [[1, 0], [0, 1], [0.99, 0], [0, 0.99]]
    diagonals = [[0.8, 0.8], [0.8, -0.8]]
    useless = [[0.01, 0.01]] * 40
    assert end_of_one_walk(np.array(axes + diagonals + useless), [0, 1]) == [4, 5]


def test_a_walk_breaks_an_equation_to_reach_other_costs():
    # Every move that keeps the total cost stays among the points that cost 5. The best pair costs 1 and 9.
    features = np.vstack([np.random.default_rng(0).uniform(-1, 1, (8, 2)), np.tile(3 * np.eye(2), (4, 1))])
    costs = np.r_[np.full(8, 5), np.tile([1, 9], 4)]
    assert sorted(costs[end_of_one_walk(features, [0, 1], LinearConstraint(costs, 10, 10))]) == [1, 9]
