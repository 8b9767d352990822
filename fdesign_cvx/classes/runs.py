"""Runs that need not be candidates: people set 193 for a planned 200, and bring old data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .. import checks
from ..arrays import Floats, Indices
from ..domain import Domain
from ..domain.factor import SET_WITHIN
from ..errors import InputError, argument
from ..labels import is_frame, listing, locate
from ..results.design import Bounded
from ..results.plan import Plan
from .base import FunctionClass
from .protocols import Evaluable

AMOUNTS = ("weight", "count")
BLEND_WITHIN = 0.05  # shares that were weighed out, or typed as 0.33, miss their sum of 1 by less


@dataclass(frozen=True, eq=False)
class Runs:
    """Some runs, placed among the points of a class.

    Attributes
    ----------
    functions
        The class on its own points, then on those of the runs that are new. Its targets are unchanged.
    positions, amounts
        For each row that was given, its point, and its weight or count.
    blocks
        For each row, its block, numbered from 0; None unless the table has a column ``block`` that is no factor.
    variance_ratio
        The variance of the blocks' effects over that of the noise; None if they are fixed.
    """

    functions: FunctionClass
    positions: Indices
    amounts: Floats
    blocks: Indices | None = None
    variance_ratio: float | None = None

    @classmethod
    def of(cls, functions: FunctionClass, design: Any, name: str = "design") -> "Runs":
        """Take any form of a design: what `with_runs` takes, except that a sequence has an amount for each point."""
        if _is_settings(functions, design):
            return with_runs(functions, design, name)
        if isinstance(design, Plan):
            totals = design.total_counts_on(functions.points)
        elif isinstance(design, Bounded):
            totals = design.weights_on(functions.points)
        else:
            totals = checks.per_point(name, design, functions.points)
        used = np.flatnonzero(totals)
        return cls(functions, used, totals[used])

    def with_variance_ratio(self, variance_ratio: Any) -> Self:
        """Check a verb's ``variance_ratio``, which takes the place of a plan's own unless it is None."""
        if variance_ratio is None:
            return self
        if self.blocks is None:
            raise InputError(f"{argument('variance_ratio')} is about blocks, but the design has no column block.")
        return replace(self, variance_ratio=checks.number("variance_ratio", variance_ratio))

    @property
    def totals(self) -> Floats:
        """The amount at each point."""
        return np.bincount(self.positions, self.amounts, len(self.functions.points)).astype(float)

    @property
    def is_whole(self) -> bool:
        """Whether the amounts are numbers of runs, as the properties below need."""
        return not (self.amounts % 1).any() and self.amounts.max(initial=0) <= 2**53

    @property
    def total(self) -> int:
        return int(self.amounts.sum())

    @property
    def counts(self) -> Indices:
        """The runs at each point."""
        return self.totals.astype(np.int64)

    @property
    def repeats(self) -> Indices:
        """The runs in each row."""
        return self.amounts.astype(np.int64)

    @property
    def run_points(self) -> Indices:
        """The point of each run."""
        return self.positions.repeat(self.repeats)

    @property
    def run_blocks(self) -> Indices:
        """The block of each run, counted from 0. Unless they say otherwise, they were all made together."""
        if self.blocks is None:
            return np.zeros(self.total, np.intp)
        return np.unique(self.blocks.repeat(self.repeats), return_inverse=True)[1]


def factors_of(functions: FunctionClass) -> tuple[str, ...]:
    """Return the columns that a table of settings needs."""
    return tuple(getattr(functions, "factors", None) or functions.coordinates)


def _is_settings(functions: FunctionClass, runs: Any) -> bool:
    """Say whether `with_runs` is needed to place a design: it is not just an amount for some of the listed points."""
    if functions.domain.region is not None or (isinstance(runs, Plan) and runs.run_points is not None):
        return True
    if isinstance(runs, Bounded):
        return _has_factors(functions, runs.coordinates) and not _same_settings(functions.domain, runs)
    if is_frame(runs) and (_has_factors(functions, runs.columns) or not _amount_column(functions, runs)):
        return True
    is_labelled = is_frame(runs) or isinstance(runs, Mapping)
    return is_labelled and isinstance(functions, Evaluable) and functions.domain.is_line


def with_runs(functions: FunctionClass, runs: Any, name: str = "design") -> Runs:
    """Place runs among a class's points, adding those that it lacks if it can be evaluated anywhere.

    Parameters
    ----------
    runs
        A DataFrame of settings with a row for each run, where a ``weight`` or ``count`` column is honoured unless it
        is a factor; a `Design` or a `Plan`; a sequence with a label for each run; or a mapping from label to amount.
        Labels may be new only where they are the values themselves.
    name
        What errors call the runs.

    Examples
    --------
    >>> import pandas as pd, fdesign_cvx as fd
    >>> line = fd.LinearClass.from_formula("heat", fd.candidate_grid(heat=[100, 200]))
    >>> with_runs(line, pd.DataFrame({"heat": [193, 100, 193]})).totals
    array([1., 0., 2.])
    """
    if isinstance(runs, Bounded):
        return _of_result(functions, runs, name)
    if isinstance(runs, Mapping):
        return _by_labels(functions, list(runs), _checked_amounts(name, list(runs.values())), name)
    if not is_frame(runs):
        if isinstance(runs, str) or not isinstance(runs, Iterable):
            raise InputError(f"{argument(name)} must be a table of settings or a sequence of points, not {runs!r:.60}.")
        labels = list(runs)
        return _by_labels(functions, labels, np.ones(len(labels)), name)
    placed = _by_rows(functions, runs, name)
    if "block" not in runs or "block" in functions.coordinates:
        return placed
    blocks = runs["block"].factorize()[0]
    if (blocks < 0).any():
        raise InputError(f"Run {blocks.argmin() + 1} in {argument(name)} has no block; fill it in or drop it.")
    return replace(placed, blocks=blocks)


def _of_result(functions: FunctionClass, design: Bounded, name: str) -> Runs:
    """Take a row for each point in use or, if there are blocks, for each run."""
    rows = getattr(design, "run_points", None)
    if rows is None:
        rows = np.flatnonzero(design.weights)
        amounts = getattr(design, "total_counts", design.weights)[rows].astype(float)
    else:
        amounts = np.ones(len(rows))
    if _has_factors(functions, design.coordinates):
        placed = _by_settings(
            functions, {key: column[rows] for key, column in design.coordinates.items()}, amounts, name
        )
    else:
        placed = _by_labels(functions, [design.points[row] for row in rows.tolist()], amounts, name)
    if isinstance(design, Plan):
        return replace(placed, blocks=design.run_blocks, variance_ratio=design.variance_ratio)
    return placed


def _by_rows(functions: FunctionClass, runs: Any, name: str) -> Runs:
    column = _amount_column(functions, runs)
    amounts = np.ones(len(runs)) if column is None else _checked_amounts(name, runs[column])
    if column in functions.coordinates:
        runs = runs.assign(**{str(column): runs[f"{column}_"]})
    if _has_factors(functions, runs.columns):
        columns = {str(key): values.to_numpy() for key, values in runs.infer_objects().items()}
        return _by_settings(functions, columns, amounts, name, list(runs.index))
    if "point" in runs:
        return _by_labels(functions, list(runs["point"]), amounts, name)
    if column is not None and not any(factor in runs for factor in factors_of(functions)):
        return _by_labels(functions, list(runs.index), amounts, name)  # a result's own table
    wanted = listing([factor for factor in factors_of(functions) if factor not in runs] or ["point"])
    raise InputError(f"The table in {argument(name)} has no column {wanted}; it has {listing(runs.columns, 20)}.")


def _has_factors(functions: FunctionClass, columns: Iterable[Any]) -> bool:
    factors = factors_of(functions)
    return bool(factors) and set(factors) <= set(map(str, columns))


def _amount_column(functions: FunctionClass, frame: Any) -> str | None:
    """A result's table writes a factor that is named like its own amounts with an underscore."""
    named = [name for name in AMOUNTS if name in frame and (name not in functions.coordinates or f"{name}_" in frame)]
    return named[-1] if named else None


