"""A class of MDPs: the regrets, Bellman errors and distances of its policies, and the quantities built on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats, blocks
from ..classes.finite import FiniteClass
from ..errors import InputError
from ..labels import Labels
from ..results.record import Report
from .dec import Decision, DecProgram
from .exploration import Exploration, checked, explore
from .ledger import RewardRange
from .mdp import MDP, expected

MOST_DISTANCES = 250_000_000  # models x models x policies
LEAST_VALUE = 1e-12  # of the range of returns: a smaller regret or Bellman error is a rounding error
LEAST_DISTANCE = 1e-12  # and so is a smaller squared Hellinger distance
LEAST_WEIGHT = 1e-12  # a model with less of the posterior is not worth measuring
BLOCK_CELLS = 1 << 19  # of the overlaps that are worked out at once, which then stay in the cache


class ModelClass:
    """Finitely many MDPs with the same states, actions, horizon and start, and the policies that may be run.

    A reward counts as a coin with the same mean that falls on an end of ``reward_range``. That is valid for any
    distribution within the range, so the models need only give means.

    Parameters
    ----------
    models
        The `MDP`s, one of which is the truth.
    policies : array, shape (policies, steps, states), optional
        Policies to run besides each model's optimal one. By default, for each action, the one that always takes it.

    Attributes
    ----------
    policies
        All the distinct policies.
    optimal
        The position among them of each model's optimal policy.
    transitions, coins
        By model, stage, state, action and next state. ``stages`` has each step's: all 0 if no model depends on it.
    regrets
        Of each policy (column) in each model (row).
    span
        The width of an interval that holds 0 and every possible return, from any step.
    """

    def __init__(
        self,
        models: Sequence[MDP],
        *,
        policies: ArrayLike | None = None,
        reward_range: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        self.models = _checked_models(models)
        self.range = RewardRange.of(reward_range)
        first = self.models[0]
        self.shape = first.shape
        depends_on_step = any(model.depends_on_step for model in self.models)
        self.stages = np.arange(first.horizon) * depends_on_step
        stages = [[model.stage(step) for step in np.unique(self.stages)] for model in self.models]
        self.transitions = np.array([[stage.transitions for stage in own] for own in stages])
        self.coins = np.array(
            [[stage.coins(self.range, f"Model {row}") for stage in own] for row, own in enumerate(stages)]
        )
        if policies is None:
            policies = np.broadcast_to(np.arange(first.actions)[:, None, None], (first.actions, *self.shape[:2]))
        q_values = np.stack([model.q_values() for model in self.models])
        candidates = np.concatenate([q_values.argmax(axis=3), first.checked_policies("policies", policies)])
        self.policies, positions = np.unique(candidates, axis=0, return_inverse=True)
        if len(self) ** 2 * len(self.policies) > MOST_DISTANCES:
            raise InputError(
                f"{len(self):,} models and {len(self.policies):,} policies make too many distances; the limit on "
                f"models**2 * policies is {MOST_DISTANCES:,}. Use fewer models."
            )
        self.optimal = positions.ravel()[: len(self)]
        self._state_values = q_values.max(axis=3)
        values = np.stack([model.values(self.policies) for model in self.models])
        self.regrets = values.max(axis=1, keepdims=True) - values
        self.span = self._span()
        self.regrets[self.regrets < LEAST_VALUE * self.span] = 0
        self._distances = np.zeros((len(self), *self.regrets.shape))
        self._measured = np.zeros(len(self), bool)

    def __len__(self) -> int:
        return len(self.models)

    def _span(self) -> float:
        possible = self.transitions > 0
        low, high = self.range
        least = np.where(possible, np.where(self.coins < 1, low, high), np.inf).min(axis=(0, 3))
        most = np.where(possible, np.where(self.coins > 0, high, low), -np.inf).max(axis=(0, 3))
        lowest = [np.zeros(self.shape[1])]
        highest = [np.zeros(self.shape[1])]
        for stage in self.stages[::-1]:
            lowest.append((least[stage] + lowest[-1]).min(axis=1))
            highest.append((most[stage] + highest[-1]).max(axis=1))
        return float(np.max(highest) - np.min(lowest)) or 1.0

    def bellman_errors(self, reference: int) -> Floats:
        """Return each model's mean Bellman error under the reference model, by step, model and policy."""
        states = np.arange(self.shape[1])
        errors = np.empty((self.shape[0], *self.regrets.shape))
        visits = np.tile(self.models[0].start, (len(self.policies), 1))
        ahead = np.pad(self._state_values[:, 1:], [(0, 0), (0, 1), (0, 0)])
        # As differences of the models, they are exactly 0 where those agree.
        moves = self.transitions - self.transitions[reference]
        for step, stage in enumerate(self.stages):
            actions = self.policies[:, step]
            rewards = np.stack([model.stage(step).mean_rewards for model in self.models])
            local = rewards - rewards[reference] + np.vecdot(moves[:, stage], ahead[:, step, None, None])
            errors[step] = np.vecdot(local[:, states, actions], visits)
            visits = (visits[:, None] @ self.transitions[reference, stage, states, actions])[:, 0]
        return np.where(np.abs(errors) > LEAST_VALUE * self.span, errors, 0)

    def distances(self, weights: Floats) -> Floats:
        """Return the squared Hellinger distance between episodes, by model and policy, from a mixture's members."""
        used = np.flatnonzero(weights > LEAST_WEIGHT)
        for reference in used[~self._measured[used]]:
            self._measure(reference)
        if 4 * len(used) > len(self):
            return np.tensordot(np.where(weights > LEAST_WEIGHT, weights, 0), self._distances, 1)
        return np.tensordot(weights[used], self._distances[used], 1)

    def _measure(self, reference: int) -> None:
        """Work out the overlap ``sum(sqrt(P * Q))`` of two laws of episodes backwards, like a value."""
        waiting = np.flatnonzero(~self._measured)
        coin = self.coins[reference]
        cells = self.transitions[0].size + self.policies[:, 0].size * self.shape[1]
        for block in blocks(len(waiting), cells, BLOCK_CELLS):
            rows = waiting[block]
            kernel = np.sqrt(self.transitions[rows] * self.transitions[reference])
            kernel *= np.sqrt(self.coins[rows] * coin) + np.sqrt((1 - self.coins[rows]) * (1 - coin))
            overlap: Floats = np.ones((len(rows), len(self.policies), self.shape[1]))
            for step in reversed(range(self.shape[0])):
                overlap = expected(kernel[:, self.stages[step]], overlap, self.policies[:, step])
            distances = 2 - 2 * overlap @ self.models[0].start
            distances[distances < LEAST_DISTANCE] = 0
            self._distances[reference, rows] = self._distances[rows, reference] = distances
        self._measured[reference] = True

    def __repr__(self) -> str:
        return f"ModelClass({len(self)} models, {len(self.policies)} policies)"


