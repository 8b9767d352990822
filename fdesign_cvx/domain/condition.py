"""The condition that cuts a region out of a box."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, reduce
from types import CodeType
from typing import Any

import numpy as np

from ..arrays import Floats, Mask
from ..errors import InputError, argument
from ..labels import listing
from .factor import Factor

FUNCTIONS = {name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log2", "log10", "sin", "cos", "pi")}
EQUAL_WITHIN = 1e-13  # relative; so that 0.1 + 0.2 <= 0.3, as its writer meant

Columns = Mapping[str, np.ndarray]


class Condition:
    """An expression in the factors, or a function of a DataFrame, that says which settings are allowed.

    In an expression, ``and``, ``or``, ``not``, ``in`` and chains such as ``0 < x < 1`` act on each row.
    """

    def __init__(self, where: str | Callable[[Any], Any], factors: Sequence[Factor]) -> None:
        if not (isinstance(where, str) or callable(where)):
            raise InputError(
                f"{argument('where')} must be one expression, such as 'x + y <= 1 and x > 0', or a function of a "
                "DataFrame."
            )
        self.where = where
        self.text = where.strip() if isinstance(where, str) else "a function"
        #: The factors that it may depend on.
        self.names = tuple(factor.name for factor in factors)
        if isinstance(where, str):
            self._parse()
            for node in ast.walk(self._tree):
                if isinstance(node, ast.Compare):
                    self._check_comparison(node, {factor.name: factor for factor in factors})

    def _parse(self) -> None:
        quoted = re.findall(r"`([^`]*)`", self.text)
        code = re.sub(r"`([^`]*)`", lambda name: f"_quoted_{quoted.index(name[1])}", self.text)
        try:
            self._tree = ast.parse(code, mode="eval").body
        except SyntaxError as error:
            advice = "Compare with ==, <= or >=, and put a name with spaces or signs in `backticks`"
            raise self._refusal(f"{error.msg}. {advice}") from None
        nodes = list(ast.walk(self._tree))
        if any(isinstance(node, ast.BitXor) for node in nodes):
            raise self._refusal("a power is ** and not ^")
        spelt = {f"_quoted_{position}": name for position, name in enumerate(quoted)}
        used = {node.id: spelt.get(node.id, node.id) for node in nodes if isinstance(node, ast.Name)}
        if unknown := [name for name in used.values() if name not in (*self.names, *FUNCTIONS, "np")]:
            raise self._refusal(
                f"{listing(unknown)} is no factor; the factors are {listing(self.names, 30)}. Put a level in quotes"
            )
        self._variables = {variable: name for variable, name in used.items() if name in self.names}
        if not self._variables:
            raise self._refusal(f"it names no factor; the factors are {listing(self.names, 30)}")
        self.names = tuple(name for name in self.names if name in self._variables.values())

    def _check_comparison(self, node: ast.Compare, factors: Mapping[str, Factor]) -> None:
        """Refuse what Python would take in silence, but not as it was meant."""
        sides = [node.left, *node.comparators]
        if len(sides) > 2 and any(isinstance(getattr(side, "op", None), ast.BitAnd | ast.BitOr) for side in sides):
            raise self._refusal("& and | act before a comparison does. Write `and` or `or`")
        for left, sign, right in zip(sides, node.ops, node.comparators, strict=False):
            if isinstance(sign, ast.Eq | ast.NotEq | ast.In | ast.NotIn):
                for side, other in (left, right), (right, left):
                    if isinstance(side, ast.Name) and side.id in self._variables:
                        self._check_levels(factors[self._variables[side.id]], other)

    def _check_levels(self, factor: Factor, node: ast.expr) -> None:
        """A misspelt level matches no run, so what it was to forbid would be planned."""
        for item in getattr(node, "elts", [node]):
            if not (isinstance(item, ast.Constant) and factor.levels):
                continue
            if not any(_compare(level, ast.Eq(), item.value) for level in factor.levels):
                raise self._refusal(f"{item.value!r} is none of the levels of {factor}")

    def holds(self, columns: Columns) -> Mask:
        """Say for each row whether it is allowed."""
        count = len(next(iter(columns.values())))
        try:
            with np.errstate(all="ignore"):
                if isinstance(self.where, str):
                    allowed = np.asarray(_value(self._tree, self._scope(columns)))
                else:
                    import pandas as pd

                    allowed = np.asarray(self.where(pd.DataFrame(columns)))
        except Exception as error:
            raise self._refusal(f"it raised {type(error).__name__}: {error}") from error
        if allowed.dtype != bool or allowed.shape != (count,):
            raise self._refusal("it must give True or False for each row, as x + y <= 1 does")
        return allowed

    def margins(self, columns: Columns) -> Floats | None:
        """Return a column for each inequality, which is >= 0 where it holds; None unless ``and`` alone joins them."""
        if not isinstance(self.where, str) or (sides := _inequalities(self._tree)) is None:
            return None
        scope = self._scope(columns)
        count = len(next(iter(columns.values())))
        with np.errstate(all="ignore"):
            margins = [_value(greater, scope) - _value(lesser, scope) for lesser, greater in sides]
        return np.column_stack([np.broadcast_to(margin, count) for margin in margins])

    def _scope(self, columns: Columns) -> dict[str, Any]:
        return {"np": np, **FUNCTIONS, **{variable: columns[name] for variable, name in self._variables.items()}}

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"The condition in {argument('where')} ({self.text}) cannot be used: {reason}.")


def _value(node: ast.expr, scope: dict[str, Any]) -> Any:
    """Evaluate an expression, with logic and comparisons taken row by row."""
    match node:
        case ast.BoolOp(op=ast.And(), values=parts):
            return reduce(np.bitwise_and, (_value(part, scope) for part in parts))
        case ast.BoolOp(values=parts):
            return reduce(np.bitwise_or, (_value(part, scope) for part in parts))
        case ast.BinOp(op=ast.BitAnd()):
            return _value(node.left, scope) & _value(node.right, scope)
        case ast.BinOp(op=ast.BitOr()):
            return _value(node.left, scope) | _value(node.right, scope)
        case ast.UnaryOp(op=ast.Not() | ast.Invert()):
            return ~_value(node.operand, scope)
        case ast.Compare():
            sides = [_value(side, scope) for side in (node.left, *node.comparators)]
            return reduce(np.bitwise_and, map(_compare, sides, node.ops, sides[1:]))
    return eval(_compiled(node), scope)


@lru_cache(maxsize=256)
def _compiled(node: ast.expr) -> CodeType:
    return compile(ast.Expression(node), "<where>", "eval")


def _compare(left: Any, operator: ast.cmpop, right: Any) -> Any:
    if isinstance(operator, ast.In | ast.NotIn):
        return np.isin(left, list(right), invert=isinstance(operator, ast.NotIn))
    if all(np.asarray(side).dtype.kind in "iuf" for side in (left, right)):
        equal = np.abs(left - right) < EQUAL_WITHIN * np.maximum(np.abs(left), np.abs(right))
        equal |= left == right
    else:
        equal = left == right
    match operator:
        case ast.Eq():
            return equal
        case ast.NotEq():
            return ~equal
        case ast.LtE():
            return (left < right) | equal
        case ast.GtE():
            return (left > right) | equal
        case ast.Lt():
            return (left < right) & ~equal
        case ast.Gt():
            return (left > right) & ~equal
    raise ValueError("compare with ==, not with `is`")


def _inequalities(node: ast.expr) -> list[tuple[ast.expr, ast.expr]] | None:
    """Return the lesser and the greater side of each inequality of a conjunction."""
    match node:
        case ast.BoolOp(op=ast.And()):
            parts = [_inequalities(part) for part in node.values]
        case ast.BinOp(op=ast.BitAnd()):
            parts = [_inequalities(node.left), _inequalities(node.right)]
        case ast.Compare() if all(isinstance(sign, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for sign in node.ops):
            chain = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
            return [(a, b) if isinstance(sign, ast.Lt | ast.LtE) else (b, a) for a, sign, b in chain]
        case _:
            return None
    return None if None in parts else [sides for part in parts for sides in part or ()]
