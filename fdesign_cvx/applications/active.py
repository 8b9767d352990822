"""Pool-based active learning."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from math import ceil, log
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..arrays import Indices, Mask, Seed, first_copies
from ..errors import InputError
from ..labels import Labels, listing, locate, show
from .classifiers import disagreements, encode, predictions_of
from .exploration import Choice, Exploration, checked, explore, require_finite
from .ledger import Ledger, Run, require_callable

#: An adaptive design serves for a label or two, and the answer is right whatever it is, so a sample of the survivors
#: is enough.
MOST_DESIGNED = 32


class Label(NamedTuple):
    """What one call of ``label`` returned."""

    point: Hashable
    label: Any


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Labelling(Run):
    """The outcome of `label_pool`.

    Attributes
    ----------
    labels
        For each of the ``points``, the label that the first of the survivors gives it.
    settled
        Where all the survivors agree.
    survivors
        The classifiers that fit every answer.
    queried
        The points that were asked, in order.
    """

    points: Labels
    labels: np.ndarray
    settled: Mask
    survivors: Labels
    queried: Labels

    def _headlines(self) -> list[str]:
        return [
            f"Asked for {len(self.queried):,} of {len(self.points):,} labels; they fit {listing(self.survivors)}",
            f"If one of the classifiers is right everywhere, {self.settled.sum():,} labels are settled",
        ]

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        return self.points, {"label": self.labels, "settled": self.settled}


def label_pool(
    classifiers: Any,
    label: Callable[[Any], Any],
    *,
    delta: float = 0.05,
    adaptive: bool = True,
    known: Any = (),
    exploration: Exploration = "exact",
    seed: Seed = 0,
) -> Labelling:
    """Label a whole pool from a few answers, given classifiers of which one is right everywhere.

    Points are drawn from the design that best separates the classifiers. No point is asked twice, nor one on which
    they all agree.

    Parameters
    ----------
    classifiers
        A `FiniteClass`, or any table with a row of predictions for each classifier, such as
        ``[model.predict(pool) for model in models]``. Labels may be of any type, and more than two.
    label
        ``label(point)`` returns the true label of one point.
    delta
        The chance that a single batch leaves some label unsettled.
    adaptive
        True asks only where the surviving classifiers disagree, designs again (on up to 32 of them) whenever half have
        fallen, and ends with every label settled. False asks one batch of ``V ln((N - 1) / delta)`` draws, for N
        distinct classifiers (Theorem 5.11).
    known
        Labels that need not be asked for: a mapping from point to label, or the ``observations`` of an earlier run.
    exploration
        ``"exact"``, ``"greedy"``, ``"uniform"``, or a function from a class to a design. The class holds the
        survivors, on the points where they disagree.

    Examples
    --------
    >>> votes = [["cat", "cat", "dog"], ["cat", "dog", "dog"], ["cat", "fox", "dog"]]
    >>> result = label_pool(votes, lambda point: ["cat", "fox", "dog"][point])
    >>> result.queried, result.labels.tolist()
    ((1,), ['cat', 'fox', 'dog'])
    """
    require_callable("label", label, "label(point)")
    delta, exploration = checks.number("delta", delta, most=1, strict=True), checked(exploration)
    pool, rng = _Pool(*predictions_of(classifiers)), np.random.default_rng(seed)
    try:
        given = dict(known.items() if isinstance(known, Mapping) or hasattr(known, "iloc") else known)
    except (TypeError, ValueError):
        raise InputError(f"known must map points to their labels, but is {known!r:.60}.") from None
    with pool.ledger as ledger:
        ledger.extend(map(Label._make, given.items()))
        for position, answer in zip(locate(pool.points, given) if given else (), given.values()):
            pool.keep(position, answer)
        if adaptive:
            while len(pool.alive) > 1:
                _halve(pool, label, exploration, rng)
        elif len(pool.alive) > 1:
            disputed, choice = pool.design(pool.alive, exploration)
            draws = ceil(min(require_finite(choice).value * log((len(pool.alive) - 1) / delta), 2.0**62))
            for position in disputed[rng.multinomial(draws, choice.weights) > 0]:
                pool.ask(label, position)
        fitting = np.isin(pool.first_copy, pool.alive).nonzero()[0]
        return Labelling(
            points=pool.points,
            labels=pool.table[pool.alive[0]].copy(),
            settled=(pool.codes[pool.alive] == pool.codes[pool.alive[0]]).all(axis=0),
            survivors=tuple(pool.names[row] for row in fitting.tolist()),
            queried=tuple(point for point, _ in ledger[len(given) :]),
            observations=tuple(ledger),
        )


class _Pool:
    """The classifiers that fit the answers so far. Of those with the same predictions, only the first is `alive`."""

    def __init__(self, table: np.ndarray, names: Labels, points: Labels) -> None:
        self.table, self.names, self.points, self.codes, self.ledger = table, names, points, encode(table), Ledger()
        self.first_copy = first_copies(self.codes)
        self.alive = np.unique(self.first_copy)

    def design(self, rows: Indices, exploration: Exploration) -> tuple[Indices, Choice]:
        """Return the points on which some classifiers disagree, and a design on them."""
        codes = self.codes[rows]
        disputed = (codes != codes[0]).any(axis=0).nonzero()[0]
        labels = tuple(self.points[position] for position in disputed.tolist())
        return disputed, explore(disagreements(encode(codes[:, disputed]), labels), exploration)

    def ask(self, label: Callable[[Any], Any], position: int) -> None:
        self.ledger.append(Label(point := self.points[position], answer := label(point)))
        self.keep(position, answer)

    def keep(self, position: int, answer: Any) -> None:
        """Drop the classifiers that an answer contradicts."""
        votes, point = self.table[self.alive, position], show(self.points[position])
        if np.size(answer) != 1:
            raise InputError(f"The label of point {point!r} must be one value, not {answer!r:.60}.")
        answer = np.asarray(answer).item()
        try:
            fits = np.asarray(votes == answer, dtype=bool)
        except TypeError:  # a missing value of pandas
            fits = np.zeros(len(votes), bool)
        if not fits.any():
            raise InputError(
                f"No classifier fits the labels: point {point!r} is {answer!r}, but those that fit the earlier ones "
                f"say {listing(map(repr, dict.fromkeys(votes.tolist())))}. Check the label, or add classifiers."
            )
        self.alive = self.alive[fits]


def _halve(pool: _Pool, label: Callable[[Any], Any], exploration: Exploration, rng: np.random.Generator) -> None:
    """Ask from one design until half of the survivors have fallen, or its points tell nothing more."""
    sample = np.sort(rng.permutation(pool.alive)[:MOST_DESIGNED])
    goal, (disputed, (weights, _)) = len(pool.alive) // 2, pool.design(sample, exploration)
    support = weights.nonzero()[0]
    # Ordering by exponential clocks draws from the weights without replacement.
    for position in disputed[support[np.argsort(rng.exponential(size=len(support)) / weights[support])]]:
        if np.ptp(pool.codes[pool.alive, position]):
            pool.ask(label, position)
            if len(pool.alive) <= goal:
                return
