"""One thing that an experimenter sets: a range of numbers, or some levels."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np

from .. import checks
from ..arrays import Floats
from ..errors import InputError, argument
from ..labels import listing, locate, show

SET_WITHIN = 1e-9  # as a share of a range: a setting this near to a limit or a step is on it
SHOWN_LEVELS = 12
STEP_DIGITS = 14  # so that three steps of 0.1 are 0.3


@dataclass(frozen=True)
class Factor:
    """A range or some levels. A *setting* is a value of a range, or the position of a level.

    Attributes
    ----------
    name
    low, high
        The least and the greatest setting; for levels, 0 and the last position.
    step
        The distance between settings: None if there are no gaps, and 1 for levels.
    levels
        None for a range.
    """

    name: str
    low: float
    high: float
    step: float | None = None
    levels: tuple[Hashable, ...] | None = None

    @classmethod
    def checked(cls, name: Any, given: Any, step: Any = None) -> Self:
        """Take a tuple of two numbers as a range, and a list as levels."""
        if not isinstance(name, str) or not name:
            raise InputError(f"A factor's name must be text, not {name!r}.")
        if isinstance(given, tuple):
            return cls._range(name, given, step)
        if isinstance(given, str | Mapping | set) or np.ndim(np.asarray(given, dtype=object)) != 1:
            raise InputError(f"Factor {name} must be a range, as in (0, 1), or a list of levels, not {given!r:.60}.")
        if step is not None:
            raise InputError(f"Factor {name} has levels, so it takes no step; only a range does.")
        levels = tuple(level.item() if isinstance(level, np.generic) else level for level in given)
        if not levels or not all(isinstance(level, str) or _is_finite(level) for level in levels):
            raise InputError(f"The levels of {name} must be one or more names or finite numbers, not {given!r:.60}.")
        if len(set(levels)) < len(levels):
            twice = next(level for level in levels if levels.count(level) > 1)
            raise InputError(f"Factor {name} has the level {show(twice)} twice; give each once.")
        if len({isinstance(level, str) for level in levels}) > 1:
            raise InputError(f"The levels of {name} mix names and numbers ({listing(levels)}); use one kind.")
        return cls(name, 0.0, len(levels) - 1.0, 1.0, levels)

    @classmethod
    def _range(cls, name: str, given: tuple[Any, ...], step: Any) -> Self:
        if len(given) != 2 or not all(_is_finite(end) and not isinstance(end, bool) for end in given):
            raise InputError(
                f"A tuple is a range of two finite numbers, but {name} is {given!r:.60}. Give levels as a list."
            )
        low, high = map(float, given)
        if low >= high:
            raise InputError(
                f"The range of {name} runs from {show(low)} to {show(high)}, but its low end must be below its high "
                "end. To hold a factor fixed, give it one level."
            )
        if step is None:
            return cls(name, low, high)
        step = checks.number(f"The step of {name}", step, strict=True)
        steps = np.floor((high - low) / step * (1 + SET_WITHIN))
        if not steps:
            raise InputError(
                f"The step of {name}, {show(step)}, is wider than its range, {show(low)} to {show(high)}. "
                f"{argument('steps')} says how finely a factor can be set."
            )
        return cls(name, low, min(high, float(f"{low + steps * step:.{STEP_DIGITS}g}")), step)

    @property
    def is_numeric(self) -> bool:
        """Whether its values are numbers, as those of a range are."""
        return self.levels is None or not isinstance(self.levels[0], str | bool)

    @property
    def count(self) -> float:
        """How many settings there are; infinite for a range without a step."""
        return np.inf if self.step is None else round((self.high - self.low) / self.step) + 1

    @cached_property
    def _level_values(self) -> np.ndarray:
        assert self.levels is not None
        return np.array(self.levels, dtype=object if isinstance(self.levels[0], str) else None)

    def values(self, settings: Floats) -> np.ndarray:
        """Return what a person would read for these settings."""
        return settings if self.levels is None else self._level_values[np.rint(settings).astype(np.intp)]

    def settings(self, values: Any) -> Floats:
        """Undo `values`. A value that is none of the levels becomes NaN."""
        if self.levels is None:
            return checks.vector(f"Factor {self.name}", values)
        positions = {}
        for value in dict.fromkeys(values := np.asarray(values, dtype=object).tolist()):
            try:
                positions[value] = float(locate(self.levels, [value])[0])
            except InputError:
                positions[value] = np.nan
        return np.array([positions[value] for value in values])

    def nearest(self, settings: Floats) -> Floats:
        """Return the nearest settings that can be made."""
        settings = np.clip(settings, self.low, self.high)
        if self.step is None:
            return settings
        stepped = self.low + self.step * np.rint((settings - self.low) / self.step)
        decimals = STEP_DIGITS - int(np.ceil(np.log10(max(abs(self.low), abs(self.high), self.step))))
        return np.clip(stepped.round(decimals), self.low, self.high) + 0.0  # adding 0 turns -0.0 into 0.0

    def spaced(self, count: int) -> Floats:
        """Return up to ``count`` evenly spaced settings, ends included; for levels, all of them."""
        count = int(self.count if self.levels else min(count, self.count))
        return np.unique(self.nearest(np.linspace(self.low, self.high, count)))

    def quantiles(self, shares: Floats) -> Floats:
        """Turn numbers that are uniform on [0, 1) into settings that are uniform."""
        margin = (self.step or 0.0) / 2
        return self.nearest(self.low - margin + shares * (self.high - self.low + 2 * margin))

    def fact(self) -> dict[str, Any]:
        """Return the factor as plain data."""
        if self.levels is not None:
            return {"levels": list(self.levels)}
        return {"low": self.low, "high": self.high, "step": self.step}

    def __str__(self) -> str:
        if self.levels is not None:
            return f"{self.name}: {listing(self.levels, SHOWN_LEVELS)}"
        steps = "" if self.step is None else f" in steps of {show(self.step)}"
        return f"{self.name}: {show(self.low)} to {show(self.high)}{steps}"


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and bool(np.isfinite(float(value)))
