"""What the contextual algorithms share: their dealings with the environment, and their result."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from math import exp, log
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..arrays import Floats, Seed
from ..classes.finite import FiniteClass
from ..errors import InputError, argument
from ..labels import Labels, show
from .exploration import Choice, Exploration, checked, draw, explore
from .fits import Features, Fit, RegressorFit, inputs_of, least_squares_fit
from .ledger import Ledger, RewardRange, Run, require_callable
from .places import Contexts, Place, Places

#: Squared errors of rewards in [0, 1] sum to at most this times ``ln(N / delta)``, for both estimators of a table.
ESTIMATION = 1 / (1 - exp(-0.5))


class Round(NamedTuple):
    """One round of a contextual bandit."""

    context: Any
    action: Hashable
    reward: Any


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ContextualPolicy(Run):
    """The outcome of `contextual_exploration` or `contextual_e2d`.

    Attributes
    ----------
    policy
        The probability of each of the ``actions`` (columns) in each of the ``contexts`` (rows), which are those that
        were listed, or else those that were seen. If contexts label their actions differently, these are positions.
    member
        What fits the rewards best: the name of a table's function, a mapping of coefficients or parameters, or the
        fitted copy of the ``regressor``.
    regret_bound
        With probability ``1 - delta``, the policy's mean reward is within this of the best. It is infinite where no
        bound is proved.
    """

    _rows = "context"
    contexts: Labels
    actions: Labels
    policy: Floats
    member: Any
    regret_bound: float
    delta: float
    _places: Places
    _fit: Fit

    def predict(self, context: Any) -> Floats:
        """Return the fitted mean reward of each action, in any context that has a class."""
        return self._fit.predict(self._places.find(context, remember=False))

    def act(self, context: Any) -> Hashable:
        """Return the action with the highest fitted reward."""
        place = self._places.find(context, remember=False)
        return place.functions.points[int(self._fit.predict(place).argmax())]

    def _headlines(self) -> list[str]:
        bound = f"Regret <= {self.regret_bound:.4g} with probability {1 - self.delta:g}, if the truth is in the class"
        return [
            f"Policy from {len(self.observations):,} rounds; the best fit is {self.member!s:.200}",
            bound if self.regret_bound < np.inf else "No bound on its regret is proved",
        ]

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        places = self._places.known.values()
        likeliest = [place.functions.points[action] for place, action in zip(places, self.policy.argmax(axis=1))]
        return self.contexts, {"action": likeliest, "probability": self.policy.max(axis=1)}


class Bandit:
    """The checked arguments of both algorithms, and the rounds so far."""

    def __init__(
        self,
        functions: Contexts,
        observe: Callable[[], Any],
        pull: Callable[[Any, Any], float],
        rounds: int,
        regressor: Any,
        features: Features | None,
        reward_range: Any,
        delta: float,
        exploration: Exploration,
        seed: Seed,
    ) -> None:
        require_callable("observe", observe, "observe()")
        require_callable("pull", pull, "pull(context, action)")
        _require_regressor(regressor, features)
        self.observe = observe
        self.pull = pull
        self.rounds = checks.whole("rounds", rounds)
        self.regressor = regressor
        self.features = features
        self.range = RewardRange.of(reward_range)
        self.delta = checks.number("delta", delta, most=1, strict=True)
        self.exploration = checked(exploration)
        # A stream of its own, or an environment with the same seed would tie the actions to the contexts.
        self.rng = np.random.default_rng(seed).spawn(1)[0]
        self.places = Places(functions)
        self.ledger = Ledger()
        self.played: list[tuple[Place, int, float]] = []
        self._designs: dict[Place, Choice] = {}
        for place in self.places.known.values():
            self._require_usable(place)

    @property
    def fits_a_table(self) -> bool:
        """Whether the estimates range over finitely many functions, as the paper's bounds assume."""
        return self.regressor is None and isinstance(self.places.first.functions, FiniteClass)

    @property
    def estimation_error(self) -> float:
        """The bound on the mean squared error of a round, for scaled rewards. Where there is no table, a guide."""
        place = self.places.first
        if place.members is None:  # a cover of a linear class has about so many members
            log_size = place.functions.features.shape[1] * log(self.rounds)
        else:
            log_size = log(len(place.members))
        return ESTIMATION * (log_size - log(self.delta)) / self.rounds

    def next_place(self) -> Place:
        known = len(self.places.known)
        place = self.places.find(self.observe())
        if len(self.places.known) > known:
            self._require_usable(place)
        return place

    def _require_usable(self, place: Place) -> None:
        if isinstance(place.functions, FiniteClass):
            self.range.scaled_means(place.functions.members()[0], f"Context {show(place.context)!r}")
        if self.regressor is not None:
            inputs_of(place, self.features)

    def design(self, place: Place) -> Choice:
        """Return a context's design, which is found once."""
        if place not in self._designs:
            nu0 = 0.0 if place.members is None else self.range.nu0(self.rounds)  # for a linear class, a ridge
            self._designs[place] = explore(place.designed, self.exploration, nu0)
        return self._designs[place]

    def play(self, place: Place, weights: Floats) -> tuple[int, float]:
        """Try an action drawn from ``weights``; return its position and its reward."""
        action = draw(weights, self.rng)
        question = place.context, place.functions.points[action]
        self.ledger.append(seen := Round(*question, self.pull(*question)))
        reward = self.range.low + self.range.width * self.range.scaled(seen.reward, seen)
        place.counts[action] += 1
        place.sums[action] += reward
        self.played.append((place, action, reward))
        return action, reward

    def fit(self) -> Fit:
        """Call the regression oracle on the rounds so far."""
        if self.regressor is not None:
            return RegressorFit(self.regressor, self.features, self.played)
        return least_squares_fit([place for place in self.places.known.values() if place.counts.any()])

    def result(self, fit: Fit, policies: dict[Place, Floats], bound: float) -> ContextualPolicy:
        """Return the ``policies``, and elsewhere the fit's best action. The bound is for scaled rewards."""
        actions = self.places.first.functions.points
        if any(tuple(place.functions.points) != tuple(actions) for place in self.places.known.values()):
            actions = range(len(actions))
        policy = np.zeros((len(self.places.known), len(actions)))
        for row, place in zip(policy, self.places.known.values()):
            if place in policies:
                row[:] = policies[place]
            else:
                row[fit.predict(place).argmax()] = 1
        return ContextualPolicy(
            contexts=tuple(self.places.known),
            actions=actions,
            policy=policy,
            member=fit.member,
            regret_bound=self.range.width * float(np.clip(bound, 0, 1)) if bound < np.inf else bound,
            delta=self.delta,
            observations=tuple(self.ledger),
            _places=self.places,
            _fit=fit,
        )


def _require_regressor(regressor: Any, features: Any) -> None:
    if regressor is None:
        if features is not None:
            raise InputError(f"{argument('features')} are the inputs of a {argument('regressor')}; give one too.")
        return
    if isinstance(regressor, type) or not all(callable(getattr(regressor, name, None)) for name in ("fit", "predict")):
        raise InputError(
            f"{argument('regressor')} must be an object with fit(X, y) and predict(X), such as scikit-learn's Ridge(), "
            f"not {regressor!r:.60}."
        )
    if features is not None:
        require_callable("features", features, "features(context)")
