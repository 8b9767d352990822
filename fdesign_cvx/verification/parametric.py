"""Rebuilding a model's differences from their parameter values, by one plain call of the model for each member."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..classes.linear.local_model import LocalResponses
from ..classes.parametric import ParametricClass
from ..classes.parametric.family import Family
from .case import Case, Recomputed, recompute
from .finite import Table, from_rows

VALUE_ERROR = 1e-14  # of a model's value, as a share of its size
SEARCH_SLACK = 0.02  # by which two searches may differ
MOST_EXCUSED = 1e-5  # of a bound, on that account


@recompute.register
def _parametric(functions: ParametricClass, case: Case) -> Recomputed:
    """The class's own search only suggests pairs, which are then scored here."""
    found = functions.hardest(case.weights / case.weights.sum(), case.nu0)
    case = _on_sites(case, functions.responses)
    hardest, _ = _differences(functions.families, found.witnesses)
    value = 0.0 if hardest is None else Table(*hardest, False, case).value() / (1 + SEARCH_SLACK)
    rows, rounding = _differences(functions.families, case.witnesses)
    return from_rows(case, rows, value, rounding)


@recompute.register
def _local_responses(functions: LocalResponses, case: Case) -> Recomputed:
    """The value is that of the linear class of the sites; the witnesses are directions in it."""
    case = _on_sites(case, functions.responses)
    by_site = case.weights.repeat(functions.responses)
    precision = np.full((len(by_site), 1), functions.responses)  # a run's weight is not shared among its responses
    sites = recompute(functions.sites, replace(case, weights=by_site, precision=precision, certificate=None))
    are_directions = case.witnesses.shape[1] == functions.sites.features.shape[1]
    rows = functions.differences(case.witnesses) if are_directions else None
    return from_rows(case, rows, sites.upper, sites.rounding)


def _on_sites(case: Case, responses: int) -> Case:
    return replace(case, precision=case.precision.repeat(responses, axis=1))


def _differences(
    families: Sequence[Family], witnesses: np.ndarray
) -> tuple[tuple[np.ndarray, np.ndarray] | None, float]:
    """Return the differences at the sites and the targets, if there are any; and the share that may be rounding."""
    members = _members(families, witnesses)
    if not members:
        return None, 0.0
    observed = np.array([_observed(family, parameters) for family, parameters in members])
    predicted = np.array([family.predicted.output(parameters) for family, parameters in members])
    rows = observed[::2] - observed[1::2], predicted[::2] - predicted[1::2]
    return rows, max(_rounding(observed), _rounding(predicted))


def _members(families: Sequence[Family], witnesses: np.ndarray) -> list[tuple[Family, dict[str, float]]]:
    """Return the two members of each witness, with their parameters; or none at all if one is outside the class."""
    if witnesses.shape[1] % 2:
        return []
    members = []
    for number, *values in witnesses.reshape(2 * len(witnesses), witnesses.shape[1] // 2).tolist():
        if number not in range(len(families)):
            return []
        family = families[int(number)]
        parameters = dict(zip(family.ranges, values))
        if not all(low <= parameters.get(name, np.nan) <= high for name, (low, high) in family.ranges.items()):
            return []
        members.append((family, parameters | family.fixed))
    return members


def _observed(family: Family, parameters: dict[str, float]) -> np.ndarray:
    means = family.curve(parameters)
    noise = family.noise
    return means if noise is None else noise.scale * noise.stabilise(means.clip(*noise.limits))


def _rounding(values: np.ndarray) -> float:
    """Return the share of the pairs' differences that may be rounding error."""
    peaks = np.abs(values[::2] - values[1::2]).max(axis=1)
    sizes = np.abs(values[::2]).max(axis=1)
    return min(MOST_EXCUSED, VALUE_ERROR * (sizes[peaks > 0] / peaks[peaks > 0]).max(initial=0))
