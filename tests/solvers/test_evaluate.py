import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from tests.reference import linear_loss, smooth_table

FRAME = pd.DataFrame([[0, 0], [1, 1], [2, 0]], index=["p", "q", "r"], columns=["a", "b"])


def test_pointwise_is_the_largest_ratio_at_each_target():
    table, weights = smooth_table(12, 9), np.arange(9) / 36
    squares = (table[:, None] - table) ** 2
    expected = (squares / (0.01 + squares @ weights)[..., None]).max(axis=(0, 1))
    assert fd.evaluate(fd.FiniteClass(table), weights, nu0=0.01).pointwise == pytest.approx(expected)


@pytest.mark.parametrize("design", [[0.25, 0.75], [1, 3], {"b": 3, "a": 1}, pd.Series({"b": 6, "a": 2})])
def test_every_form_of_a_design(design):
    evaluation = fd.evaluate(fd.FiniteClass(FRAME), design)
    assert (evaluation.value, evaluation.hardest) == (4, (("p", "r"), "a"))


def test_a_design_brings_its_settings_and_finds_its_points_by_name():
    design = fd.solve(fd.FiniteClass(FRAME), nu0=0.5)
    assert fd.evaluate(fd.FiniteClass(FRAME[["b", "a"]]), design).value == pytest.approx(design.value)


def test_an_unseen_difference_is_infinite():
    assert fd.evaluate(fd.FiniteClass(FRAME), [0, 1]).pointwise.tolist() == [np.inf, 1]
    assert fd.evaluate(fd.LinearClass(np.eye(2)), [0, 1]).pointwise.tolist() == [np.inf, pytest.approx(1)]


@pytest.mark.parametrize("criterion", "GDAEI")
@pytest.mark.parametrize("nu0", [0, 0.2])
def test_linear_losses(criterion, nu0):
    rng = np.random.default_rng(0)
    features, targets, counts = rng.normal(size=(20, 4)), rng.normal(size=(7, 4)), rng.integers(0, 4, 20)
    evaluation = fd.evaluate(fd.LinearClass(features, targets=targets), counts, nu0=nu0, criterion=criterion)
    assert evaluation.value == pytest.approx(linear_loss(features, counts, criterion, nu0, targets))


@pytest.mark.parametrize(
    ("design", "message"),
    [([1, 2, 3], "2 numbers"), ([1, -1], "negative at point 'b'"), ([0, 0], "zero"), ({"c": 1}, "no point 'c'")],
)
def test_bad_designs(design, message):
    with pytest.raises(fd.InputError, match=message):
        fd.evaluate(fd.FiniteClass(FRAME), design)


def test_a_mixtures_runs_must_be_shares():
    functions = fd.LinearClass.from_formula("linear", fd.Region({"a": (0, 1), "b": (0, 1)}, mixture=["a", "b"]))
    typed = fd.evaluate(functions, pd.DataFrame({"a": [0.33, 1], "b": [0.66, 0]}), criterion="D")
    assert typed.value == pytest.approx(3)  # the runs' determinant is 2/3, and each has half the weight
    with pytest.raises(fd.InputError, match="a, b sum to 100"):
        fd.evaluate(functions, pd.DataFrame({"a": [30, 100], "b": [70, 0]}))
