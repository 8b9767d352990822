"""Features from a Wilkinson formula."""

import re
import warnings
from typing import Any

import numpy as np

from ...errors import InputError
from ...labels import is_frame, listing


def formula_features(formula: str, candidates: Any, targets: Any) -> tuple[Any, Any]:
    """Return the model matrices of the candidates and of the targets, if any, as DataFrames."""
    import formulaic

    if not (isinstance(formula, str) and is_frame(candidates) and (targets is None or is_frame(targets))):
        raise InputError("from_formula takes a formula as text, and DataFrames with a column for each factor.")
    if power := _lone_power(formula):
        name, exponent = power.groups()
        raise InputError(f"In a formula, {power[0]} means just {name}; for the power, write I({name}**{exponent}).")
    mismatch = formulaic.errors.DataMismatchWarning  # it would go on to treat a new level as the first one
    try:
        terms = formulaic.Formula(formula)
        terms = getattr(terms, "rhs", terms)  # a response, if one is named, plays no part in a design
        needed = terms.required_variables - {"np"}
        with np.errstate(all="ignore"), warnings.catch_warnings(action="error", category=mismatch):
            settings = _prepared("candidates", candidates, needed)
            features = terms.get_model_matrix(settings, context={"np": np}, na_action="raise")
            if targets is None:
                return features, None
            settings = _prepared("targets", targets, needed)
            _check_levels(features.model_spec, settings)
            return features, features.model_spec.get_model_matrix(settings, context={"np": np})
    except InputError:
        raise
    except (formulaic.errors.FormulaicError, mismatch, ValueError, TypeError, SyntaxError, AttributeError) as error:
        reason = "inside I(...), a power is ** and not ^." if "xor" in str(error) else str(error).splitlines()[0]
        raise InputError(f"The formula {formula!r} cannot be used: {reason}") from error


def _lone_power(formula: str) -> re.Match[str] | None:
    """Find a power of one name outside Python code. Wilkinson's powers cross terms, so it would silently vanish."""
    for power in re.finditer(r"((?<![\w.])[^\W\d][\w.]*|`[^`]*`)\s*(?:\*\*|\^)\s*(\d+)", formula):
        in_code: list[bool] = []
        for bracket in re.findall(r"\w?\(|[{)}]", formula[: power.start()]):
            in_code = in_code[:-1] if bracket in ")}" else [*in_code, bracket != "("]
        if not any(in_code):
            return power
    return None


def _prepared(name: str, frame: Any, needed: set[str]) -> Any:
    """Check the columns that the formula uses. Numbers become doubles, which cannot wrap around; unused levels go."""
    if unknown := sorted(needed - set(frame.columns)):
        raise InputError(
            f"The formula uses {listing(unknown)}, but the columns of {name} are {listing(frame.columns, 20)}."
        )
    for column in sorted(needed):
        if (missing := frame[column].isna()).any():
            raise InputError(f"{name} has no {column} in row {missing.idxmax()!r}; fill it in or drop the row.")
    frame = frame.infer_objects()
    for column, values in frame.items():  # all of them, since formulaic does not count the x of poly(x, 2) as needed
        if values.dtype.kind in "iuf":
            frame[column] = values.astype(float)
        elif values.dtype == "category":
            frame[column] = values.cat.remove_unused_categories()
    return frame


def _check_levels(specification: Any, targets: Any) -> None:
    for factor, (_, state) in specification.encoder_state.items():
        column = re.sub(r"^C\((\w+)[,)].*", r"\1", factor)
        if column in targets and "categories" in state and (new := set(targets[column]) - set(state["categories"])):
            raise InputError(f"No candidate has {column} = {listing(sorted(new))}, so it cannot be a target.")
