import numpy as np
import pandas as pd
import pytest
from scipy.linalg import qr
from scipy.stats import binom

import fdesign_cvx as fd
from fdesign_cvx.inference.observations import Observations
from fdesign_cvx.inference.simulation import posterior_mean
from fdesign_cvx.inference.splits import splits_of
from fdesign_cvx.noise import Bernoulli, Normal, Poisson
from tests.reference import full_game, linear_loss, optimum_of, smooth_table, value_of

TABLE = smooth_table(25, 16)
FUNCTIONS = fd.FiniteClass(TABLE)
RIVALS = ["plan", "equally spaced", "random", "pivoted QR"]


def test_every_row_is_held_against_the_true_optimum():
    mine = np.arange(16.0)
    table = fd.compare(FUNCTIONS, {"mine": mine, "made": lambda f: dict.fromkeys(f.points[::3], 1)}, nu0=0.01, steps=30)
    weights = {name: getattr(fd, name)(FUNCTIONS, 30, nu0=0.01).weights for name in table.attrs["history"]}
    weights |= {"uniform": np.ones(16), "mine": mine, "made": 1.0 * (np.arange(16) % 3 == 0)}
    optimum = optimum_of(full_game(TABLE, 0.01))
    values = [optimum, *(value_of(TABLE, row, 0.01) for row in weights.values())]
    assert list(table.index) == ["optimum", "greedy", "frank_wolfe", "subgradient", "uniform", "mine", "made"]
    np.testing.assert_allclose(table["value"], values, rtol=1e-6)
    np.testing.assert_allclose(table["ratio"], np.divide(values, optimum), rtol=1e-6)
    assert table["support"].tolist()[1:] == [np.count_nonzero(row) for row in weights.values()]
    assert table.attrs["history"]["frank_wolfe"][-1] == pytest.approx(values[2])


def test_heuristics_that_do_not_apply_are_left_out():
    features = np.vander(np.linspace(-1, 1, 9), 3)
    assert list(fd.compare(FUNCTIONS, nu0=0, steps=5).index) == ["optimum", "subgradient", "uniform"]
    assert list(fd.compare(fd.LinearClass(features), steps=5).index[1:3]) == ["frank_wolfe", "subgradient"]
    table = fd.compare(fd.LinearClass(features), criterion="A")
    assert table["value"].to_dict() == pytest.approx({"optimum": 8, "uniform": linear_loss(features, np.ones(9), "A")})


def test_degenerate_values():
    assert (fd.compare(fd.FiniteClass([[1, 2]]), steps=3)["ratio"] == 1).all()
    assert fd.compare(fd.FiniteClass(np.eye(3)), {"blind": [1, 0, 0]}, nu0=0, steps=0).loc["blind", "ratio"] == np.inf


def test_whole_runs():
    table = fd.compare(FUNCTIONS, {"mine": [0.5, *[0] * 14, 0.5]}, runs=4, noise=0.1, max_per_point=1)
    pivots = qr(TABLE - TABLE.mean(axis=0), pivoting=True)[2][:4]
    assert list(table.index) == [*RIVALS, "mine"]
    assert table.attrs["nu0"] == pytest.approx(0.0025)
    assert table.attrs["lower_bound"] == pytest.approx(optimum_of(full_game(TABLE, 0.0025), (0, 0.25)), rel=1e-2)
    for name, points in {"equally spaced": [0, 5, 10, 15], "pivoted QR": pivots, "mine": [0, 15]}.items():
        assert table.loc[name, "value"] == pytest.approx(value_of(TABLE, np.bincount(points, minlength=16), 0.0025))
    assert table["value"].idxmin() == "plan"
    assert table.loc["mine", "held_out_value"] == pytest.approx(table.loc["mine", "value"])
    assert (table["planned_value"] <= table["held_out_value"] * (1 + 1e-12)).all()
    assert table.loc["plan", "error"] < table.loc["mine", "error"]


@pytest.mark.parametrize("functions", [fd.LinearClass(np.vander(np.linspace(-1, 1, 21), 3)), fd.FiniteClass(np.eye(3))])
def test_whole_runs_with_nothing_to_hold_out(functions):
    assert list(fd.compare(functions, runs=6).columns) == ["value", "ratio", "support", "seconds"]
    with pytest.raises(fd.InputError, match="at least 5 distinct rows"):
        fd.held_out_error(functions, 6)


def test_rivals_keep_to_the_limits():
    functions = fd.FiniteClass(TABLE[:4])
    assert (fd.compare(functions, runs=30, noise=0.1, max_points=2)["support"] <= 2).all()
    assert fd.compare(functions, runs=12, noise=0.1, max_per_point=1)["support"].tolist() == [12] * 4


@pytest.mark.parametrize("make", [fd.FiniteClass, fd.LinearClass.from_samples])
def test_the_error_of_a_constant_is_that_of_a_mean(make):
    levels = np.random.default_rng(0).normal(size=(600, 1))
    errors = fd.held_out_error(make(levels * np.ones(3)), [4, 16], noise=0.02)
    for runs in 4, 16:
        np.testing.assert_allclose(errors.loc[runs, "rms"], 0.02 / np.sqrt(runs), rtol=0.1)
        np.testing.assert_allclose(errors.loc[runs, "error"], 0.02 * np.sqrt(2 / np.pi / runs), rtol=0.1)


