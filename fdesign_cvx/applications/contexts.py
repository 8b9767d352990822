"""What the contextual algorithms share: their class, their environment and their result."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import log
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..arrays import Floats, Seed
from ..classes.finite import FiniteClass
from ..errors import InputError
from ..inference.finite import misfits
from ..inference.observations import Observations
from ..labels import Labels, listing, locate, show
from ..noise import Normal
from .exploration import Choice, checked, draw, explore, require_class
from .ledger import Ledger, RewardRange, Run, require_callable

LAYOUT = "a row for each function and a column for each action"
Contexts = Mapping[Any, FiniteClass] | Sequence[FiniteClass]


class Round(NamedTuple):
    """One round of a contextual bandit."""

    context: Hashable
    action: Hashable
    reward: Any


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ContextualPolicy(Run):
    """The outcome of `contextual_exploration` or `contextual_e2d`.

    Attributes
    ----------
    policy
        The probability of each of the ``actions`` (columns) in each of the ``contexts`` (rows).
    member
        The function that fits the rewards best.
    regret_bound
        With probability ``1 - delta``, the policy's mean reward is within this of the best.
    """

    _rows = "context"
    contexts: Labels
    actions: Labels
    policy: Floats
    member: Hashable
    regret_bound: float
    delta: float

    def _headlines(self) -> list[str]:
        return [
            f"Policy from {len(self.observations):,} rounds; the best fit is function {show(self.member)}",
            f"Regret <= {self.regret_bound:.4g} with probability {1 - self.delta:g}, if the truth is in the class",
        ]

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        likeliest = [self.actions[action] for action in self.policy.argmax(axis=1)]
        return self.contexts, {"action": likeliest, "probability": self.policy.max(axis=1)}


class Bandit:
    """The checked arguments of both algorithms, and their dealings with the environment."""

    def __init__(
        self,
        functions: Any,
        observe: Any,
        pull: Any,
        rounds: Any,
        limits: Any,
        delta: Any,
        exploration: Any,
        seed: Seed,
    ) -> None:
        require_callable("observe", observe, "observe()")
        require_callable("pull", pull, "pull(context, action)")
        self.observe, self.pull, self.rounds = observe, pull, checks.whole("rounds", rounds)
        self.range, self.delta = RewardRange.of(limits), checks.number("delta", delta, most=1, strict=True)
        self.exploration, self.rng, self.ledger = checked(exploration), np.random.default_rng(seed), Ledger()
        self.classes = _by_context(functions)
        self.positions = {context: position for position, context in enumerate(self.classes)}
        self.contexts, first = tuple(self.classes), next(iter(self.classes.values()))
        self.names, self.actions = first.names, first.points
        tables = [
            self.range.scaled_means(part.members()[0], f"Context {show(context)!r}")
            for context, part in self.classes.items()
        ]
        self.means, self.log_size = np.stack(tables, axis=1), log(len(self.names) / self.delta)
        self.counts, self.sums = np.zeros(self.means.shape[1:], np.int64), np.zeros(self.means.shape[1:])

    def designs(self) -> list[Choice]:
        """Return each context's design. The bounds need all of them, so they are found once, before any pull."""
        return [explore(part, self.exploration, self.range.nu0(self.rounds)) for part in self.classes.values()]

    def next_context(self) -> int:
        context = self.observe()
        if isinstance(context, Hashable) and context in self.positions:
            return self.positions[context]
        return int(locate(self.contexts, [context], "context")[0])

    def play(self, context: int, weights: Floats) -> tuple[int, float]:
        """Try an action drawn from ``weights``; return its position and its scaled reward."""
        action = draw(weights, self.rng)
        question = self.contexts[context], self.actions[action]
        self.ledger.append(played := Round(*question, self.pull(*question)))
        reward = self.range.scaled(played.reward, played)
        self.counts[context, action] += 1
        self.sums[context, action] += reward
        return action, reward

    def best_fit(self) -> int:
        used = np.flatnonzero(self.counts)
        counts = self.counts.ravel()[used]
        data = Observations(used, counts, self.sums.ravel()[used] / counts, noise=Normal(0.5), delta=self.delta)
        return int(misfits(self.means.reshape(len(self.means), -1), data).argmin())

    def result(self, policy: Floats, bound: float) -> ContextualPolicy:
        return ContextualPolicy(
            contexts=self.contexts,
            actions=self.actions,
            policy=policy,
            member=self.names[self.best_fit()],
            regret_bound=self.range.width * float(np.clip(bound, 0, 1)),
            delta=self.delta,
            observations=tuple(self.ledger),
        )


def _by_context(functions: Any) -> dict[Hashable, FiniteClass]:
    if not isinstance(functions, Mapping | list | tuple) or not functions:
        raise InputError(
            "functions must be a mapping or a list with a FiniteClass for each context. For an array of shape "
            "(functions, contexts, actions), use [FiniteClass(table) for table in array.swapaxes(0, 1)]."
        )
    classes = dict(functions if isinstance(functions, Mapping) else enumerate(functions))
    first = next(iter(classes.values()))
    for context, part in classes.items():
        require_class(f"Context {show(context)!r}", part, FiniteClass, LAYOUT)
        for kind, own, others in ("functions", part.names, first.names), ("actions", part.points, first.points):
            if tuple(own) != tuple(others):
                raise InputError(
                    f"Context {show(context)!r} has the {kind} {listing(own)}, but the first has {listing(others)}; "
                    "all need the same, in the same order."
                )
    return classes
