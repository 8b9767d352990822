"""The disagreement coefficient."""

from collections.abc import Hashable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..arrays import Floats, Seed
from ..classes.finite import FiniteClass
from ..clock import Clock
from ..errors import InputError
from ..solvers.evaluate import weights_of
from .measure import EXACT, Measure, Witness
from .rows import Rows, centred_rows, difference_rows, own_rows, require_table
from .sequences import TIE, dives

DIVES = 20
MOST_PROGRAM_CELLS = 100_000  # on larger ones HiGHS proves nothing in time


class Attempt(NamedTuple):
    """Weights and their coefficient, with the ``g**2`` and ``e**2`` that give it."""

    value: float
    weights: Floats
    level: float
    energy: float


def disagreement_coefficient(
    functions: FiniteClass,
    gap: float,
    scale: float,
    *,
    center: Hashable | None = None,
    differences: bool = False,
    design: Any = None,
    time_limit: float = 10.0,
    seed: Seed = 0,
) -> Measure:
    """Return how much of a distribution is reached by functions that are small on average (Definition D.1).

    It is the supremum, over weights, ``g >= gap`` and ``e >= scale``, of ``g**2 / e**2`` times the weight of the points
    where some f with ``weights @ f**2 <= e**2`` has ``abs(f) > g``; but at least 1.

    Parameters
    ----------
    center
        The label of a row to subtract from every function first.
    differences
        True to range over all differences of two functions, as Proposition D.3 needs.
    design
        Weights to use in place of the supremum, in any form that `evaluate` takes.
    time_limit
        Seconds after which the search gives up closing the bounds.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> round(disagreement_coefficient(fd.catalog.cheating_code(2), 0.5, 0.25).lower, 6)
    4.0
    """
    require_table(functions)
    gap, scale = checks.number("gap", gap, strict=True), checks.number("scale", scale, strict=True)
    clock = Clock.start(time_limit)
    if differences and center is not None:
        raise InputError("Give a center or differences=True, not both.")
    rng = np.random.default_rng(seed)
    if differences:
        rows = difference_rows(functions, rng)
    else:
        rows = own_rows(functions) if center is None else centred_rows(functions, center)
    floors = rows.level(gap) * TIE, rows.level(scale)
    if design is None:
        best, upper = _supremum(rows.squares, *floors, clock, rng)
    else:
        best = _attempt(rows.squares, weights_of(design, functions.points), *floors)
        upper = best.value
    if not rows.complete:  # no point adds more than 1
        upper = min(len(functions.points), np.ptp(functions.values.astype(float), axis=0).max() ** 2 / scale / scale)
    lower = max(1.0, best.value)
    witness = _witness(functions, rows, best)
    return Measure("Disagreement coefficient", lower, max(lower, float(upper)), witness)


def _attempt(squares: Floats, weights: Floats, least_level: float, least_energy: float) -> Attempt:
    """Try every ``e**2`` that admits another row, and every ``g**2`` just below a square."""
    support = weights.nonzero()[0]
    squares = squares[:, support]
    shares = weights[support]
    energies = np.maximum(squares @ shares, least_energy)
    order = energies.argsort()
    reach = np.maximum.accumulate(squares[order])
    raising = np.append(True, (reach[1:] > reach[:-1]).any(axis=1))
    reach = reach[raising]
    energies = energies[order][raising]
    ranks = np.argsort(-reach, axis=1)
    levels = np.take_along_axis(reach, ranks, axis=1)
    values = (levels > least_level) * levels * shares[ranks].cumsum(axis=1) / energies[:, None]
    row, rank = np.unravel_index(values.argmax(), values.shape)
    return Attempt(float(values[row, rank]), weights, max(float(levels[row, rank]), least_level), energies[row])


def _supremum(
    squares: Floats, least_level: float, least_energy: float, clock: Clock, rng: np.random.Generator
) -> tuple[Attempt, float]:
    """Return the best weights found, and a bound on all others: the largest of one bound for each level ``g**2``."""

    def better(best: Attempt, mass: Floats) -> Attempt:
        found = _attempt(squares, mass / mass.sum(), least_level, least_energy) if mass.any() else best
        return found if found.value > best.value else best

    width = squares.shape[1]
    best = _attempt(squares, np.full(width, 1 / width), least_level, least_energy)
    levels = np.unique(squares[squares > least_level])
    # Each row and each point that reaches a level adds at most 1 there.
    reaching = (len(peaks) - np.sort(peaks).searchsorted(levels) for peaks in map(squares.max, (0, 1)))
    caps = np.minimum(np.minimum(*reaching), levels / least_energy)
    for star in islice(dives(squares, least_level, True, rng), DIVES):
        best = better(best, np.bincount(star.points, minlength=width).astype(float) if star.points else np.zeros(1))
        if caps.max(initial=0) <= best.value * EXACT or clock.expired:
            break
    untried = np.full(len(levels), squares.size <= MOST_PROGRAM_CELLS)
    while (seconds := clock.left) > 0:
        if not len(unsettled := np.flatnonzero(untried & (caps > max(1, best.value) * EXACT))):
            break
        middle = unsettled[len(unsettled) // 2]
        mass, bound = _most_mass(squares / levels[middle], seconds / min(len(unsettled), 3))
        # At a higher level fewer points are reached, and the mass allowed grows only in proportion.
        caps[middle:] = np.minimum(caps[middle:], bound * levels[middle:] / levels[middle])
        best, untried[middle] = better(best, mass), False
    return best, caps.max(initial=0)


def _most_mass(loads: Floats, seconds: float) -> tuple[Floats, float]:
    """Choose rows, and put mass on points where one reaches 1, with ``loads @ mass <= 1`` for each chosen row.

    The mass is the weights times ``g**2 / e**2``, so its sum is the coefficient. Return it, and a bound on that sum.
    """
    from scipy import sparse

    from ..backends import highs

    loads = np.minimum(loads[(loads >= 1).any(axis=1)], 1e9)  # clipping only relaxes the program
    height, width = loads.shape
    most = 1 / np.where(loads >= 1, loads, np.inf).min(axis=0)
    excess = np.maximum(loads @ most - 1, 0)  # what a row that is not chosen may carry beyond 1
    matrix = sparse.block_array(
        [[loads, sparse.diags_array(excess)], [sparse.eye_array(width), np.where(loads >= 1, -1 / loads.clip(1), 0).T]]
    )
    solution = highs.minimise(
        np.r_[-np.ones(width), np.zeros(height)],
        matrix,
        (-np.inf, np.r_[1 + excess, np.zeros(width)]),
        (0, np.r_[most, np.ones(height)]),
        integer=np.arange(width + height) >= width,
        seconds=seconds,
    )
    if solution.x is None:
        return np.zeros(width), np.inf
    return np.where(solution.x[:width] > 1e-12, solution.x[:width], 0), -solution.bound


def _witness(functions: FiniteClass, rows: Rows, best: Attempt) -> Witness:
    admitted = (rows.squares @ best.weights <= best.energy * TIE)[:, None] & (rows.squares >= best.level)
    points = np.flatnonzero(admitted.any(axis=0) & (best.weights > 0)).tolist()
    members = tuple(functions.members_of(rows.members[row]) for row in admitted.argmax(axis=0)[points])
    scale, gap = (rows.unit * float(square) ** 0.5 for square in (best.energy * TIE**2, best.level / TIE**0.5))
    return Witness(tuple(functions.points[point] for point in points), members, scale, gap, best.weights)
