"""Pure exploration in contextual bandits: by least squares, and by Explorative E2D."""

from collections import defaultdict
from collections.abc import Callable
from math import ceil, inf, log, sqrt
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Seed
from ..classes.finite import FiniteClass
from ..labels import locate
from .contexts import ESTIMATION, Bandit, ContextualPolicy
from .dec import Decision, DecProgram, posterior
from .exploration import Exploration, require_table
from .fits import Features, Fit
from .places import Contexts, Place

LAYOUT = "a row for each function and a column for each action"
FIRST_FIT = 16  # rounds before a regression oracle is first called, since some need several rows
REFIT_GROWTH = 1.5  # the rounds grow by this factor between its calls, so that all cost as much as three of the last


def contextual_exploration(
    functions: Contexts,
    observe: Callable[[], Any],
    pull: Callable[[Any, Any], float],
    *,
    rounds: int,
    regressor: Any = None,
    features: Features | None = None,
    reward_range: tuple[float, float] = (0.0, 1.0),
    delta: float = 0.05,
    exploration: Exploration = "exact",
    seed: Seed = 0,
) -> ContextualPolicy:
    """Explore each context by its own design, fit by least squares, and return the greedy policy (Theorem 5.3).

    For listed contexts, a table of N functions and rewards in [0, 1], the regret is at most
    ``2 sqrt(V (1/4 + 2.55 ln(N / delta)) / rounds)``, where V is the largest over the contexts. For other classes, or
    with a ``regressor``, no bound is claimed.

    Parameters
    ----------
    functions
        A class of mean rewards for each context: in a mapping, in a list, or returned by ``functions(context)``, so
        that contexts need not be listed. They have as many points, the actions, and the same unknowns: the rows
        of a `FiniteClass`, the features of a `LinearClass`, or the ranges of a `ParametricClass`.
    observe, pull
        ``observe()`` returns the next context, drawn independently; ``pull(context, action)`` returns a reward.
    regressor
        Your own regression oracle, such as a scikit-learn estimator, in place of least squares over the class, which
        then only guides the exploration. A copy of it gets ``fit(X, y)``, with a row a round, and ``predict(X)``.
    features
        ``features(context)`` returns the regressor's row of X for each action; by default a linear class's features.
    reward_range
        Where every reward lies.
    exploration
        ``"exact"``, ``"greedy"``, ``"uniform"``, or a function from a context's class to a design.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> from fdesign_cvx.applications.simulators import ContextualBandit
    >>> functions = [fd.FiniteClass([[0.2, 0.5], [0.8, 0.5]]), fd.FiniteClass([[0.9, 0.5], [0.1, 0.5]])]
    >>> world = ContextualBandit([[0.8, 0.5], [0.1, 0.5]])
    >>> contextual_exploration(functions, world.observe, world.pull, rounds=100).policy
    array([[1., 0.],
           [0., 1.]])

    With a number as the context, and a reward that is linear in features of it and the action:

    >>> rng = np.random.default_rng(0)
    >>> line = lambda z: fd.LinearClass([[z, 0], [0, 1]], points=["bold", "safe"])
    >>> pull = lambda z, action: float(rng.random() < (z if action == "bold" else 0.5))
    >>> result = contextual_exploration(line, rng.random, pull, rounds=100, exploration="uniform")
    >>> result.act(0.1), result.act(0.9)
    ('safe', 'bold')
    """
    bandit = Bandit(functions, observe, pull, rounds, regressor, features, reward_range, delta, exploration, seed)
    with bandit.ledger:
        bound = inf
        if bandit.places.known and bandit.fits_a_table:  # the bound needs every context's design, seen or not
            value = max(bandit.design(place).value for place in bandit.places.known.values())
            bound = 2 * sqrt(value * (0.25 / bandit.rounds + bandit.estimation_error))
        for _ in range(bandit.rounds):
            place = bandit.next_place()
            bandit.play(place, bandit.design(place).weights)
        return bandit.result(bandit.fit(), {}, bound)


def contextual_e2d(
    functions: Contexts,
    observe: Callable[[], Any],
    pull: Callable[[Any, Any], float],
    *,
    rounds: int,
    gamma: float | None = None,
    regressor: Any = None,
    features: Features | None = None,
    reward_range: tuple[float, float] = (0.0, 1.0),
    delta: float = 0.05,
    exploration: Exploration = "exact",
    seed: Seed = 0,
) -> ContextualPolicy:
    """Run Contextual Explorative E2D (Algorithm 5).

    Each round solves `pac_dec` at the current estimate, in the context that it sees, and tries an action from q. A
    context's policy is the mean of its rounds' p; one that was never seen gets the best action of the final fit.

    A table is estimated by exponential weights. With rewards in [0, 1], the regret over the contexts as they came is
    then at most the mean DEC plus ``2.55 gamma ln(N / delta) / rounds``. For K listed contexts, ``regret_bound`` adds
    ``(sqrt(K - 1) + sqrt(2 ln(2 / delta))) / (2 sqrt(rounds))`` for how far their shares can be from their chances, and
    halves delta.

    Any other estimate is refitted whenever the rounds have grown by half, and no bound is claimed. The program of a
    `ParametricClass` ranges over 100 drawn members. A `LinearClass` takes the solution that proves Theorem F.4: q is
    the design, and p the best action of the estimate. The other parameters are those of `contextual_exploration`.

    Parameters
    ----------
    gamma
        The price of a squared error, for rewards scaled to [0, 1]. By default it balances the bound in each context.
    exploration
        With ``"exact"`` the program chooses q too. Any other holds q at that design; `solve` gives the F-design.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> from fdesign_cvx.applications.simulators import ContextualBandit
    >>> functions, world = [fd.FiniteClass([[0.2, 0.5], [0.8, 0.5]])], ContextualBandit([[0.8, 0.5]])
    >>> contextual_e2d(functions, world.observe, world.pull, rounds=200).policy.argmax(axis=1)
    array([0])
    """
    bandit = Bandit(functions, observe, pull, rounds, regressor, features, reward_range, delta, exploration, seed)
    learner = _Learner(bandit, None if gamma is None else checks.number("gamma", gamma, strict=True))
    recommended: dict[Place, Any] = defaultdict(float)
    with bandit.ledger:
        for _ in range(bandit.rounds):
            place = bandit.next_place()
            exploit, explore = learner.decide(place)
            recommended[place] += exploit
            learner.learn(place, *bandit.play(place, explore))
        policies = {place: total / place.counts.sum() for place, total in recommended.items()}
        return bandit.result(bandit.fit(), policies, learner.regret_bound())


