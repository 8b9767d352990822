"""From a formula's text to its terms. Whatever Wilkinson's grammar would silently lose is refused."""

import re
from collections.abc import Iterator, Mapping, Sequence
from keyword import iskeyword, kwlist
from typing import Any

import numpy as np

from ....errors import InputError, argument
from ....labels import listing

MOST_TERMS = 5000
MOST_PRODUCTS = 2_000_000  # that the parser forms for a power, before it drops the repeats
KEYWORD = "|".join(kwlist)
NAMED = ("linear", "interactions", "quadratic")


def spelt_out(formula: str, columns: Mapping[str, np.ndarray], mixture: Sequence[str]) -> str:
    """Return the formula that a name stands for, in every factor that varies; any other formula as it is."""
    if (name := formula.strip().lower()) not in NAMED or formula.strip() in columns:
        return formula
    distinct = {factor: len(set(values.tolist())) for factor, values in columns.items()}
    varying = [factor for factor in columns if distinct[factor] > 1]
    if unquotable := [factor for factor in varying if "`" in factor]:
        raise InputError(f"A formula cannot name the column {unquotable[0]!r}, which holds a backtick. Rename it.")
    linear = " + ".join(map(quoted, varying)) or "1"
    if name == "linear":
        return linear
    numbers = [factor for factor in varying if columns[factor].dtype.kind in "iuf" and factor not in mixture]
    curved = [factor for factor in numbers if name == "quadratic" and distinct[factor] > 2]
    if name == "quadratic" and numbers and not (curved or mixture):
        raise InputError(
            f"A quadratic needs three settings of a factor, but there are only two of {listing(numbers)}. Give a range "
            f"(in Python a tuple, not a list) or a third level; or ask for the {argument('formula')} interactions."
        )
    crossed = f"({linear})**2" if len(varying) > 1 else linear
    return " + ".join([crossed, *(f"I({quoted(factor)}**2)" for factor in curved)])


def quoted(name: str) -> str:
    """Return a column's name as a formula must spell it."""
    return name if name.isidentifier() and not iskeyword(name) else f"`{name}`"


def parse(formula: str, names: Sequence[str]) -> list[Any]:
    """Return formulaic's terms, lowest order first. A response, if one is named, plays no part in a design."""
    from formulaic import Formula
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    parser = DefaultFormulaParser(feature_flags=DefaultFormulaParser.FeatureFlags.TWOSIDED)
    # formulaic strips the backticks from a name such as `lambda`, and then fails on it. With a space, it is no keyword.
    padded = re.sub(f"`({KEYWORD})`", r"`\1 `", formula)
    available = [name + " " * iskeyword(name) for name in names]
    context = {"__formulaic_variables_available__": available, "__formulaic_variables_used_lhs__": []}
    try:
        for node in _operations(parser.get_ast(padded, context=context)):
            if node.operator.symbol in _CHECKS and len(node.args) == 2:
                sides = (_terms_of(side, context) for side in node.args)
                _CHECKS[node.operator.symbol](*sides)
        parsed = Formula(padded, _parser=parser, _context=context)
    except InputError:
        raise
    except (FormulaicError, SyntaxError, ValueError, TypeError) as error:
        reason = str(error).splitlines()[0]
        advice = backticks_advice(names) or names_advice(formula)
        raise InputError(f"The formula {formula!r} cannot be used: {reason}{advice}") from error
    terms = list(getattr(parsed, "rhs", parsed))
    for factor in (factor for term in terms for factor in term.factors):
        factor.expr = re.sub(f"(^|`)({KEYWORD}) (`|$)", r"\1\2\3", factor.expr)
    return terms


def backticks_advice(names: Sequence[str]) -> str:
    """Say how to write a name that is not a plain word, if there is one."""
    odd = [quoted(name) for name in names if quoted(name) != name]
    return f" Put a name with spaces or signs in backticks, as in {odd[0]}." if odd else ""


def names_advice(text: str) -> str:
    """List the models that have a name, if some text may have been meant as one."""
    return f" The models with a name are {listing(NAMED)}." * text.replace(" ", "").isalpha()


def _operations(root: Any) -> Iterator[Any]:
    """Yield the operators of a syntax tree, each after those inside it. A long sum is too deep for recursion."""
    nodes = [root]
    for node in nodes:
        nodes.extend(getattr(node, "args", ()))
    return (node for node in reversed(nodes) if hasattr(node, "operator"))


def _terms_of(node: Any, context: dict[str, Any]) -> list[Any]:
    return list(node.to_terms(context=context))


def _variables(terms: list[Any]) -> list[str]:
    """Return what the terms are made of, numbers aside."""
    factors = (factor for term in terms for factor in term.factors if factor.eval_method.value != "literal")
    return list(dict.fromkeys(quoted(f.expr) if f.eval_method.value == "lookup" else f.expr for f in factors))


def _check_product(left: list[Any], right: list[Any]) -> None:
    if shared := [name for name in _variables(left) if name in _variables(right)]:
        name = shared[0]
        raise InputError(
            f"In a formula, {name} times itself means just {name}; for the square, write I({name}**2). For the "
            "interactions of pairs, write (a + b + c)**2."
        )
    if len(left) * len(right) > MOST_TERMS:
        raise InputError(f"The formula has more than {MOST_TERMS:,} terms, which is the limit. Cross fewer factors.")


def _check_power(base: list[Any], exponent: list[Any]) -> None:
    power = str(exponent[0])
    if len([term for term in base if term.degree]) == 1:
        name = " * ".join(_variables(base))
        inside = f"({name})" if " * " in name else name
        raise InputError(
            f"In a formula, a power crosses terms, so that this one means just {name}; for arithmetic, write "
            f"I({inside}**{power}), with all of it inside I(...)."
        )
    if power.isdigit() and int(power) * np.log(max(len(base), 1)) > np.log(MOST_PRODUCTS):
        raise InputError(f"{len(base)} terms to the power {power} are too many to expand. Cross fewer, or use a * b.")


def _check_removal(left: list[Any], right: list[Any]) -> None:
    if right and not any(term in left or str(term) == "1" for term in right):
        raise InputError(
            f"In a formula, minus removes a term, but there is no term {right[0]} before it. For arithmetic, write "
            f"it inside I(...), as in I((x - {right[0]})**2)."
        )


def _check_nesting(parents: list[Any], nested: list[Any]) -> None:
    if not (_variables(parents) and _variables(nested)):
        raise InputError("In a formula, / nests one factor in another. To divide, write I(1 / x) or I(x / 2).")


_CHECKS = {
    "*": _check_product,
    ":": _check_product,
    "**": _check_power,
    "^": _check_power,
    "-": _check_removal,
    "/": _check_nesting,
}
