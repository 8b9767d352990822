"""The best weights, or the best plan, found so far."""

from dataclasses import dataclass

import numpy as np


@dataclass(kw_only=True)
class Incumbent:
    """A choice of where to measure, its loss, and where that loss is reached."""

    choice: np.ndarray | None = None
    value: float = np.inf
    hardest: str = ""

    def keep(self, choice: np.ndarray, value: float, hardest: str) -> None:
        self.choice = choice
        self.value = float(value)
        self.hardest = hardest

    def revise(self, value: float, hardest: str) -> None:
        """Take a higher loss for the same choice: a class that only searches may have flattered it."""
        if value > self.value:
            self.value = value
            self.hardest = hardest
