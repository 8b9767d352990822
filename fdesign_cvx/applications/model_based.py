"""Model-based reinforcement learning: Explorative E2D, inverse-gap weighting, and posterior sampling as their rival."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import log, sqrt
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Indices, Seed
from ..backends.threads import serial_blas
from ..errors import InputError
from ..labels import Labels
from .dec import DecProgram, posterior
from .episodes import Environment, Episodes, Transition
from .exploration import Choice, Exploration, checked, draw, require_finite
from .ledger import Run
from .model_class import ModelClass, regret_condition_number, require_models

HALVINGS = 50  # bring an interval of 1/2 down to the last digit
#: From the posterior to the distributions over policies that count and that are run, and the DEC that they reach.
Rule = Callable[[Floats], tuple[Floats, Floats, float]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModelSearch(Run):
    """The outcome of `model_e2d`, `inverse_gap_weighting` or `posterior_sampling`.

    Attributes
    ----------
    policy
        The optimal policy of the likeliest model, ``member``: an action for each step (row) and state (column).
    posterior
        Each model's share of the square roots of the likelihoods.
    played
        The position, among the class's policies, of the one that each episode ran.
    mixture
        The mean over the episodes of the distribution p over those policies.
    regret_bound
        With probability ``1 - delta``, the mixture's mean return is within this of the best.
    """

    _rows = "model"
    policy: Indices
    member: int
    posterior: Floats
    played: Indices
    mixture: Floats
    regret_bound: float
    delta: float

    def _headlines(self) -> list[str]:
        return [
            f"Policy of model {self.member}, from {len(self.played):,} episodes",
            f"Regret of the mixture <= {self.regret_bound:.4g} with probability {1 - self.delta:g}, if the truth is "
            "in the class",
        ]

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        rows = np.argsort(-self.posterior, kind="stable")
        return rows.tolist(), {"posterior": self.posterior[rows]}


def model_e2d(
    models: ModelClass,
    environment: Environment,
    *,
    episodes: int,
    gamma: float | None = None,
    delta: float = 0.05,
    exploration: Exploration = "exact",
    seed: Seed = 0,
) -> ModelSearch:
    """Find a good policy by Explorative E2D (Theorem B.3), whatever the exploring episodes cost.

    Each episode solves the program of `model_dec`, with distances averaged over the posterior, runs a policy from q,
    and adds p to the mixture. Its regret is at most the mean DEC plus ``2 gamma ln(models / delta) / episodes``.

    Parameters
    ----------
    environment
        Anything with Gymnasium's ``reset`` and ``step``, and states and actions 0, 1, 2, ...
    gamma
        The price of a squared Hellinger distance. By default, the largest regret times
        ``sqrt(policies * episodes / (2 ln(models / delta)))``, which balances the bound of a bandit over the policies.
    exploration
        With ``"exact"`` the program chooses q too. Any other holds q at half on the likeliest model's policy and half
        on the designs of `regret_condition_number` there (Theorem F.11); `solve` gives the exact ones.

    Examples
    --------
    >>> from fdesign_cvx.applications import simulators
    >>> models = simulators.cheating_code(3)
    >>> model_e2d(ModelClass(models), simulators.Simulator(models[5]), episodes=50).member
    5
    """
    learner = _Learner(models, environment, episodes, delta, exploration, seed)
    price = learner.gamma(gamma, float(models.regrets.max()) / sqrt(2))

    @cache
    def program(reference: int | None) -> DecProgram:
        design = None if reference is None else exploring_design(models, reference, 0, learner.nu0, exploration).weights
        return DecProgram(models.regrets, range(len(models.policies)), explore=design)

    def rule(weights: Floats) -> tuple[Floats, Floats, float]:
        reference = None if exploration == "exact" else int(weights.argmax())
        decision = program(reference).update(price * models.distances(weights))
        return decision.exploit, decision.explore, decision.value

    return learner.run(rule, price)


def inverse_gap_weighting(
    models: ModelClass,
    environment: Environment,
    *,
    episodes: int,
    gamma: float | None = None,
    delta: float = 0.05,
    exploration: Exploration = "exact",
    seed: Seed = 0,
) -> ModelSearch:
    """Learn at little online regret, by inverse-gap weighting (Theorems B.4 and F.13).

    Each episode runs a policy from ``p = q / (level + eta * regret)`` under the likeliest model. Half of q is on that
    model's policy, and half on the designs of `regret_condition_number`. With returns in [0, 1] and H steps, eta is
    halved until ``eta <= gamma / (4 H**2 V)``, so a better design explores less. The episodes' regret sums to at most
    ``episodes * regret_bound``. The other parameters are those of `model_e2d`.

    Parameters
    ----------
    gamma
        Higher is greedier. By default ``2 H span sqrt(policies * episodes / ln(models / delta))``.

    Examples
    --------
    >>> from fdesign_cvx.applications import simulators
    >>> models = simulators.cheating_code(3)
    >>> inverse_gap_weighting(ModelClass(models), simulators.Simulator(models[5]), episodes=200).member
    5
    """
    learner = _Learner(models, environment, episodes, delta, exploration, seed)
    price = learner.gamma(gamma, 2 * models.shape[0] * models.span)
    weighting = cache(lambda reference: weigh_by_gaps(models, reference, price, learner.nu0, exploration)[0])

    def rule(weights: Floats) -> tuple[Floats, Floats, float]:
        shares = weighting(int(weights.argmax()))
        return shares, shares, float(((models.regrets - price * models.distances(weights)) @ shares).max())

    return learner.run(rule, price)


def posterior_sampling(models: ModelClass, environment: Environment, *, episodes: int, seed: Seed = 0) -> ModelSearch:
    """Run the optimal policy of a model drawn by its likelihood: the standard rival, which uses no design.

    It proves nothing, so its ``regret_bound`` is the largest regret. The parameters are those of `model_e2d`.

    Examples
    --------
    >>> from fdesign_cvx.applications import simulators
    >>> models = simulators.cheating_code(3)
    >>> posterior_sampling(ModelClass(models), simulators.Simulator(models[5]), episodes=8).member
    5
    """
    learner = _Learner(models, environment, episodes, 0.05, "exact", seed)

    def rule(weights: Floats) -> tuple[Floats, Floats, float]:
        likelihoods = np.square(weights)
        shares = np.bincount(models.optimal, likelihoods / likelihoods.sum(), len(models.policies)).astype(float)
        return shares, shares, np.inf

    return learner.run(rule, 0.0)


def exploring_design(models: ModelClass, reference: int, eta: float, nu0: float, exploration: Exploration) -> Choice:
    """Return the distribution with half on a model's own policy and half on its designs, and their V."""
    designs = regret_condition_number(models, reference, eta=eta, nu0=nu0, exploration=exploration)
    weights = designs.weights.mean(axis=0) / 2
    weights[models.optimal[reference]] += 0.5
    return Choice(weights, designs.value)


