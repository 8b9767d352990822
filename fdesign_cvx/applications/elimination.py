"""Phased elimination, for bandits whose mean rewards lie in a class."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats, Indices
from ..classes.base import FunctionClass
from ..labels import Labels, listing, show
from ..planning.rounding import MOST_RUNS, round_design
from ..results.record import described_rows
from .exploration import Exploration, checked, require_finite
from .ledger import Ledger, Run, require_callable
from .survivors import survivors_of


class Pull(NamedTuple):
    """What one call of ``pull`` returned."""

    arm: Hashable
    rewards: Any


class Phase(NamedTuple):
    """The positions of the arms that survived to a phase, the V of its design, and its pulls of each of all arms."""

    arms: Indices
    value: float
    pulls: Indices


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Elimination(Run):
    """The outcome of `phased_elimination`.

    Attributes
    ----------
    best
        The survivor with the highest estimate.
    survivors
        The arms that were never dropped: with probability ``1 - delta`` the best arm is among them.
    pulls, estimates
        For each of the ``arms``, its pulls, and its mean by least squares on them all; NaN if they do not fix it.
    """

    _rows = "arm"
    arms: Labels
    best: Hashable
    survivors: Labels
    pulls: Indices
    estimates: Floats
    phases: tuple[Phase, ...]

    def _headlines(self) -> list[str]:
        effort = f"{self.pulls.sum():,} pulls in {len(self.phases)} phases"
        return [f"Best arm: {show(self.best)}, after {effort}", f"Not ruled out: {listing(self.survivors)}"]

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        order = np.argsort(-self.pulls, kind="stable")[: np.count_nonzero(self.pulls)]
        return described_rows(self.arms, {}, order, pulls=self.pulls, estimate=self.estimates)


def phased_elimination(
    arms: FunctionClass,
    pull: Callable[[Any, int], ArrayLike],
    *,
    horizon: int,
    noise: float = 1.0,
    delta: float = 0.05,
    exploration: Exploration = "exact",
) -> Elimination:
    """Find the best arm of a bandit, at little regret.

    Phase j pulls by a design until the survivors' means are known to within about e, which halves each time, and
    drops those that cannot be the best. It ends when no pull could change the choice, or at the horizon T. With
    probability ``1 - delta`` the best arm survives.

    A `LinearClass` has ``e = noise / 2**j``. It designs on the survivors, in their own span, and drops those that trail
    by more than ``2 e``. The arms in phase ``j > 1`` are then within ``8 e`` of the best. If no gap exceeds
    ``4 noise``, the regret is at most ``noise * (8 k + 32 sqrt(c T))``, where k is the largest support,
    ``c = V ln(4 J**2 arms / delta)`` and ``J = 1 + log4(T)``. Exact designs have ``V <= features``.

    For a table of N functions, e starts at their largest difference. It keeps those whose sum of squares is within
    ``2 noise**2 ln(2 N / delta)`` of the least, and the arms that are best for one of them; in phase ``j > 1`` these
    are within ``11 e`` of the best. A phase may pull arms that cannot win, if they tell enough to lower its worst
    regret. Rewards that no row explains are refused.

    A `ParametricClass` designs in the same way on members drawn from its `narrow` ranges, and drops the arms whose
    `confidence_band` lies below another's. That band comes from a search, so the probability is not proved.

    Parameters
    ----------
    arms
        A class whose points are the arms, and of which the mean reward is a member.
    pull
        ``pull(arm, count)`` returns ``count`` new rewards of the arm with that label.
    horizon
        The most pulls to make.
    noise
        The sub-Gaussian scale of one reward.
    exploration
        ``"exact"``, ``"greedy"``, ``"uniform"``, or a function from the class of the survivors to a design.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> features, rng = np.array([[1, 0], [0, 1], [0.6, 0.6]]), np.random.default_rng(0)
    >>> pull = lambda arm, count: rng.normal(features[arm] @ [0.2, 1.0], 0.5, count)
    >>> phased_elimination(fd.LinearClass(features), pull, horizon=10_000, noise=0.5).survivors
    (1,)

    One of 128 arms pays, and seven more spell its number. Reading that is quicker than trying each arm twice:

    >>> code = fd.catalog.cheating_code(7)
    >>> pull = lambda arm, count: rng.normal(code.values[17, code.points.index(arm)], 0.5, count)
    >>> result = phased_elimination(code, pull, horizon=10_000, noise=0.5)
    >>> result.best == code.points[17], bool(result.pulls.sum() < 2 * 128)
    (True, True)
    """
    require_callable("pull", pull, "pull(arm, count)")
    horizon = checks.whole("horizon", horizon, most=MOST_RUNS)
    exploration = checked(exploration)
    survivors = survivors_of(arms, checks.number("noise", noise), checks.number("delta", delta, most=1, strict=True))
    phases: list[Phase] = []
    with Ledger() as ledger:
        while (left := horizon - survivors.pulls.sum()) and not survivors.are_tied():
            phase = len(phases) + 1
            weights, value = require_finite(survivors.design(exploration, horizon))
            # A V below 1 means that the members differ by less than the horizon can show.
            runs = max(value, 1) * (survivors.radius(phase) / survivors.accuracy(phase)) ** 2
            counts = round_design(weights, min(runs, MOST_RUNS), method="ceiling")
            is_complete = counts.sum() <= left
            if not is_complete:
                counts = round_design(weights, left, negligible=0)
            sums = np.zeros(len(counts))
            for arm in counts.nonzero()[0].tolist():
                sums[arm] = _rewards(pull, arms.points[arm], int(counts[arm]), ledger).sum()
            survivors.pulls += counts
            survivors.totals += sums
            phases.append(Phase(survivors.alive, value, counts))
            if is_complete:
                survivors.eliminate(phase, counts, sums)
        estimates = survivors.estimates() if phases else np.full(len(arms.points), np.nan)
        return Elimination(
            arms=arms.points,
            best=arms.points[survivors.best(estimates)],
            survivors=tuple(arms.points[arm] for arm in survivors.alive.tolist()),
            pulls=survivors.pulls,
            estimates=estimates,
            phases=tuple(phases),
            observations=tuple(ledger),
        )


def _rewards(pull: Callable[[Any, int], ArrayLike], arm: Hashable, count: int, ledger: Ledger) -> Floats:
    ledger.append(Pull(arm, answer := pull(arm, count)))
    rewards = checks.vector(f"The result of pull({arm!r}, {count})", answer, count)
    ledger[-1] = Pull(arm, rewards)  # a copy, in case the environment reuses its buffer
    return rewards
