"""Models that take a call for each member: how many calls they get, and that the answers are a formula's."""

import numpy as np
import pytest

import fdesign_cvx as fd

DAY = fd.Region({"hours": (0, 24)})
RANGES = {"absorption": (0.8, 3), "elimination": (0.05, 0.3)}


def blood(hours, absorption, elimination):
    return np.exp(-elimination * hours) - np.exp(-absorption * hours)


class Costly:
    """A formula that, like a solver, takes only numbers as parameters."""

    def __init__(self, formula):
        self.formula = formula
        self.calls = 0

    def __call__(self, points, **parameters):
        numbers = {name: float(value) for name, value in parameters.items()}
        self.calls += 1
        return self.formula(points, **numbers)


def infusion(hours, absorption, elimination):
    return (1 - np.exp(-absorption * np.minimum(hours, 1.7))) * np.exp(-elimination * np.maximum(hours - 1.7, 0))


def lagged(hours, absorption, elimination):
    return blood(np.maximum(hours - absorption, 0), absorption, elimination)


def two_responses(hours, absorption, elimination):
    return np.column_stack([blood(hours, absorption, elimination), np.exp(-elimination * hours)])


@pytest.mark.parametrize("formula", [blood, infusion, lagged, two_responses])
def test_values_anywhere_on_an_interval_are_the_models_own(formula):
    rng = np.random.default_rng(0)
    hours = np.r_[0, 24, rng.uniform(0, 4, 300), rng.uniform(0, 24, 50)]
    costly, exact = (fd.ParametricClass(model, DAY, RANGES).at(hours) for model in (Costly(formula), formula))
    assert costly.draw(50).values == pytest.approx(exact.draw(50).values, rel=1e-4, abs=1e-6)


def test_a_search_of_an_interval_does_not_call_the_model_for_each_list():
    model = Costly(blood)
    options = {"criterion": "D", "noise": fd.noise.Normal(sd=0.01, cv=0.1), "tol": 1e-4}
    design = fd.solve(fd.ParametricClass(model, DAY, RANGES), **options)
    assert model.calls < 2500
    assert design.value == pytest.approx(fd.solve(fd.ParametricClass(blood, DAY, RANGES), **options).value, rel=1e-3)


def test_a_time_limit_cuts_the_interpolant_short_for_that_verb_alone():
    def wave(hours, absorption, elimination):
        return np.cos(absorption * elimination * hours)

    hours = np.arange(1.0, 13)
    model = Costly(wave)
    functions = fd.ParametricClass(model, hours, RANGES)
    design = fd.solve(functions, nu0=1e-4, time_limit=0)
    hurried = model.calls
    assert design.status == "time_limit"
    expected = fd.evaluate(fd.ParametricClass(wave, hours, RANGES), design.weights, nu0=1e-4).value
    assert fd.evaluate(functions, design).value == pytest.approx(expected, rel=1e-3)
    assert hurried < 150 < model.calls - hurried


def test_interpolation_outlasts_a_pause_in_its_progress():
    def compartments(hours, clearance, central, flow, outer):
        rates, modes = np.linalg.eig([[-(clearance + flow) / central, flow / outer], [flow / central, -flow / outer]])
        return np.exp(np.outer(hours, rates)) * np.linalg.solve(modes, [100, 0]) @ modes.T / [central, outer]

    ranges = {"clearance": (2, 6), "central": (8, 15), "flow": (2, 8), "outer": (15, 40)}
    hours = [0.1, 0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24]
    functions = fd.ParametricClass(compartments, hours, ranges, targets={"AUC": lambda clearance: 100 / clearance})
    assert functions.measured(fd.noise.Normal(sd=0.02, cv=0.1)).space.interpolants
