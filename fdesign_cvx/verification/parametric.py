"""Rebuilding a model's differences from their parameter values, by one plain call of the model for each member."""

from collections.abc import Sequence

import numpy as np

from ..classes.model import call_model
from ..classes.parametric import ParametricClass
from ..classes.parametric.family import Family
from .case import Case, Recomputed, recompute
from .finite import from_rows


@recompute.register
def _parametric(functions: ParametricClass, case: Case) -> Recomputed:
    rows, rounding = differences(functions.families, case.witnesses)
    return from_rows(case, None if rows is None else (rows, rows), 0.0, rounding)


def differences(families: Sequence[Family], witnesses: np.ndarray) -> tuple[np.ndarray | None, float]:
    """Return the differences, or None if some witness is no member; and the share of them that may be rounding."""
    if witnesses.shape[1] % 2:
        return None, 0.0
    curves = []
    for number, *values in witnesses.reshape(2 * len(witnesses), -1).tolist():
        if number not in range(len(families)):
            return None, 0.0
        family = families[int(number)]
        parameters = dict(zip(family.ranges, values))
        if not all(low <= parameters.get(name, np.nan) <= high for name, (low, high) in family.ranges.items()):
            return None, 0.0
        curves.append(call_model(family.model, family.domain, parameters | family.fixed))
    first, second = np.array(curves[::2]), np.array(curves[1::2])
    peaks, sizes = np.abs(first - second).max(axis=1), np.abs(first).max(axis=1)
    return first - second, min(1e-5, 1e-14 * (sizes[peaks > 0] / peaks[peaks > 0]).max(initial=0))
