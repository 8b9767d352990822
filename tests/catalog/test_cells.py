"""The two-stage construction of Example 2, beside the optimum."""

import numpy as np
import pytest

import fdesign_cvx as fd
from fdesign_cvx.catalog import two_stage_design


@pytest.mark.parametrize(
    ("beta", "points", "nu0s"),
    [
        (1, np.linspace(0, 1, 150) ** 3, (1e-2, 1e-4)),
        (1, np.mgrid[0:1:12j, 0:1:12j].reshape(2, -1).T, (1e-2,)),
        (2, np.linspace(0, 1, 41), (1e-4, 1e-7)),
    ],
)
def test_it_is_within_a_constant_of_the_optimum(beta, points, nu0s):
    functions = fd.HolderClass(points, beta=beta)
    for nu0 in nu0s:
        value = fd.evaluate(functions, two_stage_design(points, beta=beta, nu0=nu0), nu0=nu0).value
        assert 1 <= value / fd.solve(functions, nu0=nu0, tol=0.05).lower_bound < 3


def test_one_cube_gets_the_polynomial_design():
    points = np.column_stack([np.linspace(-1, 1, 201), np.ones(201)])
    weights = two_stage_design(points, beta=3.5, nu0=1e3)
    assert weights[[0, -1]] == pytest.approx(0.25, abs=1e-3)
    assert weights[np.abs(np.abs(points[:, 0]) - 5**-0.5) < 0.011].sum() == pytest.approx(0.5, abs=1e-3)


def test_tiny_cubes_hold_one_point_each():
    assert two_stage_design(np.arange(5), beta=3, nu0=1e-30) == pytest.approx(0.2)
    assert two_stage_design([7], beta=3, nu0=1) == 1