def _checked_models(models: Any) -> tuple[MDP, ...]:
    if not (np.iterable(models) and (listed := tuple(models)) and all(isinstance(model, MDP) for model in listed)):
        raise InputError("models must be a non-empty list of MDPs.")
    for row, model in enumerate(listed):
        if model.shape != listed[0].shape:
            raise InputError(f"Model {row} is an {model} and model 0 an {listed[0]}; all need the same shape.")
        if not np.allclose(model.start, listed[0].start):
            raise InputError(f"Model {row} starts differently from model 0; all need the same start.")
    return listed


def require_models(models: Any, reference: Any = 0) -> int:
    """Check a model class, and return the position of one of its members."""
    if not isinstance(models, ModelClass):
        raise InputError(
            f"Expected a ModelClass, not {type(models).__name__}; wrap a list of MDPs: ModelClass(models)."
        )
    return checks.whole("reference", reference, least=0, most=len(models) - 1)


@dataclass(frozen=True, eq=False, repr=False)
class RegretDesign(Report):
    """A design over the policies (columns) for each step (row), and the largest V among them."""

    _rows = "policy"
    weights: Floats
    value: float

    def _headlines(self) -> list[str]:
        return [f"Regret F-condition number = {self.value:.7g}"]

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        used = np.flatnonzero(self.weights.any(axis=0))
        return used.tolist(), {"mean weight": self.weights.mean(axis=0)[used]}


def regret_condition_number(
    models: ModelClass, reference: int, *, eta: float = 0.0, nu0: float = 0.0, exploration: Exploration = "exact"
) -> RegretDesign:
    """Return the regret F-condition number (Definition B.2) at the model in position ``reference``, with its designs.

    At each step, a model gives the function ``Bellman error / sqrt(1 + eta * regret)`` of the policy, both under the
    reference. These functions take the place of differences, and the models' optimal policies are the targets.

    Examples
    --------
    >>> from fdesign_cvx.applications import simulators
    >>> round(regret_condition_number(ModelClass(simulators.cheating_code(2)), 0).value, 6)
    1.0
    """
    reference = require_models(models, reference)
    eta = checks.number("eta", eta)
    nu0 = checks.number("nu0", nu0)
    exploration = checked(exploration)
    targets = np.unique(models.optimal)
    tables = models.bellman_errors(reference) / np.sqrt(1 + eta * models.regrets[reference])
    designs = [
        explore(FiniteClass.from_differences(table, targets=table[:, targets]), exploration, nu0) for table in tables
    ]
    return RegretDesign(np.array([design.weights for design in designs]), max(design.value for design in designs))


def model_dec(models: ModelClass, reference: int, *, gamma: float, online: bool = False) -> Decision:
    """Return the offset PAC DEC (Definition F.10) at the model in position ``reference``.

    It is ``min over p, q of max over models of  regret @ p - gamma * squared Hellinger distance @ q``, over the
    class's policies. With ``online=True``, ``p = q``: the offset DEC of Definition F.12.

    Examples
    --------
    >>> from fdesign_cvx.applications import simulators
    >>> round(model_dec(ModelClass(simulators.cheating_code(2)), 0, gamma=0).value, 6)
    0.75
    """
    reference = require_models(models, reference)
    program = DecProgram(models.regrets, range(len(models.policies)), online=online)
    return program.solve(checks.number("gamma", gamma) * models.distances(np.eye(len(models))[reference]))
