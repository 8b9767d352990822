import pickle
from itertools import product

import gymnasium
import numpy as np
import pytest

import fdesign_cvx as fd
from fdesign_cvx.applications import (
    MDP,
    ModelClass,
    inverse_gap_weighting,
    model_dec,
    model_e2d,
    posterior_sampling,
    regret_condition_number,
    simulators,
)
from fdesign_cvx.applications.model_based import exploring_design, weigh_by_gaps
from tests.reference import optimum_of

BOTH = pytest.mark.parametrize("algorithm", [model_e2d, inverse_gap_weighting])
H = 2


def random_class(seed, count=6, actions=3):
    """Returns lie in [0, 1], as the theorems assume."""
    rng = np.random.default_rng(seed)
    tables = [(rng.dirichlet([0.5] * 2, (2, actions)), rng.random((2, actions, 2)) / H) for _ in range(count)]
    return ModelClass([MDP(*pair, horizon=H, start=[0.3, 0.7]) for pair in tables], reward_range=(0, 1 / H))


def episodes_of(model, policy):
    """Return the probability of every episode, and its states and rewards."""
    for states, coins in product(product(range(2), repeat=H + 1), product(range(2), repeat=H)):
        chance = model.start[states[0]]
        for step, coin in enumerate(coins):
            move = states[step], policy[step, states[step]], states[step + 1]
            chance *= model.transitions[move] * (H * model.rewards[move] if coin else 1 - H * model.rewards[move])
        yield chance, states, np.array(coins) / H


@pytest.mark.parametrize("actions", [3, 20])
def test_the_tables_equal_sums_over_all_episodes(actions):
    models = random_class(0, count=3, actions=actions)
    base, errors, distances = models.models[1], models.bellman_errors(1), models.distances(np.eye(3)[1])
    for (row, model), (column, policy) in product(enumerate(models.models), enumerate(models.policies)):
        q = np.pad(model.q_values(), [(0, 1), (0, 0), (0, 0)])
        own, other = list(episodes_of(model, policy)), list(episodes_of(base, policy))
        assert models.regrets[row, column] == pytest.approx(model.value() - sum(p * r.sum() for p, _, r in own))
        assert distances[row, column] == pytest.approx(
            sum((a[0] ** 0.5 - b[0] ** 0.5) ** 2 for a, b in zip(own, other))
        )
        for h in range(H):
            terms = [p * (q[h, z[h], policy[h, z[h]]] - r[h] - q[h + 1, z[h + 1]].max()) for p, z, r in other]
            assert errors[h, row, column] == pytest.approx(sum(terms), abs=1e-12)
    assert models.span == 1
    assert (errors**2 <= 4 * distances).all()