@pytest.mark.parametrize("make", [fd.FiniteClass, fd.LinearClass.from_samples])
def test_few_rough_curves_are_shown_to_be_optimistic(make):
    curves = np.random.default_rng(0).normal(size=(10, 40))
    plan = fd.held_out_error(make(np.tile(curves, (5, 1))), 8, noise=0.01).loc[8, "plan"]
    assert plan["rms"] > 0.8  # nothing can be learnt of independent entries, unless a copy of the row stayed behind
    assert plan["held_out_value"] > 1.3 * plan["planned_value"]


def test_folds_hold_out_each_row_once():
    splits = splits_of(FUNCTIONS, np.random.default_rng(0))
    assert sorted(name for split in splits for name in split.fresh.names) == list(range(25))
    for planned, known, fresh, *_ in splits:
        assert set(planned.names) == set(known.names) == set(range(25)) - set(fresh.names)


def test_a_large_table_is_split_once_and_sampled():
    (split,) = splits_of(fd.FiniteClass(np.arange(30_000.0)[:, None]), np.random.default_rng(0))
    assert [len(part.values) for part in split[:4]] == [10_000, 10_000, 500, 10_500]
    assert set(split.whole.names) == {*split.known.names, *split.fresh.names}


def test_labels_targets_and_seeds():
    values = pd.DataFrame(TABLE[:, :4], columns=list("abcd"))
    functions, designs = (
        fd.FiniteClass(values, targets=2 * values[["c"]]),
        {"right": {"c": 1}, "wrong": lambda _: {"a": 1}},
    )
    errors = fd.held_out_error(functions, 1, designs)
    assert errors.loc[(1, "right"), "error"] < 1e-6 < 0.01 < errors.loc[(1, "wrong"), "error"]
    pd.testing.assert_frame_equal(errors, fd.held_out_error(functions, 1, designs))


def test_a_model_is_scored_on_fresh_draws():
    functions = fd.ParametricClass(lambda t, rate: np.exp(-rate * t), np.linspace(0, 10, 21), {"rate": (1, 2)})
    errors = fd.held_out_error(functions, 2, noise=0.01).loc[2, "error"]
    assert errors["plan"] < 0.01 < errors["equally spaced"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"designs": [np.ones(16)]}, "map a name"),
        ({"designs": {"short": [1, 2]}}, "Design 'short'.*16 numbers"),
        ({"designs": {"late": lambda _: None}}, "Design 'late'"),
        ({"designs": {"uniform": np.ones(16)}}, "built-in"),
        ({"designs": {"plan": np.ones(16)}, "runs": 3}, "built-in"),
        ({"max_points": 2}, "give runs"),
        ({"runs": 0}, "runs must"),
        ({"runs": 3, "max_per_point": [1] * 16}, "max_per_point must"),
        ({"steps": -1}, "steps must"),
        ({"criterion": "D"}, "criterion"),
    ],
)
def test_bad_input(options, cause):
    with pytest.raises(fd.InputError, match=cause):
        fd.compare(FUNCTIONS, **{"steps": 2} | options)


def test_weights_are_compared_under_a_noise_for_each_point():
    noise = np.linspace(0.5, 2, 16)
    table = fd.compare(FUNCTIONS, noise=noise, nu0=0, steps=10)
    game = full_game(TABLE) * np.mean(noise**2) / noise**2
    assert table.loc["optimum", "value"] == pytest.approx(optimum_of(game), rel=1e-5)
    assert table.loc["uniform", "value"] == pytest.approx(1 / game.mean(axis=1).min())
    assert table.loc["subgradient", "ratio"] >= 1


@pytest.mark.parametrize("noise", [Normal(np.array([0.1, 0.3])), Normal(0.01, 0.2), Bernoulli(), Poisson()], ids=repr)
def test_the_error_of_a_level_is_its_standard_error_under_each_noise(noise):
    levels = np.linspace(0.1, 0.9, 400)
    functions = fd.FiniteClass(np.column_stack([levels, levels]))
    error = fd.held_out_error(functions, 900, {"second": [0, 1]}, noise=noise).loc[(900, "second"), "rms"]
    assert error == pytest.approx(np.sqrt(np.square(noise.deviation(functions.values)[:, 1]).mean() / 900), rel=0.1)


def test_the_posterior_mean_is_bayes_rule():
    values = np.array([[0.0, 0.3], [0.5, 0.9], [0.2, 1.0]])
    counts = np.array([3, 2])
    successes = np.array([[0, 2], [1, 1], [3, 2]])
    data = Observations(np.arange(2), counts, successes / counts, Bernoulli(), 0.05)
    likelihoods = binom.pmf(successes[:, None], counts, values).prod(axis=2)
    assert posterior_mean(values, values, data) == pytest.approx(likelihoods @ values / likelihoods.sum(1)[:, None])


def test_designs_on_a_region_are_scored_over_all_of_it():
    line = fd.LinearClass.from_formula("x", fd.Region({"x": (-1, 1)}))
    table = fd.compare(line, {"inner": pd.DataFrame({"x": [-0.5, 0.5]})})
    assert table.loc[["optimum", "inner"], "value"].tolist() == pytest.approx([2, 5], rel=1e-3)


def test_a_quantity_is_held_out_at_runs_off_the_list():
    targets = {"tenfold": lambda slope: 10 * slope}
    functions = fd.ParametricClass(lambda x, slope: slope * x, [1.0, 2.0], {"slope": (0, 1)}, targets=targets)
    errors = fd.held_out_error(functions, 4, {"far": pd.DataFrame({"x": [4.0]})}, noise=0.02, criterion="I")
    assert errors.loc[4, "rms"][["plan", "far"]].tolist() == pytest.approx([0.05, 0.025], rel=0.1)
