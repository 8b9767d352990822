"""Arithmetic that is typed on the command line: a model, or a quantity of interest."""

import ast
import re
from collections.abc import Mapping
from keyword import iskeyword
from typing import Any

import numpy as np

from ...errors import InputError
from ...labels import listing

FUNCTIONS = {
    **{name: getattr(np, name) for name in ("exp", "expm1", "log", "log1p", "log2", "log10", "sqrt", "abs", "sign")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh", "where")},
    "ln": np.log,
    "min": np.minimum,
    "max": np.maximum,
    "minimum": np.minimum,
    "maximum": np.maximum,
}
CONSTANTS = {"pi": np.pi}
ARITHMETIC = (ast.BinOp, ast.UnaryOp, ast.operator, ast.UAdd, ast.USub, ast.cmpop, ast.Name, ast.Load)


class Expression:
    """Numbers, names, operators and the usual functions. Both ``**`` and ``^`` are powers.

    Attributes
    ----------
    text
    names
        The variables, in the order in which they are first used.

    Examples
    --------
    >>> decay = Expression("top * exp(-rate * t) * 2^2", "--model")
    >>> decay.names, float(decay({"top": 3, "rate": 1, "t": 0}))
    (('top', 'rate', 't'), 12.0)
    """

    def __init__(self, text: str, option: str) -> None:
        self.text = " ".join(text.split())
        self._option = option
        if reserved := list(filter(iskeyword, re.findall(r"\w+", text))):
            raise self._refusal(f"Python keeps the word {reserved[0]} for itself. Choose another name, or use where()")
        try:
            tree = ast.parse(re.sub(r"\bnp\.", "", self.text).replace("^", "**"), mode="eval")
        except (SyntaxError, ValueError):
            raise self._refusal("it is not arithmetic. Write every product with *, and check the brackets") from None
        self.text = ast.unparse(tree)  # one spelling, by which `verify` knows it again
        nodes = list(ast.walk(tree.body))
        for node in nodes:
            self._check(node)
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        variables = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
        names = dict.fromkeys(node.id for node in sorted(variables, key=lambda node: node.col_offset))
        self.names = tuple(name for name in names if name not in CONSTANTS)
        self._code = compile(tree, option, "eval")

    def __call__(self, values: Mapping[str, Any]) -> Any:
        return eval(self._code, {"__builtins__": {}, **FUNCTIONS, **CONSTANTS, **values})

    def _check(self, node: ast.AST) -> None:
        match node:
            case ast.Constant(value=int() | float() as number):
                node.value = float(number)  # or NumPy would refuse a negative power of it
            case ast.Call(func=ast.Name(id=name), args=arguments):
                if name not in FUNCTIONS:
                    raise self._refusal(f"{name} is no function; the functions are {listing(FUNCTIONS, 30)}")
                # NumPy would take one argument more as the place for its result.
                if len(arguments) != (count := getattr(FUNCTIONS[name], "nin", 3)):
                    raise self._refusal(f"{name} takes {count} argument{'s' * (count > 1)}")
            case ast.Compare(ops=[_]):
                pass
            case _ if not isinstance(node, ARITHMETIC):
                raise self._refusal(
                    f"{ast.unparse(node) or 'it'} is not arithmetic. For a choice, use where(x < 1, a, b)"
                )

    def _refusal(self, reason: str) -> InputError:
        return InputError(f'{self._option} "{self.text}" cannot be used: {reason}.')


class TypedModel:
    """An expression as a model, called with the points and the parameters. The ``variables`` are what a run sets."""

    def __init__(self, expression: Expression, variables: tuple[str, ...]) -> None:
        self.expression = expression
        self.variables = variables
        self.__name__ = expression.text

    def __call__(self, points: Any, /, **parameters: Any) -> Any:
        is_vector = np.ndim(points) == 1
        settings = {name: points if is_vector else points[name].to_numpy() for name in self.variables}
        return self.expression(settings | parameters) + np.zeros(len(points))  # a flat rival has a value at each point
