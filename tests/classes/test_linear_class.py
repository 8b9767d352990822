import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from tests.reference import smooth_table

GRID = np.linspace(-1, 1, 21)
CANDIDATES = fd.candidate_grid(wood=["oak", "ash", "elm"], load=[0.0, 0.5, 1.0])


def test_a_formula_with_a_factor_and_an_interaction():
    design = fd.solve(fd.LinearClass.from_formula("wood * load", CANDIDATES), criterion="D")
    assert design.to_frame()[["load", "weight"]].to_numpy() == pytest.approx(np.array([[0, 1 / 6], [1, 1 / 6]] * 3))


@pytest.mark.parametrize(("formula", "width"), [("(wood + load)**2", 6), ("load + I(load**2)", 3), ("{load**2}", 2)])
def test_powers_that_mean_what_they_say(formula, width):
    assert fd.LinearClass.from_formula(formula, CANDIDATES).features.shape[1] == width


def test_the_hardest_target_is_named_by_its_settings():
    functions = fd.LinearClass.from_formula(
        "wood * load", CANDIDATES, targets=fd.candidate_grid(wood=["ash"], load=[2])
    )
    design = fd.solve(functions)
    assert (design.hardest, design.support) == ("at wood=ash, load=2", [3, 5])


def test_a_formula_codes_targets_as_it_codes_candidates():
    functions = fd.LinearClass.from_formula("wood + center(load)", CANDIDATES, targets=CANDIDATES.iloc[[8]])
    assert np.array_equal(functions.targets, functions.features[[8]])


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("wood + lode", {}, "lode, but the factors are wood, load"),
        ("load + load**2", {}, r"write I\(load\*\*2\)"),
        ("wood * (load + load ^ 3)", {}, r"write I\(load\*\*3\)"),
        ("wood + ", {}, "cannot be used"),
        ("np.log(load)", {}, "-inf at load=0"),
        ("wood", {"targets": pd.DataFrame({"wood": ["fir"]})}, "fir"),
    ],
)
def test_bad_formulas(formula, options, message):
    with pytest.raises(fd.InputError, match=message):
        fd.LinearClass.from_formula(formula, CANDIDATES, **options)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
@pytest.mark.parametrize("start", [0, 2000])
def test_gradients_are_accurate_in_any_units(unit, start):
    def model(t, rate, onset):
        return np.exp(-rate * unit * (t - onset))

    functions = fd.LinearClass.from_model(model, start + GRID, {"rate": 2 / unit, "onset": start})
    assert functions.features / [unit, 1] == pytest.approx(np.exp(-2 * GRID)[:, None] * np.c_[-GRID, 2 + 0 * GRID])


@pytest.mark.parametrize("model", [lambda x, a, b: a * b * x, lambda x, a, b: a * np.exp(b + np.sin(3 * x))])
def test_parameters_that_cannot_be_told_apart(model):
    functions = fd.LinearClass.from_model(model, GRID, {"a": 1.7, "b": 0.3})
    assert fd.solve(functions).value == pytest.approx(1)
    with pytest.raises(fd.InputError, match="feature b is a combination of a"):
        fd.solve(functions, criterion="D")


def test_samples_give_a_root_of_their_covariance():
    table = smooth_table(30, 12) + 1e6
    features = fd.LinearClass.from_samples(table).features
    assert features @ features.T == pytest.approx(np.cov(table.T), abs=1e-8)


def test_a_target_outside_the_span_is_named():
    features = pd.DataFrame({"one": 1.0, "x": [-1, 1], "square": [1, 1]})
    targets = pd.DataFrame({"x": [0], "one": 1.0, "square": [0]}, index=["centre"])
    with pytest.raises(fd.InputError, match="centre.*square is a combination of one"):
        fd.solve(fd.LinearClass(features, targets=targets))


@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_a_raw_cubic_in_calendar_years_is_as_good_as_a_centred_one(scale):
    raw = fd.LinearClass(scale * np.vander(np.arange(2000.0, 2021), 4))
    design = fd.solve(raw)
    assert fd.evaluate(fd.LinearClass(np.vander(GRID, 4)), design).value == pytest.approx(4, rel=1e-5)
    assert fd.verify(raw, design).holds


@pytest.mark.parametrize("criterion", "DAE")
@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_losses_scale_without_overflow(criterion, scale):
    plain, scaled = (fd.solve(fd.LinearClass(s * np.vander(GRID, 3)), criterion=criterion) for s in (1, scale))
    assert scaled.status == "optimal"
    assert scaled.value * scale**2 == pytest.approx(plain.value, rel=1e-6)


def test_a_loss_beyond_floating_point_is_refused():
    with pytest.raises(fd.InputError, match="rescale"):
        fd.solve(fd.LinearClass(1e-200 * np.vander(GRID, 3)), criterion="D")


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, "Int64", object])
def test_a_formula_does_its_arithmetic_in_double_precision(dtype):
    x = np.arange(0, 250, 7)
    candidates = pd.DataFrame({"x": x}).astype(dtype)
    features = fd.LinearClass.from_formula("center(x**9) - 1", candidates).features
    assert features == pytest.approx((x**9.0 - np.mean(x**9.0))[:, None], rel=1e-12)
    assert candidates["x"].dtype == dtype


def test_a_caret_is_never_taken_as_exclusive_or():
    with pytest.raises(fd.InputError, match=r"power is \*\*"):
        fd.LinearClass.from_formula("x + I(x^2)", fd.candidate_grid(x=[1, 2, 3]))


@pytest.mark.parametrize(("formula", "message"), [("C(x)", "No candidate has x = 4"), ("C(x + 0)", "categories")])
def test_a_numbered_level_that_no_candidate_has_is_no_target(formula, message):
    with pytest.raises(fd.InputError, match=message):
        fd.LinearClass.from_formula(formula, fd.candidate_grid(x=[1, 2, 3]), targets=fd.candidate_grid(x=[4]))


def test_a_level_whose_rows_were_dropped_is_no_feature():
    woods = pd.DataFrame({"wood": pd.Categorical(["ash", "elm", "oak"])})
    functions = fd.LinearClass.from_formula("wood", woods[:2], targets=woods[1:2])
    assert functions.features.shape == (2, 2)
