"""The decision-estimation coefficient: one linear program, for contextual bandits and for MDPs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..backends import highs
from ..errors import DesignError
from ..labels import Labels
from ..results.record import Report, described_rows

#: An algorithm keeps a solution from round to round while it is within this share of the largest regret of optimal.
STALE = 1e-3


@dataclass(frozen=True, eq=False, repr=False)
class Decision(Report):
    """A solution of ``min over p, q of max over members of  regret @ p - gamma * distance @ q``.

    Attributes
    ----------
    exploit, explore
        The distributions p, to recommend, and q, to try, over the ``choices``.
    value, lower_bound
        What they reach, and what no others can beat; both are recomputed from the data.
    multipliers
        The mixture of members that proves the bound.
    """

    _rows = "choice"
    choices: Labels
    exploit: Floats
    explore: Floats
    multipliers: Floats
    value: float = np.inf
    lower_bound: float = -np.inf

    def _headlines(self) -> list[str]:
        return [f"DEC = {self.value:.7g}", f"Proved: no choice does better than {self.lower_bound:.7g}"]

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        used = np.flatnonzero(self.exploit + self.explore)
        return described_rows(self.choices, {}, used, exploit=self.exploit, explore=self.explore)


class DecProgram:
    """The program of one table of regrets (members by choices), solved for one table of penalties after another.

    Parameters
    ----------
    online
        Whether what is tried is also what counts: ``p = q``.
    explore
        A design to hold q at.
    """

    def __init__(self, regrets: Floats, choices: Labels, *, online: bool = False, explore: Floats | None = None):
        self.regrets = regrets
        self.choices = choices
        self.online = online
        self.explore = explore
        self.unit = float(regrets.max()) or 1.0
        self.last: Decision | None = None

    def update(self, penalties: Floats) -> Decision:
        """Return the last solution if its bracket is still tight under these penalties; else solve again."""
        kept = self.last and self._judged(self.last, penalties)
        self.last = kept if kept and kept.value - kept.lower_bound <= STALE * self.unit else self.solve(penalties)
        return self.last

    def solve(self, penalties: Floats) -> Decision:
        """Return an optimal vertex."""
        height, width = self.regrets.shape
        parts: list[Floats]
        if self.explore is not None:
            parts = [self.regrets - (penalties @ self.explore)[:, None]]
        else:
            parts = [self.regrets - penalties] if self.online else [self.regrets, -penalties]
        # The variables are each distribution in turn, then the value.
        rows = np.zeros((height + len(parts), width * len(parts) + 1))
        rows[:height, :-1] = np.hstack(parts) / self.unit
        rows[:height, -1] = -1
        rows[height:, :-1] = np.eye(len(parts)).repeat(width, axis=1)
        limits = np.repeat([[-np.inf, 1], [0, 1]], [height, len(parts)], axis=1)
        cost = np.eye(1, rows.shape[1], rows.shape[1] - 1)[0]
        solution = highs.minimise(cost, rows, (limits[0], limits[1]), (np.where(cost, -np.inf, 0), np.inf))
        if solution.x is None or not solution.finished:
            raise DesignError("The linear program of the DEC is too badly scaled to solve; lower gamma.")
        shares = [_distribution(part) for part in solution.x[:-1].reshape(-1, width)]
        explore = shares[-1] if self.explore is None else self.explore
        decision = Decision(self.choices, shares[0], explore, _distribution(-solution.duals[:height]))
        return self._judged(decision, penalties)

    def _judged(self, decision: Decision, penalties: Floats) -> Decision:
        value = float((self.regrets @ decision.exploit - penalties @ decision.explore).max())
        regret = decision.multipliers @ self.regrets
        penalty = decision.multipliers @ penalties
        if self.online:
            bound = (regret - penalty).min()
        else:
            bound = regret.min() - (penalty.max() if self.explore is None else penalty @ self.explore)
        return replace(decision, value=value, lower_bound=min(float(bound), value))


def _distribution(amounts: Floats) -> Floats:
    amounts = np.maximum(amounts, 0)
    return amounts / amounts.sum()


def posterior(log_weights: Floats) -> Floats:
    """Return the distribution with these logarithms, up to a constant."""
    return _distribution(np.exp(log_weights - log_weights.max()))
