"""From the arguments of `confidence_band` and `narrow` to checked `Observations`."""

from collections.abc import Mapping, Set
from contextlib import suppress
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..arrays import Floats, Indices, Seed
from ..classes.base import FunctionClass
from ..classes.runs import Runs, with_runs
from ..errors import InputError, argument
from ..labels import is_frame, locate, show
from ..noise import Noise, Normal
from ..noise.checked import checked_noise
from .observations import FALSE_ALARM, Observations, responses_of
from .widths import ball_radius

#: Until the noise is estimated, misfits are measured in this share of the observations' range. It is small, so that
#: a search which stops once it gains little of a unit has converged.
PROVISIONAL_UNIT = 1e-6


class Readings(NamedTuple):
    """Each observed value, before pooling: the mean of ``counts`` runs at a site, ``point * responses + response``."""

    functions: FunctionClass  #: On its own points, and then on those of the runs that are new.
    sites: Indices
    counts: Indices
    values: Floats
    blocks: Indices | None  #: None unless there are several.
    noise: Noise | None  #: At every site.


def read(functions: FunctionClass, points: Any, observations: Any, noise: Any) -> Readings:
    """Check the runs, the observations and the noise against each other."""
    noise = checked_noise(noise, functions.domain)
    runs = _placed(functions, points)
    responses = responses_of(functions)
    if responses == 1:
        table = checks.vector("observations", observations)[:, None]
    else:
        table = _several_responses(observations, responses)
    rows, counts = _rows_of(runs, table)
    sites = runs.positions[rows]
    values = table[:, 0]
    if responses > 1 or not counts.all():
        row, response = np.nonzero(~np.isnan(table) & (counts > 0)[:, None])
        rows = np.arange(len(runs.positions))[rows][row]
        sites = sites[row] * responses + response
        counts = counts[row]
        values = table[row, response]
    blocks = runs.blocks[rows] if runs.blocks is not None and runs.blocks.any() else None
    readings = Readings(runs.functions, sites, counts, values, blocks, _checked_on_sites(noise, functions, runs))
    _require_possible(readings)
    return readings


def pooled(readings: Readings, delta: float, seed: Seed = 0) -> Observations:
    """Pool the readings at each site; raise if they scatter more than their noise allows."""
    sites = readings.sites
    values = readings.values
    noise = readings.noise or Normal(PROVISIONAL_UNIT * (np.ptp(values) or np.abs(values).max() or 1.0))
    counts = np.bincount(sites, readings.counts).astype(np.int64)
    # Sums are taken from one observation at each site, so that an offset costs no digits.
    anchors = np.zeros(len(counts))
    anchors[sites] = values
    means = anchors + np.bincount(sites, readings.counts * (values - anchors[sites])) / np.maximum(counts, 1)
    positions = counts.nonzero()[0]
    data = Observations(
        positions,
        counts[positions],
        means[positions],
        noise.at(positions),
        delta,
        seed,
        scatter=Observations(sites, readings.counts, values, noise.at(sites), delta).surprise(means[sites]),
        repeats=len(sites) - len(positions),
        freedom=0 if readings.noise is None else np.inf,
    )
    is_checked = data.freedom and data.repeats and readings.blocks is None  # blocks add a scatter of their own
    if is_checked and not sqrt(data.scatter) <= ball_radius(data.repeats, FALSE_ALARM * delta):
        raise InputError(
            f"No member explains the repeats at the same point, which have "
            f"{data.needed_noise(sqrt(data.scatter / data.repeats))}. Give the noise of a single observation, or leave "
            "it out to have a constant one estimated."
        )
    return data


def _placed(functions: FunctionClass, points: Any) -> Runs:
    if isinstance(points, str | Set | Mapping) or not np.iterable(points):
        raise InputError(
            f"{argument('points')} must list the label of each observation's point, or be a DataFrame of their "
            f"settings, but is a {type(points).__name__}."
        )
    if not is_frame(points) and functions.domain.region is None:
        points = points if isinstance(points, np.ndarray) else list(points)
        with suppress(InputError):  # the usual case needs no pandas
            return Runs(functions, locate(functions.points, points), np.ones(len(points)))
    return with_runs(functions, points, "points")


def _rows_of(runs: Runs, table: Floats) -> tuple[Indices | slice, Indices]:
    """Return for each row of observations its row among the runs, and of how many runs it is the mean."""
    if (runs.amounts != 1).any() and ((runs.amounts % 1).any() or np.array_equal(runs.amounts, table[:, 0])):
        raise InputError(
            f"A column 'count' or 'weight' in {argument('points')} says how many runs each row stands for, but this "
            "one holds fractions, or the observations themselves. Drop it, or give it another name."
        )
    counts = runs.amounts.astype(np.int64)
    is_ambiguous = not counts.all() and len(table) == counts.sum()  # then they are runs: an unused row has no mean
    if len(table) == len(counts) and counts.any() and not is_ambiguous:
        return slice(None), counts
    if len(table) == counts.sum() > 0:
        return np.arange(len(counts)).repeat(counts), np.ones(len(table), np.int64)
    raise InputError(
        f"There are {counts.sum()} points and {len(table)} observations; give at least one observation, and name the "
        "point of each, repeats included."
    )


def _checked_on_sites(noise: Noise | None, functions: FunctionClass, runs: Runs) -> Noise | None:
    responses = responses_of(functions)
    if noise is None:
        if responses > 1:
            raise InputError(
                f"One noise cannot be estimated for {responses} responses, which may differ in their units. Give "
                f"{argument('noise')}: a number, or one for each response, in the shape (1, {responses})."
            )
        return None
    if not noise.scale:
        raise InputError(f"{argument('noise')} must be positive; leave it out to have it estimated.")
    return noise_on_sites(noise, functions, runs.functions)


def noise_on_sites(noise: Noise, functions: FunctionClass, measured: FunctionClass) -> Noise:
    """Return the noise of each response at each point of ``measured``, which is the class, or it on more points."""
    is_listed = len(measured.points) == len(functions.points) and functions.domain.region is None
    if not is_listed and noise.at(np.arange(len(functions.points))) is not noise:
        raise InputError(
            f"{argument('noise')} has one number for each of the class's points, but the runs are not all among "
            "them. Make the class on a list of points that holds the runs, or give a noise that holds everywhere."
        )
    return noise.on_sites(len(measured.points), responses_of(functions))


def _require_possible(readings: Readings) -> None:
    if readings.noise is None:
        return
    noise = readings.noise.at(readings.sites)
    is_possible = noise.can_observe(readings.values)
    if is_possible.all():
        return
    is_single = readings.counts == 1
    is_possible |= ~is_single & noise.can_be_mean(readings.values)
    if not is_possible.all():
        run = is_possible.argmin()
        point = readings.functions.domain.name(int(readings.sites[run]) // responses_of(readings.functions))
        rule = noise.possible if is_single[run] else f"the mean of {readings.counts[run]} runs, not their total"
        raise InputError(f"An observation at point {show(point)} is {readings.values[run]:g}, but it must be {rule}.")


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
