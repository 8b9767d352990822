"""HolderClass, against its definition as a convex program, and the paper's Example 2."""

from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest

import fdesign_cvx as fd


def pointwise_by_program(weights, nu0, amplitude, smooth, size=None, at=slice(None)):
    """Return V at each point, where ``smooth(g, u)`` lists the constraints on ``g = u * h``."""
    g, u, values = cp.Variable(size or len(weights)), cp.Variable(), []
    for target in range(len(weights)):
        constraints = [g[at][target] == 1, cp.abs(g[at]) <= 2 * amplitude * u, *smooth(g, u)]
        values.append(1 / cp.Problem(cp.Minimize(nu0 * u**2 + weights @ g[at] ** 2), constraints).solve("CLARABEL"))
    return values


@pytest.mark.parametrize(("beta", "dimension", "amplitude"), [(1, 1, 1), (0.5, 2, 1), (0.8, 3, 0.1)])
def test_cones_are_the_hardest_differences(beta, dimension, amplitude):
    rng = np.random.default_rng(dimension)
    points, weights = rng.random((9, dimension)), rng.dirichlet(np.ones(6)) @ np.eye(6, 9)
    first, second = np.transpose(list(combinations(range(9), 2)))
    limits = 2 * 0.7 * np.linalg.norm(points[first] - points[second], axis=1) ** beta
    expected = pointwise_by_program(weights, 0.02, amplitude, lambda g, u: [cp.abs(g[first] - g[second]) <= u * limits])
    functions = fd.HolderClass(points, beta=beta, constant=0.7, amplitude=amplitude)
    assert fd.evaluate(functions, weights, nu0=0.02).pointwise == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("amplitude", [1, 0.02])
def test_splines_agree_with_second_differences_on_a_fine_grid(amplitude):
    at, weights = np.array([40, 0, 15, 70, 100, 160, 200]), np.array([0.3, 0.1, 0, 0.2, 0, 0.4, 0])
    expected = pointwise_by_program(
        weights, 1e-4, amplitude, lambda g, u: [cp.abs(cp.diff(g, 2)) * 200**2 <= 2 * 3 * u], 201, at
    )
    functions = fd.HolderClass(at / 200, beta=2, constant=3, amplitude=amplitude)
    assert fd.evaluate(functions, weights, nu0=1e-4).pointwise == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize(
    ("beta", "points", "nu0s"),
    [
        (1, np.linspace(0, 1, 121), (1e-3, 1e-5)),
        (0.5, np.linspace(0, 1, 200), (1e-1, 1e-2)),
        (1, np.mgrid[0:1:18j, 0:1:18j].reshape(2, -1).T, (1e-2, 1e-3)),
        (2, np.linspace(0, 1, 41), (1e-5, 1e-7)),
    ],
)
def test_example_2_rate(beta, points, nu0s):
    functions, dimension = fd.HolderClass(points, beta=beta), points.size // len(points)
    coarse, fine = (fd.solve(functions, nu0=nu0, tol=1e-2).value for nu0 in nu0s)
    rate = np.log(fine / coarse) / np.log(nu0s[0] / nu0s[1])
    assert rate == pytest.approx(dimension / (2 * beta + dimension), rel=0.15)


@pytest.mark.parametrize("beta", [0.6, 2])
@pytest.mark.parametrize(("points", "distinct"), [([3.0], 1), ([2, 1], 2), ([0, 0, 1, 2.5, 2.5, 3], 4)])
def test_without_nu0_every_distinct_point_is_needed(beta, points, distinct):
    functions = fd.HolderClass(points, beta=beta)
    assert fd.solve(functions).value == pytest.approx(distinct)
    assert fd.evaluate(functions, np.eye(len(points))[0]).value == (1 if distinct == 1 else np.inf)


@pytest.mark.parametrize("beta", [1, 2])
def test_units_do_not_matter(beta):
    points = np.linspace(0, 1, 12)
    design = fd.solve(fd.HolderClass(points, beta=beta), nu0=1e-4)
    rescaled = fd.HolderClass(2000 + 50 * points, beta=beta, constant=1e-30 / 50**beta, amplitude=1e-30)
    assert design.status == "optimal"
    assert fd.evaluate(rescaled, design.weights, nu0=1e-64).value == pytest.approx(design.value, rel=1e-6)


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([0, 1], {"beta": 1.5}, "beta=1.5 in 1 dimension is not supported"),
        ([[0, 1], [1, 0]], {"beta": 2}, "2 dimensions is not supported"),
        ([0, 1], {"beta": 0}, "beta must be"),
        ([0, 1], {"beta": 1, "amplitude": -1}, "amplitude must be"),
        ([], {"beta": 1}, "empty"),
        (fd.candidate_grid(wood=["oak", "ash"]), {"beta": 1}, "'oak'"),
        (np.arange(501), {"beta": 2}, "limit for beta=2 is 500"),
    ],
)
def test_bad_input(points, options, message):
    with pytest.raises(fd.InputError, match=message):
        fd.HolderClass(points, **options)


@pytest.mark.parametrize("nu0", [1e-8, 1e-12, 1e-16])
def test_splines_with_few_exact_observations(nu0):
    # A difference that vanishes at both ends, with a curvature of at most 2, reaches x (1 - x).
    x = np.linspace(0, 1, 11) ** 3
    found = fd.evaluate(fd.HolderClass(x, beta=2), 1.0 * np.isin(x, [0, 1]), nu0=nu0).pointwise
    assert found[1:-1] * nu0 == pytest.approx((x * (1 - x))[1:-1] ** 2 + nu0 * (2 - 4 * x * (1 - x))[1:-1], rel=1e-4)


@pytest.mark.parametrize(
    ("seed", "constant", "nu0"), [(35, 0.1, 1e-8), (87, 100, 1e-5), (111, 1, 1e-6), (171, 100, 1e-8)]
)
def test_splines_on_very_uneven_points_are_verified(seed, constant, nu0):
    rng = np.random.default_rng(seed)
    size = rng.integers(4, 22)
    functions = fd.HolderClass(100 * rng.random(size) ** 4, beta=2, constant=constant)
    design = fd.solve(functions, nu0=nu0, tol=1e-3)
    assert (design.status, fd.verify(functions, design).problems) == ("optimal", ())


def test_a_steep_spline_is_not_missed():
    # Its curvature is thousands of times the typical one. The checker bounds V from the other side.
    functions = fd.HolderClass([0, 0.0701679, 1.64095, 43.6761, 91.8544], beta=2, constant=0.1)
    design = fd.solve(functions, nu0=1e-8)
    assert design.value == pytest.approx(fd.verify(functions, design).upper, rel=1e-6)
