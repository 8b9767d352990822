"""A budget means the same whatever the costs' offset, spread or largest entry."""

import dataclasses

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import fdesign_cvx as fd

SIZE = 30


def problems(seed):
    rng = np.random.default_rng(seed)
    yield fd.FiniteClass(rng.normal(size=(10, SIZE)).cumsum(axis=1)), {"nu0": 1e-3}
    for criterion in "GDAEI":
        yield fd.LinearClass(rng.normal(size=(SIZE, 3))), {"criterion": criterion}


@pytest.mark.parametrize("seed", range(3))
def test_a_prohibitive_cost_acts_as_a_ban_and_an_offset_does_nothing(seed):
    costs, banned = np.arange(SIZE) / 4, np.arange(SIZE) % 7 == 3
    for functions, options in problems(seed):
        ban = fd.solve(functions, weight_bounds=(0, 1.0 - banned), constraints=LinearConstraint(costs, ub=1), **options)
        for offset, dear in (0, 1e9), (0, 1e15), (1e9, 1e18):
            given = np.where(banned, dear, costs)
            design = fd.solve(functions, constraints=LinearConstraint(given + offset, ub=1 + offset), **options)
            assert (design.status, design.value) == ("optimal", pytest.approx(ban.value, rel=1e-5))
            assert given @ design.weights <= 1 + 1e-6


@pytest.mark.parametrize("seed", range(3))
def test_costs_over_many_decades(seed):
    costs = 10 ** np.random.default_rng(seed).uniform(0, 8, SIZE)
    budget = np.sort(costs)[:4].mean()
    for functions, options in problems(seed):
        design = fd.solve(functions, constraints=LinearConstraint(costs, ub=budget), **options)
        assert design.status == "optimal"
        assert costs @ design.weights <= budget * (1 + 1e-7)
        assert fd.verify(functions, design).holds


def test_a_dear_point_that_is_needed_gets_what_the_budget_leaves():
    design = fd.solve(fd.LinearClass(np.eye(2)), constraints=LinearConstraint([1, 1e8 + 1], ub=2))
    assert (design.status, design.value) == ("optimal", pytest.approx(1e8, rel=1e-5))


def test_verify_sees_an_overspend_beside_a_huge_cost():
    functions = fd.FiniteClass(np.eye(3))
    design = fd.solve(functions, weight_bounds=(None, [1, 1, 0]))
    limits = dataclasses.replace(design.limits, matrix=np.array([[1e-10, 9e-10, 1]]), bound=np.array([2e-10]))
    assert "constraint" in " ".join(fd.verify(functions, dataclasses.replace(design, limits=limits)).problems)
