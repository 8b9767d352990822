import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import fdesign_cvx as fd
from fdesign_cvx.applications import contextual_e2d, contextual_exploration, pac_dec
from fdesign_cvx.applications.dec import STALE, DecProgram
from fdesign_cvx.applications.simulators import ContextualBandit
from tests.reference import full_game, optimum_of

BOTH = pytest.mark.parametrize("algorithm", [contextual_exploration, contextual_e2d])


def problem(seed, functions=8, contexts=3, actions=5):
    means = np.random.default_rng(seed).random((functions, contexts, actions))
    return means, [fd.FiniteClass(table) for table in means.swapaxes(0, 1)], ContextualBandit(means[0], seed=seed)


def dec_of(regrets, penalties):
    height, width = regrets.shape
    sums = np.c_[np.kron(np.eye(2), np.ones(width)), [0, 0]]
    bounds = [(0, None)] * (2 * width) + [(None, None)]
    matrix = np.c_[regrets, -penalties, -np.ones(height)]
    return linprog(np.eye(2 * width + 1)[-1], matrix, np.zeros(height), sums, [1, 1], bounds).fun


def estimates(means, observations):
    """Yield the exponential-weights estimate before each round."""
    losses = np.zeros(len(means))
    for context, action, reward in observations:
        yield np.tensordot(softmax(-losses), means, 1)
        losses += (means[:, context, action] - reward) ** 2


@pytest.mark.parametrize("seed", range(5))
def test_theorem_5_3(seed):
    means, functions, world = problem(seed)
    result = contextual_exploration(functions, world.observe, world.pull, rounds=4000, seed=seed)
    assert world.regret(result.policy) <= result.regret_bound < world.regret(np.eye(5)[means[0].argmin(axis=1)])


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_and_the_bound_are_those_of_theorem_5_3(seed):
    means, functions, world = problem(seed, functions=40)
    means = 0.5 + 0.1 * (means - 0.5)  # hard enough that the fit is sometimes wrong
    functions, world = [fd.FiniteClass(table) for table in means.swapaxes(0, 1)], ContextualBandit(means[0], seed=seed)
    rounds, nu0 = 600, 0.25 / 600
    result = contextual_exploration(functions, world.observe, world.pull, rounds=rounds, seed=seed)
    contexts, actions, rewards = np.array(result.observations).T
    fit = np.square(means[:, contexts.astype(int), actions.astype(int)] - rewards).sum(axis=1).argmin()
    assert (result.member, result.policy.argmax(axis=1).tolist()) == (fit, means[fit].argmax(axis=1).tolist())
    d = max(optimum_of(full_game(table, nu0)) for table in means.swapaxes(0, 1))
    allowed = 2.5415 * np.log(40 / 0.05) / rounds
    assert result.regret_bound == pytest.approx(2 * np.sqrt(d * (nu0 + allowed)), rel=1e-4)


@BOTH
def test_each_context_is_designed_once_and_explored_by_its_design(algorithm):
    _, functions, world = problem(0)
    calls = []

    def exploration(part):
        calls.append(part)
        return np.eye(5)[functions.index(part)]

    result = algorithm(functions, world.observe, world.pull, rounds=50, exploration=exploration)
    assert sorted(map(functions.index, calls)) == [0, 1, 2]
    assert all(context == action for context, action, _ in result.observations)


@pytest.mark.parametrize("seed", range(6))
def test_theorem_f_4(seed):
    rng = np.random.default_rng(seed)
    table = rng.random((7, 4))
    for reference in table[0], table.mean(axis=0), rng.random(4):
        for gamma, nu0 in (0.3, 0), (5, 0), (200, 0), (200, 1e-3):
            found, d = pac_dec(fd.FiniteClass(table), reference, gamma=gamma), optimum_of(full_game(table, nu0))
            expected = dec_of(table.max(axis=1)[:, None] - table, gamma * (table - reference) ** 2)
            assert (found.lower_bound, found.value) == pytest.approx((expected, expected), abs=1e-7)
            assert found.value <= d / (2 * gamma) + np.sqrt(d * nu0)


def test_theorem_f_4_the_greedy_choice_of_its_proof_fails_outside_the_class():
    table, reference, gamma = np.array([[0, 0.6], [0.5, 0.45], [1, 0.6]]), np.array([0.5, 0.6]), 40
    design = fd.solve(fd.FiniteClass(table))
    greedy = (
        table.max(axis=1) - table[:, reference.argmax()] - gamma * (table - reference) ** 2 @ design.weights
    ).max()
    assert greedy == pytest.approx(0.05)
    assert greedy > design.value / gamma > pac_dec(fd.FiniteClass(table), reference, gamma=gamma).value