def weigh_by_gaps(
    models: ModelClass, reference: int, gamma: float, nu0: float, exploration: Exploration
) -> tuple[Floats, float]:
    """Return the distribution of Theorem F.13 at one model, and its eta."""
    eta = most = gamma / (2 * models.shape[0] * models.span) ** 2
    while eta * (design := require_finite(exploring_design(models, reference, eta, nu0, exploration))).value > most:
        eta /= 2
    low, high = 0.5, 1.0  # the level lies between these, since half of the design has no regret
    for _ in range(HALVINGS):
        level = (low + high) / 2
        shares = design.weights / (level + eta * models.regrets[reference])
        low, high = (level, high) if shares.sum() > 1 else (low, level)
    return shares / shares.sum(), eta


class _Learner:
    """The checked arguments of both algorithms, and the loop that they share."""

    def __init__(
        self, models: ModelClass, environment: Any, episodes: Any, delta: Any, exploration: Any, seed: Seed
    ) -> None:
        require_models(models)
        checked(exploration)
        self.models = models
        self.episodes = checks.whole("episodes", episodes)
        self.delta = checks.number("delta", delta, most=1, strict=True)
        self.rng = np.random.default_rng(seed)
        self.runner = Episodes(environment, models.shape, models.range, self.rng)
        self.log_size = log(len(models) / self.delta)
        self.nu0 = (models.span / models.shape[0] / 2) ** 2 / self.episodes

    def gamma(self, given: Any, unit: float) -> float:
        if given is None:
            return unit * sqrt(len(self.models.policies) * self.episodes / self.log_size)
        return checks.number("gamma", given, strict=True)

    def run(self, rule: Rule, gamma: float) -> ModelSearch:
        models = self.models
        played = []
        total = 0.0
        scores = np.zeros(len(models))
        mixture = np.zeros(len(models.policies))
        with self.runner.ledger as ledger:
            for _ in range(self.episodes):
                with serial_blas():
                    exploit, explore, value = rule(posterior(scores / 2))
                mixture += exploit
                total += value
                played.append(draw(explore, self.rng))
                scores += self._log_likelihoods(models.policies[played[-1]])
                if scores.max() == -np.inf:
                    raise InputError(
                        f"No model fits the episodes: each gives probability 0 to one of them, the last to episode "
                        f"{len(played) - 1}. Add models, or give all that can occur some chance."
                    )
            bound = (total + 2 * gamma * self.log_size) / self.episodes
            return ModelSearch(
                policy=models.policies[models.optimal[scores.argmax()]].copy(),
                member=int(scores.argmax()),
                posterior=posterior(scores / 2),
                played=np.array(played),
                mixture=mixture / self.episodes,
                regret_bound=float(np.clip(bound, 0, models.regrets.max())),
                delta=self.delta,
                observations=tuple(ledger),
            )

    def _log_likelihoods(self, policy: Indices) -> Floats:
        """Run one episode, and return its log likelihood under each model."""
        models = self.models
        path = self.runner.run(lambda step, state: policy[step, state], len(policy))
        end = path[-1].next_state
        for step in range(len(path), len(policy)):  # a model must also explain why the episode ended
            rest = Transition(path[0].episode, step, end, int(policy[step, end]), 0.0, end, True)
            path.append(rest._replace(reward=models.range.scaled(0.0, rest)))
        _, _, states, actions, rewards, successors, _ = map(np.array, zip(*path))
        coins = models.coins[:, models.stages, states, actions, successors]
        moves = models.transitions[:, models.stages, states, actions, successors]
        # Raising to the reward is, in logarithms, the mean over a coin with that mean; and 0**0 is 1.
        chances = moves * coins**rewards * (1 - coins) ** (1 - rewards)
        with np.errstate(divide="ignore"):
            return np.log(chances).sum(axis=1) + np.log(float(models.models[0].start[states[0]] > 0))
