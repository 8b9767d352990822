"""The scan of a class with few parameters, in time that is nearly linear in the rows.

Fix a target. Let z be the rows' values there, and y their values on the support times the roots of the weights. A
pair has V above t at this target only if ``z_i - z_j > sqrt(t) * sqrt(nu0 + |y_i - y_j|**2)``. For any slope c with
``|c|**2 <= t``, Cauchy-Schwarz turns that into a test on the residuals ``r = z - y @ c`` of single rows::

    r_i - r_j > sqrt(nu0 * (t - |c|**2))

Given a set of upper rows i and a set of lower rows j, an upper row whose residual is within that margin of the least
lower one is in no such pair, and likewise a lower row. Frank-Wolfe steps on a sample choose the slope. When it cuts
off too few rows, the wider set is halved; only small sets are compared pair by pair. Lower rows are stored negated,
so that both sets are treated alike, and the sum of two rows is their difference.

Any slope is valid, so only the test needs a proof. Its errors are these.

* y is projected on its leading principal axes, which only shortens distances.
* y and z are shifted and scaled in double precision, to ``|y| <= 1`` and ``|z| <= 1``, then rounded to single
  precision, whose unit roundoff is u. With k axes, a residual is a sum of k + 1 products whose sizes add up to at most
  ``1 + sqrt(t)``, so with that rounding it errs by at most ``(k + 2) u (1 + sqrt(t))``.
* The margin is computed in double precision from the slope as it was rounded, which is shrunk so that it stays within
  ``sqrt(t)``. The margin is then lowered by ``(2 k + 16) u (1 + sqrt(t))``: twice the error above, and 12 u to spare
  for underflow and for all the work in double precision.
* Pair by pair, the rise errs by at most 4 u. The distance is at most 2, and errs by at most ``(k + 8) u``. The same
  allowance covers both, and `MARGIN` covers the comparison. A pair that passes is scored from the table itself.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, blocks
from ...backends.jit import Integer, lean_kernel, stage, subroutine
from .encoding import centre_of, places
from .exact import LARGEST_SCORE, Denominator, Shortlist, keep, score_of
from .ranges import count_above, fill_excesses, highest, partition
from .slopes import END, LOWER, SAMPLE, UPPER, allowance_for, choose_slope, chord, draw

HIGHEST = 1e15  # of t and nu0, once scaled. Lowering either only weakens the test.
REMEMBERED = 8  # cuts whose extreme rows join the sample
POOR_CUT = 0.8  # a cut that leaves this share of the rows has failed
FAILURES = 2  # then a set is halved
LEAF = 64  # sets are compared pair by pair if that takes at most this many pairs for each row
DEPTH = 256  # of the halving; a search that needs more gives up
#: Work is counted in nanoseconds, roughly: for a row that is tested, a step, a pair screened and a pair scored.
ROW_WORK, STEP_WORK, PAIR_WORK, SCORE_WORK = 4, 250, 0.5, 20


class Cloud(NamedTuple):
    """The rows on the principal axes of y, in a ``unit`` that makes them no longer than 1."""

    coordinates: Floats  #: A row for each axis.
    unit: float
    order: Indices  #: The row of the table that each column stands for.


class _Workspace(NamedTuple):
    """The two sets are ranges of the columns of ``rows``, which a search only permutes within them."""

    rows: Floats  #: The coordinates, then z, then the number of the row in the table, which single precision holds.
    sample: Floats  #: The same for `SAMPLE` upper rows, then as many lower ones.
    residuals: Floats
    misplaced: Indices
    slope: Floats  #: ``-c``, then 1 for z.
    pending: Indices  #: A stack of ranges: upper start and stop, lower start and stop.
    mixtures: Floats  #: For each, the mixture of differences from which its Frank-Wolfe steps start.
    best_mixture: Floats
    extremes: Floats  #: For each recent cut, the highest row of each set.


def project(denominator: Denominator, order: Indices, axes: Floats) -> Cloud:
    """Place the rows in ``order`` on orthonormal axes."""
    _, support, _, root_nu0 = denominator
    centre = centre_of(denominator, order)
    coordinates = np.empty((axes.shape[1], len(order)))
    largest = max(root_nu0, 1e-300)
    for block in blocks(len(order), len(support)):
        rows = places(denominator, order[block], centre)
        largest = max(largest, float(np.abs(rows).max()))
        coordinates[:, block] = axes.T @ rows.T
    coordinates /= largest
    # No shorter than any entry of y, so that the projection's own rounding is small beside it.
    length = max(1.0, float(np.linalg.norm(coordinates, axis=0).max()))
    return Cloud((coordinates / length).astype(np.float32), largest * length, order)


def hardest_of_targets(
    denominator: Denominator, cloud: Cloud, columns: Floats, floors: Floats, room: int, budget: float
) -> tuple[list[Shortlist], float]:
    """Return, for each of the targets' ``columns``, the pairs with the highest V above its floor; and the work done.

    If the ``budget`` runs out, the search is abandoned, and the work is given as infinite.
    """
    axes, size = cloud.coordinates.shape
    space = _workspace(cloud)
    found: list[Shortlist] = []
    work = 0.0
    for column, floor in zip(np.array(columns.T, float, order="C"), floors.tolist()):
        shortlist = Shortlist.with_room(room)
        count: Integer = 0
        low = float(column.min())
        span = float(column.max()) - low
        if span > 0 and floor < np.inf:
            space.rows[axes] = ((column - low) / span)[space.rows[-1].astype(np.intp)]
            space.rows[axes, size:] *= -1
            units = min(cloud.unit / span, HIGHEST)
            nu0 = min(denominator.root_nu0 / cloud.unit, HIGHEST**0.5) ** 2
            count, spent = _search(denominator, column, space, shortlist, floor, units * units, nu0, budget - work)
            work += spent
            if work == np.inf:
                return [], work
        found.append(shortlist.first(count))
    return found, work


def _workspace(cloud: Cloud) -> _Workspace:
    axes, size = cloud.coordinates.shape
    rows = np.empty((axes + 2, 2 * size), np.float32)
    rows[:axes, :size] = cloud.coordinates
    rows[:axes, size:] = -cloud.coordinates
    rows[-1] = np.tile(cloud.order, 2)
    return _Workspace(
        rows,
        sample=np.empty((axes + 1, 2 * SAMPLE), np.float32),
        residuals=np.empty(2 * max(size, SAMPLE), np.float32),
        misplaced=np.empty((2, size + 1), np.uint32),
        slope=np.empty(axes + 1, np.float32),
        pending=np.empty((DEPTH, 4), np.intp),
        mixtures=np.zeros((DEPTH, axes + 1)),
        best_mixture=np.zeros(axes + 1),
        extremes=np.empty((REMEMBERED, axes + 1, 2), np.float32),
    )


@stage
def _cut(
    rows: Floats, sets: Indices, margin: float, slope: Floats, residuals: Floats, misplaced: Indices, extremes: Floats
) -> None:
    """Drop from two sets the rows that a slope rules out, and copy the highest of each to ``extremes``."""
    upper = highest(rows, sets[0], sets[1], slope, residuals)
    lower = highest(rows, sets[2], sets[3], slope, residuals)
    for k in range(len(slope)):
        extremes[k, 0] = rows[k, upper]
        extremes[k, 1] = rows[k, lower]
    upper_level, lower_level = margin - residuals[lower], margin - residuals[upper]
    sets[1] = partition(rows, sets[0], sets[1], residuals, upper_level, misplaced)
    sets[3] = partition(rows, sets[2], sets[3], residuals, lower_level, misplaced)


@subroutine
def _is_small(sets: Indices) -> bool:
    upper, lower = sets[1] - sets[0], sets[3] - sets[2]
    return upper * lower <= LEAF * (upper + lower)


@stage
def _narrow(space: _Workspace, sets: Indices, mixture: Floats, nu0: float, t: float) -> float:
    """Cut two sets down until they are small, or cuts fail. Leave a sample of them, and return the work done."""
    rows, sample, residuals, misplaced, slope, _, _, best, extremes = space
    work = 0.0
    cuts = failures = 0
    while not _is_small(sets):
        size = sets[1] - sets[0] + sets[3] - sets[2]
        for side in range(2):
            draw(rows, sets[2 * side], sets[2 * side + 1], sample, side * SAMPLE)
            # The rows that limited the earlier cuts are rare, and matter most.
            for n in range(cuts if cuts < REMEMBERED else REMEMBERED):
                for k in range(len(slope)):
                    sample[k, side * SAMPLE + n * (SAMPLE // REMEMBERED)] = extremes[n, k, side]
        if failures == FAILURES:
            break
        margin, steps = choose_slope(sample, residuals, mixture, best, slope, nu0, t, cuts == 0)
        work += steps * STEP_WORK
        upper = highest(sample, UPPER, LOWER, slope, residuals)
        lower = highest(sample, LOWER, END, slope, residuals)
        left = count_above(residuals, UPPER, LOWER, margin - residuals[lower]) * (sets[1] - sets[0])
        left += count_above(residuals, LOWER, END, margin - residuals[upper]) * (sets[3] - sets[2])
        if left > POOR_CUT * SAMPLE * size:
            break
        _cut(rows, sets, margin, slope, residuals, misplaced, extremes[cuts % REMEMBERED])
        cuts += 1
        work += size * ROW_WORK
        failures += sets[1] - sets[0] + sets[3] - sets[2] > POOR_CUT * size
    return work


@stage
def _halve(space: _Workspace, depth: Integer) -> float:
    """Replace the two sets on top of the stack with two such pairs, by halving the wider. Return the work done."""
    rows, sample, residuals, misplaced, slope, pending, mixtures, _, _ = space
    mixture = mixtures[depth]
    upper_width = chord(sample, UPPER, mixture, slope)
    side = np.intp(chord(sample, LOWER, mixture, slope) > upper_width)
    if side == 0:
        chord(sample, side, mixture, slope)
    start = pending[depth, 2 * side]
    stop = pending[depth, 2 * side + 1]
    highest(rows, start, stop, slope, residuals)
    total = 0.0
    for i in range(np.uintp(start), np.uintp(stop)):
        total += residuals[i]
    middle = partition(rows, start, stop, residuals, total / (stop - start), misplaced)
    if not start < middle < stop:
        middle = (start + stop) // 2
    for k in range(len(mixture)):
        mixtures[depth + 1, k] = mixture[k]
    for k in range(4):
        pending[depth + 1, k] = pending[depth, k]
    pending[depth, 2 * side] = pending[depth + 1, 2 * side + 1] = middle
    return (stop - start) * ROW_WORK


@lean_kernel
def _search(
    denominator: Denominator,
    column: Floats,
    space: _Workspace,
    shortlist: Shortlist,
    floor: float,
    units: float,
    nu0: float,
    budget: float,
) -> tuple[Integer, float]:
    """Fill a shortlist with the pairs above the floor at one target. Return how many it has, and the work done.

    A V times ``units`` is a t, and ``nu0`` is in the cloud's unit.
    """
    values, support, weights, root_nu0 = denominator
    rows, residuals, pending = space.rows, space.residuals, space.pending
    scores, pairs = shortlist
    pending[0, 0] = 0
    pending[0, 1] = pending[0, 2] = rows.shape[1] // 2
    pending[0, 3] = rows.shape[1]
    count: Integer = np.intp(0)
    depth = np.intp(0)
    work = 0.0
    while depth >= 0 and floor < LARGEST_SCORE:
        if work > budget or depth == DEPTH - 1:
            return count, np.inf
        sets = pending[depth]
        t = floor * units if floor * units < HIGHEST else HIGHEST
        work += _narrow(space, sets, space.mixtures[depth], nu0, t)
        if not _is_small(sets):
            work += _halve(space, depth)
            depth += 1
            continue
        depth -= 1
        few = 0 if sets[1] - sets[0] < sets[3] - sets[2] else 2  # the loop over the larger set vectorises
        start, stop = sets[2 - few], sets[3 - few]
        for i in range(sets[few], sets[few + 1]):
            work += (stop - start) * PAIR_WORK
            if not fill_excesses(rows, i, start, stop, nu0, t, allowance_for(space.slope, t), residuals):
                continue
            for j in range(start, stop):
                if residuals[j] > 0:
                    a, b = np.intp(rows[-1, i]), np.intp(rows[-1, j])
                    rise = column[b] - column[a] if few else column[a] - column[b]
                    if rise > 0:
                        work += SCORE_WORK + len(support)
                        score = score_of(values, a, b, rise, support, weights, root_nu0)
                        if score > floor:
                            count = keep(scores, pairs, count, score, a, b)
                            floor = scores[0] if count == len(scores) else floor
            t = floor * units if floor * units < HIGHEST else HIGHEST
    return count, work
