"""LinearClass.from_model, against derivatives in closed form."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import fdesign_cvx as fd
from fdesign_cvx.catalog import michaelis_menten, one_compartment

HOURS = np.linspace(0.5, 12, 24)
GUESS = {"top": 2.0, "half": 3.0}


def recorded(model, calls):
    def wrapper(x, **parameters):
        calls.append(parameters)
        return model(x, **parameters)

    return wrapper


def test_a_solver_with_loose_tolerances_is_called_only_near_the_guess():
    def solved(t, a, e, unused):
        return solve_ivp(lambda _, y: [-a * y[0], a * y[0] - e * y[1]], (0, 12), [1, 0], t_eval=t).y[1]

    calls = []
    guess = {"a": 2.0, "e": 0.1, "unused": 7.0}
    found = fd.LinearClass.from_model(recorded(solved, calls), HOURS, guess).features
    assert all(0.75 <= call[name] / guess[name] <= 1.25 for call in calls for name in guess)
    exact = fd.LinearClass.from_model(lambda t, a, e, unused: one_compartment(t, 1, a, e), HOURS, guess).features
    assert (np.abs(found - exact) <= 0.02 * np.abs(exact).max(axis=0)).all()


@pytest.mark.parametrize("unit", [1e-12, 1, 1e15])
@pytest.mark.parametrize("guess", [0, 1e-30])
def test_a_rate_of_zero_is_never_made_negative_or_wild(unit, guess):
    calls = []
    model = recorded(lambda t, rate: np.exp(-rate / unit * t), calls)
    assert fd.LinearClass.from_model(model, HOURS, {"rate": guess}).features[:, 0] * unit == pytest.approx(-HOURS)
    assert all(0 <= call["rate"] <= max(unit, 1e-5) for call in calls)


@pytest.mark.parametrize(
    ("model", "guess", "expected"),
    [
        (lambda t, p: np.exp(-((t + 2_460_000 - p) ** 2)), 2_460_005, 2 * (HOURS - 5) * np.exp(-((HOURS - 5) ** 2))),
        (lambda t, p: np.where(p <= 1, p**2 * t, np.nan), 1, 2 * HOURS),  # the edge of the model's domain
        (lambda t, p: np.round(p * t, 4), 1.2345, HOURS),
        (lambda t, p: 1.0 * (t > p), 3.2, 0 * HOURS),
    ],
)
def test_awkward_parameters(model, guess, expected):
    features = fd.LinearClass.from_model(model, HOURS, {"p": guess}).features
    assert features[:, 0] == pytest.approx(expected, abs=1e-3 * np.abs(expected).max())


def test_a_model_without_a_derivative_is_refused():
    with pytest.raises(fd.InputError, match="no derivative in p"):
        fd.LinearClass.from_model(lambda t, p: 1.0 * (t > p), HOURS, {"p": 3})


def test_a_quantity_of_interest_is_the_c_optimal_problem():
    functions = fd.LinearClass.from_model(
        michaelis_menten, HOURS, GUESS, targets={"slope": lambda top, half: top / half}
    )
    slopes = np.column_stack([HOURS / (3 + HOURS), -2 * HOURS / (3 + HOURS) ** 2])
    assert fd.solve(functions).value == pytest.approx(fd.solve(fd.LinearClass(slopes, targets=[[1 / 3, -2 / 9]])).value)
    assert functions.around({"half": 1}).targets == pytest.approx(np.array([[1, -2]]))
    assert functions.at([1.0]).target_points == ("slope",)
    with pytest.raises(fd.InputError, match="quantity one does not change"):
        fd.LinearClass.from_model(michaelis_menten, HOURS, GUESS, targets={"one": lambda: 1})


def test_several_responses_add_their_information():
    def both(x, a, b):
        return np.column_stack([a + b * x, a - b * x**2])

    functions = fd.LinearClass.from_model(both, HOURS, {"a": 1, "b": 1})
    design = fd.solve(functions, noise=[[1, 7]], tol=1e-4)
    rows = np.stack([np.c_[1 + 0 * HOURS, HOURS], np.c_[1 + 0 * HOURS, -(HOURS**2)]])
    information = np.einsum("r,x,rxi,rxj->ij", [25, 25 / 49], design.weights, rows, rows)
    assert design.value == pytest.approx(np.vecdot(rows @ np.linalg.inv(information), rows).max())
    assert design.status == "optimal"
    assert fd.verify(functions, design).holds


def test_verify_notices_another_model_at_the_same_guess():
    design = fd.solve(fd.LinearClass.from_model(lambda x, a: a * x, HOURS, {"a": 1}))
    assert not fd.verify(fd.LinearClass.from_model(lambda x, a: a * x + 1, HOURS, {"a": 1}), design).holds