@pytest.mark.parametrize(("eta", "nu0"), [(0, 0), (7, 0), (7, 1e-3)])
def test_definition_b_2(eta, nu0):
    models = random_class(1, count=8)
    values = []
    for errors in np.delete(models.bellman_errors(2), 2, axis=1):
        squares = errors**2 / (1 + eta * models.regrets[2])
        values.append(optimum_of((squares + nu0) / squares[:, models.optimal].max(axis=1, keepdims=True)))
    assert regret_condition_number(models, 2, eta=eta, nu0=nu0).value == pytest.approx(max(values), rel=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_theorem_f_11(seed):
    models = random_class(seed)
    for gamma, nu0 in product([1, 30, 1000], [0, 1e-4]):
        design, value = exploring_design(models, seed, 0, nu0, "exact")
        reached = (models.regrets[:, models.optimal[seed]] - gamma * models.distances(np.eye(6)[seed]) @ design).max()
        assert model_dec(models, seed, gamma=gamma).value <= reached + 1e-9
        assert reached <= (2 * H**2 * value + 0.5) / gamma + H * np.sqrt(value * nu0)


def test_theorem_f_11_its_simulation_identity_fails_off_the_optimal_policy():
    """Only action 1 in state 1 pays. The policy never takes it, yet the models differ on what it could have earned."""
    goes, stays = np.tile([0.0, 1], (2, 2, 1)), np.eye(2)[:, None].repeat(2, axis=1)
    rewards = [[0, 0], [0, 1]]
    slow = goes.copy()
    slow[0, 0] = stays[0, 0]
    policy = np.array([[0, 0], [0, 0]])
    models = ModelClass([MDP(goes, rewards, horizon=2), MDP(slow, rewards, horizon=2)], policies=[policy])
    column = (models.policies == policy).all(axis=(1, 2)).argmax()
    gap = models.models[1].value(policy) - models.models[0].value(policy)
    assert (gap, models.bellman_errors(0)[:, 1, column].sum()) == (0, -1)
    own = models.optimal[1]
    gap = models.models[1].value() - models.models[0].value(models.policies[own])
    assert gap == models.bellman_errors(0)[:, 1, own].sum()


def test_theorem_f_11_a_bellman_error_can_exceed_the_total_variation():
    def model(chances):
        """The first step leads to state 1 or 2, and the second pays 0 or 1; ``chances`` is their joint law."""
        transitions = np.tile([0, *chances.sum(axis=1)], (3, 1, 1))
        return MDP(transitions, np.r_[0, chances[:, 1] / chances.sum(axis=1)][:, None], horizon=2)

    base, other = np.array([[0.1, 0.45], [0.45, 0]]), np.array([[0.05, 0.45], [0.45, 0.05]])
    assert np.abs(base - other).sum() / 2 == pytest.approx(0.05)
    assert ModelClass([model(base), model(other)]).bellman_errors(0)[1, 1, 0] == pytest.approx(0.09)


@pytest.mark.parametrize("seed", range(4))
def test_theorem_f_13(seed):
    models = random_class(seed)
    for gamma, nu0 in product([30, 1000, 30_000], [0, 1e-4]):
        shares, eta = weigh_by_gaps(models, seed, gamma, nu0, "exact")
        design, value = exploring_design(models, seed, eta, nu0, "exact")
        levels = (design / np.where(design > 0, shares, 1) - eta * models.regrets[seed])[design > 0]
        assert levels == pytest.approx(np.full(len(levels), levels[0].clip(0.5, 1)))
        assert eta <= gamma / (4 * H**2 * value)
        reached = ((models.regrets - gamma * models.distances(np.eye(6)[seed])) @ shares).max()
        assert model_dec(models, seed, gamma=gamma, online=True).value <= reached + 1e-9
        assert reached <= 2 / eta + 1 / (2 * gamma) + eta * H**2 * value * nu0 / 4


@BOTH
@pytest.mark.parametrize("exploration", ["exact", "greedy", "uniform"])
def test_it_finds_the_optimal_policy_within_its_bound(algorithm, exploration):
    for seed, members in enumerate([simulators.cheating_code(3), simulators.low_rank_mdps(5, actions=20)]):
        models, world = ModelClass(members), simulators.Simulator(members[seed + 2])
        result = algorithm(models, world, episodes=600, gamma=20, exploration=exploration, seed=seed)
        assert members[seed + 2].regret(result.policy) == 0
        assert models.regrets[seed + 2] @ result.mixture <= result.regret_bound < models.regrets.max()


def test_inverse_gap_weighting_has_sublinear_regret():
    members = simulators.low_rank_mdps(5, actions=20)
    models, world = ModelClass(members), simulators.Simulator(members[1])
    short, long = (inverse_gap_weighting(models, world, episodes=episodes).played for episodes in (200, 3200))
    assert models.regrets[1, long].mean() < models.regrets[1, short].mean() / 2


@BOTH
def test_it_finds_the_hole_in_a_frozen_lake(algorithm):
    maps = [["SFF", "FHF", "FFG"], ["SHF", "FFF", "FFG"], ["SFF", "HFF", "FFG"], ["SFF", "FFH", "FFG"]]
    lakes = [gymnasium.make("FrozenLake-v1", desc=rows) for rows in maps]
    models = ModelClass([MDP.from_gymnasium(lake, horizon=8) for lake in lakes])
    for truth, lake in enumerate(lakes):
        result = pickle.loads(pickle.dumps(algorithm(models, lake, episodes=60)))
        assert (result.member, result.posterior[truth]) == (truth, 1)
        assert models.models[truth].regret(result.policy) == 0


def test_negative_rewards_on_the_cliff():
    cliffs = [gymnasium.make("CliffWalking-v1", is_slippery=slippery) for slippery in (True, False)]
    models = ModelClass([MDP.from_gymnasium(cliff, horizon=15) for cliff in cliffs], reward_range=(-100, 0))
    for truth, cliff in enumerate(cliffs):
        assert model_e2d(models, cliff, episodes=40).member == truth


@BOTH
def test_an_episode_that_no_model_allows(algorithm):
    members = simulators.cheating_code(2)
    generous = MDP(members[0].transitions, np.ones((3, 6)), horizon=2)
    with pytest.raises(fd.InputError, match="No model fits") as error:
        algorithm(ModelClass(members), simulators.Simulator(generous), episodes=50)
    assert len(error.value.observations) == 2


def test_bad_classes():
    members = simulators.cheating_code(2)
    moved = MDP(members[0].transitions, members[0].rewards, horizon=2, start=1)
    for call, message in [
        (lambda: ModelClass([]), "non-empty list of MDPs"),
        (lambda: ModelClass([*members, *simulators.cheating_code(1)]), "Model 4 is an MDP.3 states, 3 actions"),
        (lambda: ModelClass([*members, moved]), "Model 4 starts differently"),
        (lambda: ModelClass(members, reward_range=(0, 0.5)), "Model 0 has the mean reward 1"),
        (lambda: ModelClass(members, policies=np.full((1, 2, 3), 6)), "an action from 0 to 5"),
        (lambda: model_dec(members, 0, gamma=1), "Expected a ModelClass"),
        (lambda: regret_condition_number(ModelClass(members), 4), "reference can be at most 3"),
    ]:
        with pytest.raises(fd.InputError, match=message):
            call()


def test_posterior_sampling_tries_each_arm_of_the_code_at_most_once():
    members = simulators.shuffle_actions(simulators.cheating_code(4), seed=3)
    models = ModelClass(members)
    played = posterior_sampling(models, simulators.Simulator(members[9]), episodes=30).played
    wrong = played[played != models.optimal[9]]
    assert 0 < len(wrong) == len(set(wrong)) < 16
    assert (played[len(wrong) :] == models.optimal[9]).all()
