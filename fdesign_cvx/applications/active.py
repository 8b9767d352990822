"""Pool-based active learning."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import ceil, log
from typing import Any

import numpy as np

from .. import checks as check
from ..arrays import Mask, Seed
from ..errors import InputError
from ..labels import Labels, listing, locate
from .classifiers import predictions_of
from .exploration import Exploration, checked, require_finite
from .ledger import Run, require_callable
from .pool import Label, Pool

#: An adaptive design serves for a label or two, and the answer is right whatever it is, so a sample of the survivors
#: is enough.
MOST_DESIGNED = 32
MOST_DRAWS = 2.0**62  # that NumPy can count


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Labelling(Run):
    """The outcome of `label_pool`.

    Attributes
    ----------
    labels
        For each of the ``points``, its answer if there is one, and otherwise the commonest label among the survivors.
    settled
        Where there is an answer, or all the survivors agreed before the checks. They may all be wrong.
    survivors
        The classifiers that contradict at most ``mistakes`` answers.
    queried
        The points that were asked, in order.
    most_wrong
        How many labels can be wrong, if some classifier makes at most ``mistakes`` in the whole pool.
    error_rate
        Without that assumption: the random checks rule out that a larger share of the settled labels is wrong, at the
        level ``delta``. It is 1 if there were none, and 0 if every settled label is an answer.
    """

    points: Labels
    labels: np.ndarray
    settled: Mask
    survivors: Labels
    queried: Labels
    mistakes: int
    most_wrong: int
    error_rate: float
    delta: float

    def _headlines(self) -> list[str]:
        assumed = f"makes at most {self.mistakes:,} mistakes" if self.mistakes else "is right everywhere"
        if self.error_rate < 1:
            shown = f"the checks rule out an error rate above {self.error_rate:.1%} among the {self.settled.sum():,} "
            shown += f"settled labels, with {100 * (1 - self.delta):g}% confidence"
        else:
            shown = "no check bounds the error rate"
        return [
            f"Asked for {len(self.queried):,} of {len(self.points):,} labels; they fit {listing(self.survivors)}",
            f"If one of the classifiers {assumed}, at most {self.most_wrong:,} labels are wrong",
            f"Without that assumption, {shown}",
        ]

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        return self.points, {"label": self.labels, "settled": self.settled}


def label_pool(
    classifiers: Any,
    label: Callable[[Any], Any],
    *,
    mistakes: int = 0,
    checks: int = 5,
    delta: float = 0.05,
    adaptive: bool = True,
    known: Any = (),
    exploration: Exploration = "exact",
    seed: Seed = 0,
) -> Labelling:
    """Label a whole pool from a few answers, given classifiers of which one makes at most so many ``mistakes``.

    Points are drawn from the design that best separates the classifiers, and none is asked twice. If every classifier
    contradicts more answers than it may, the pool is refused.

    Parameters
    ----------
    classifiers
        A `FiniteClass`, or any table with a row of predictions for each classifier, such as
        ``[model.predict(pool) for model in models]``. Labels may be of any type, and more than two.
    label
        ``label(point)`` returns the true label of one point.
    mistakes
        On how many points of the pool the best classifier may be wrong. On real labels that is seldom 0: take its
        held-out error rate times the size of the pool.
    checks
        How many settled points to ask last. Up to half are those that the vote of all the classifiers disputes most,
        where a false assumption shows soonest. The rest are random, and bound the error rate.
    delta
        The chance that a single batch leaves some label unsettled, and that the checks' bound fails.
    adaptive
        True asks only where the survivors disagree, designs again (on up to 32 of them) whenever half have fallen, and
        ends when at most ``mistakes`` labels can be wrong. False asks one batch of
        ``V (ln((N - 1) / delta) + 2 mistakes)`` draws, for N distinct classifiers; with no mistakes, Theorem 5.11.
    known
        Labels that need not be asked for: a mapping from point to label, or the ``observations`` of an earlier run.
    exploration
        ``"exact"``, ``"greedy"``, ``"uniform"``, or a function from a class to a design. The class holds the
        survivors, on the points where they disagree.

    Examples
    --------
    >>> votes = [["cat", "cat", "dog"], ["cat", "dog", "dog"], ["cat", "fox", "dog"]]
    >>> result = label_pool(votes, lambda point: ["cat", "fox", "dog"][point], checks=0)
    >>> result.queried, result.labels.tolist()
    ((1,), ['cat', 'fox', 'dog'])
    """
    require_callable("label", label, "label(point)")
    checks = check.whole("checks", checks, least=0)
    delta = check.number("delta", delta, most=1, strict=True)
    exploration = checked(exploration)
    pool = Pool(*predictions_of(classifiers), check.whole("mistakes", mistakes, least=0))
    rng = np.random.default_rng(seed)
    try:
        given = dict(known.items() if isinstance(known, Mapping) or hasattr(known, "iloc") else known)
    except (TypeError, ValueError):
        raise InputError(f"known must map points to their labels, but is {known!r:.60}.") from None
    with pool.ledger as ledger:
        ledger.extend(map(Label._make, given.items()))
        for position, answer in zip(locate(pool.points, given) if given else (), given.values()):
            pool.keep(position, answer)
        if adaptive:
            while not pool.is_decided():
                _halve(pool, label, exploration, rng)
        else:
            _ask_batch(pool, label, exploration, delta, rng)
        vote = pool.vote()
        settled = ~pool.disputed(pool.alive)
        error_rate = _check(pool, label, checks, delta, rng)
        return Labelling(
            points=pool.points,
            labels=pool.labels(vote),
            settled=settled,
            survivors=tuple(pool.names[row] for row in pool.alive.tolist()),
            queried=tuple(point for point, _ in ledger[len(given) :]),
            mistakes=pool.mistakes,
            most_wrong=pool.most_wrong(vote),
            error_rate=error_rate,
            delta=delta,
            observations=tuple(ledger),
        )


def _ask_batch(
    pool: Pool, label: Callable[[Any], Any], exploration: Exploration, delta: float, rng: np.random.Generator
) -> None:
    rows = pool.distinct()
    if len(rows) > 1:
        disputed, choice = pool.design(rows, exploration)
        draws = require_finite(choice).value * (log((len(rows) - 1) / delta) + 2 * pool.mistakes)
        for position in disputed[rng.multinomial(ceil(min(draws, MOST_DRAWS)), choice.weights) > 0].tolist():
            pool.ask(label, position)


def _halve(pool: Pool, label: Callable[[Any], Any], exploration: Exploration, rng: np.random.Generator) -> None:
    """Ask from one design until half of the survivors have fallen, or its points tell nothing more."""
    goal = len(pool.alive) // 2
    disputed, (weights, _) = pool.design(np.sort(rng.permutation(pool.distinct())[:MOST_DESIGNED]), exploration)
    support = weights.nonzero()[0]
    # Ordering by exponential clocks draws from the weights without replacement.
    for position in disputed[support[np.argsort(rng.exponential(size=len(support)) / weights[support])]].tolist():
        if np.ptp(pool.codes[pool.alive, position]):
            pool.ask(label, position)
            if len(pool.alive) <= goal or (pool.mistakes and pool.is_decided()):
                return


def _check(pool: Pool, label: Callable[[Any], Any], count: int, delta: float, rng: np.random.Generator) -> float:
    """Ask some settled points, and return Clopper and Pearson's upper limit on the share of them that is wrong."""
    from scipy.special import betaincinv

    settled = np.flatnonzero(pool.unasked & ~pool.disputed(pool.alive))
    survivor = pool.alive[0]
    agreement = (pool.codes[:, settled] == pool.codes[survivor, settled]).mean(axis=0)
    doubtful = np.argsort(agreement, kind="stable")[: min(count // 2, np.count_nonzero(agreement < 0.5))]
    for position in settled[doubtful].tolist():
        pool.ask(label, position)
    errors_before = pool.errors[survivor]
    sample = rng.permutation(np.delete(settled, doubtful))[: count - len(doubtful)]
    for position in sample.tolist():
        pool.ask(label, position)
    if not pool.unasked[settled].any():
        return 0.0
    wrong = pool.errors[survivor] - errors_before
    return 1.0 if wrong == len(sample) else float(betaincinv(wrong + 1, len(sample) - wrong, 1 - delta))
