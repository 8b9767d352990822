"""From the arguments of `confidence_band` and `narrow` to checked `Observations`."""

from collections.abc import Mapping, Set
from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Indices, Seed
from ..classes.base import FunctionClass, require_class
from ..errors import InputError, argument
from ..labels import is_frame, locate, show
from ..noise import Noise, Normal
from ..noise.checked import checked_noise
from .observations import FALSE_ALARM, Observations, responses_of
from .widths import ball_radius

#: Until the noise is estimated, misfits are measured in this share of the observations' range. It is small, so that
#: a search which stops once it gains little of a unit has converged.
PROVISIONAL_UNIT = 1e-6


def observe(
    functions: Any, points: Any, observations: Any, noise: Any, delta: Any, seed: Seed = 0
) -> tuple[FunctionClass, Observations]:
    """Return the class on points that include those of the runs, and the runs pooled at each."""
    require_class(functions)
    delta = checks.number("delta", delta, most=1, strict=True)
    noise = checked_noise(noise, functions.domain)
    if noise is not None and not noise.scale:
        raise InputError(f"{argument('noise')} must be positive; leave it out to have it estimated.")
    functions, where = _located(functions, points)
    responses = responses_of(functions)
    sites, values = _by_site(where, observations, responses)
    if noise is None:
        if responses > 1:
            raise InputError(
                f"One noise cannot be estimated for {responses} responses, which may differ in their units. Give "
                f"{argument('noise')}: a number, or one for each response, in the shape (1, {responses})."
            )
        unit = Normal(PROVISIONAL_UNIT * (np.ptp(values) or np.abs(values).max() or 1.0))
        return functions, replace(_pooled(sites, values, unit, delta, seed), freedom=0)
    noise = noise.on_sites(len(functions.points), responses)
    if not (possible := noise.at(sites).can_observe(values)).all():
        run = possible.argmin()
        point = show(functions.domain.name(int(sites[run]) // responses))
        raise InputError(f"An observation at point {point} is {values[run]:g}, but it must be {noise.possible}.")
    data = _pooled(sites, values, noise, delta, seed)
    if data.repeats and not sqrt(data.scatter) <= ball_radius(data.repeats, FALSE_ALARM * delta):
        raise InputError(
            f"No member explains the repeats at the same point, which have "
            f"{data.needed_noise(sqrt(data.scatter / data.repeats))}. Give the noise of a single observation, or leave "
            "it out to have a constant one estimated."
        )
    return functions, data


def _located(functions: FunctionClass, points: Any) -> tuple[FunctionClass, Indices]:
    if is_frame(points) or isinstance(points, str | Set | Mapping) or not np.iterable(points):
        raise InputError(f"points must list the label of each observation's point, but is a {type(points).__name__}.")
    return functions, locate(functions.points, points)


def _by_site(where: Indices, observations: Any, responses: int) -> tuple[Indices, Floats]:
    """Return each observed value with its site: ``point * responses + response``."""
    if responses == 1:
        table = checks.vector("observations", observations)[:, None]
    else:
        table = _several_responses(observations, responses)
    if len(table) != len(where) or not len(table):
        raise InputError(
            f"There are {len(where)} points and {len(table)} observations; give at least one observation, and name "
            "the point of each, repeats included."
        )
    sites = where[:, None] * responses + np.arange(responses)
    is_measured = ~np.isnan(table)
    return sites[is_measured], table[is_measured]


def _several_responses(observations: Any, responses: int) -> Floats:
    wanted = f"a row for each run, with a number for each of the {responses} responses (NaN if it was not measured)"
    try:
        table = np.array(observations, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{argument('observations')} must have {wanted}.") from None
    if table.ndim != 2 or table.shape[1] != responses:
        raise InputError(f"{argument('observations')} must have {wanted}, but has shape {table.shape}.")
    if np.isinf(table).any() or np.isnan(table).all():
        raise InputError(f"{argument('observations')} must have {wanted}, but holds infinity, or nothing but NaN.")
    return table


def _pooled(sites: Indices, values: Floats, noise: Noise, delta: float, seed: Seed) -> Observations:
    counts = np.bincount(sites)
    # Sums are taken from one observation at each site, so that an offset costs no digits.
    anchors = np.zeros(len(counts))
    anchors[sites] = values
    means = anchors + np.bincount(sites, values - anchors[sites]) / np.maximum(counts, 1)
    singly = Observations(sites, np.ones(len(sites), int), values, noise.at(sites), delta)
    positions = counts.nonzero()[0]
    scatter = singly.surprise(means[sites])
    return Observations(positions, counts[positions], means[positions], noise.at(positions), delta, seed, scatter)