def _same_settings(domain: Domain, design: Bounded) -> bool:
    return len(domain) == len(design.points) and all(
        np.array_equal(column, design.coordinates.get(name, column)) for name, column in domain.coordinates.items()
    )


def _checked_amounts(name: str, data: Any) -> Floats:
    amounts = checks.vector(name, data)
    if (amounts < 0).any():
        raise InputError(f"{argument(name)} holds {amounts.min():g}; weights and counts must be >= 0.")
    return amounts


def _by_labels(functions: FunctionClass, labels: list[Any], amounts: Floats, name: str) -> Runs:
    if isinstance(functions, Evaluable) and functions.domain.is_line:
        (factor,) = functions.coordinates
        is_number = functions.coordinates[factor].dtype.kind in "iuf"
        values = checks.vector(name, labels) if is_number else np.array(labels, dtype=object)
        return _by_settings(functions, {factor: values}, amounts, name)
    if functions.domain.region is not None:
        raise InputError(
            f"A region has no listed points, so give {argument(name)} as a DataFrame with a row for each run "
            f"and the columns {listing(factors_of(functions), 20)}."
        )
    return Runs(functions, locate(functions.points, labels), amounts)


def _by_settings(
    functions: FunctionClass, columns: dict[str, np.ndarray], amounts: Floats, name: str, index: list[Any] | None = None
) -> Runs:
    import pandas as pd

    domain = functions.domain
    shared = {key: columns[key] for key in domain.coordinates if key in columns}
    for key in factors_of(functions):
        if (missing := pd.isna(shared[key])).any():
            raise InputError(f"Run {missing.argmax() + 1} in {argument(name)} has no {key}; fill it in or drop it.")
        if domain.coordinates[key].dtype.kind in "iuf":
            shared[key] = checks.vector(f"Column {key} of {argument(name)}", shared[key])
    if domain.region is not None and domain.region.mixture:
        shared |= _as_shares(shared, domain.region.mixture, name)
    # Number the distinct settings, the class's first, and send each run to the first row that has its number.
    both = {key: _comparable(np.concatenate([domain.coordinates[key], shared[key]])) for key in shared}
    groups = pd.DataFrame(both).groupby(list(both), sort=False, dropna=False).ngroup().to_numpy()
    firsts = np.unique(groups, return_index=True)[1][groups[len(domain) :]]
    if index is not None and len(set(groups[: len(domain)])) < len(domain):
        # Among candidates with the same settings, a row means the one whose label it has.
        labelled = {label: position for position, label in enumerate(domain.labels)}
        own = np.array([labelled.get(label, first) for label, first in zip(index, firsts, strict=True)], dtype=np.intp)
        firsts = np.where(groups[own] == groups[firsts], own, firsts)
    is_new = firsts >= len(domain)
    if not is_new.any():
        return Runs(functions, firsts, amounts)
    new, places = np.unique(firsts[is_new] - len(domain), return_inverse=True)
    if not isinstance(functions, Evaluable):
        raise InputError(
            f"Run {new[0] + 1} in {argument(name)} is at none of the points, and the class is "
            "known only there. Add its settings to the points."
        )
    firsts[is_new] = len(domain) + places
    return Runs(functions.at(domain.extended({key: values[new] for key, values in shared.items()})), firsts, amounts)


def _as_shares(columns: dict[str, np.ndarray], mixture: Sequence[str], name: str) -> dict[str, np.ndarray]:
    """Return the components of blends as they really were: each over the total, where that missed 1 by a little."""
    if not set(mixture) <= set(columns):  # the formula leaves one out
        return {}
    shares = {key: checks.vector(f"Column {key} of {argument(name)}", columns[key]) for key in mixture}
    totals = np.sum(list(shares.values()), axis=0)
    if (is_off := np.abs(totals - 1) > BLEND_WITHIN).any():
        raise InputError(
            f"In run {is_off.argmax() + 1} of {argument(name)}, {listing(shares)} sum to {totals[is_off][0]:g}, but a "
            "mixture's shares sum to 1. Divide each by their total."
        )
    return {key: np.where(np.abs(totals - 1) > SET_WITHIN, column / totals, column) for key, column in shares.items()}


def _comparable(values: np.ndarray) -> np.ndarray:
    """Make 0.3 find 0.1 + 0.2, by keeping 40 of the 53 bits."""
    if values.dtype.kind != "f":
        return values
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.rint(np.ldexp(fractions, 40)), exponents - 40)
