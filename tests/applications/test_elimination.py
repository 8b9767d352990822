import pickle

import numpy as np
import pandas as pd
import pytest

import fdesign_cvx as fd
from fdesign_cvx.applications import phased_elimination
from fdesign_cvx.applications.simulators import gaussian_arms
from tests.reference import linear_loss


def problem(seed, arms=30, features=4):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(arms, features))
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    return table, table @ rng.normal(size=features) / 2


def run(table, means, seed=0, noise=1.0, **options):
    pull = gaussian_arms(means, noise=noise, seed=seed)
    return phased_elimination(fd.LinearClass(table), pull, noise=noise, **{"horizon": 200_000} | options)


def test_proposition_2_bounds_the_pulls_the_variance_and_the_error():
    table, means = problem(0)
    first = run(table, means, delta=0.1).phases[0]
    runs = 2 * first.value * 4 * np.log(4 * 30 / 0.1)
    assert first.value == pytest.approx(4, rel=1e-5)
    assert runs <= first.pulls.sum() <= runs + np.count_nonzero(first.pulls)
    assert np.count_nonzero(first.pulls) <= 4 * 5 / 2
    assert linear_loss(table, first.pulls, "G") / first.pulls.sum() <= first.value / runs
    rows = table.repeat(first.pulls, axis=0)
    errors = table @ np.linalg.lstsq(rows, np.random.default_rng(0).normal(size=(len(rows), 2000)))[0]
    assert (np.abs(errors) > np.sqrt(2 * first.value * np.log(2 / 0.1) / runs)).mean(axis=1).max() <= 0.1


