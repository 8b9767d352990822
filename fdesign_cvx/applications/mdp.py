"""Finite Markov decision processes."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats, Indices
from ..errors import InputError
from .ledger import RewardRange

SUM_TOLERANCE = 1e-6  # probabilities in single precision may miss 1 by this much
FEW_ACTIONS = 16  # with more, one product for all the actions would be mostly wasted
TRANSITION_AXES = "(states, actions, states) or (steps, states, actions, states)"
REWARD_AXES = "(states, actions), that of transitions, or that without its last axis"


def array_of(name: str, data: Any, axes: str, *ranks: int) -> Floats:
    """Check an array of finite numbers with one of the given numbers of axes, and return a copy."""
    try:
        values = np.array(data, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers with shape {axes}.") from None
    if values.ndim not in ranks or not values.size:
        raise InputError(f"{name} must have shape {axes}, not {values.shape}.")
    if not (finite := np.isfinite(values)).all():
        raise InputError(f"{name}{np.argwhere(~finite)[0].tolist()} is {values[~finite][0]}; it must be finite.")
    return values


def _distributions(name: str, values: Floats) -> Floats:
    sums = values.sum(axis=-1)
    if (bad := (np.abs(sums - 1) > SUM_TOLERANCE) | (values.min(axis=-1) < 0)).any():
        place = tuple(np.argwhere(bad)[0].tolist())
        raise InputError(
            f"{name}{list(place) or ''} must be probabilities that sum to 1, but sums to {sums[place]:.7g} and has the "
            f"least entry {values[place].min():g}."
        )
    return values / sums[..., None]


class Stage(NamedTuple):
    """The tables of one step."""

    transitions: Floats  #: By state, action and next state.
    rewards: Floats  #: Likewise.
    mean_rewards: Floats  #: By state and action.

    def coins(self, limits: RewardRange, name: str) -> Floats:
        """Return the mean reward of each transition, scaled to [0, 1]."""
        return limits.scaled_means(np.where(self.transitions > 0, self.rewards, limits.low), name)


class MDP:
    """A finite MDP with a fixed horizon. An episode that ends early stays in a state that pays 0.

    Parameters
    ----------
    transitions : array, shape (states, actions, states) or (steps, states, actions, states)
        The probability of each next state, at every step alike or at each.
    rewards : array
        The mean reward. It has the shape of ``transitions``; or lacks the last axis, if the next state does not matter;
        or has the shape (states, actions). So for rewards that depend on the step, give transitions for each step too.
    horizon
        The number of steps; by default that of ``transitions``.
    start
        The first state, or a probability for each state.

    Examples
    --------
    >>> stay_or_switch = [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]
    >>> model = MDP(stay_or_switch, [[0.1, 0], [1, 0]], horizon=3)
    >>> model.value(), model.regret(np.zeros((3, 2), int))
    (2.0, 1.7)

    If only the last step pays:

    >>> MDP([stay_or_switch] * 3, [np.zeros((2, 2)), np.zeros((2, 2)), [[0.1, 0], [1, 0]]]).value()
    1.0
    """

    def __init__(
        self, transitions: ArrayLike, rewards: ArrayLike, *, horizon: int | None = None, start: ArrayLike = 0
    ) -> None:
        table = array_of("transitions", transitions, TRANSITION_AXES, 3, 4)
        means = array_of("rewards", rewards, REWARD_AXES, 2, 3, 4)
        self.states, self.actions = table.shape[-3:-1]
        if table.shape[-1] != self.states or means.shape not in (table.shape, table.shape[:-1], table.shape[-3:-1]):
            raise InputError(
                f"transitions has shape {table.shape} and rewards {means.shape}. The first must be {TRANSITION_AXES}, "
                f"and the second {REWARD_AXES}."
            )
        self.depends_on_step = table.ndim == 4
        self.horizon = checks.whole("horizon", len(table) if horizon is None and self.depends_on_step else horizon)
        if self.depends_on_step and self.horizon != len(table):
            raise InputError(f"transitions has {len(table)} steps, but horizon is {horizon}; leave it out.")
        self.shape = self.horizon, self.states, self.actions
        self.transitions = _distributions("transitions", table)
        if means.shape == table.shape:
            self.rewards = means
            self.mean_rewards = np.vecdot(self.transitions, means)
        else:
            self.rewards = np.broadcast_to(means[..., None], table.shape)
            self.mean_rewards = self.rewards[..., 0]
        if np.ndim(start) == 0:
            start = np.arange(self.states) == checks.whole("start", start, least=0, most=self.states - 1)
        self.start = _distributions("start", checks.vector("start", start, self.states))

    @classmethod
    def from_gymnasium(cls, environment: Any, *, horizon: int) -> Self:
        """Read the tables of one of Gymnasium's toy-text environments, such as FrozenLake or CliffWalking."""
        inner = getattr(environment, "unwrapped", environment)
        if not (hasattr(inner, "P") and hasattr(inner, "initial_state_distrib")):
            raise InputError(f"{type(inner).__name__} has no table P of transitions; build the MDP from arrays.")
        if getattr(inner, "fickle_passenger", False):
            raise InputError("A fickle passenger is not in Taxi's table of transitions; set fickle_passenger=False.")
        transitions, payments = np.zeros((2, len(inner.P), len(inner.P[0]), len(inner.P)))
        ends = set()
        for state, action in np.ndindex(transitions.shape[:2]):
            for probability, successor, reward, terminated in inner.P[state][action]:
                transitions[state, action, successor] += probability
                payments[state, action, successor] += probability * reward
                ends |= {successor} if terminated else set()
        for state in ends:
            transitions[state], payments[state] = np.arange(len(transitions)) == state, 0
        rewards = np.divide(payments, transitions, out=payments, where=transitions > 0)
        return cls(transitions, rewards, horizon=horizon, start=inner.initial_state_distrib)

    def stage(self, step: int) -> Stage:
        """Return the tables of one step, counting from 0."""
        part = step if self.depends_on_step else ...
        return Stage(self.transitions[part], self.rewards[part], self.mean_rewards[part])

    def backup(self, values: Floats, step: int = 0) -> Floats:
        """Return the reward at a step plus the next state's value, for each state and action."""
        stage = self.stage(step)
        return stage.mean_rewards + stage.transitions @ values

    def q_values(self) -> Floats:
        """Return the optimal Q-function, with shape (steps, states, actions)."""
        values = np.zeros((self.horizon + 1, self.states, self.actions))
        for step in reversed(range(self.horizon)):
            values[step] = self.backup(values[step + 1].max(axis=1), step)
        return values[:-1]

    def value(self, policy: ArrayLike | None = None) -> float:
        """Return the mean return of a policy, which is an action for each step and state; by default the best."""
        if policy is None:
            return float(self.start @ self.q_values()[0].max(axis=1))
        return float(self.values(self.checked_policies("policy", [policy]))[0])

    def regret(self, policy: ArrayLike) -> float:
        """Return how far a policy's mean return falls short of the best."""
        pair = self.checked_policies("policy", [policy]), self.q_values().argmax(axis=2)[None]
        own, best = (float(self.values(policies)[0]) for policies in pair)
        return max(best - own, 0.0)

    def values(self, policies: Indices) -> Floats:
        """Return the mean return of each of some checked policies."""
        values = np.zeros((len(policies), self.states))
        for step in reversed(range(self.horizon)):
            stage = self.stage(step)
            actions = policies[:, step]
            values = stage.mean_rewards[np.arange(self.states), actions] + expected(stage.transitions, values, actions)
        return values @ self.start

    def checked_policies(self, name: str, policies: Any) -> Indices:
        """Check a list of policies."""
        table = array_of(name, policies, "(policies, steps, states)", 3)
        if table.shape[1:] != self.shape[:2] or not np.isin(table, range(self.actions)).all():
            raise InputError(
                f"{name} must give an action from 0 to {self.actions - 1} for each of {self.horizon} steps (rows) "
                f"and {self.states} states (columns)."
            )
        return table.astype(np.intp)

    def __repr__(self) -> str:
        return f"MDP({self.states} states, {self.actions} actions, {self.horizon} steps)"


def expected(kernel: Floats, values: Floats, actions: Indices) -> Floats:
    """Return ``kernel[..., state, actions[policy, state], :] @ values[..., policy, :]`` by policy and state."""
    *batch, states, width, _ = kernel.shape
    if width > FEW_ACTIONS:
        return np.vecdot(kernel[..., np.arange(states), actions, :], values[..., None, :])
    every = values @ kernel.reshape(*batch, states * width, states).swapaxes(-1, -2)
    return every[..., np.arange(len(actions))[:, None], np.arange(states) * width + actions]
