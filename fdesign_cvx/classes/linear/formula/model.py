"""A formula's columns, as functions of the settings."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, Self

import numpy as np

from ....arrays import Floats, Indices, blocks, spread_sample
from ....errors import InputError
from ....labels import show
from .coding import Ranges, coded, pseudo_components
from .expression import Columns, Expression
from .parsing import MOST_TERMS, parse, spelt_out
from .terms import Block, Effect, blocks_of, implied
from .variables import Categorical, Variable, fitted

MOST_CELLS = 250_000_000  # 2 GB of features
CELLS_AT_ONCE = 1 << 17
PROBED_ROWS = 8


@dataclass(frozen=True, eq=False)
class FormulaModel:
    """Each column is a product of columns of *variables*, whose levels and transforms were fixed by `fit`.

    Attributes
    ----------
    formula
        Its text, with a named model spelt out.
    ranges
        The least and the greatest value of each factor that is a number.
    shares
        A mixture's components, if their sum stands in for a term that has no column, such as the intercept.
    coded_factors
        Those that run from -1 to 1 in these columns; but `shares` become pseudo-components, from 0 to at most 1.
    log_det_shift
        What to add to ``log det M`` to have it in natural units.
    """

    formula: str
    variables: Mapping[str, Variable]
    blocks: Sequence[Block]
    effects: Collection[Effect]
    ranges: Ranges
    shares: Sequence[str] = ()
    coded_factors: Sequence[str] = ()
    log_det_shift: float = 0.0

    @classmethod
    def fit(
        cls, formula: str, columns: Columns, orders: Mapping[str, tuple[Hashable, ...]], mixture: Sequence[str] = ()
    ) -> Self:
        """Read a formula over some settings. ``orders`` has the levels of those factors that declare them."""
        formula = spelt_out(formula, columns, mixture)
        variables: dict[str, Variable] = {}
        terms = {}
        for term in parse(formula, list(columns)):
            parts = [part for part in term.factors if part.eval_method.value != "literal"]
            for part in parts:
                if part.expr not in variables:
                    expression = Expression(part.expr, list(columns), is_name=part.eval_method.value == "lookup")
                    variables[part.expr] = fitted(expression, _prepared(columns, expression.factors), orders)
            scale = prod(float(part.expr) for part in term.factors if part not in parts)
            terms[tuple(part.expr for part in parts)] = scale
        categorical = {name for name, variable in variables.items() if isinstance(variable, Categorical)}
        used = {factor for variable in variables.values() for factor in variable.expression.factors}
        ranges = {
            name: (float(values.min()), float(values.max()))
            for name, values in columns.items()
            if name in used and values.dtype.kind in "iuf"
        }
        term_blocks, effects = blocks_of(terms, categorical, mixture)
        model = cls(formula, variables, term_blocks, effects, ranges, mixture if implied(effects, mixture) else ())
        if not 0 < model.width <= MOST_TERMS:
            raise InputError(
                f"The formula {formula!r:.200} has {model.width:,} terms; a model can have from 1 to {MOST_TERMS:,}."
                + " Cross fewer factors, or use fewer levels." * bool(model.width)
            )
        return model

    @cached_property
    def width(self) -> int:
        """How many columns there are."""
        return sum(map(self._width, self.blocks))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """What each column is called."""
        names = [name for variable in self.variables.values() for name in variable.names]
        return tuple(":".join(names[row] for row in rows) or "Intercept" for rows, _ in self._products)

    @cached_property
    def factors(self) -> tuple[str, ...]:
        """The factors that some column depends on."""
        return tuple(dict.fromkeys(name for found in self.variables.values() for name in found.expression.factors))

    @cached_property
    def column_factors(self) -> tuple[frozenset[str], ...]:
        """The factors that each column depends on."""
        return tuple(
            frozenset(factor for name in block.variables for factor in self.variables[name].expression.factors)
            for _, block in self._products
        )

    def __call__(self, columns: Columns) -> Floats:
        """Return the model matrix at some settings: a DataFrame, or a mapping from each factor to its values."""
        table = self.part(columns, self.variables)
        if (self.scales != 1).any():
            table *= self.scales
        if not (finite := np.isfinite(table)).all():
            row, column = np.argwhere(~finite)[0]
            where = ", ".join(f"{name}={show(np.asarray(columns[name]).item(row))}" for name in self.factors)
            raise InputError(
                f"The formula's {self.names[column]} is {table[row, column]} at {where}; it must be finite at every "
                "setting. Change the term, or leave out such settings."
            )
        return table

    def part(self, columns: Columns, variables: Collection[str]) -> Floats:
        """Return what some of the variables contribute to each column, with the others taken as 1."""
        factors = [factor for name in variables for factor in self.variables[name].expression.factors]
        columns = _prepared(columns, factors)
        count = len(next(iter(columns.values())))
        if count * self.width > MOST_CELLS:
            raise InputError(
                f"{count:,} candidates and {self.width:,} terms make a table of {count * self.width * 8e-9:,.1f} GB; "
                f"the limit is {MOST_CELLS:,} cells. Give the factors as a Region, which needs no list."
            )
        readers = {name: self.variables[name].reader(columns) for name in variables}
        table = np.empty((count, self.width))
        with np.errstate(all="ignore"):
            for block in blocks(count, self._table.size, CELLS_AT_ONCE):
                rows = np.ones((self._height + 1, block.stop - block.start))
                for name, read in readers.items():
                    rows[self._rows[name].start : self._rows[name].stop] = read(block)
                table[block] = rows[self._table].prod(axis=0).T
        return table

    @cached_property
    def scales(self) -> Floats:
        """The number by which the formula multiplies each column, as in ``2:x``."""
        return np.array([block.scale for _, block in self._products], dtype=float)

    def coded(self) -> Self:
        """Return the model in coded units, with the same span. Call it on one that is in natural units."""
        variables, log_scales, factors = coded(
            self.variables, self.effects, pseudo_components(self.ranges, self.shares)
        )
        shift = sum(
            log_scales.get(name, 0.0)
            for _, block in self._products
            for name in block.variables
            if name in block.contrasted or not isinstance(variables[name], Categorical)
        )
        # Shifting the shares also rescales their sum, and so each column that this sum stands in for.
        unwritten = sum(self._width(Block(tuple(each), each)) for each in implied(self.effects, self.shares))
        shift -= unwritten * np.log(1 - sum(self.ranges[name][0] for name in self.shares if name in factors))
        return replace(self, variables=variables, coded_factors=factors, log_det_shift=2 * float(shift))

    def require_pointwise(self, columns: Columns) -> None:
        """Raise if a variable's value at one setting depends on the others, so that it has none at a new one."""
        columns = _prepared(columns, self.factors)
        count = len(next(iter(columns.values())))
        for name, variable in self.variables.items():
            if variable.expression.leading() is None:
                rows = variable.rows(columns)
                for row in spread_sample(count, PROBED_ROWS):
                    alone = variable.rows({factor: values[[row, row]] for factor, values in columns.items()})
                    if not np.allclose(alone[:, 0], rows[:, row], rtol=0, atol=1e-9 * np.abs(rows).max()):
                        raise InputError(
                            f"The formula's {name} depends on all the rows together, so it means something else at "
                            "other settings. Write the number itself, or use center(x) or scale(x), which remember it."
                        )

    def _width(self, block: Block) -> int:
        return prod(map(len, self._choices(block)))

    def _choices(self, block: Block) -> list[range]:
        """Return the rows that each of a block's variables offers, among those of all the variables."""
        choices = []
        for name in block.variables:
            variable = self.variables[name]
            rows = self._rows[name]
            if isinstance(variable, Categorical):
                rows = rows[len(variable.levels) :] if name in block.contrasted else rows[: len(variable.levels)]
            choices.append(rows)
        return choices

    @cached_property
    def _rows(self) -> dict[str, range]:
        ends = np.cumsum([0, *(len(variable.names) for variable in self.variables.values())]).tolist()
        return {name: range(start, end) for name, start, end in zip(self.variables, ends, ends[1:])}

    @cached_property
    def _height(self) -> int:
        return sum(map(len, self._rows.values()))

    @cached_property
    def _products(self) -> list[tuple[tuple[int, ...], Block]]:
        """For each column, the rows to multiply. As in R, a block's first variable changes fastest."""
        return [(rows[::-1], block) for block in self.blocks for rows in product(*self._choices(block)[::-1])]

    @cached_property
    def _table(self) -> Indices:
        """`_products` as an array, filled up with the last row, which holds ones."""
        depth = max(len(rows) for rows, _ in self._products)
        return np.array([(*rows, *[-1] * (depth - len(rows))) for rows, _ in self._products], dtype=np.intp).T


def _prepared(columns: Any, factors: Sequence[str]) -> dict[str, np.ndarray]:
    """Return the columns that are needed, and at least one. Numbers become doubles, which cannot wrap around."""
    if missing := [name for name in factors if name not in columns]:
        raise InputError(f"The formula uses {missing[0]}, but the settings have only {', '.join(map(str, columns))}.")
    arrays = {name: np.asarray(columns[name]) for name in factors or list(columns)[:1]}
    return {
        name: values.astype(float, copy=False) if values.dtype.kind in "iuf" else values
        for name, values in arrays.items()
    }
