"""A pool of points, and the classifiers that the answers so far still allow."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Indices, Mask, first_copies
from ..errors import InputError, argument
from ..labels import Labels, listing, show
from .classifiers import disagreements, encode
from .exploration import Choice, Exploration, explore
from .ledger import Ledger


class Label(NamedTuple):
    """What one call of ``label`` returned."""

    point: Hashable
    label: Any


class Pool:
    """The ``answers`` by position, and each classifier's ``errors`` on them. Those with few enough are ``alive``."""

    def __init__(self, table: np.ndarray, names: Labels, points: Labels, mistakes: int) -> None:
        self.table = table
        self.names = names
        self.points = points
        self.mistakes = mistakes
        self.codes = encode(table)
        self.ledger = Ledger()
        self.answers: dict[int, Any] = {}
        self.unasked = np.ones(len(points), bool)
        self.errors = np.zeros(len(table), np.int64)
        self.alive = np.arange(len(table))

    def distinct(self) -> Indices:
        """Return one of each group of survivors that agree wherever nothing has been asked."""
        return self.alive[np.unique(first_copies(self.codes[self.alive] * self.unasked))]

    def disputed(self, rows: Indices) -> Mask:
        """Return the unasked points on which some classifiers disagree."""
        codes = self.codes[rows]
        return (codes != codes[0]).any(axis=0) & self.unasked

    def design(self, rows: Indices, exploration: Exploration) -> tuple[Indices, Choice]:
        """Return the points on which some distinct classifiers disagree, and a design on them."""
        disputed = self.disputed(rows).nonzero()[0]
        labels = tuple(self.points[position] for position in disputed.tolist())
        return disputed, explore(disagreements(encode(self.codes[np.ix_(rows, disputed)]), labels), exploration)

    def vote(self) -> Indices:
        """Return at each point a survivor that gives the survivors' commonest label."""
        codes = self.codes[self.alive]
        commonest = np.argmax([(codes == code).sum(axis=0) for code in range(int(codes.max()) + 1)], axis=0)
        return self.alive[(codes == commonest).argmax(axis=0)]

    def most_wrong(self, vote: Indices) -> int:
        """Return how many labels of a `vote` can be wrong, if some classifier makes no more `mistakes`.

        That one survives. The vote can be wrong only where it departs from it, and at its mistakes not yet seen.
        """
        voted = self.codes[vote, np.arange(len(self.points))]
        departures = ((self.codes[self.alive] != voted) & self.unasked).sum(axis=1)
        return int(min((departures + self.mistakes - self.errors[self.alive]).max(), self.unasked.sum()))

    def is_decided(self) -> bool:
        """Return whether the vote is sure to be as good as the best classifier is assumed to be."""
        if not self.mistakes:
            return not self.disputed(self.alive).any()
        return self.most_wrong(self.vote()) <= self.mistakes

    def labels(self, vote: Indices) -> np.ndarray:
        """Return the answer where there is one, and elsewhere the label of a `vote`."""
        labels = self.table[vote, np.arange(len(self.points))]
        for position, answer in self.answers.items():
            if answer not in self.table[:, position] and answer not in self.table:
                labels = labels.astype(object)  # the predictions' type may not hold it
            labels[position] = answer
        return labels

    def ask(self, label: Callable[[Any], Any], position: int) -> None:
        point = self.points[position]
        self.ledger.append(Label(point, answer := label(point)))
        self.keep(position, answer)

    def keep(self, position: int, answer: Any) -> None:
        """Count an answer against the classifiers that it contradicts."""
        point = show(self.points[position])
        answer = _one_label(point, answer)
        self.answers[position] = answer
        self.unasked[position] = False
        self.errors += self.table[:, position] != answer
        if self.errors.min() > self.mistakes:
            votes = dict.fromkeys(self.table[self.alive, position].tolist())
            raise InputError(
                f"No classifier fits the labels: point {point!r} is {answer!r}, but those that were left say "
                f"{listing(map(repr, votes))}. Even the best is wrong on {self.errors.min()} of the "
                f"{len(self.answers)} labels so far. Set {argument('mistakes')}, now {self.mistakes}, to as many as it "
                f"may get wrong in the whole pool, and give this error's observations as {argument('known')}; or "
                "check the label, or add classifiers."
            )
        self.alive = np.flatnonzero(self.errors <= self.mistakes)


def _one_label(point: str, answer: Any) -> Any:
    label = np.asarray(answer).item() if np.size(answer) == 1 else None
    # NaN and pandas's missing values do not equal themselves.
    if label is None or (label == label) is not True:
        raise InputError(f"The label of point {point!r} must be one value that is not missing, not {answer!r:.60}.")
    return label
