"""What was understood of a problem: sentences to show, and facts to save and compare."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import isclose
from typing import Any

SAME = 1e-9  # numbers that have been through a file, or another machine, may differ in their last digits


@dataclass(frozen=True)
class Description:
    """A problem, or a part of one, in plain data.

    Attributes
    ----------
    lines
        What a summary says.
    facts
        What makes it this problem and no other, by name: text, numbers, and lists and dicts of those.
    axis
        The user's own word for the points, such as "dose", if there is one.
    """

    lines: tuple[str, ...] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    axis: str = ""

    def __add__(self, other: "Description") -> "Description":
        return Description(self.lines + other.lines, {**self.facts, **other.facts}, self.axis or other.axis)

    def __str__(self) -> str:
        return "\n".join(self.lines)

    def differences(self, other: "Description") -> list[str]:
        """Return the names of the facts that both state, and state differently."""
        return [name for name, fact in self.facts.items() if name in other.facts and not _same(fact, other.facts[name])]


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(_same(first[key], second[key]) for key in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    if isinstance(first, int | float) and isinstance(second, int | float):
        return isclose(first, second, rel_tol=SAME)
    return bool(first == second)
