"""Rebuilding a model's differences from their parameter values, by one plain call of the model for each member."""

from collections.abc import Sequence

import numpy as np

from ..classes.parametric.family import Family
from ..classes.points import call_model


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
        curves.append(call_model(family.model, family.points, parameters | family.fixed))
    first, second = np.array(curves[::2]), np.array(curves[1::2])
    peaks, sizes = np.abs(first - second).max(axis=1), np.abs(first).max(axis=1)
    return first - second, min(1e-5, 1e-14 * (sizes[peaks > 0] / peaks[peaks > 0]).max(initial=0))
