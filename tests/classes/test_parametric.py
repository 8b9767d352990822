"""ParametricClass, against tables of its members, linearised models and published designs."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import fdesign_cvx as fd
from fdesign_cvx.catalog import emax, michaelis_menten, sigmoid_emax
from fdesign_cvx.classes.parametric.descent import Local, descend
from tests.reference import PUBLISHED, full_game, optimum_of, value_of

DOSES = np.linspace(0, 100, 26)
RANGES = {"top": (1, 2), "half": (2, 50)}


def decay(time, rate):
    return np.exp(-rate * time)


def test_one_parameter_agrees_with_a_fine_table():
    times = np.linspace(0, 5, 16)
    design = fd.solve(fd.ParametricClass(decay, times, {"rate": (0.2, 3)}), nu0=1e-3)
    table = decay(times, np.geomspace(0.2, 3, 150)[:, None])
    assert design.value == pytest.approx(optimum_of(full_game(table, 1e-3)), rel=1e-3)
    assert value_of(table, design.weights, 1e-3) <= design.value * (1 + 1e-9)
    assert not design.certified
    assert "Not proved" in design.summary()
    assert "rate=" in design.hardest


@pytest.mark.parametrize("nu0", [0, 1e-3])
def test_default_solve_closes_and_evaluate_agrees(nu0):
    functions = fd.ParametricClass(michaelis_menten, DOSES, RANGES)
    design = fd.solve(functions, nu0=nu0)
    assert design.status == "converged"
    for judge in functions, fd.ParametricClass(michaelis_menten, DOSES, RANGES, seed=1):
        evaluation = fd.evaluate(judge, design)
        assert evaluation.value == pytest.approx(design.value, rel=1e-5)
        assert evaluation.pointwise.max() == pytest.approx(evaluation.value)


def test_fresh_members_do_not_exceed_the_value():
    ranges = {"base": (0, 0.2), "top": (0.4, 0.8), "half": (2, 60), "hill": (0.7, 4)}
    functions = fd.ParametricClass(sigmoid_emax, DOSES, ranges)
    design = fd.solve(functions, nu0=1e-3, tol=1e-2)
    assert 0.85 * design.value < value_of(functions.draw(300, seed=3).values, design.weights, 1e-3) <= design.value


def test_nearly_equal_members_count():
    """Without nu0, V is at least the variance of the model linearised anywhere, which no two draws reach."""
    weights = np.bincount([1, 5, 25], minlength=26) / 3
    worst = 0
    for half in np.geomspace(2, 50, 40):
        slopes = np.column_stack([DOSES / (half + DOSES), DOSES / (half + DOSES) ** 2])
        worst = max(worst, np.vecdot(slopes @ np.linalg.inv(slopes.T * weights @ slopes), slopes).max())
    assert fd.evaluate(fd.ParametricClass(michaelis_menten, DOSES, RANGES), weights).value >= worst * (1 - 1e-5)


@pytest.mark.parametrize(
    ("name", "model", "guess", "size"),
    [
        ("michaelis_menten_D", michaelis_menten, {"top": 1, "half": 2}, 21),
        ("emax_D", emax, {"base": 0.1, "top": 0.4667, "half": 25}, 25),
    ],
)
def test_a_shrinking_box_approaches_the_published_local_design(name, model, guess, size):
    entry = next(entry for entry in PUBLISHED["entries"] if entry["id"] == name)
    points, gaps = np.linspace(*entry["space"], size), []
    published = np.isclose(points[:, None], entry["support"]) @ entry["weights"]
    for share in 0.7, 0.1, 1e-3:
        ranges = {key: (value * (1 - share), value * (1 + share)) for key, value in guess.items()}
        design = fd.solve(fd.ParametricClass(model, points, ranges, draws=64), tol=1e-4)
        gaps.append(design.value / len(guess) - 1)
    assert gaps[0] > 0.01 > gaps[1]
    assert abs(gaps[2]) < 1e-3
    assert design.weights == pytest.approx(published, abs=1e-2)


def test_rivals_are_told_apart():
    points = np.linspace(0, 1, 11)
    line, parabola = (lambda x, a: a * x, {"a": (0.5, 2)}), (lambda x, a: a * x**2, {"a": (0.5, 2)})
    assert fd.solve(fd.ParametricClass(line[0], points, line[1])).support == [1]
    functions = fd.ParametricClass.from_rivals({"line": line, "parabola": parabola}, points)
    design = fd.solve(functions)
    assert design.support == [0.5, 1]  # the D-optimal design for a x + b x**2
    assert design.value == pytest.approx(2)
    blind = fd.evaluate(functions, {1: 1}, nu0=1e-6).hardest
    assert {name.split("(")[0] for name in blind.members} == {"line", "parabola"}


@pytest.mark.parametrize(
    "model",
    [
        lambda x, rate: np.array([math.exp(-rate * time) for time in x]),
        lambda x, rate: np.exp(-np.max(rate) * x),  # takes arrays, but mixes their entries
        lambda x, rate: np.cumprod(np.exp(-rate * np.diff(x, prepend=0))),  # needs the whole grid in order
    ],
)
def test_models_that_are_not_elementwise(model):
    plain, slow = (fd.ParametricClass(f, np.arange(6.0), {"rate": (0.2, 3)}, draws=32) for f in (decay, model))
    assert plain.families[0].vectorised
    assert not slow.families[0].vectorised
    assert fd.solve(slow, nu0=1e-3, tol=1e-4).value == pytest.approx(fd.solve(plain, nu0=1e-3).value, rel=1e-3)


def test_points_in_a_plane_as_array_or_frame():
    grid = fd.candidate_grid(a=[-1, 0, 1], b=[-1, 0, 1])
    ranges = dict.fromkeys("pqr", (-1, 1))
    for points, model in [
        (grid, lambda x, p, q, r: p + q * x["a"] + r * x["b"]),
        (grid.to_numpy(), lambda x, p, q, r: p + q * x[:, 0] + r * x[:, 1]),
    ]:
        design = fd.solve(fd.ParametricClass(model, points, ranges, draws=32), tol=1e-4)
        assert design.value == pytest.approx(3, rel=1e-4)
        assert design.weights.nonzero()[0].tolist() == [0, 2, 6, 8]


@pytest.mark.parametrize(
    ("model", "ranges", "value"),
    [
        (lambda x, a, b: a * b * x, {"a": (1, 2), "b": (1, 2)}, 1),  # equal members differ by rounding alone
        (lambda x, a, b: np.sin(a + b) ** 2 + np.cos(a + b) ** 2 + x, {"a": (1, 2), "b": (1, 2)}, 0),
        (lambda x, cut: x > cut, {"cut": (-1, 101)}, 26),
        (lambda x, a: 0 * x, {"a": (0, 1)}, 0),
    ],
)
def test_degenerate_models(model, ranges, value):
    assert fd.solve(fd.ParametricClass(model, DOSES, ranges)).value == pytest.approx(value)


@pytest.mark.parametrize(
    ("unit", "offset", "dtype"), [(1e-100, 0, float), (1e100, 0, float), (1, 1e6, float), (1, 0, "f")]
)
def test_units_offsets_and_precision(unit, offset, dtype):
    def model(x, top, half):
        return (offset + unit * michaelis_menten(x, top, half)).astype(dtype)

    plain, changed = (fd.ParametricClass(f, DOSES, RANGES, draws=64) for f in (michaelis_menten, model))
    expected = fd.solve(plain, nu0=1e-3, tol=1e-4).value
    assert fd.solve(changed, nu0=1e-3 * unit**2, tol=1e-4).value == pytest.approx(expected, rel=1e-3)


def test_one_point():
    design = fd.solve(fd.ParametricClass(lambda x, a: a * x, [2.0], {"a": (0, 1)}), nu0=1)
    assert design.value == pytest.approx(4 / 5)


def test_distributions_set_ranges():
    ranges = {"base": stats.uniform(1, 2), "top": stats.Normal(mu=5, sigma=1), "half": stats.lognorm(1), "hill": 2}
    functions = pickle.loads(pickle.dumps(fd.ParametricClass(sigmoid_emax, DOSES, ranges)))
    expected = [[1, 3], [5 - 2.5758, 5 + 2.5758], np.exp([-2.5758, 2.5758])]
    assert np.array(list(functions.families[0].ranges.values())) == pytest.approx(np.array(expected), rel=1e-4)


def test_plan_is_scored_as_evaluate_scores_it():
    functions = fd.ParametricClass(michaelis_menten, DOSES, RANGES, draws=128)
    plan = fd.plan(functions, 12, noise=0.1, max_points=3)
    assert plan.counts.sum() == 12
    assert len(plan.support) <= 3
    assert fd.evaluate(functions, plan).value == pytest.approx(plan.value, rel=1e-5)


@pytest.mark.parametrize(
    ("model", "ranges", "message"),
    [
        (lambda x, a: np.sqrt(x - a), {"a": (1, 2)}, r"a=1\.\d+ the model returned nan at point 0"),
        (lambda x, a: x / (a - 1), {"a": (1, 2)}, "a=1 the model returned nan"),
        (lambda x, a: np.ones(3), {"a": (1, 2)}, r"a=1\.\d+ .* shape \(3,\)"),
        (lambda x, a: x * math.log(a), {"a": (0, 2)}, "a=0 the model raised ValueError"),
        (lambda x, a: x * 1j * a, {"a": (0, 2)}, "complex128"),
        (decay, {"speed": (1, 2)}, "unexpected keyword argument 'speed'"),
        (decay, {"rate": (2, 1)}, r"range of rate, \(2, 1\), is empty"),
        (decay, {"rate": (0, np.inf)}, "range of rate.*finite"),
        (decay, {"rate": "fast"}, "range of rate"),
        (decay, {"rate": stats.lognorm}, "distribution of rate"),
        (decay, [(1, 2)], "ranges must map"),
        ("decay", {"rate": (1, 2)}, "must be a function"),
        (decay, {f"p{k}": (0, 1) for k in range(31)}, "limit is 30"),
        (decay, {"rate": (1, 1 + 1e-11)}, "rounding"),
    ],
)
def test_bad_input(model, ranges, message):
    with pytest.raises(fd.InputError, match=message):
        fd.solve(fd.ParametricClass(model, DOSES, ranges), nu0=1e-3)


def test_descent_agrees_with_bounded_least_squares():
    rng = np.random.default_rng(0)
    matrices, goals = rng.normal(size=(30, 8, 5)), 2 * rng.normal(size=(30, 8))

    def objective(places, rows):
        a, residuals = matrices[rows], np.vecdot(matrices[rows], places[:, None]) - goals[rows]
        metric = np.tile(np.eye(5), (len(rows), 1, 1))
        return Local(np.vecdot(residuals, residuals) / 2, np.vecdot(a.mT, residuals[:, None]), a.mT @ a, metric)

    costs = descend(objective, rng.random((30, 5)), 20, 8)[1]
    assert costs == pytest.approx([optimize.lsq_linear(*pair, (0, 1), "bvls").cost for pair in zip(matrices, goals)])


@pytest.mark.parametrize(
    "exposure",
    [
        lambda x: x["dose"] * np.where(x["route"] == "oral", 0.5, 1) + x["T"],
        lambda x: x.dose * np.ones(len(x)) + (x.grade > "low"),
        lambda x: x.route.map({"oral": 0.5, "vein": 1.0}) * x.dose.clip(lower=2),
        lambda x: x[["dose", "T"]].to_numpy().sum(axis=1),
        lambda x: x.T.loc["dose"].astype(float),
    ],
)
def test_a_model_may_use_as_much_of_a_dataframe_as_it_likes(exposure):
    grades = pd.Categorical(["low", "high", "low"], ["low", "high"], ordered=True)
    points = pd.DataFrame({"dose": [1, 2, 4], "T": [0.1, 0.2, 0.3], "route": ["oral", "vein", "oral"], "grade": grades})
    functions = fd.ParametricClass(lambda x, rate: np.exp(-rate * exposure(x)), points, {"rate": (0.1, 1)})
    found = functions.sensitivities()
    assert functions.families[0].vectorised
    np.testing.assert_allclose(found.means[..., 0], np.exp(-found.values * np.asarray(exposure(points))))
