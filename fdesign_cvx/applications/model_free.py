"""Model-free reinforcement learning: two-timescale Thompson sampling with a non-linear design."""

from dataclasses import dataclass
from functools import cache
from math import log, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats, Indices, Mask, Seed, blocks
from ..classes.finite import FiniteClass
from ..errors import InputError
from ..labels import Labels, listing
from .bellman import BellmanTest
from .dec import posterior
from .episodes import Environment, Episodes
from .exploration import Exploration, checked, draw, explore
from .ledger import RewardRange, Run
from .mdp import array_of

MOST_FUNCTIONS = 10_000  # the posterior holds a number for each pair
NEGLIGIBLE = -200.0  # a logarithm this far below the largest adds nothing to a sum, and far lower ones are slow
LEAST_RATE = 8.0  # that of a noise of a quarter of the range
FIRST_TRIES = 10  # that noise counts as if it had been seen in so many tries


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sampling(Run):
    """The outcome of `thompson_sampling`.

    Attributes
    ----------
    policy
        The greedy policy of the likeliest function, ``member``: an action for each step (row) and state (column).
    posterior
        The final probability of each function.
    drawn
        The function that each episode drew. The paper's regret is that of their greedy policies.
    dropped
        The functions that the transitions refute, and whose Bellman backups they show to be missing from the class.
    """

    _rows = "function"
    policy: Indices
    member: int
    posterior: Floats
    drawn: Indices
    dropped: Indices

    def _headlines(self) -> list[str]:
        lines = [f"Policy of function {self.member}, from {len(self.drawn):,} episodes"]
        if len(self.dropped):
            lines.append(
                f"The class is not Bellman complete: it lacks the backups of {listing(self.dropped.tolist())}, which "
                "were refuted and dropped"
            )
        return lines

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        rows = np.argsort(-self.posterior, kind="stable")
        counts = np.bincount(self.drawn, minlength=len(self.posterior))
        return rows.tolist(), {"posterior": self.posterior[rows], "episodes": counts[rows]}


