"""The checker on smooth classes, models and a user's own class: true claims hold, and false ones do not."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import fdesign_cvx as fd

POINTS = np.geomspace(0.05, 1, 10)


class Listed(fd.FunctionClass):
    rows = np.random.default_rng(0).normal(size=(30, 10))

    def hardest(self, weights, nu0):
        return fd.Differences.of(self.rows, nu0)


def model(half=(0.1, 1)):
    return fd.ParametricClass(fd.catalog.michaelis_menten, POINTS, {"top": (1, 2), "half": half}, draws=64)


CLASSES = {
    "rough": fd.HolderClass(np.random.default_rng(0).random((12, 2)), beta=0.7, amplitude=0.2),
    "smooth": fd.HolderClass(POINTS, beta=2),
    "smooth and low": fd.HolderClass(POINTS, beta=2, constant=50, amplitude=0.02),
    "smooth and unbounded": fd.HolderClass(POINTS, beta=2, amplitude=1e6),
    "smooth, with close points": fd.HolderClass([0, 1e-7, 0.1 + 0.2, 0.3, 0.7, 1], beta=2),
    "model": model(),
    "own": Listed(range(10)),
}


@cache
def solved(name, nu0=1e-3):
    return fd.solve(CLASSES[name], nu0=nu0, tol=1e-4)


@pytest.mark.parametrize("nu0", [0, 1e-3])
@pytest.mark.parametrize("name", CLASSES)
def test_true_claims_hold(name, nu0):
    design = solved(name, nu0)
    bracket = fd.verify(CLASSES[name], design)
    assert bracket.holds
    assert bracket.lower == pytest.approx(design.lower_bound, rel=1e-6)
    assert bracket.upper == (np.inf if name == "model" else pytest.approx(design.value, rel=1e-6))


@pytest.mark.parametrize("name", ["rough", "smooth", "model", "own"])
def test_false_claims_do_not(name):
    design = solved(name)
    for change, word in [
        ({"value": design.value * 0.999}, "value"),
        ({"lower_bound": design.lower_bound * 1.001}, "bound"),
        ({"weights": np.roll(design.weights, 1)}, "value"),
        ({"certificate": None}, "proves 0"),
        ({"certificate": replace(design.certificate, witnesses=design.certificate.witnesses[:, :1])}, "proves 0"),
    ]:
        assert word in " ".join(fd.verify(CLASSES[name], replace(design, **change)).problems)


@pytest.mark.parametrize(
    ("name", "smaller"),
    [
        ("model", model((0.2, 0.5))),
        ("smooth", fd.HolderClass(POINTS, beta=2, constant=0.3)),
        ("rough", fd.HolderClass(CLASSES["rough"].places, beta=0.7, amplitude=0.05)),
    ],
)
def test_a_proof_does_not_carry_over_to_a_smaller_class(name, smaller):
    bracket = fd.verify(smaller, solved(name))
    assert not bracket.holds
    assert bracket.lower <= fd.solve(smaller, nu0=1e-3, tol=1e-3).value


def test_an_own_class_with_witnesses_of_its_own_is_refused():
    class Numbered(Listed):
        def hardest(self, weights, nu0):
            return fd.Differences.of(self.rows, nu0, witnesses=np.arange(30)[:, None])

    with pytest.raises(fd.InputError, match="needs its method differences"):
        fd.verify(Numbered(range(10)), fd.solve(Numbered(range(10))))


@pytest.mark.parametrize("nu0", [1e-12, 1e-16])
def test_a_huge_value_of_a_smooth_class_is_confirmed(nu0):
    functions = fd.HolderClass(np.linspace(0, 1, 12), beta=2)
    plan = fd.plan(functions, 3, nu0=nu0, time_limit=0.2)
    bracket = fd.verify(functions, plan)
    assert (bracket.upper, bracket.problems) == (pytest.approx(plan.value, rel=1e-6), ())
