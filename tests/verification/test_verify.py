"""The checker must accept what is true, and expose each way of doctoring a design."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import fdesign_cvx as fd
from tests.reference import full_game, optimum_of, smooth_table, value_of

TABLE = smooth_table(15, 20)
CASES = [(fd.FiniteClass(TABLE), "G"), *((fd.LinearClass(TABLE[:4].T), criterion) for criterion in "GDAEI")]
cases = pytest.mark.parametrize(("functions", "criterion"), CASES)


def other_evidence(design):
    return replace(design.certificate, witnesses=design.certificate.witnesses[:1], multipliers=np.ones(1))


DOCTORS = {
    "claims the value": lambda design: {"value": 0.999 * design.value},
    "claims the bound": lambda design: {"lower_bound": 1.001 * design.lower_bound},
    "but has": lambda design: {"weights": np.full(20, 0.05)},
    "but proves": lambda design: {"certificate": other_evidence(design)},
    "proves 0": lambda design: {"certificate": None},
    "sum to": lambda design: {"weights": 2 * design.weights},
    ">= 0": lambda design: {"weights": design.weights - 1e-3},
}


@cases
@pytest.mark.parametrize("complaint", DOCTORS)
def test_a_doctored_design_is_exposed(functions, criterion, complaint):
    design = fd.solve(functions, criterion=criterion)
    assert fd.verify(functions, design).holds
    bracket = fd.verify(functions, replace(design, **DOCTORS[complaint](design)))
    assert complaint in " ".join(bracket.problems)
    assert bracket.lower <= design.value * (1 + 1e-12)


@cases
def test_no_certificate_proves_too_much(functions, criterion):
    design, rng = fd.solve(functions, criterion=criterion, nu0=0.01), np.random.default_rng(0)
    witnesses, multipliers = design.certificate.witnesses, design.certificate.multipliers
    for _ in range(20):
        noise = 0 if witnesses.dtype.kind == "i" else 0.01 * rng.normal(size=witnesses.shape)
        forged = fd.Certificate(witnesses + noise, 100 * multipliers * rng.lognormal(0, 0.05, len(multipliers)))
        assert 0.5 * design.value < fd.verify(functions, replace(design, certificate=forged)).lower <= design.value


def test_a_false_claim_of_optimality():
    functions = fd.FiniteClass(TABLE)
    design = replace(fd.solve(functions, time_limit=0), status=fd.Status.OPTIMAL)
    assert "claims to be optimal" in fd.verify(functions, design).problems[0]


def test_weights_that_break_a_constraint():
    functions = fd.FiniteClass(TABLE)
    limited = fd.solve(functions, weight_bounds=(0, 0.1), constraints=LinearConstraint(np.arange(20), ub=6))
    problems = " ".join(fd.verify(functions, replace(fd.solve(functions), limits=limited.limits)).problems)
    assert "upper bound" in problems
    assert "linear constraint" in problems


def test_another_table_gets_its_own_bounds():
    other = TABLE * np.linspace(1, 3, 20)
    design = fd.solve(fd.FiniteClass(TABLE))
    bracket = fd.verify(fd.FiniteClass(other), design)
    assert bracket.upper == pytest.approx(value_of(other, design.weights))
    assert bracket.lower <= optimum_of(full_game(other))
    assert not bracket.holds


def test_exact_bounds_enclose_a_rational_optimum():
    functions = fd.FiniteClass(np.eye(7) * 0.1)
    bracket = fd.verify(functions, fd.solve(functions), exact=True)
    assert {type(bracket.lower), type(bracket.upper)} == {Fraction}
    assert bracket.lower <= Fraction(7, 2) <= bracket.upper < bracket.lower + Fraction(1, 10**12)


def test_exact_bounds_hold_when_more_points_tie_than_get_fractions():
    functions = fd.FiniteClass(np.tile(np.eye(3) * 0.1, 200))
    bracket = fd.verify(functions, fd.solve(functions), exact=True)
    assert Fraction(3, 2) - Fraction(1, 10**12) < bracket.lower <= Fraction(3, 2) <= bracket.upper
