import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx import catalog


@pytest.mark.parametrize("nu0", [0, 0.05])
def test_thresholds_and_singletons_have_their_closed_forms(nu0):
    assert fd.solve(catalog.thresholds(9), nu0=nu0).value == pytest.approx(1 / (nu0 + 1 / 9))
    assert fd.solve(catalog.singletons(9), nu0=nu0).value == pytest.approx(1 / (nu0 + 2 / 9))


def test_a_cubic_is_measured_at_the_lobatto_points():
    inner = 5**-0.5
    design = fd.solve(catalog.polynomials(3, [-1, -0.7, -inner, 0, inner, 0.7, 1]))
    assert design.support == [-1, -inner, inner, 1]


@pytest.mark.parametrize(
    ("link", "mean"), [("logit", 0.7310586), ("probit", 0.8413447), ("log", np.e), (np.tanh, 0.7615942)]
)
def test_generalised_linear(link, mean):
    features = pd.DataFrame([[1, 0], [1, 2]], index=["placebo", "dose"])
    functions = catalog.generalised_linear(features, [[0, 0], [-1, 1], [0, 3]], link=link)
    assert functions.values[1, 1] == pytest.approx(mean)
    assert fd.evaluate(functions, {"dose": 1}).targets == ("placebo", "dose")


def test_a_cover_of_a_given_radius():
    functions = fd.FiniteClass.from_differences([[1, 0, 0], [-1, 0.1, 0], [0, 0, 2], [0, 0.2, 0]])
    design = catalog.covering_design(functions, nu0=0.1, radius=0.25)
    assert (design.centres, design.radius, design.support) == (2, 0.2, [0, 2])
    assert catalog.covering_design(fd.FiniteClass([[1, 2]]), nu0=0.1).value == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: catalog.cheating_code(0), "k must be"),
        (lambda: catalog.cheating_code(30), "at most 14"),
        (lambda: catalog.singletons(10**6), "at most 4,000"),
        (lambda: catalog.polynomials(2, [[0, 1]]), "one-dimensional"),
        (lambda: catalog.polynomials(12, range(2000, 2025)), "Shift and scale"),
        (lambda: catalog.generalised_linear([[1, 2]], [[1]]), "1 columns"),
        (lambda: catalog.generalised_linear([[1]], [[1]], link="cube"), "'logit'"),
        (lambda: catalog.covering_design(catalog.singletons(3), nu0=0), "nu0"),
        (lambda: catalog.covering_design(catalog.singletons(1000), nu0=1), "fewer functions"),
        (lambda: catalog.covering_design(catalog.rational(1, [0, 1]), nu0=1), "FiniteClass"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(fd.InputError, match=message):
        call()


def test_parameters_are_matched_to_features_by_name():
    features, parameters = pd.DataFrame({"a": [1, 1], "b": [0, 2]}), pd.DataFrame({"b": [1], "a": [0]})
    assert fd.catalog.generalised_linear(features, parameters, link=lambda x: x).values.tolist() == [[0, 2]]
