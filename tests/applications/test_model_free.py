import pickle

import gymnasium
import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import fdesign_cvx as fd
from fdesign_cvx.applications import MDP, simulators, thompson_sampling

PROBLEMS = {
    "cheating code": simulators.cheating_code(4),
    "low rank": simulators.low_rank_mdps(8),
    "lqr": [simulators.lqr(drift, gain, states=9) for drift in (0.5, 1.0) for gain in (-1, 0.5, 1)],
}


def test_the_incremental_posterior_equals_the_printed_formula():
    models, rng = PROBLEMS["lqr"], np.random.default_rng(0)
    table = np.array([model.q_values() for model in models])
    prior, eta, gamma, optimism = rng.dirichlet(np.ones(len(table))), 0.7, 0.1, 0.05
    options = {"eta": eta, "gamma": gamma, "optimism": optimism, "prior": prior}
    result = thompson_sampling(table, simulators.Simulator(models[2]), episodes=60, **options)
    f, unit = table / table.max(), table.max()
    values = np.pad(f.max(axis=3), [(0, 0), (0, 1), (0, 0)])
    residuals, exponent = [], np.log(prior)
    for episode in range(60):
        path = [seen for seen in result.observations if seen.episode == episode]
        policy = table[result.drawn[episode]].argmax(axis=2)
        assert all(seen.action == policy[seen.step, seen.state] for seen in path[:-1])
        _, step, state, action, reward, successor, _ = path[-1]
        residual = f[:, step, state, action, None] - reward / unit - values[:, step + 1, successor]  # by g and f
        inner = softmax(np.log(prior)[:, None] - gamma * sum(past**2 for past in [0 * residual, *residuals]), axis=0)
        loss = eta * residual.diagonal() ** 2 + eta / gamma * logsumexp(-gamma * residual**2, b=inner, axis=0)
        exponent += optimism * values[:, 0, path[0].state] - loss
        residuals.append(residual)
    assert result.posterior == pytest.approx(softmax(exponent), rel=1e-9)
    assert 0.01 < result.posterior.max() < 0.99


@pytest.mark.parametrize("name", ["low rank", "lqr"])
def test_lemma_f_7(name):
    truth = PROBLEMS[name][1]
    table = simulators.bellman_closure(PROBLEMS[name], truth)
    ahead = np.pad(table.max(axis=3), [(0, 0), (0, 1), (0, 0)])[:, 1:]
    errors = table - truth.mean_rewards - np.einsum("saz,fhz->fhsa", truth.transitions, ahead)
    assert np.abs(errors).max(axis=(1, 2, 3)).min() < 1e-12
    for step, state in np.ndindex(truth.shape[:2]):
        design, squares = fd.solve(fd.FiniteClass(table[:, step, state]), nu0=1e-4), errors[:, step, state] ** 2
        assert (squares.max(axis=1) <= design.value * (squares @ design.weights + 1e-4) * (1 + 1e-9)).all()


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_optimal_policy(name, seed):
    truth = PROBLEMS[name][seed + 1]
    table = simulators.bellman_closure(PROBLEMS[name], truth)
    result = thompson_sampling(table, simulators.Simulator(truth), episodes=2000, seed=seed)
    regrets = np.array([truth.regret(function.argmax(axis=2)) for function in table])[result.drawn]
    assert truth.regret(result.policy) < 1e-9
    assert not len(result.dropped)
    assert regrets[-200:].mean() < 0.1 * regrets[:20].mean() + 1e-9


def test_it_crosses_a_frozen_lake():
    maps = [["SFF", "FHF", "FFG"], ["SHF", "FFF", "FFG"], ["SFF", "HFF", "FFG"], ["SFF", "FFH", "FFG"]]
    lakes = [gymnasium.make("FrozenLake-v1", desc=rows, success_rate=0.9) for rows in maps]
    models = [MDP.from_gymnasium(lake, horizon=5) for lake in lakes]
    for lake, truth in zip(lakes, models):
        result = thompson_sampling(simulators.bellman_closure(models, truth), lake, episodes=2000)
        assert truth.regret(result.policy) < 1e-9


def test_designs_are_cached_and_units_do_not_matter():
    models, calls = PROBLEMS["cheating code"], []
    table = np.array([model.q_values() for model in models])
    plain = thompson_sampling(table, simulators.Simulator(models[3]), episodes=200)
    scaled = MDP(models[3].transitions, models[3].rewards * 2.0**40, horizon=2)

    def exploration(part):
        calls.append(part)
        return fd.solve(part, nu0=2.0**80 / 800)

    world, options = simulators.Simulator(scaled, reward_range=(0, 2.0**40)), {"reward_range": (0, 2.0**40)}
    result = thompson_sampling(table * 2.0**40, world, episodes=200, exploration=exploration, **options)
    assert len(calls) == 3
    assert np.array_equal(pickle.loads(pickle.dumps(result)).drawn, plain.drawn)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"q_functions": np.zeros((2, 3, 6))}, r"shape \(functions, steps, states, actions\)"),
        ({"q_functions": np.full((1, 2, 3, 6), np.nan)}, "must be finite"),
        ({"q_functions": np.zeros((10_001, 1, 1, 1))}, "at most 10,000"),
        ({"prior": [1, 0]}, "prior is 0 for function 1"),
        ({"gamma": 0}, "gamma"),
    ],
)
def test_bad_input(options, message):
    world = simulators.Simulator(simulators.cheating_code(2)[0])
    with pytest.raises(fd.InputError, match=message):
        thompson_sampling(**{"q_functions": np.zeros((2, 2, 3, 6)), "environment": world, "episodes": 3} | options)


def test_it_sees_a_wasted_step_beside_a_cliff():
    """One step is under 1% of the values' range, and some candidates promise a shortcut that is not there."""
    world = gymnasium.make("CliffWalking-v1")
    truth = MDP.from_gymnasium(world, horizon=14)
    models = [truth]
    for state in 24, 26:
        transitions = truth.transitions.copy()
        transitions[state, 0] = np.eye(48)[35]
        models.append(MDP(transitions, truth.mean_rewards, horizon=14, start=truth.start))
    table = simulators.bellman_closure(models, truth)
    for seed in range(2):
        result = thompson_sampling(table, world, episodes=1000, reward_range=(-100, 0), seed=seed)
        assert truth.value(result.policy) == -13


@pytest.mark.parametrize("seed", range(3))
def test_a_class_that_is_not_bellman_complete_is_detected(seed):
    """The rival promises too much at the second step, and no function is its backup at the first."""
    truth = MDP([np.tile([0, 1], (2, 2, 1))] * 2, [[[0.2, 0.6], [0, 0]], [[0, 0], [0.2, 0.2]]])
    hopeful = truth.q_values()
    hopeful[0, 0] = 1.1, 0.8
    rival = truth.q_values()
    rival[1, 1] = 0.9, 0.9
    rival[0, 0] = 0.9, 0.8
    result = thompson_sampling([rival, truth.q_values()], simulators.Simulator(truth), episodes=400, seed=seed)
    assert (result.member, result.dropped.tolist()) == (1, [0])
    assert "not Bellman complete" in result.summary()
    with pytest.raises(fd.InputError, match="No function fits") as error:
        thompson_sampling([rival, hopeful], simulators.Simulator(truth), episodes=2000, seed=seed)
    assert error.value.observations
