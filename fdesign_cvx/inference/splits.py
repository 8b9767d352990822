"""Cutting a class into functions to plan on and functions to test on."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import distinct_rows
from ..classes.base import FunctionClass
from ..classes.finite import FiniteClass
from ..classes.linear.gaussian import GaussianClass
from ..classes.protocols import Listed, Sampled
from .grid import with_listed_points, with_listed_targets
from .observations import responses_of

FOLDS = 5
ENOUGH = 500  # held-out functions, after which no further fold is planned
MOST_KNOWN = 10_000  # functions that a fold is planned on, and predicted from
FEWEST_KNOWN = 50  # that are drawn, however many points there are
MOST_CELLS = 5_000_000  # of a table that is drawn or repeated, unless there are too many points for that


class Split(NamedTuple):
    """The class to plan on, functions to predict from, functions to predict, and the class of both, for a table.

    The columns of ``known`` and ``fresh`` are sites: each response at each point, of a grid if those are a region.
    """

    planned: FunctionClass
    known: FiniteClass
    fresh: FiniteClass
    whole: FunctionClass | None = None
    seed: int | None = None  #: Of the draws, if the functions are drawn.

    def at(self, functions: FunctionClass) -> tuple[FiniteClass, FiniteClass]:
        """Return the same known and fresh functions, at the points of the planned class or of it on other points."""
        if self.seed is None or (functions is self.planned and functions.domain.region is None):
            return self.known, self.fresh
        return _drawn(functions, len(self.known.values), self.seed)


def splits_of(functions: FunctionClass, rng: np.random.Generator) -> list[Split]:
    """Return the splits of a class, or none if it has no functions to hold out."""
    if isinstance(functions, GaussianClass):
        return _sample_folds(functions, rng)
    if isinstance(functions, Sampled):
        width = max(len(functions.points) * responses_of(functions), len(functions.target_points))
        count = int(np.clip(MOST_CELLS // width, FEWEST_KNOWN, MOST_KNOWN))
        seed = int(rng.integers(2**62))
        return [Split(functions, *_drawn(with_listed_points(functions), count, seed), seed=seed)]
    return _folds(FiniteClass.of(functions), rng) if isinstance(functions, Listed) else []


def _drawn(functions: FunctionClass, count: int, seed: int) -> tuple[FiniteClass, FiniteClass]:
    sampled: Any = with_listed_targets(functions)
    return sampled.draw(count, seed=seed), sampled.draw(min(count, ENOUGH), seed=seed + 1)


def _folds(table: FiniteClass, rng: np.random.Generator) -> list[Split]:
    # A copy of a row must not stay behind when the row is held out.
    if not table.paired or len(rows := distinct_rows(table.values, table.targets)) < FOLDS:
        return []
    rows = rng.permutation(rows)[: MOST_KNOWN + ENOUGH]
    whole = FiniteClass.of(table, rows)
    splits = []
    for fold in np.array_split(np.arange(len(rows)), FOLDS):
        if fold[0] < ENOUGH:
            known = FiniteClass.of(table, np.delete(rows, fold[:ENOUGH]))
            splits.append(Split(known, known, FiniteClass.of(table, rows[fold[:ENOUGH]]), whole))
    return splits


def _sample_folds(functions: GaussianClass, rng: np.random.Generator) -> list[Split]:
    """Cut the samples as a table is cut, but plan on the Gaussian class of each part."""
    if functions.samples is None:  # a kernel's
        return []
    table = FiniteClass(functions.samples, targets=None if functions.predicts_points else functions.target_samples)
    return [
        split._replace(planned=functions.with_samples(split.known.values, split.known.targets), whole=functions)
        for split in _folds(table, rng)
    ]
