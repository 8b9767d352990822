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
ROUNDING = 1e-12  # of the range of returns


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
        self.models, self.range = _checked_models(models), RewardRange.of(reward_range)
        first = self.models[0]
        self.shape = first.shape
        self.transitions = np.stack([model.transitions for model in self.models])
        self.coins = np.stack([model.coins(self.range, f"Model {row}") for row, model in enumerate(self.models)])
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
        self.optimal, self._state_values = positions.ravel()[: len(self)], q_values.max(axis=3)
        values = np.stack([model.values(self.policies) for model in self.models])
        self.regrets, self.span = values.max(axis=1, keepdims=True) - values, self._span()
        self.regrets[self.regrets < ROUNDING * self.span] = 0
        self._distances = np.zeros((len(self), *self.regrets.shape))
        self._measured = np.zeros(len(self), bool)

    def __len__(self) -> int:
        return len(self.models)

    def _span(self) -> float:
        possible = self.transitions > 0
        low, high = self.range
        least = np.where(possible, np.where(self.coins < 1, low, high), np.inf).min(axis=(0, 2))
        most = np.where(possible, np.where(self.coins > 0, high, low), -np.inf).max(axis=(0, 2))
        lowest, highest = [np.zeros(len(least))], [np.zeros(len(most))]
        for _ in range(self.shape[0]):
            lowest.append((least + lowest[-1]).min(axis=1))
            highest.append((most + highest[-1]).max(axis=1))
        return float(np.max(highest) - np.min(lowest)) or 1.0

    def bellman_errors(self, reference: int) -> Floats:
        """Return each model's mean Bellman error under the reference model, by step, model and policy."""
        base, states = self.models[reference], np.arange(self.shape[1])
        errors = np.empty((self.shape[0], *self.regrets.shape))
        # As differences of the models, they are exactly 0 where those agree.
        rewards = np.stack([model.mean_rewards for model in self.models]) - base.mean_rewards
        moves, visits = self.transitions - base.transitions, np.tile(base.start, (len(self.policies), 1))
        ahead = np.concatenate([self._state_values[:, 1:], np.zeros((len(self), 1, len(states)))], axis=1)
        for step, actions in enumerate(self.policies.swapaxes(0, 1)):
            local = rewards + np.vecdot(moves, ahead[:, step, None, None])
            errors[step] = np.vecdot(local[:, states, actions], visits)
            visits = (visits[:, None] @ base.transitions[states, actions])[:, 0]
        return np.where(np.abs(errors) > ROUNDING * self.span, errors, 0)

    def distances(self, weights: Floats) -> Floats:
        """Return the squared Hellinger distance between episodes, by model and policy, from a mixture's members."""
        used = np.flatnonzero(weights > ROUNDING)
        for reference in used[~self._measured[used]]:
            self._measure(reference)
        if 4 * len(used) > len(self):
            return np.tensordot(np.where(weights > ROUNDING, weights, 0), self._distances, 1)
        return np.tensordot(weights[used], self._distances[used], 1)

    def _measure(self, reference: int) -> None:
        """Work out the overlap ``sum(sqrt(P * Q))`` of two laws of episodes backwards, like a value."""
        waiting, coin = np.flatnonzero(~self._measured), self.coins[reference]
        for block in blocks(len(waiting), self.transitions[0].size + self.policies[:, 0].size * self.shape[1], 1 << 19):
            rows = waiting[block]
            kernel = np.sqrt(self.transitions[rows] * self.transitions[reference])
            kernel *= np.sqrt(self.coins[rows] * coin) + np.sqrt((1 - self.coins[rows]) * (1 - coin))
            overlap: Floats = np.ones((len(rows), len(self.policies), self.shape[1]))
            for actions in self.policies.swapaxes(0, 1)[::-1]:
                overlap = expected(kernel, overlap, actions)
            distances = 2 - 2 * overlap @ self.models[0].start
            distances[distances < ROUNDING] = 0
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
    reference, eta, nu0 = require_models(models, reference), checks.number("eta", eta), checks.number("nu0", nu0)
    targets, exploration = np.unique(models.optimal), checked(exploration)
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