def thompson_sampling(
    q_functions: ArrayLike,
    environment: Environment,
    *,
    episodes: int,
    eta: float | None = None,
    gamma: float | None = None,
    optimism: float | None = None,
    prior: ArrayLike | None = None,
    reward_range: tuple[float, float] = (0.0, 1.0),
    exploration: Exploration = "exact",
    seed: Seed = 0,
) -> Sampling:
    """Find the optimal Q-function among candidates, by TS²-ND (Algorithm 6).

    Each episode draws a function from the posterior and a step uniformly, follows the function's greedy policy up to
    that step, and there tries one action from the design of the candidates' values. With ``C[g, f]`` the sum of
    ``(g(state, action) - reward - max f(next state))**2`` over those tries, the log posterior of f is::

        log prior[f] + optimism * sum of max f(first state) - eta * C[f, f]
                     - eta / gamma * log(sum over g of prior[g] * exp(-gamma * C[g, f]))

    This sees f's error only if some g is nearer than f to f's Bellman backup, so the paper assumes that the class holds
    every backup. The optimal Q-functions of several models seldom do. So all the transitions also test each function
    directly, and one that fails where no g could expose it is dropped. If all fail, the class is refused.

    Parameters
    ----------
    q_functions : array, shape (functions, steps, states, actions)
    environment
        Anything with Gymnasium's ``reset`` and ``step``, and states and actions 0, 1, 2, ...
    eta, gamma, optimism
        For values in units of their whole range, 0 included. Proposition F.9 takes ``gamma = 0.1`` and
        ``optimism <= eta <= c / ln(functions * episodes)``. The defaults are far larger, and so outside its guarantee:
        eta and gamma follow the noise seen so far: they are ``1 / (2 variance)``, but at least 8, where the variance is
        about the largest ``min over g of C[g, f] / tries``; and ``optimism = sqrt(ln(functions) / episodes) / steps``.
    prior
        A positive weight for each function; by default equal ones.
    exploration
        ``"exact"``, ``"greedy"``, ``"uniform"``, or a function from the class at one step and state to a design.
        Algorithm 6 designs with ``nu0 = 0``; the first two take ``range**2 / (4 episodes)``, which ignores differences
        too small for the episodes to show.

    Examples
    --------
    >>> from fdesign_cvx.applications import simulators
    >>> models = simulators.cheating_code(3)
    >>> candidates = simulators.bellman_closure(models, models[5])
    >>> result = thompson_sampling(candidates, simulators.Simulator(models[5]), episodes=500)
    >>> models[5].regret(result.policy)
    0.0
    """
    table = array_of("q_functions", q_functions, "(functions, steps, states, actions)", 4)
    size = checks.whole("The number of q_functions", len(table), most=MOST_FUNCTIONS)
    horizon = table.shape[1]
    episodes = checks.whole("episodes", episodes)
    exploration = checked(exploration)
    limits = RewardRange.of(reward_range)
    weights = np.ones(size) if prior is None else checks.vector("prior (one weight for each function)", prior, size)
    if weights.min() <= 0:
        raise InputError(f"prior is {weights.min():g} for function {weights.argmin()}; make it positive, or drop that.")
    optimism = sqrt(log(size) / episodes) / horizon if optimism is None else checks.number("optimism", optimism)
    beliefs = _Posterior(weights / weights.max(), eta, gamma)
    unit = float(table.max(initial=0) - table.min(initial=0)) or 1.0
    values = table.max(axis=3) / unit
    policies = table.argmax(axis=3)
    rng = np.random.default_rng(seed)
    test = BellmanTest(table, limits, episodes)
    runner = Episodes(environment, table.shape[1:], limits, rng)
    drawn: list[int] = []

    @cache
    def design(step: int, state: int) -> Floats:
        return explore(FiniteClass(table[:, step, state]), exploration, (unit / 2) ** 2 / episodes).weights

    def act(step: int, state: int) -> int:
        return draw(design(step, state), rng) if step == last else policies[drawn[-1], step, state]

    with runner.ledger:
        for _ in range(episodes):
            last = int(rng.integers(horizon))
            drawn.append(draw(beliefs.probabilities(test.dropped), rng))
            path = runner.run(act, last + 1)
            test.record(path)
            beliefs.bonus += optimism * values[:, 0, path[0].state]
            if (tried := path[-1]).step == last:  # else the episode ended first, and every Bellman error is 0
                ended = tried.terminated or last + 1 == horizon
                ahead = np.zeros(size) if ended else values[:, last + 1, tried.next_state]
                reward = limits.low + limits.width * tried.reward
                beliefs.update((table[:, last, tried.state, tried.action] - reward) / unit, ahead)
        member = int((final := beliefs.probabilities(test.dropped)).argmax())
        return Sampling(
            policy=policies[member].copy(),
            member=member,
            posterior=final,
            drawn=np.array(drawn),
            dropped=test.dropped.nonzero()[0],
            observations=tuple(runner.ledger),
        )


class _Posterior:
    """Both posteriors of Algorithm 6, as logarithms. Its likelihoods telescope, so no past round is revisited."""

    def __init__(self, prior: Floats, eta: float | None, gamma: float | None) -> None:
        self.eta = None if eta is None else checks.number("eta", eta)
        self.gamma = None if gamma is None else checks.number("gamma", gamma, strict=True)
        self.prior = prior
        self.bonus = np.log(prior)
        self.penalty = np.zeros(len(prior))
        self.losses = np.zeros((len(prior), len(prior)))  # row f holds C[g, f] for each g
        self.tries = 0

    def update(self, predictions: Floats, targets: Floats) -> None:
        """Take in one try, where ``predictions[g] - targets[f]`` is the residual of g for f."""
        least = np.empty(len(targets))
        normalisers = np.empty(len(targets))
        parts = list(blocks(*self.losses.shape))
        for block in parts:
            self.losses[block] += np.square(predictions - targets[block, None])
            least[block] = self.losses[block].min(axis=1)
        self.tries += 1
        # What the best g leaves unexplained is noise.
        variance = (least.max() + FIRST_TRIES / (2 * LEAST_RATE)) / (self.tries + FIRST_TRIES)
        rate = max(LEAST_RATE, 1 / (2 * variance))
        eta = rate if self.eta is None else self.eta
        gamma = self.gamma or rate
        for block in parts:
            exponents = gamma * (least[block, None] - self.losses[block])
            normalisers[block] = np.exp(np.maximum(exponents, NEGLIGIBLE, out=exponents), out=exponents) @ self.prior
        self.penalty = eta * (self.losses.diagonal() - least + np.log(normalisers) / gamma)

    def probabilities(self, dropped: Mask) -> Floats:
        return posterior(np.where(dropped, -np.inf, self.bonus - self.penalty))
