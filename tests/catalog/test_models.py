"""The catalog's models, against their textbook formulas."""

import numpy as np
import pytest

import fdesign_cvx as fd

X = np.array([0, 0.5, 2, 30])
CASES = [
    ("emax", (1, 2, 3), 1 + 2 * X / (3 + X)),
    ("sigmoid_emax", (1, 2, 3, 2.5), 1 + 2 * X**2.5 / (3**2.5 + X**2.5)),
    ("sigmoid_emax", (1, 2, 3, 900), [1, 1, 1, 3]),
    ("michaelis_menten", (2, 3), 2 * X / (3 + X)),
    ("logistic", (1, 2, 3, 4), 1 + 2 / (1 + np.exp((3 - X) / 4))),
    ("exponential", (1, 2, 0.3), 1 + 2 * np.exp(-0.3 * X)),
    ("one_compartment", (5, 2, 0.1), 5 * 2 / 1.9 * (np.exp(-0.1 * X) - np.exp(-2 * X))),
    ("one_compartment", (5, 0.1, 2), 5 * 0.1 / 1.9 * (np.exp(-0.1 * X) - np.exp(-2 * X))),
    ("one_compartment", (5, 0.3, 0.3), 5 * 0.3 * X * np.exp(-0.3 * X)),
]


@pytest.mark.parametrize(("name", "parameters", "expected"), CASES)
def test_values_one_at_a_time_and_elementwise(name, parameters, expected):
    model = fd.catalog.MODELS[name]
    assert model(X, *parameters) == pytest.approx(expected, rel=1e-12)
    assert model(X, *np.outer(parameters, np.ones(4))) == pytest.approx(expected, rel=1e-12)
