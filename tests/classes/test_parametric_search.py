"""The search of a ParametricClass, against dense sampling that shares no code with it."""

import itertools

import numpy as np
import pytest
from scipy.integrate import odeint
from scipy.spatial.distance import cdist

import fdesign_cvx as fd
from fdesign_cvx.classes.parametric.interpolant import interpolate
from fdesign_cvx.clock import Clock

EVEN = np.linspace(0, 10, 21)
DECADES = np.r_[0, np.geomspace(1e-3, 1e4, 20)]
MODELS = {
    "smooth": (lambda x, a, k: a * x / (k + x), EVEN, {"a": (1, 2), "k": (0.1, 5)}),
    "kink": (
        lambda x, a, k, w: a * np.maximum(1 - abs(x - k) / w, 0),
        EVEN,
        {"a": (0.5, 1), "k": (1, 9), "w": (0.1, 2)},
    ),
    "jump": (lambda x, a, r, k: a * (x > k) * np.exp(r * (k - x)), EVEN, {"a": (0.5, 1), "r": (0.1, 2), "k": (1, 9)}),
    "window": (lambda x, a, k, w: a * (x > k) * (x < k + w), EVEN, {"a": (0.5, 1), "k": (1, 7), "w": (0.1, 2)}),
    "needle": (lambda x, a, k: a * np.exp(-(((x - k) / 0.02) ** 2)), EVEN, {"a": (0.5, 1), "k": (1, 9)}),
    "from zero": (lambda x, a, r: a * np.exp(-r * x), DECADES, {"a": (0.5, 1), "r": (0, 1000)}),
    "decades": (lambda x, a, k: a * x / (k + x), DECADES, {"a": (0.5, 1), "k": (1e-3, 1e4)}),
}


def dense_table(model, points, ranges, rng):
    """Draw members on even and on logarithmic scales, and on the faces."""
    low, high = np.transpose(list(ranges.values()))
    shares = rng.uniform(-0.2, 1.2, (1200, len(low))).clip(0, 1)
    shares = np.where((high > 100) & (rng.random(shares.shape) < 0.8), 1e-9**shares, shares)
    return 1.0 * model(points, *(low + shares * (high - low)).T[..., None])


def dense_value(table, weights, nu0):
    seen = table * np.sqrt(weights)
    return (cdist(table, table, "chebyshev") ** 2 / (nu0 + cdist(seen, seen, "sqeuclidean"))).max()


@pytest.mark.parametrize("kind", MODELS)
def test_no_sampled_pair_is_harder_than_the_value(kind):
    model, points, ranges = MODELS[kind]
    rng = np.random.default_rng(len(kind))
    functions = fd.ParametricClass(model, points, ranges, seed=len(kind))
    table = dense_table(model, points, ranges, rng)
    design = fd.solve(functions, nu0=1e-3, tol=1e-2)
    assert design.status == "converged"
    assert 0.8 * design.value < dense_value(table, design.weights, 1e-3) <= 1.01 * design.value

    weights = rng.dirichlet(np.full(len(points), 0.5))
    assert dense_value(table, weights, 1e-4) <= 1.01 * fd.evaluate(functions, weights, nu0=1e-4).value


def test_a_step_is_found_at_the_least_weight_among_many():
    points = np.linspace(0, 1, 151)
    weights = np.ones(151)
    weights[77] = 0.2
    functions = fd.ParametricClass(lambda x, a, k: a * (x > k), points, {"a": (0.5, 1), "k": (0.1, 0.9)})
    assert fd.evaluate(functions, weights, nu0=1e-4).value == pytest.approx(1 / (1e-4 + 0.2 / weights.sum()))


def test_a_search_that_is_out_of_time_still_scores_the_weights():
    oracle = fd.ParametricClass(*MODELS["smooth"]).oracle(1e-3)
    oracle.clock = Clock(0)
    weights = np.full(21, 1 / 21)
    table = dense_table(*MODELS["smooth"], np.random.default_rng(0))
    assert oracle.hardest(weights).value(weights) > 0.9 * dense_value(table, weights, 1e-3)


def test_a_differential_equation_is_solved_sparingly():
    calls = itertools.count()

    def solved(hours, a, e):
        next(calls)
        return odeint(lambda y, _: [-a * y[0], a * y[0] - e * y[1]], [1, 0], np.r_[0, hours])[1:, 1]

    hours = np.geomspace(0.25, 24, 12)
    ranges = {"a": (0.6, 3), "e": (0.05, 0.2)}
    functions = fd.ParametricClass(solved, hours, ranges)
    design = fd.solve(functions, nu0=1e-4, tol=1e-3)
    assert next(calls) < 1200
    assert fd.verify(functions, design).holds
    formula = fd.ParametricClass(lambda t, a, e: fd.catalog.one_compartment(t, 1, a, e), hours, ranges)
    assert design.value == pytest.approx(fd.solve(formula, nu0=1e-4, tol=1e-3).value, rel=2e-3)

    before = next(calls)
    options = {"criterion": "D", "noise": fd.noise.Normal(cv=0.1)}
    assert fd.solve(functions, **options).value == pytest.approx(fd.solve(formula, **options).value, rel=1e-3)
    assert next(calls) - before < 800


@pytest.mark.parametrize("base", [(0, 1), (0, 5000)])
def test_a_costly_model_with_a_jump_is_not_interpolated(base):
    def step(x, a, k):
        return float(a) + (x > k)

    functions = fd.ParametricClass(step, np.arange(5.0), {"a": base, "k": (0.5, 3.5)}, draws=32)
    assert fd.evaluate(functions, np.ones(5), nu0=1e-3).value >= 0.999 / (1e-3 + 1 / 5)
    assert not functions.space.interpolants


def test_an_interpolant_that_the_model_refutes_is_given_up():
    def model(x, a):
        return x * float(a) + (a == 1.234567)

    space = fd.ParametricClass(model, [1.0, 2.0], {"a": (1, 2)}, draws=16).space
    space.confirmed(np.array([[0, 0.5]]))
    assert space.interpolants
    space.confirmed(space.from_parameters(np.array([[0, 1.234567]])))
    assert not space.interpolants


def test_interpolation_finds_terms_that_symmetry_hides():
    def function(places):
        u, v, w = (places - 0.5).T
        return np.column_stack([np.cos(3 * u) * np.cos(2 * v), u * v * np.exp(w)])

    rng = np.random.default_rng(0)
    interpolant = interpolate(function, rng.random((40, 3)), np.ones(2))
    fresh = rng.random((200, 3))
    assert interpolant.table(fresh) == pytest.approx(function(fresh), abs=1e-5)
