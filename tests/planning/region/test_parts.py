"""The menu, the gradient and the annealer's updates, each against the plain calculation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import lsq_linear

import fdesign_cvx as fd
from fdesign_cvx.classes.runs import Runs
from fdesign_cvx.clock import Clock
from fdesign_cvx.planning.region import kernels
from fdesign_cvx.planning.region.annealing import Annealer
from fdesign_cvx.planning.region.budget import Budget
from fdesign_cvx.planning.region.factoring import factored_menu
from fdesign_cvx.planning.region.layout import Layout
from fdesign_cvx.planning.region.problem import RegionProblem
from fdesign_cvx.planning.region.quasi_newton import minimise
from fdesign_cvx.planning.region.request import Request
from fdesign_cvx.problem import Problem

REGION = fd.Region({"x": (1, 3), "y": (0, 1), "z": (-1, 1), "kind": ["a", "b", "c"]})
LAYOUTS = [(None, None, None), ([5, 7, 6], None, None), ([3] * 6, ["x"], 2.0)]


def stated(formula, criterion="D", layout=LAYOUTS[0], region=REGION):
    functions = fd.LinearClass.from_formula(formula, region)
    problem = Problem.checked(functions, criterion=criterion)
    layout = Layout.checked(18, region.names, *layout, 0)
    rng = np.random.default_rng(0)
    return RegionProblem(Request(problem, Runs(functions, np.zeros(0, int), np.zeros(0)), layout, Clock(), rng)), rng


@pytest.mark.parametrize(
    ("formula", "where", "groups"),
    [
        ("quadratic", None, 4),
        ("kind * x + I(x * y * z) + np.exp(z)", None, 4),
        ("np.log(x + y) + z + kind", None, 3),
        ("interactions", "y + z <= 1", 3),
    ],
)
def test_a_menu_multiplies_out_to_the_features(formula, where, groups):
    region = fd.Region({"x": (1, 3), "y": (0, 1), "z": (-1, 1), "kind": ["a", "b", "c"]}, where=where)
    problem, rng = stated(formula, region=region)
    menu = factored_menu(problem.space, rng)
    chosen = rng.integers(menu.levels.starts[:-1], menu.levels.starts[1:], (200, groups))
    assert region.contains(menu.settings(chosen)).all()
    assert menu.rows(chosen) == pytest.approx(problem.rows(menu.settings(chosen)), abs=1e-9)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("criterion", "DAIGE")
def test_the_gradient(criterion, layout):
    problem, rng = stated("x * y + z", criterion, layout)
    rows = problem.rows(REGION.sample(18, rng))
    step = 1e-6 * rng.standard_normal(rows.shape)
    ahead, behind = (problem.objective.smooth_loss(rows + sign * step, 12)[0] for sign in (1, -1))
    assert (ahead - behind) / 2 == pytest.approx(np.vdot(problem.objective.smooth_loss(rows, 12)[1], step), rel=1e-5)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("criterion", "DAIGE")
def test_a_stack_of_plans_is_scored_as_each_alone(criterion, layout):
    problem, rng = stated("x * y + z", criterion, layout)
    stack = np.array([problem.rows(REGION.sample(18, rng)) for _ in range(3)])
    for rows, loss, gradient in zip(stack, *problem.objective.smooth_loss(stack, 300)):
        alone = problem.objective.smooth_loss(rows, 300)
        assert loss == pytest.approx(alone[0])
        assert gradient == pytest.approx(alone[1], abs=1e-9)


def test_descents_in_step_solve_least_squares_within_bounds():
    rng = np.random.default_rng(0)
    matrices = rng.normal(size=(8, 20, 15)) * np.logspace(-1, 0, 15)
    wanted = rng.normal(size=(8, 20))

    def loss(places, which):
        residuals = np.vecdot(matrices[which], places[:, None]) - wanted[which]
        return np.vecdot(residuals, residuals), 2 * np.vecdot(matrices[which].mT, residuals[:, None])

    found = minimise(loss, rng.random((8, 15)), 200, Clock())
    expected = [lsq_linear(*each, (0, 1), method="bvls").x for each in zip(matrices, wanted)]
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("criterion", "GI")
def test_a_descent_keeps_to_where_the_formula_has_a_value(criterion):
    disc = fd.Region({"x": (-1, 1), "y": (-1, 1)}, where="x**2 + y**2 <= 1")
    functions = fd.LinearClass.from_formula("x + y + np.sqrt(1.000001 - x**2 - y**2)", disc)
    assert fd.plan(functions, 5, criterion=criterion).efficiency > 0.6


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("criterion", "DIG")
def test_updates_agree_with_a_fresh_inverse(criterion, layout):
    problem, rng = stated("x * y + I(z**2) + z + kind", criterion, layout)
    objective = replace(problem.objective, weighting=problem.objective.weighting[:, :40])
    menu = factored_menu(problem.space, rng)
    annealer = Annealer(menu, objective, Budget(1, Clock()), rng)
    start = annealer.descend(annealer.random_plan())
    targets, squarings = objective.guide(menu.rows(start), rng)
    state = annealer._state(start, menu.rows(start), targets)
    starts = objective.layout.starts if objective.layout.is_blocked else None
    scratch = np.empty_like(start), np.empty(start.shape)
    kernels.anneal(menu.levels, state, np.ones(18, bool), starts, np.full(5, 0.2), squarings, 24, rng, *scratch)
    fresh = annealer._state(state.chosen, menu.rows(state.chosen), targets)
    width = len(fresh.inverse)
    assert (state.chosen != start).any()
    assert state.rows == pytest.approx(fresh.rows)
    assert state.inverse[:, :width] == pytest.approx(fresh.inverse[:, :width], abs=1e-8)
    assert state.variances / state.variances.max(initial=0) == pytest.approx(fresh.variances)
