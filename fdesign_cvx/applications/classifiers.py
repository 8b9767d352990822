"""Classifiers on a pool, as a class in which two members differ by 1 wherever their labels differ."""

from typing import Any

import numpy as np

from ..arrays import Floats, Nu0, blocks, smallest
from ..classes.base import FunctionClass
from ..classes.differences import Differences
from ..classes.finite import FiniteClass
from ..errors import InputError
from ..labels import Labels, axis_labels, show
from .exploration import require_table

LAYOUT = "a row of predictions for each classifier"
MOST_LABELS = 256
HINTS = 500  # pairs that one scan returns


def predictions_of(classifiers: Any) -> tuple[np.ndarray, Labels, Labels]:
    """Return the table of predictions, of any type, with the labels of its rows and of its columns."""
    if isinstance(classifiers, FunctionClass):
        listed = require_table("classifiers", classifiers, LAYOUT)
        return listed.members()[0], listed.names, listed.points
    try:
        table = np.asarray(classifiers)
    except ValueError:
        raise InputError("The classifiers' predictions differ in length; each must label the whole pool.") from None
    if table.ndim != 2 or not table.size:
        raise InputError(
            f"classifiers must have {LAYOUT}, as in [model.predict(pool) for model in models], but has shape "
            f"{table.shape}."
        )
    names = axis_labels(classifiers, 0, len(table))
    points = axis_labels(classifiers, 1, table.shape[1])
    if table.dtype.kind in "fO":
        import pandas as pd

        if (missing := pd.isna(table)).any():
            row, column = np.argwhere(missing)[0]
            raise InputError(f"Classifier {show(names[row])!r} has no prediction at {show(points[column])!r}; drop it.")
    return table, names, points


def encode(table: np.ndarray) -> np.ndarray:
    """Number the labels at each point 0, 1, 2, ... as they first appear."""
    codes = np.zeros(table.shape, np.uint8)
    waiting = table != table[0]
    for _ in range(MOST_LABELS):
        if not waiting.any():
            return codes
        codes += waiting
        waiting &= table != table[waiting.argmax(axis=0), np.arange(table.shape[1])]
    raise InputError(f"A point has over {MOST_LABELS} different predictions; give labels (predict), not scores.")


def disagreements(codes: np.ndarray, points: Labels) -> FunctionClass:
    """Return the class of some encoded classifiers. With two labels a point, it is an ordinary table."""
    if (codes > 1).any():
        return Disagreements(codes, points)
    return FiniteClass(codes, points=points)


class Disagreements(FunctionClass):
    """Distinct classifiers with any number of labels: ``1 / V`` is the least weight on which two disagree."""

    def __init__(self, codes: np.ndarray, points: Labels) -> None:
        super().__init__(points)
        self.codes = codes

    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        """Return the nearest neighbours among the classifiers."""
        support = weights.nonzero()[0]
        size = len(self.codes)
        votes = self.codes[:, support]
        # One column for each label that occurs at a point.
        columns, labels = np.nonzero(np.arange(votes.max(initial=0) + 1) <= votes.max(axis=0)[:, None])
        given = votes[:, columns] == labels
        own = given * weights[support[columns]]
        others = 1.0 - given
        nearest = np.empty(size, np.intp)
        distances = np.empty(size)
        for block in blocks(size, size, 1 << 21):
            between = own[block] @ others.T
            np.fill_diagonal(between[:, block], np.inf)
            nearest[block], distances[block] = between.argmin(axis=1), between.min(axis=1)
        rows = smallest(distances, HINTS)
        pairs = np.unique(np.sort(np.column_stack([rows, nearest[rows]])), axis=0)
        return Differences.of(self.codes[pairs[:, 0]] != self.codes[pairs[:, 1]], nu0, witnesses=pairs)
