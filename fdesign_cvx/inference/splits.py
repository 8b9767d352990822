"""Cutting a class into functions to plan on and functions to test on."""

from typing import NamedTuple

import numpy as np

from ..arrays import distinct_rows
from ..classes.base import FunctionClass
from ..classes.finite import FiniteClass
from ..classes.linear.gaussian import GaussianClass
from ..classes.protocols import Listed, Sampled

FOLDS = 5
ENOUGH = 500  # held-out functions, after which no further fold is planned
MOST_KNOWN = 10_000  # functions that a fold is planned on, and predicted from
MOST_CELLS = 5_000_000  # of a table that is drawn or repeated, unless there are too many points for that


class Split(NamedTuple):
    """The class to plan on, functions to predict from, functions to predict, and the class of both, for a table."""

    planned: FunctionClass
    known: FiniteClass
    fresh: FiniteClass
    whole: FunctionClass | None = None


def splits_of(functions: FunctionClass, rng: np.random.Generator) -> list[Split]:
    """Return the splits of a class, or none if it has no functions to hold out."""
    if isinstance(functions, Sampled):
        count = int(np.clip(MOST_CELLS // len(functions.points), 50, MOST_KNOWN))
        return [Split(functions, functions.draw(count, seed=rng), functions.draw(min(count, ENOUGH), seed=rng))]
    if isinstance(functions, GaussianClass) and functions.samples is not None:
        table = FiniteClass(functions.samples, targets=None if functions.predicts_points else functions.target_samples)
    elif isinstance(functions, Listed):
        table = FiniteClass.of(functions)
    else:
        return []
    # A copy of a row must not stay behind when the row is held out.
    if not table.paired or len(rows := distinct_rows(table.values, table.targets)) < FOLDS:
        return []
    rows, splits = rng.permutation(rows)[: MOST_KNOWN + ENOUGH], []
    whole = functions if isinstance(functions, GaussianClass) else FiniteClass.of(table, rows)
    for fold in np.array_split(np.arange(len(rows)), FOLDS):
        if fold[0] < ENOUGH:
            known = FiniteClass.of(table, np.delete(rows, fold[:ENOUGH]))
            is_gaussian = isinstance(functions, GaussianClass)
            planned = functions.with_samples(known.values, known.targets) if is_gaussian else known
            splits.append(Split(planned, known, FiniteClass.of(table, rows[fold[:ENOUGH]]), whole))
    return splits
