from itertools import product

import gymnasium
import numpy as np
import pytest

import fdesign_cvx as fd
from fdesign_cvx.applications import MDP, ModelClass, model_e2d, simulators, thompson_sampling

STAY = np.eye(2)[:, None].repeat(2, axis=1)


def test_the_optimal_value_is_the_best_of_all_policies():
    model = simulators.low_rank_mdps(1, states=2, actions=3, horizon=2)[0]
    values = [model.value(np.reshape(actions, (2, 2))) for actions in product(range(3), repeat=4)]
    assert model.value() == pytest.approx(max(values))


@pytest.mark.parametrize("actions", [3, 30])
def test_values_are_the_mean_returns_of_the_simulator(actions):
    model, rng = simulators.lqr(0.9, 1.0, actions=actions), np.random.default_rng(0)
    policy, world, total = rng.integers(actions, size=model.shape[:2]), simulators.Simulator(model), 0
    for _ in range(3000):
        state = world.reset()[0]
        for step in range(model.horizon):
            state, reward, *_ = world.step(policy[step, state])
            total += reward
    assert total / 3000 == pytest.approx(model.value(policy), abs=0.05)


def test_example_5_has_low_rank_and_smooth_q_functions():
    model = simulators.low_rank_mdps(1, actions=400, rank=3)[0]
    assert np.linalg.matrix_rank(model.transitions.reshape(-1, model.states)) == 3
    assert np.abs(np.diff(model.q_values(), 2)).max() < 1e-3 * np.ptp(model.q_values())


def test_example_6_follows_the_riccati_equation():
    model, (drift, gain, cost) = simulators.lqr(0.8, 1.0, states=41, actions=81, noise=0.05), (0.8, 1.0, 1.0)
    for _ in range(2):
        feedback = drift * gain * cost / (0.1 + gain**2 * cost)
        cost = 1 + drift * cost * (drift - gain * feedback)
    actions = np.linspace(-1, 1, 81)[model.q_values()[0].argmax(axis=1)]
    assert actions == pytest.approx(-feedback * np.linspace(-1, 1, 41), abs=0.02)


def test_gymnasium_tables_give_the_known_values():
    assert MDP.from_gymnasium(gymnasium.make("CliffWalking-v1"), horizon=20).value() == -13
    assert MDP.from_gymnasium(gymnasium.make("FrozenLake-v1"), horizon=1000).value() == pytest.approx(14 / 17)
    with pytest.raises(fd.InputError, match="no table P"):
        MDP.from_gymnasium(gymnasium.make("CartPole-v1"), horizon=5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transitions": STAY * [[[1], [1]], [[0.9], [1]]]}, r"transitions\[1, 0\] must be .* sums to 0.9"),
        ({"transitions": 2 * STAY - 0.5}, "least entry -0.5"),
        ({"transitions": np.eye(2)}, r"must have shape \(states, actions, states\)"),
        ({"rewards": np.zeros((2, 3))}, r"rewards \(2, 3\)"),
        ({"rewards": [[0, np.nan], [0, 0]]}, r"rewards\[0, 1\] is nan"),
        ({"start": [0.5, 0.4]}, "start must be probabilities"),
        ({"transitions": [STAY] * 3}, "3 steps, but horizon is 2"),
        ({"horizon": None}, "horizon must be"),
        ({"start": 2}, "start can be at most 1"),
    ],
)
def test_bad_tables(options, message):
    with pytest.raises(fd.InputError, match=message):
        MDP(**{"transitions": STAY, "rewards": np.zeros((2, 2)), "horizon": 2} | options)


def test_an_mdp_that_depends_on_the_step_equals_one_with_the_step_in_its_state():
    rng = np.random.default_rng(0)
    models, unrolled = [], []
    for _ in range(4):
        moves, rewards = rng.dirichlet([0.5, 0.5], (3, 2, 3)), rng.random((3, 2, 3))
        models.append(MDP(moves, rewards))
        layered = np.einsum("hsaz,hk->hsakz", moves, np.roll(np.eye(3), 1, axis=1))
        unrolled.append(MDP(layered.reshape(6, 3, 6), rewards.reshape(6, 3), horizon=3))
    policies = rng.integers(3, size=(5, 3, 2))
    own, plain = ModelClass(models, policies=policies), ModelClass(unrolled, policies=np.tile(policies, 3))
    columns = [
        [(group.policies == policy).all(axis=(1, 2)).argmax() for policy in listed]
        for group, listed in ((own, policies), (plain, np.tile(policies, 3)))
    ]
    for table in lambda m: m.regrets, lambda m: m.bellman_errors(1), lambda m: m.distances(np.eye(4)[1]):
        assert table(own)[..., columns[0]] == pytest.approx(table(plain)[..., columns[1]])
    world = simulators.Simulator(models[2])
    assert model_e2d(own, world, episodes=100).member == 2
    result = thompson_sampling(simulators.bellman_closure(models, models[2]), world, episodes=1500)
    assert (models[2].regret(result.policy), len(result.dropped)) == (0, 0)


def test_models_that_do_and_do_not_depend_on_the_step_mix():
    steady, late = MDP(STAY, np.ones((2, 2)), horizon=2), MDP([STAY] * 2, [np.zeros((2, 2)), np.ones((2, 2))])
    assert model_e2d(ModelClass([steady, late]), simulators.Simulator(late), episodes=2).posterior.tolist() == [0, 1]


class Scripted:
    def __init__(self, answer):
        self.answer = answer

    def reset(self, *, seed=None):
        return 0, {}

    def step(self, action):
        return self.answer


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        (None, "reset and step"),
        (gymnasium.make("FrozenLake-v1"), r"observation_space is Discrete\(16\), but the class needs Discrete\(2\)"),
        (gymnasium.make("CartPole-v1"), "observation_space is Box"),
        (Scripted((0, 0.5, False, {})), "must return .state, reward, terminated, truncated, info"),
        (Scripted((2, 0.5, False, False, {})), "the state 2"),
        (Scripted((0, -1, False, False, {})), "reward=-1"),
        (Scripted((0, np.inf, False, False, {})), "reward=inf"),
        (Scripted((0, 0.5, False, True, {})), "truncated an episode after 1 steps"),
    ],
)
def test_bad_environments(environment, message):
    model = MDP(STAY, np.full((2, 2), 0.5), horizon=2)
    for algorithm, candidates in (model_e2d, ModelClass([model])), (thompson_sampling, [model.q_values()]):
        with pytest.raises(fd.InputError, match=message):
            algorithm(candidates, environment, episodes=5)


def test_an_environment_that_moves_outside_its_table_is_refused():
    taxi = pytest.importorskip("gymnasium.envs.toy_text.taxi").TaxiEnv(fickle_passenger=True)
    with pytest.raises(fd.InputError, match="fickle"):
        MDP.from_gymnasium(taxi, horizon=2)
