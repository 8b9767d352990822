"""Small environments on which to try the algorithms."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import catalog, checks
from ..arrays import Floats, Seed
from ..errors import InputError
from .exploration import draw
from .ledger import RewardRange
from .mdp import MDP


def gaussian_arms(means: ArrayLike, *, noise: float = 1.0, seed: Seed = 0) -> Callable[[int, int], Floats]:
    """Return a ``pull(arm, count)`` for arms 0, 1, 2, ... with these means and Gaussian noise."""
    centres = checks.vector("means", means)
    noise = checks.number("noise", noise)
    rng = np.random.default_rng(seed)
    return lambda arm, count: rng.normal(centres[arm], noise, count)


class ContextualBandit:
    """Equally likely contexts 0, 1, 2, ..., and rewards of 0 or 1 with the ``means`` (contexts by actions)."""

    def __init__(self, means: ArrayLike, *, seed: Seed = 0) -> None:
        table = checks.matrix("means", means, "a row for each context, a column for each action")
        self.means = RewardRange(0, 1).scaled_means(table, "The bandit")
        self.rng = np.random.default_rng(seed)

    def observe(self) -> int:
        """Draw a context."""
        return int(self.rng.integers(len(self.means)))

    def pull(self, context: int, action: int) -> float:
        """Draw a reward."""
        return float(self.rng.random() < self.means[context, action])

    def regret(self, policy: ArrayLike) -> float:
        """Return how far the mean reward of a policy (probabilities, contexts by actions) falls short of the best."""
        return float(np.vecdot(self.means.max(axis=1, keepdims=True) - self.means, np.asarray(policy)).mean())


class Simulator:
    """Runs an `MDP` through Gymnasium's interface. A reward is an end of ``reward_range``, with the right mean."""

    def __init__(self, model: MDP, *, reward_range: tuple[float, float] = (0.0, 1.0)) -> None:
        self.model = model
        self.range = RewardRange.of(reward_range)
        stages = range(model.horizon if model.depends_on_step else 1)
        self.coins = [model.stage(step).coins(self.range, "The MDP") for step in stages]
        self.reset(seed=0)

    def reset(self, *, seed: int | None = None) -> tuple[int, dict[str, Any]]:
        """Start an episode."""
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        self.state = draw(self.model.start, self.rng)
        self.steps = 0
        return self.state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Take an action. The episode is truncated at the horizon."""
        state = self.state
        stage = min(self.steps, len(self.coins) - 1)
        self.state = draw(self.model.stage(stage).transitions[state, action], self.rng)
        self.steps += 1
        reward = self.range[int(self.rng.random() < self.coins[stage][state, action, self.state])]
        return self.state, reward, False, self.steps >= self.model.horizon, {}


def cheating_code(k: int, *, bit_value: float = 0.5) -> list[MDP]:
    """Return Example 4 as ``2**k`` MDPs of two steps.

    In model i, arm i alone leads from state 0 to state 1, where every action pays 1. Code arm l leads there with
    probability ``bit_value`` times bit l of i. All else leads to state 2, which pays nothing.
    """
    models = []
    for chances in catalog.cheating_code(k, bit_value=bit_value).members()[0]:
        transitions = np.tile([0.0, 0, 1], (3, len(chances), 1))
        transitions[0] = np.column_stack([0 * chances, chances, 1 - chances])
        models.append(MDP(transitions, np.outer([0, 1, 0], np.ones(len(chances))), horizon=2))
    return models


def low_rank_mdps(
    count: int, *, states: int = 6, actions: int = 50, rank: int = 3, horizon: int = 3, seed: Seed = 0
) -> list[MDP]:
    """Return random MDPs whose transitions have low rank, and whose Q-functions are smooth in the action (Example 5).

    The actions are a grid on [0, 1]. Each state and action mixes ``rank`` hidden factors by smooth weights, and each
    factor has its own mean reward and its own distribution of next states. The models differ in the weights.
    """
    count, states = checks.whole("count", count), checks.whole("states", states)
    actions, rank = checks.whole("actions", actions), checks.whole("rank", rank)
    rng = np.random.default_rng(seed)
    successors = rng.dirichlet(np.full(states, 0.5), rank)
    rewards = np.linspace(0.05, 0.95, rank)
    peaks = rng.random((count, states, 1, rank))
    features = np.exp(-20 * np.square(np.linspace(0, 1, actions)[:, None] - peaks))
    features /= features.sum(axis=-1, keepdims=True)
    return [MDP(mixture @ successors, mixture @ rewards, horizon=horizon) for mixture in features]


def lqr(drift: float, gain: float, *, states: int = 15, actions: int = 15, noise: float = 0.1, horizon: int = 3) -> MDP:
    """Return a scalar linear-quadratic regulator on grids over [-1, 1] (Example 6).

    The state x moves to ``drift * x + gain * u`` plus Gaussian noise, on the grid. The reward,
    ``1 - (x**2 + u**2 / 10) / 1.1``, lies in [0, 1]. Every first state is equally likely.
    """
    x, u = (np.linspace(-1, 1, checks.whole(name, size)) for name, size in (("states", states), ("actions", actions)))
    means = checks.number("drift", drift, least=-np.inf) * x[:, None] + checks.number("gain", gain, least=-np.inf) * u
    exponents = np.square((x - means[..., None]) / checks.number("noise", noise, strict=True)) / 2
    densities = np.exp(exponents.min(axis=2, keepdims=True) - exponents)
    rewards = 1 - (x[:, None] ** 2 + u**2 / 10) / 1.1
    transitions = densities / densities.sum(axis=2, keepdims=True)
    return MDP(transitions, rewards, horizon=horizon, start=np.full(len(x), 1 / len(x)))


def shuffle_actions(models: Sequence[MDP], *, seed: Seed = 0) -> list[MDP]:
    """Return the models with their actions in one random order, so that no method gains from how it breaks ties."""
    order = np.random.default_rng(seed).permutation(models[0].actions)
    return [
        MDP(model.transitions[..., order, :], model.rewards[..., order, :], horizon=model.horizon, start=model.start)
        for model in models
    ]


def bellman_closure(models: Sequence[MDP], truth: MDP) -> Floats:
    """Return the models' optimal Q-functions with all their repeated backups under the truth.

    The class is Bellman complete and holds the truth's optimal Q-function, as `thompson_sampling` assumes. Only a
    simulation can build it, since it takes the truth.
    """
    if any(model.shape != truth.shape for model in models):
        raise InputError(f"Every model must be an {truth}, like the truth.")
    # An environment may end the episode in a state that pays 0 for ever, so every function must be 0 there.
    stays = np.einsum("...sas->...sa", truth.transitions) == 1
    ended = (stays & (truth.mean_rewards == 0)).reshape(-1, truth.states, truth.actions).all(axis=(0, 2))
    found = [np.where(ended[:, None], 0, [model.q_values() for model in models])]
    for _ in range(truth.horizon):
        ahead = np.pad(found[-1][:, 1:].max(axis=3), [(0, 0), (0, 1), (0, 0)])
        found.append(np.array([list(map(truth.backup, function, range(truth.horizon))) for function in ahead]))
    return np.unique(np.concatenate(found), axis=0)
