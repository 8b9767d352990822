import pickle
from dataclasses import replace

import formulaic
import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.classes.runs import with_runs

from_formula = fd.LinearClass.from_formula
GRID = fd.candidate_grid(a=list("pqr"), b=list("uv"), x=[1.0, 2, 3, 5, 8], z=[10.0, 20, 40])
FORMULAS = [
    "a * b * x",
    "a:b",
    "a:b - 1",
    "a:x + z",
    "a / x",
    "x:z",
    "poly(x, 2) * b",
    "bs(x, df=4) + C(z)",
    "C(a, contr.sum) * z + x + I(x**2)",
    "2:x + log(z)",
    "center(x) * z + I((x - 3)**2)",
    "x + I(x**3)",
    "I(x.clip(2, 4)) + I(z > 10)",
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_columns_are_formulaics_at_any_settings(formula):
    expected = formulaic.model_matrix(formula, GRID).to_numpy(float)
    functions = pickle.loads(pickle.dumps(from_formula(formula, GRID)))
    assert functions.features == pytest.approx(expected)
    assert functions.at(GRID.iloc[[7, 50]]).features == pytest.approx(expected[[7, 50]])


@pytest.mark.parametrize("formula", FORMULAS)
def test_coding_keeps_the_span_and_the_d_value(formula):
    natural = from_formula(formula, GRID)
    coded = natural.coded()
    assert np.linalg.matrix_rank(np.hstack([natural.features, coded.features])) == natural.features.shape[1]
    values = [fd.evaluate(each, np.ones(len(GRID)), criterion="D").value for each in (natural, coded)]
    assert values[0] == pytest.approx(values[1])


@pytest.mark.parametrize(
    "formula", ["x + x*x", "x + x:x", "x + (x-3)**2", "log(x) + log(x)**2", "(x - z)**2", "x * (x + z)", "x - z", "1/x"]
)
def test_a_term_never_vanishes(formula):
    with pytest.raises(fd.InputError, match=r"I\("):
        from_formula(formula, GRID)


def test_ordinary_names():
    frame = fd.candidate_grid(C=[1, 2, 3], I=[-1, 0, 1], kind=["a", "b"]).astype({"kind": "string"})
    frame["feed.rate"] = frame["T (°C)"] = frame.C * frame.I
    widths = {"C(C) + I": 4, "I(abs(I))": 2, "feed.rate + exp(feed.rate)": 3, "kind * I(`T (°C)`**2)": 4, "y ~ .": 6}
    assert {formula: from_formula(formula, frame).features.shape[1] for formula in widths} == widths
    assert from_formula("exp10(C) - 1", frame).features.max() == pytest.approx(1000)
    with pytest.raises(fd.InputError, match="backticks"):
        from_formula("T (°C)", frame)


def test_named_models():
    assert [from_formula(name, GRID).features.shape[1] for name in ("linear", "interactions", "quadratic")] == [
        6,
        15,
        17,
    ]
    blend = fd.Region(dict.fromkeys("abc", (0, 1)) | {"oven": ["A", "B"]}, mixture=list("abc"))
    assert from_formula("linear", blend).feature_names == ("a", "b", "c", "oven[B vs A]")
    assert from_formula("quadratic", blend).features.shape[1] == 9
    with pytest.raises(fd.InputError, match="backtick"):
        from_formula("linear", pd.DataFrame({"x` + `y": [0, 1]}))


@pytest.mark.parametrize("criterion", "GIDA")
def test_what_the_candidates_cannot_estimate_needs_a_ridge_or_targets(criterion):
    two_levels = fd.candidate_grid(x=[-1, 1])
    functions = from_formula("x + I(x**2)", two_levels)
    for noise in None, [1, 2]:
        with pytest.raises(fd.InputError, match="combination of Intercept"):
            fd.solve(functions, criterion=criterion, noise=noise)
    assert fd.solve(functions, criterion=criterion, nu0=0.1).weights == pytest.approx([0.5, 0.5], abs=1e-3)
    assert fd.solve(from_formula("x + I(x**2)", two_levels, targets=two_levels[:1])).support == [0]


@pytest.mark.parametrize(("whole", "decimals"), [(1, 2), (1, 3), (100, 1)])
def test_a_mixture_is_not_designed_for_its_rounding_error(whole, decimals):
    thirds = fd.candidate_grid(a=range(4), b=range(4), c=range(4)).query("a + b + c == 3")
    blends = (whole * thirds / 3).round(decimals)
    with pytest.raises(fd.InputError, match="last digits"):
        fd.solve(from_formula("a + b + c", blends))
    assert fd.solve(from_formula("a + b + c - 1", blends)).value == pytest.approx(3)


@pytest.mark.parametrize(("start", "kind"), [(2_460_000, float), (1.7e9, float), (2000, np.float32)])
def test_a_feature_is_not_lost_to_rounding(start, kind):
    with pytest.raises(fd.InputError, match="Centre"):
        fd.solve(fd.LinearClass(np.vander(start + np.arange(21.0), 4).astype(kind)))


def test_conditioning_excuses_no_false_value():
    functions = fd.LinearClass(np.vander(1500 + np.arange(21.0), 6))
    design = fd.solve(functions)
    assert fd.verify(functions, design).holds
    assert not fd.verify(functions, replace(design, value=0.999 * design.value, lower_bound=1.0)).holds


@pytest.mark.parametrize(
    ("formula", "frame", "message"),
    [
        ("wood", pd.DataFrame({"wood": ["oak", "NA", "ash"]}), "looks like a gap"),
        ("C(a) * C(b)", fd.candidate_grid(a=range(150), b=range(150)), "22,500 terms"),
        ("*".join(f"x{k}" for k in range(20)), pd.DataFrame({f"x{k}": [0, 1] for k in range(20)}), "limit"),
    ],
)
def test_refusals(formula, frame, message):
    with pytest.raises(fd.InputError, match=message):
        from_formula(formula, frame)


def test_a_term_that_depends_on_all_the_rows_is_not_moved():
    functions = from_formula("I(x - x.mean())", GRID)
    with pytest.raises(fd.InputError, match="center"):
        functions.at(GRID[:2])


def test_runs_need_not_be_candidates():
    line = from_formula("weight", fd.candidate_grid(weight=[0.1 + 0.2, 1]))
    runs = with_runs(line, pd.DataFrame({"weight": [0.3, 2, 2], "count": [1, 2, 3]}))
    assert runs.totals.tolist() == [1, 0, 5]
    assert np.array_equal(runs.functions.targets, line.features)
    design = fd.solve(line)
    assert fd.evaluate(line, design.to_frame()).value == pytest.approx(design.value)
    with pytest.raises(fd.InputError, match="no column weight"):
        fd.evaluate(line, pd.DataFrame({"mass": [1.0]}))


@pytest.mark.parametrize("formula", ["a + b + c", "quadratic", "(a + b + c) * kind", "(a + b + c)**3 + t + log(a)"])
@pytest.mark.parametrize("highest", [0.5, 0.7])  # with the first, the middles of the ranges sum to 1
def test_coding_a_mixture_keeps_its_span_and_its_determinant(formula, highest):
    factors = {"a": (0.2, 0.4), "b": (0.2, 0.4), "c": (0.3, highest), "t": (20, 60), "kind": ["p", "q", "r"]}
    region = fd.Region(factors, mixture=["a", "b", "c"])
    functions = fd.LinearClass.from_formula(formula, region)
    runs = region.frame(region.sample(60, np.random.default_rng(0)))
    sizes = np.linalg.svd(functions.natural(runs) / np.sqrt(len(runs)), compute_uv=False)
    assert fd.evaluate(functions, runs, criterion="D").value == pytest.approx(np.exp(-2 * np.log(sizes).mean()))


def test_a_factor_may_be_named_as_a_keyword():
    functions = fd.LinearClass.from_formula("Quadratic", fd.candidate_grid(**{"lambda": [1, 2, 3]}))
    assert functions.features.tolist() == [[1, 1, 1], [1, 2, 4], [1, 3, 9]]


def test_a_quadratic_without_any_square_is_refused():
    with pytest.raises(fd.InputError, match="only two of x, y"):
        fd.LinearClass.from_formula("quadratic", fd.Region({"x": [150, 200], "y": [1, 5]}))