@pytest.mark.parametrize("options", [{}, {"online": True}, {"explore": np.full(5, 0.2)}])
def test_a_kept_solution_is_still_nearly_optimal(options):
    rng = np.random.default_rng(0)
    regrets, penalties = rng.random((2, 9, 5))
    program, solutions = DecProgram(regrets, range(5), **options), set()
    for _ in range(60):
        penalties = penalties * rng.uniform(0.999, 1.001, penalties.shape)
        kept, fresh = program.update(penalties), program.solve(penalties)
        assert fresh.value == pytest.approx(fresh.lower_bound, abs=1e-8)
        assert kept.lower_bound - 1e-9 <= fresh.value <= kept.value + 1e-9 <= fresh.value + STALE
        solutions.add(kept.multipliers.tobytes())
    assert 1 < len(solutions) < 40


def test_algorithm_5_solves_only_the_context_that_it_sees(monkeypatch):
    means, functions, world = problem(1, contexts=2)
    solved, update = [], DecProgram.update
    monkeypatch.setattr(DecProgram, "update", lambda *arguments: solved.append(1) or update(*arguments))
    result = contextual_e2d(functions, lambda: 0, world.pull, rounds=100, gamma=2)
    table = means[:, 0]
    regrets = table.max(axis=1)[:, None] - table
    values = [dec_of(regrets, 2 * (table - at[0]) ** 2) for at in estimates(means, result.observations)]
    expected = np.mean(values) + 2.5415 * 2 * np.log(16 / 0.05) / 100 + (1 + np.sqrt(2 * np.log(40))) / 20
    assert len(solved) == 100
    assert result.regret_bound == pytest.approx(expected, abs=STALE)
    assert result.policy.sum(axis=1) == pytest.approx([1, 1])
    assert result.policy[1].argmax() == means[result.member, 1].argmax()


@pytest.mark.parametrize("seed", range(3))
def test_lemma_f_6_and_the_regret_of_algorithm_5(seed):
    means, functions, world = problem(seed)
    rounds, gamma, log_size = 4000, 25, np.log(8 / 0.05)
    designs = {part: fd.solve(part) for part in functions}
    result = contextual_e2d(functions, world.observe, world.pull, rounds=rounds, gamma=gamma, exploration=designs.get)
    weights, d = [design.weights for design in designs.values()], max(design.value for design in designs.values())
    errors = [np.vecdot((at - means[0]) ** 2, weights).mean() for at in estimates(means, result.observations)]
    assert sum(errors) <= 2.55 * log_size
    assert world.regret(result.policy) <= result.regret_bound < world.regret(np.full((3, 5), 0.2))
    assert world.regret(result.policy) <= d / (2 * gamma) + 2.55 * gamma * log_size / rounds < 0.2


def test_lemma_f_6_its_pathwise_step_needs_half_the_rate():
    experts = np.tile([[1, 0.8], [0.8, 1]], (500, 1))  # every outcome is 0
    past = np.cumsum(experts**2, axis=0) - experts**2

    def regret(rate):
        return np.sum(np.vecdot(softmax(-rate * past, axis=1), experts) ** 2) - np.sum(experts[:, 0] ** 2)

    assert regret(1) == pytest.approx(6.19, abs=0.01)
    assert regret(0.5) <= 2 * np.log(2)


@BOTH
def test_labels_and_units(algorithm):
    tables = {"day": [[2, 5], [8, 5]], "night": [[9, 5], [1, 5]]}
    frames = {name: 1e6 + pd.DataFrame(rows, ["low", "high"], ["walk", "ride"]) for name, rows in tables.items()}
    functions, times = {name: fd.FiniteClass(frame) for name, frame in frames.items()}, iter(["day", "night"] * 200)
    result = algorithm(
        functions, times.__next__, lambda z, a: frames[z].at["high", a], rounds=400, reward_range=(1e6, 1e6 + 10)
    )
    assert pickle.loads(pickle.dumps(result)).to_frame().action.to_dict() == {"day": "walk", "night": "ride"}
    assert result.member == "high"
    assert 1 < result.regret_bound < 5


@BOTH
@pytest.mark.parametrize("table", [[[0.5, 0.7]], [[0.5], [0.7]], [[0.5, 0.5], [0.5, 0.5]]])
def test_nothing_to_learn(algorithm, table):
    world = ContextualBandit(table[:1])
    assert world.regret(algorithm([fd.FiniteClass(table)], world.observe, world.pull, rounds=5).policy) == 0


