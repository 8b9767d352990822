"""Episodes, run through Gymnasium's interface."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..errors import InputError
from .ledger import Ledger, RewardRange


class Environment(Protocol):
    """The part of Gymnasium's interface that the algorithms use. States and actions are 0, 1, 2, ..."""

    def reset(self, *, seed: int | None = None) -> tuple[Any, Any]:
        """Start an episode; return its state, and anything."""

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Any]:
        """Return the next state, the reward, whether the episode terminated or was truncated, and anything."""


class Transition(NamedTuple):
    """One call of ``step``. Episodes and steps count from 0."""

    episode: int
    step: int
    state: int
    action: int
    reward: Any
    next_state: Any
    terminated: bool


class Episodes:
    """Runs and checks the episodes of an environment, and keeps every transition."""

    def __init__(self, environment: Any, shape: tuple[int, ...], limits: RewardRange, rng: np.random.Generator) -> None:
        if not all(callable(getattr(environment, name, None)) for name in ("reset", "step")):
            raise InputError(
                f"The environment needs Gymnasium's reset and step; {type(environment).__name__} lacks one."
            )
        self.environment = environment
        self.horizon, self.states, actions = shape
        self.range = limits
        for name, size in ("observation_space", self.states), ("action_space", actions):
            space = getattr(environment, name, None)
            if space is not None and (
                not np.array_equal(getattr(space, "n", 0), size) or getattr(space, "start", None)
            ):
                raise InputError(f"The environment's {name} is {space}, but the class needs Discrete({size}).")
        self.ledger = Ledger()
        self.count = 0
        self.seed = int(rng.integers(2**31))

    def run(self, act: Callable[[int, int], int], steps: int) -> list[Transition]:
        """Follow ``act(step, state)`` for some steps, or until the episode terminates. Rewards come back scaled."""
        answer = self.environment.reset(seed=self.seed) if self.count == 0 else self.environment.reset()
        state = self._state(_parts("reset", answer, "state, info")[0])
        path = []
        self.count += 1
        for step in range(steps):
            answer = self.environment.step(action := int(act(step, state)))
            successor, reward, ended, cut, _ = _parts("step", answer, "state, reward, terminated, truncated, info")
            self.ledger.append(seen := Transition(self.count - 1, step, state, action, reward, successor, bool(ended)))
            state = self._state(successor)
            path.append(Transition(*seen[:4], self.range.scaled(reward, seen), state, seen.terminated))
            if ended:
                break
            if cut and step + 1 < self.horizon:
                raise InputError(
                    f"The environment truncated an episode after {step + 1} steps, but the horizon is {self.horizon}; "
                    "shorten the horizon, or raise max_episode_steps."
                )
        return path

    def _state(self, state: Any) -> int:
        if not (isinstance(state, int | np.integer) and 0 <= state < self.states):
            raise InputError(f"The environment returned the state {state!r:.60}; states are 0 to {self.states - 1}.")
        return int(state)


def _parts(method: str, answer: Any, names: str) -> tuple[Any, ...]:
    if not isinstance(answer, tuple) or len(answer) != names.count(",") + 1:
        raise InputError(f"The environment's {method} must return ({names}), not {answer!r:.80}.")
    return answer
