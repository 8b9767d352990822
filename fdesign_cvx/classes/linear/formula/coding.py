"""Coded units: ranges as -1 to 1 and balanced contrasts, wherever that leaves the model's span as it is."""

from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from .expression import Leading
from .terms import Effect
from .variables import Categorical, Coded, Variable

Ranges = Mapping[str, tuple[float, float]]


def coded(
    variables: Mapping[str, Variable], effects: Collection[Effect], ranges: Ranges
) -> tuple[dict[str, Variable], dict[str, float], list[str]]:
    """Code the variables.

    Also return, for each, the mean over its columns of the log of how much larger they are in natural units; and the
    factors that were coded.
    """
    products = _codable(variables, effects, ranges)
    result = dict(variables)
    log_scales = {}
    for name, variable in variables.items():
        if isinstance(variable, Categorical):
            if variable.is_complete and variable.contrasts.size:
                result[name] = balanced = variable.balanced()
                change = balanced.contrasts.T @ variable.contrasts / len(variable.levels)
                log_scales[name] = np.linalg.slogdet(change)[1] / len(change)
        elif name in products:
            parts = tuple(
                (factor, power, sum(ranges[factor]) / 2, float(np.ptp(ranges[factor])) / 2)
                for factor, power in products[name].powers.items()
            )
            result[name] = Coded(variable.expression, variable.names, parts)
            halves = sum(power * np.log(half) for _, power, _, half in parts)
            log_scales[name] = halves + np.log(abs(products[name].coefficient))
    return result, log_scales, list(dict.fromkeys(factor for found in products.values() for factor in found.powers))


def pseudo_components(ranges: Ranges, shares: Collection[str]) -> Ranges:
    """Return the ranges with which `coded` makes each share ``(x - low) / (1 - sum of the lows)``.

    Those still sum to 1, so they span the constant. Shares from -1 to 1 lose it if their middles sum to 1.
    """
    room = 1 - sum(ranges[name][0] for name in shares)
    return {**ranges, **{name: (ranges[name][0] - room, ranges[name][0] + room) for name in shares}}


def _codable(variables: Mapping[str, Variable], effects: Collection[Effect], ranges: Ranges) -> dict[str, Leading]:
    """Return the variables that are products of factors which can all be shifted, with their highest terms.

    A shift of x turns an effect with ``x**k`` into itself and those with lower powers, so these must be in the model.
    """
    numeric = {name: variable for name, variable in variables.items() if not isinstance(variable, Categorical)}
    leading = {name: found for name, variable in numeric.items() if (found := variable.expression.leading())}
    shiftable = {factor for factor, (low, high) in ranges.items() if low < high}
    while True:
        products = {name: found for name, found in leading.items() if set(found.powers) <= shiftable}
        forms = [_form(effect, products) for effect in effects]
        known = {(others, frozenset(powers.items())) for others, powers in forms}
        stuck = {
            factor
            for others, powers in forms
            for factor in powers
            if (others, frozenset((powers - Counter([factor])).items())) not in known
        }
        # One factor in two units would only confuse.
        stuck.update(factor for name in numeric if name not in products for factor in numeric[name].expression.factors)
        if shiftable.isdisjoint(stuck):
            return products
        shiftable -= stuck


def _form(effect: Effect, products: Mapping[str, Leading]) -> tuple[Effect, Counter[str]]:
    """Split an effect into a power of each factor, and its other variables."""
    powers = sum((products[name].powers for name in effect if name in products), Counter[str]())
    return effect.difference(products), powers