@BOTH
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pull": lambda z, a: 1.5}, r"reward=1.5\) must be one finite number within reward_range=\(0, 1\)"),
        ({"pull": lambda z, a: np.nan}, "reward=nan"),
        ({"pull": lambda z, a: [0, 1]}, "one finite number"),
        ({"pull": lambda z, a: None}, "reward=None"),
        ({"observe": lambda: 7}, "no context '7'"),
        ({"reward_range": (0, 0.5)}, "Context '0' has the mean reward 1"),
        ({"reward_range": (1, 0)}, "low < high"),
        ({"functions": np.ones((2, 2, 2))}, "a class for each context"),
        ({"regressor": Ridge}, "fit.X, y. and predict"),
        ({"regressor": Ridge()}, "regressor needs features"),
        ({"features": np.eye}, "inputs of a regressor"),
        ({"regressor": Ridge(), "features": lambda z: np.eye(3)}, "3 rows, but there are 2 actions"),
        ({"functions": [fd.FiniteClass(np.eye(2)), fd.LinearClass(np.eye(2))]}, "has the features"),
        ({"functions": lambda z: fd.FiniteClass(2 * np.eye(2))}, "has the mean reward 2"),
        ({"observe": dict}, "a label or a vector"),
        ({"functions": [np.eye(2)]}, "must be a FiniteClass"),
        ({"functions": [fd.FiniteClass(np.eye(2)), fd.FiniteClass(np.eye(2, 3))]}, "Context '1' has the actions"),
    ],
)
def test_bad_input(algorithm, options, message):
    sound = {"functions": [fd.FiniteClass(np.eye(2))], "observe": lambda: 0, "pull": lambda z, a: 0, "rounds": 3}
    with pytest.raises(fd.InputError, match=message):
        algorithm(**sound | options)


def test_pac_dec_matches_a_series_by_its_labels():
    functions = fd.FiniteClass(pd.DataFrame([[1, 0], [0, 0.5]], columns=["a", "b"]))
    assert pac_dec(functions, pd.Series({"b": 0, "a": 1}), gamma=1).value == pytest.approx(0, abs=1e-9)


@BOTH
def test_linear_classes_share_their_coefficients(algorithm):
    features = np.random.default_rng(0).dirichlet(np.ones(5), (6, 3))  # no context alone identifies them
    world = ContextualBandit(features @ [0.1, 0.9, 0.3, 0.7, 0.5])
    result = algorithm([fd.LinearClass(part) for part in features], world.observe, world.pull, rounds=2000)
    contexts, actions, rewards = np.array(result.observations, int).T
    assert list(result.member.values()) == pytest.approx(np.linalg.lstsq(features[contexts, actions], rewards)[0])
    assert world.regret(result.policy) < world.regret(np.full((6, 3), 1 / 3)) / 4
    assert "No bound" in result.summary()


@BOTH
def test_a_model_is_fitted_across_its_contexts(algorithm):
    def response(x, slope, width):
        return np.exp(-(((x[:, 0] - slope * x[:, 1]) / width) ** 2))

    doses, ranges = np.linspace(0, 1, 9), {"slope": (0, 1), "width": (0.1, 0.5)}
    settings = [np.column_stack([doses, np.full(9, weight)]) for weight in (0.4, 0.8)]
    means = np.array([response(x, 0.617, 0.3) for x in settings])
    functions, world = [fd.ParametricClass(response, x, ranges) for x in settings], ContextualBandit(means)
    result = algorithm(functions, world.observe, lambda z, a: means[z, functions[z].points.index(a)], rounds=60)
    assert result.member == pytest.approx({"slope": 0.617, "width": 0.3}, rel=1e-4)
    assert [result.act(context) for context in (0, 1)] == [(0.25, 0.4), (0.5, 0.8)]


@BOTH
def test_a_regressor_learns_what_the_class_cannot_in_contexts_that_are_not_listed(algorithm):
    rng, tree = np.random.default_rng(0), DecisionTreeRegressor(random_state=0)

    def classes(context):
        return fd.LinearClass(np.kron(np.eye(2), [1, *context]), points=["in", "out"])

    def pull(context, action):
        return float((abs(context[0]) < 0.5) == (action == "in"))

    options = {"rounds": 150, "regressor": tree, "exploration": "uniform"}
    result = algorithm(classes, lambda: rng.uniform(-1, 1, 1), pull, **options)
    assert [result.act([x]) for x in (-0.9, 0, 0.9)] == ["out", "in", "out"]
    assert (len(result.contexts), result.regret_bound) == (150, np.inf)
    assert not hasattr(tree, "tree_")


@BOTH
def test_a_regressor_beside_a_table(algorithm):
    means, functions, world = problem(2)
    options = {"regressor": Ridge(1e-6), "features": lambda z: np.eye(15)[5 * z : 5 * z + 5], "exploration": "uniform"}
    result = algorithm(functions, world.observe, lambda z, a: means[0, z, a], rounds=200, **options)
    assert result.predict(1) == pytest.approx(means[0, 1], abs=1e-4)