class _Learner:
    """E2D's running estimate, and a program for each context that it has seen."""

    def __init__(self, bandit: Bandit, gamma: float | None) -> None:
        self.bandit = bandit
        self.gamma = gamma
        self.programs: dict[Place, tuple[DecProgram, float]] = {}
        self.total_dec = 0.0
        self.losses: Any = 0.0  # of each function of a table
        self.fit: Fit | None = None
        self.next_fit = FIRST_FIT

    def decide(self, place: Place) -> tuple[Floats, Floats]:
        """Return the distributions p, to recommend, and q, to try."""
        estimate = self._estimate(place)
        if place.members is None:
            return np.eye(1, len(estimate), int(estimate.argmax()))[0], self.bandit.design(place).weights
        if place not in self.programs:
            self.programs[place] = self._program(place, place.members)
        program, gamma = self.programs[place]
        decision = program.update(gamma * np.square((place.members - estimate) / self.bandit.range.width))
        self.total_dec += decision.value
        return decision.exploit, decision.explore

    def learn(self, place: Place, action: int, reward: float) -> None:
        if self.bandit.fits_a_table and place.members is not None:
            self.losses += np.square((place.members[:, action] - reward) / self.bandit.range.width)
        elif len(self.bandit.played) >= self.next_fit:
            self.fit = self.bandit.fit()
            self.next_fit = ceil(REFIT_GROWTH * self.next_fit)

    def regret_bound(self) -> float:
        bandit = self.bandit
        if not bandit.fits_a_table or bandit.places.class_of is not None:
            return inf
        gamma = max(gamma for _, gamma in self.programs.values())
        error = bandit.estimation_error + ESTIMATION * log(2) / bandit.rounds
        # The total variation between the contexts' shares and their chances: its mean, and McDiarmid's inequality.
        others = len(bandit.places.known) - 1
        shift = (sqrt(others) + sqrt(2 * log(2 / bandit.delta))) / (2 * sqrt(bandit.rounds)) if others else 0.0
        return self.total_dec / bandit.rounds + gamma * error + shift

    def _estimate(self, place: Place) -> Floats:
        if self.fit is not None:
            return self.fit.predict(place)
        if place.members is None:
            return np.zeros(len(place.counts))
        return posterior(np.zeros(len(place.members)) - self.losses) @ place.members

    def _program(self, place: Place, members: Floats) -> tuple[DecProgram, float]:
        """Return a context's program, and its gamma."""
        bandit = self.bandit
        held = None if bandit.exploration == "exact" else bandit.design(place).weights
        gamma = self.gamma
        if gamma is None:
            # An infinite V would leave no balance, and uniform weights never have more than the number of actions.
            value = np.clip(bandit.design(place).value, 1, len(place.counts))
            gamma = sqrt(value / (2 * bandit.estimation_error))
        return DecProgram(_regrets(members) / bandit.range.width, place.functions.points, explore=held), gamma


def pac_dec(functions: FiniteClass, reference: Any, *, gamma: float) -> Decision:
    """Return the offset PAC DEC of one context, at one reference function.

    It is ``min over p, q of max over f of  max(f) - p @ f - gamma * q @ (f - reference)**2``. Definition F.3 is the
    supremum of this over the contexts and over all references with values in [0, 1], which is not computed here. Any
    such reference bounds it from below, and ``V / (2 gamma) + sqrt(V nu0)`` from above, where V is the largest
    optimum of `solve` over the contexts (Theorem F.4).

    Parameters
    ----------
    reference
        A value for each action; it need not be a member. A Series with the actions' labels is matched by them.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> round(pac_dec(fd.FiniteClass([[1, 0], [0, 1]]), [0.5, 0.5], gamma=1).value, 6)
    0.25
    """
    functions = require_table("functions", functions, LAYOUT)
    table = functions.members()[0].astype(float)
    values = checks.vector("reference (one value for each action)", reference, table.shape[1])
    if hasattr(reference, "iloc") and set(labels := reference.index) == set(functions.points):
        values = values[locate(labels.tolist(), functions.points, "action")]
    errors = table - values
    return DecProgram(_regrets(table), functions.points).solve(checks.number("gamma", gamma) * np.square(errors))


def _regrets(table: Floats) -> Floats:
    return table.max(axis=1, keepdims=True) - table