@pytest.mark.parametrize("exploration", ["exact", "greedy", "uniform"])
@pytest.mark.parametrize("seed", range(4))
def test_lemma_12_and_the_regret_bound(seed, exploration):
    table, means = problem(seed)
    horizon, gaps = 2_000_000, means.max() - means
    result = run(table, means, seed, horizon=horizon, exploration=exploration)
    assert gaps.max() <= 4
    for number, phase in enumerate(result.phases, 1):
        assert means.argmax() in phase.arms
        assert gaps[phase.arms].max() <= 8 / 2**number
    support = max(np.count_nonzero(phase.pulls) for phase in result.phases)
    c = max(phase.value for phase in result.phases) * np.log(4 * (1 + np.log2(horizon) // 2) ** 2 * 30 / 0.05)
    bound = 8 * support + min(256 * c / np.sort(gaps)[1], 32 * np.sqrt(c * horizon))
    assert result.pulls @ gaps <= bound < horizon * gaps.mean()  # random pulls would break it
    assert result.best == means.argmax()


def test_each_design_is_optimal_in_the_survivors_own_span():
    table, means = problem(3, features=6)
    phases = run(table, means, horizon=10**7).phases
    ranks = [np.linalg.matrix_rank(table[phase.arms]) for phase in phases]
    assert ranks[0] > ranks[-1]
    assert [phase.value for phase in phases] == pytest.approx(ranks, rel=1e-5)


@pytest.mark.parametrize("horizon", [1, 2, 7, 5000])
def test_tied_arms_spend_the_horizon_exactly(horizon):
    result = run(np.eye(3), [1, 1, -3], horizon=horizon)
    assert result.pulls.sum() == sum(len(pull.rewards) for pull in result.observations) == horizon
    assert {0, 1} <= set(result.survivors)


def test_copies_of_the_best_arm_end_the_run():
    result = run([[1, 0], [1, 0], [0, 1]], [2, 2, 0])
    assert result.survivors == (0, 1)
    assert result.pulls.sum() < 1000
    assert run([[1.0, 2.0]], [1]).pulls.tolist() == [0]


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_do_not_matter(unit):
    table, means = problem(1)
    assert np.array_equal(run(table, means * unit, noise=unit).pulls, run(table, means).pulls)


def test_without_noise_one_phase_is_enough():
    table, means = problem(2)
    result = run(table, means, noise=0)
    assert (result.survivors, len(result.phases)) == ((means.argmax(),), 1)
    assert result.estimates == pytest.approx(means)


def test_labels_reach_the_environment_the_exploration_and_the_result():
    arms = fd.LinearClass(pd.DataFrame(np.eye(3), index=["oak", "ash", "elm"]))
    means, seen = {"oak": 0.0, "ash": 1.0, "elm": 0.9}, []

    def exploration(survivors):
        seen.append(survivors.points)
        return dict.fromkeys(survivors.points, 1)

    result = phased_elimination(arms, lambda arm, n: [means[arm]] * n, horizon=10**6, exploration=exploration)
    assert (seen[0], seen[-1]) == (("oak", "ash", "elm"), ("ash", "elm"))
    assert "Best arm: ash" in repr(pickle.loads(pickle.dumps(result)))


def test_the_mean_curve_of_samples_counts():
    curves = np.random.default_rng(0).normal(size=(3, 8)) + 10 * (np.arange(8) == 5)
    assert phased_elimination(fd.LinearClass.from_samples(curves), gaussian_arms(curves[0]), horizon=9999).best == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arms": np.eye(2)}, "must be a FiniteClass, a LinearClass"),
        ({"arms": fd.LinearClass.from_formula("x", fd.Region({"x": (0, 1)}))}, "on a Region"),
        ({"arms": fd.FiniteClass(np.eye(2)), "pull": gaussian_arms([5, 5])}, "No member of the class explains"),
        ({"arms": fd.LinearClass(np.eye(2), targets=[[1, 1]])}, "separate targets"),
        ({"pull": [1, 2]}, "pull must be a function"),
        ({"pull": lambda arm, count: 0.5}, r"pull\(0, \d+\) must be \d+ numbers"),
        ({"pull": lambda arm, count: [np.inf] * count}, "must be finite"),
        ({"exploration": "best"}, "exploration"),
        ({"exploration": lambda arms: [1, 0]}, "infinite V"),
        ({"horizon": 0}, "horizon"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(fd.InputError, match=message):
        phased_elimination(
            **{"arms": fd.LinearClass(np.eye(2)), "pull": gaussian_arms([0, 1]), "horizon": 99} | options
        )


def test_a_local_model_is_refused():
    arms = fd.LinearClass.from_model(lambda x, centre: np.exp(-((x - centre) ** 2)), [0.0, 1, 2], {"centre": 1.0})
    with pytest.raises(fd.InputError, match="ParametricClass"):
        phased_elimination(arms, lambda arm, count: np.zeros(count), horizon=10)


@pytest.mark.parametrize("seed", range(4))
def test_a_table_keeps_its_best_arm_and_narrows_the_gaps(seed):
    table = np.random.default_rng(seed).random((40, 12))
    gaps = table[seed].max() - table[seed]
    result = phased_elimination(fd.FiniteClass(table), gaussian_arms(table[seed], seed=seed), horizon=10**6)
    assert (result.survivors, result.best) == ((gaps.argmin(),), gaps.argmin())
    late = result.phases[-1]
    assert gaps[late.arms].max() <= 11 * np.ptp(table, axis=0).max() / 2 ** (len(result.phases) - 1)


def test_the_cheating_code_saves_regret():
    table, regrets = fd.catalog.cheating_code(8).values, {}
    for exploration in "exact", "uniform":
        pull = gaussian_arms(table[77], noise=0.5)
        result = phased_elimination(fd.FiniteClass(table), pull, horizon=10**6, noise=0.5, exploration=exploration)
        assert result.best == 77
        regrets[exploration] = result.pulls @ (1 - table[77])
    assert 3 * regrets["exact"] < regrets["uniform"]


def test_a_telling_arm_is_left_alone_if_it_costs_too_much():
    table = np.array([[1, 0.9, -1000], [0.9, 1, -1000.2]])
    result = phased_elimination(fd.FiniteClass(table), gaussian_arms(table[1]), horizon=10**6)
    assert (result.best, result.pulls[2]) == (1, 0)


def test_members_that_share_a_best_arm_need_no_pull():
    result = phased_elimination(fd.FiniteClass([[1, 1, 0], [0, 2, 2]]), pytest.fail, horizon=100)
    assert (result.best, result.pulls.sum()) == (1, 0)


def test_a_table_without_noise():
    table = np.random.default_rng(0).random((9, 5))
    result = phased_elimination(fd.FiniteClass(table), gaussian_arms(table[4], noise=0), horizon=999, noise=0)
    assert result.best == table[4].argmax()


def test_a_model_finds_its_peak_between_its_drawn_members():
    def bump(x, centre, width):
        return np.exp(-(((x - centre) / width) ** 2))

    doses, rng = np.linspace(0, 1, 21), np.random.default_rng(0)
    arms = fd.ParametricClass(bump, doses, {"centre": (0, 1), "width": (0.1, 0.4)})
    result = phased_elimination(arms, lambda x, n: rng.normal(bump(x, 0.64, 0.2), 0.2, n), horizon=10**5, noise=0.2)
    assert result.survivors == (doses[13],)
    assert result.estimates == pytest.approx(bump(doses, 0.64, 0.2), abs=0.1)
