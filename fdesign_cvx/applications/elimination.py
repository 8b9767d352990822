"""Phased elimination for linear bandits."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats, Indices
from ..classes.linear.linear_class import LinearClass
from ..errors import InputError
from ..inference.linear import least_squares
from ..inference.observations import Observations
from ..inference.widths import union_radius
from ..labels import Labels, listing, show
from ..noise import Normal
from ..planning.rounding import MOST_RUNS, round_design
from ..results.record import described_rows
from .exploration import Exploration, checked, explore, require_class, require_finite
from .ledger import Ledger, Run, require_callable


class Pull(NamedTuple):
    """What one call of ``pull`` returned."""

    arm: Hashable
    rewards: Any


class Phase(NamedTuple):
    """The positions of the arms that entered a phase, the V of its design, and the pulls that each of them got."""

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
    arms: LinearClass,
    pull: Callable[[Any, int], ArrayLike],
    *,
    horizon: int,
    noise: float = 1.0,
    delta: float = 0.05,
    exploration: Exploration = "exact",
) -> Elimination:
    """Find the best arm of a linear bandit, at little regret.

    Phase j designs on the surviving arms, in their own span, and pulls until their means are known to within
    ``e = noise / 2**j``. Arms that trail by more than ``2 e`` are dropped. It ends when the survivors have the same
    features, or at the horizon T.

    With probability ``1 - delta`` the best arm survives, and the arms in phase ``j > 1`` are within ``8 e`` of it.
    If no gap exceeds ``4 noise``, the regret is then at most ``noise * (8 k + 32 sqrt(c T))``, where k is the largest
    support, ``c = V ln(4 J**2 arms / delta)`` and ``J = 1 + log4(T)``. Exact designs have ``V <= features``.

    Parameters
    ----------
    arms
        A row of features for each arm; mean rewards are linear in them.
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
    """
    require_class("arms", arms, LinearClass, "a row for each arm")
    if arms.origin is not None:
        raise InputError(
            "A model linearised at a guess can misjudge the best arm; give its ranges to a ParametricClass."
        )
    require_callable("pull", pull, "pull(arm, count)")
    horizon, noise = checks.whole("horizon", horizon, most=MOST_RUNS), checks.number("noise", noise)
    delta, exploration = checks.number("delta", delta, most=1, strict=True), checked(exploration)
    size = len(arms.points)
    baseline = np.zeros(size) if arms.mean is None else arms.mean
    alive, pulls, totals = np.arange(size), np.zeros(size, np.int64), np.zeros(size)
    phases: list[Phase] = []
    with Ledger() as ledger:
        while (left := horizon - pulls.sum()) and (arms.features[alive] != arms.features[alive[0]]).any():
            phase, survivors = len(phases) + 1, arms.take(alive)
            weights, value = require_finite(explore(survivors, exploration))
            runs = value * (2**phase * union_radius(4 * phase**2 * size, delta)) ** 2
            counts = round_design(weights, min(runs, MOST_RUNS), method="ceiling")
            complete = counts.sum() <= left
            counts = counts if complete else round_design(weights, left, negligible=0)
            sums = np.zeros(len(alive))
            for row in counts.nonzero()[0].tolist():
                sums[row] = _rewards(pull, survivors.points[row], int(counts[row]), ledger).sum()
            sums -= counts * baseline[alive]
            pulls[alive] += counts
            totals[alive] += sums
            phases.append(Phase(alive, value, counts))
            if complete:
                estimates = baseline[alive] + _fit(survivors, counts, sums)
                alive = alive[estimates >= estimates.max() - 2 * noise / 2**phase]
        estimates = baseline + _fit(arms, pulls, totals) if phases else np.full(size, np.nan)
        return Elimination(
            arms=arms.points,
            best=arms.points[alive[np.nan_to_num(estimates[alive], nan=-np.inf).argmax()]],
            survivors=tuple(arms.points[arm] for arm in alive.tolist()),
            pulls=pulls,
            estimates=estimates,
            phases=tuple(phases),
            observations=tuple(ledger),
        )


def _rewards(pull: Callable[[Any, int], ArrayLike], arm: Hashable, count: int, ledger: Ledger) -> Floats:
    ledger.append(Pull(arm, answer := pull(arm, count)))
    rewards = checks.vector(f"The result of pull({arm!r}, {count})", answer, count)
    ledger[-1] = Pull(arm, rewards)  # a copy, in case the environment reuses its buffer
    return rewards


def _fit(arms: LinearClass, counts: Indices, sums: Floats) -> Floats:
    used = counts.nonzero()[0]
    data = Observations(used, counts[used], sums[used] / counts[used], noise=Normal(1.0), delta=0.5)
    return least_squares(arms.whitened(0.0), data).estimate
