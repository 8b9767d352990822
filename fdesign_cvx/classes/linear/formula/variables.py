"""What a formula's terms are products of: numbers, or levels with their contrasts."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import repeat
from typing import Any, Self

import numpy as np

from ....arrays import Floats, Indices
from ....errors import InputError
from ....labels import listing, show
from .expression import Categories, Columns, Expression
from .parsing import MOST_TERMS

Reader = Callable[[slice], Floats]
GAPS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL"})  # what programs write in an empty cell


@dataclass(frozen=True, eq=False)
class Numeric:
    """One or more columns of numbers."""

    expression: Expression
    names: tuple[str, ...]

    def rows(self, columns: Columns) -> Floats:
        """Return a row for each of its columns."""
        return _numbers(self.expression, self.expression(columns), columns)[1]

    def reader(self, columns: Columns) -> Reader:
        """Return a function that gives `rows` for a slice of the settings."""
        rows = self.rows(columns)
        return lambda block: rows[:, block]


@dataclass(frozen=True, eq=False)
class Coded(Numeric):
    """A product of powers of factors, each less a centre and over a half-width: ``(name, power, centre, half)``."""

    parts: tuple[tuple[str, int, float, float], ...]

    def rows(self, columns: Columns) -> Floats:
        powers = [((columns[name] - centre) / half) ** power for name, power, centre, half in self.parts]
        return reduce(np.multiply, powers)[None]


@dataclass(frozen=True, eq=False)
class Categorical:
    """Levels. Its columns are an indicator for each, then the ``contrasts``, which have a row for each level."""

    expression: Expression
    levels: tuple[Hashable, ...]
    contrasts: Floats
    contrast_names: tuple[str, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*(f"{self.expression.text}[{show(level)}]" for level in self.levels), *self.contrast_names)

    def rows(self, columns: Columns) -> Floats:
        """Return a row for each of its columns."""
        return self.reader(columns)(slice(None))

    def reader(self, columns: Columns) -> Reader:
        """Return a function that gives `rows` for a slice of the settings, since all of them may be very large."""
        positions = self._positions(columns)
        return lambda block: self._coding.take(positions[block], axis=1)

    @cached_property
    def _coding(self) -> Floats:
        return np.vstack([np.eye(len(self.levels)), self.contrasts.T])

    @cached_property
    def _index(self) -> dict[Hashable, int]:
        return {level: position for position, level in enumerate(self.levels)}

    def _positions(self, columns: Columns) -> Indices:
        values = self.expression(columns)
        values = np.asarray(values.data if isinstance(values, Categories) else values)
        positions = np.fromiter(map(self._index.get, values.tolist(), repeat(-1)), np.intp, len(values))
        if (positions < 0).any():
            name = self.expression.factors[0] if len(self.expression.factors) == 1 else self.expression.text
            new = dict.fromkeys(columns.get(name, values)[positions < 0].tolist())
            raise InputError(
                f"No candidate has {name} = {listing(new)}, so the model says nothing there: the categories of "
                f"{self.expression.text} are {listing(self.levels, 12)}."
            )
        return positions

    @property
    def is_complete(self) -> bool:
        """Whether the contrasts and a constant span every difference between levels."""
        return self.contrasts.shape[1] == len(self.levels) - 1

    def balanced(self) -> Self:
        """Return it with orthogonal contrasts of mean 0 and mean square 1, under which no level is special."""
        count = len(self.levels)
        later = np.arange(1, count)
        helmert = np.where(np.arange(count)[:, None] < later, -1.0, np.eye(count)[:, 1:] * later)
        others = [show(self.levels[0]), *["earlier"] * count]
        names = (f"{self.expression.text}[{show(level)} vs {rest}]" for level, rest in zip(self.levels[1:], others))
        return replace(self, contrasts=helmert * np.sqrt(count / (later * (later + 1))), contrast_names=tuple(names))


Variable = Numeric | Categorical


def fitted(expression: Expression, columns: Columns, orders: Mapping[str, tuple[Hashable, ...]]) -> Variable:
    """Evaluate an expression for the first time, which fixes its levels. ``orders`` has those that were declared."""
    values = expression(columns)
    declared = orders.get(expression.factors[0]) if len(expression.factors) == 1 else None
    if isinstance(values, Categories):
        return _categorical(expression, values, declared)
    is_declared = expression.text in orders  # a pandas category, even of numbers
    if is_declared or (not isinstance(values, Mapping) and np.asarray(values).dtype.kind in "OUST"):
        return _categorical(expression, Categories(values), declared)
    return Numeric(expression, _numbers(expression, values, columns)[0])


def _numbers(expression: Expression, values: Any, columns: Columns) -> tuple[tuple[str, ...], Floats]:
    """Return the names of an expression's columns, and a row for each."""
    count = len(next(iter(columns.values())))
    if isinstance(values, Mapping):
        keys = [key for key in values if not str(key).startswith("__")]
        table = np.array([values[key] for key in keys])
    else:
        table = np.asarray(values).T
        named = getattr(getattr(values, "__formulaic_metadata__", None), "column_names", None)
        keys = list(named or range(len(table))) if table.ndim == 2 else []
    if table.dtype.kind not in "biuf" or table.ndim > 2 or table.shape[-1:] != (count,):
        raise InputError(
            f"The formula's {expression.text} must give a real number for each row, not {table.dtype} of shape "
            f"{table.T.shape}. For levels, write C({expression.text})."
        )
    names = tuple(f"{expression.text}[{key}]" for key in keys) or (expression.text,)
    return names, np.atleast_2d(table).astype(float, copy=False)


def _categorical(expression: Expression, given: Categories, declared: tuple[Hashable, ...] | None) -> Categorical:
    import pandas as pd
    from formulaic.transforms import encode_contrasts

    name = expression.text
    present = pd.unique(np.asarray(given.data)).tolist()
    if given.levels is not None:
        levels = list(given.levels)
    elif declared is not None and set(present) <= set(declared):
        levels = [level for level in declared if level in present]
    elif gaps := [level for level in present if pd.isna(level) or str(level).strip() in GAPS]:
        raise InputError(
            f"{name} is {gaps[0]!r} in some rows, which looks like a gap. Fill it in or drop those rows; if it is a "
            "level, rename it, or list the levels as in C(name, levels=['EU', 'NA'])."
        )
    elif len({isinstance(level, str) for level in present}) > 1:
        raise InputError(f"{name} mixes text and numbers ({listing(present, 12)}); use one kind.")
    else:
        levels = sorted(present)
    if len(levels) > MOST_TERMS:
        raise InputError(f"{name} has {len(levels):,} levels, but a model can have at most {MOST_TERMS:,} terms.")
    try:
        coding = encode_contrasts(pd.Series(levels), given.contrasts, levels=levels, reduced_rank=True, output="pandas")
    except Exception as error:
        raise InputError(f"The contrasts of {name} cannot be used: {error}") from error
    form = coding.__formulaic_metadata__.get_format()
    names = tuple(form.format(name=name, field=show(field)) for field in coding.columns)
    return Categorical(expression, tuple(levels), coding.to_numpy(float), names)
