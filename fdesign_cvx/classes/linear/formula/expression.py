"""The Python code between a formula's operators, such as ``x``, ``log(x)`` or ``poly(x, 2)``."""

import ast
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ....errors import InputError
from ....labels import listing
from .parsing import backticks_advice, names_advice

Columns = Mapping[str, np.ndarray]


class Categories(NamedTuple):
    """What ``C(...)`` returns: values to be taken as levels."""

    data: Any
    contrasts: Any = None
    levels: Sequence[Any] | None = None


class Leading(NamedTuple):
    """The highest term of a product of shifted factors: ``coefficient * prod(factor**power)``."""

    powers: Counter[str]
    coefficient: float = 1.0
    is_whole: bool = True  #: False if there are lower terms too.


class Expression:
    """Code that is compiled once. A transform such as ``center`` keeps what it learnt from its first call.

    A name that is called is a function, and any other is a column, so that columns may be named ``C`` or ``I``.
    """

    def __init__(self, text: str, names: Sequence[str], *, is_name: bool) -> None:
        self.text = text
        self._names = names
        self._scope = _functions()
        self._states: dict[int, dict[str, Any]] = {}
        self._quoted = [text] if is_name else re.findall(r"`([^`]*)`", text)
        code = re.sub(r"`([^`]*)`", lambda name: f"_quoted_{self._quoted.index(name[1])}", text)
        #: The columns that it uses.
        self.factors: list[str] = []
        self._wants_series = False
        tree = ast.parse("_quoted_0" if is_name else code.strip(), mode="eval").body
        self._bound = {name for node in ast.walk(tree) if (name := _binds(node))}
        self._tree = self._resolved(tree)
        self._compile()

    def _compile(self) -> None:
        self._code = compile(ast.fix_missing_locations(ast.Expression(self._tree)), "<formula>", "eval")
        for number, state in self._states.items():
            self._scope[f"_state_{number}"] = state

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_code", "_scope")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _scope=_functions())
        self._compile()

    def __call__(self, columns: Columns) -> Any:
        values: list[Any] = [columns[name] for name in self.factors]
        if self._wants_series:
            import pandas as pd

            values = [pd.Series(column) for column in values]
        try:
            with np.errstate(all="ignore"):
                return eval(self._code, self._scope | {f"_column_{k}": column for k, column in enumerate(values)})
        except Exception as error:
            raise InputError(f"The formula's {self.text} cannot be used: {type(error).__name__}: {error}") from error

    def _resolved(self, node: Any) -> Any:
        """Give columns safe names, and each transform that learns a place for its state."""
        match node:
            case ast.Call(func=ast.Name("Q"), args=[ast.Constant(str(name))]):
                return self._column(name)
            case ast.Call(func=ast.Name(name)):
                if name not in self._scope:
                    advice = backticks_advice(self._names) or " NumPy's are written as in np.sinh(x)."
                    raise InputError(f"The formula calls {name}, which is no function that it knows.{advice}")
                node.args = [self._resolved(value) for value in node.args]
                node.keywords = [self._resolved(value) for value in node.keywords]
                if getattr(self._scope[name], "__is_stateful_transform__", False):
                    node.keywords.append(ast.keyword("_state", ast.Name(f"_state_{len(self._states)}", ast.Load())))
                    self._states[len(self._states)] = {}
                return node
            case ast.Name(name) if name in self._bound:
                return node
            case ast.Name(name) if name.startswith("_quoted_"):
                return self._column(self._quoted[int(name.removeprefix("_quoted_"))])
            case ast.Name(name) if name in self._names or name not in self._scope:
                return self._column(name)
            case ast.Attribute() if ast.unparse(node) in self._names:
                return self._column(ast.unparse(node))
            case ast.Attribute() if ast.unparse(node).split(".")[0] not in ("np", "contr"):
                self._wants_series = True
            case ast.BitXor():
                raise InputError(f"The formula's {self.text} cannot be used: inside I(...), a power is ** and not ^.")
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                setattr(node, field, [self._resolved(item) for item in value])
            elif isinstance(value, ast.AST):
                setattr(node, field, self._resolved(value))
        return node

    def _column(self, name: str) -> ast.Name:
        if name not in self._names:
            raise InputError(
                f"The formula uses {name}, but the factors are {listing(self._names, 20)}."
                + (backticks_advice(self._names) or names_advice(self.text))
            )
        if name not in self.factors:
            self.factors.append(name)
        return ast.Name(f"_column_{self.factors.index(name)}", ast.Load())

    def leading(self) -> Leading | None:
        """Return the highest term, if this is a product such as ``x``, ``I(x * z**2)`` or ``I((x - 3)**2)``."""
        return self._leading(self._tree)

    def _leading(self, node: ast.expr) -> Leading | None:
        match node:
            case ast.Name(name) if name.startswith("_column_"):
                return Leading(Counter([self.factors[int(name.removeprefix("_column_"))]]))
            case ast.Constant(int(value) | float(value)) if value:
                return Leading(Counter(), value)
            case ast.Call(func=ast.Name("I" | "center" as name), args=[inner]) if found := self._leading(inner):
                return found._replace(is_whole=found.is_whole and name == "I")
            case ast.BinOp(base, ast.Pow(), ast.Constant(int(power))) if power and (found := self._leading(base)):
                powers = Counter({name: count * power for name, count in found.powers.items()})
                return Leading(powers, found.coefficient**power, found.is_whole)
            case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant()) if (
                found := self._leading(left)
            ) and found.powers:
                return found._replace(is_whole=False)
            case ast.BinOp(left, ast.Div(), ast.Constant(int(by) | float(by))) if by and (found := self._leading(left)):
                return found._replace(coefficient=found.coefficient / by)
            case ast.BinOp(left, ast.Mult(), right) if (one := self._leading(left)) and (other := self._leading(right)):
                coefficient = one.coefficient * other.coefficient
                return Leading(one.powers + other.powers, coefficient, one.is_whole and other.is_whole)
        return None


def _binds(node: ast.AST) -> str | None:
    """Return the name that a lambda or a comprehension brings in."""
    match node:
        case ast.arg(name) | ast.Name(name, ast.Store()):
            return name
    return None


def _functions() -> dict[str, Any]:
    from formulaic.transforms import TRANSFORMS

    plain = {name: getattr(np, name) for name in ("abs", "sqrt", "sin", "cos", "tan", "tanh", "pi")}
    builtin = {function.__name__: function for function in (float, int, str, bool, list, range, len, min, max, pow)}
    offered = {name: function for name, function in TRANSFORMS.items() if name not in ("hashed", "lag")}
    # formulaic's own exp10 is x**10.
    return offered | plain | builtin | {"C": Categories, "exp10": partial(np.power, 10.0), "round": np.round}
