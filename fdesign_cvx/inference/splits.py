"""Cutting a class into functions to plan on and functions to test on."""

from typing import NamedTuple

import numpy as np

from ..arrays import Indices
from ..classes.finite import FiniteClass
from ..classes.linear.linear_class import LinearClass
from ..classes.oracle import FunctionClass
from ..classes.parametric import ParametricClass
from . import finite, samples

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
    if isinstance(functions, ParametricClass):
        count = int(np.clip(MOST_CELLS // len(functions.points), 50, MOST_KNOWN))
        return [Split(functions, functions.draw(count, seed=rng), functions.draw(min(count, ENOUGH), seed=rng))]
    table = functions
    if isinstance(functions, LinearClass) and functions.samples is not None:
        table = FiniteClass(functions.samples)
    if not isinstance(table, FiniteClass) or not table.paired or len(rows := _distinct_rows(table)) < FOLDS:
        return []
    rows, splits = rng.permutation(rows)[: MOST_KNOWN + ENOUGH], []
    whole = finite.subclass(table, rows) if table is functions else functions
    for fold in np.array_split(np.arange(len(rows)), FOLDS):
        if fold[0] < ENOUGH:
            known = finite.subclass(table, np.delete(rows, fold[:ENOUGH]))
            planned = known if table is functions else samples.on_same_points(functions, known.values)
            splits.append(Split(planned, known, finite.subclass(table, rows[fold[:ENOUGH]]), whole))
    return splits


def _distinct_rows(table: FiniteClass) -> Indices:
    """A copy of a row must not stay behind when the row is held out."""
    keys = (hash((row.tobytes(), targets.tobytes())) for row, targets in zip(table.values, table.targets))
    return np.array(list({key: row for row, key in enumerate(keys)}.values()))
