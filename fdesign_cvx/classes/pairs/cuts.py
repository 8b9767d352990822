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

import math
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, blocks, spaced
from ...backends.jit import lean_kernel, long_subroutine, stage, subroutine
from .encoding import EPSILON, centre_of, centred
from .exact import LARGEST_SCORE, Denominator, Shortlist, keep, score_of
from .tiles import MARGIN

MOST_AXES = 24  # with more, the sets must be halved too often
AXES_SAMPLE = 1000  # rows from which the axes are found
LOST_VARIANCE = 1e-8  # the share that may lie beyond the axes
LOST_PER_NU0 = 1e-4  # or this much of nu0, which is in every denominator
HIGHEST = 1e15  # of t and nu0, once scaled. Lowering either only weakens the test.
SAMPLE = 64  # rows of each set that choose a slope
REMEMBERED = 8  # cuts whose extreme rows join the sample
CLEARANCE = 0.3  # of the margin: a slope that clears the sample by this much may clear the sets
DISCOUNT = 0.9  # of a squared length along the hard direction, when a set is halved
STEPS = 40  # of Frank-Wolfe, for one slope
STEPS_IF_INSEPARABLE = 10  # once no slope can clear the sets
POOR_CUT = 0.8  # a cut that leaves this share of the rows has failed
FAILURES = 2  # then a set is halved
LEAF = 48  # sets are compared pair by pair if that takes at most this many pairs for each row
DEPTH = 256  # of the halving; a search that needs more gives up
RUN = 2048  # residuals that stay in the fastest cache while the axes pass by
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


def principal_axes(denominator: Denominator, order: Indices) -> Floats | None:
    """Return orthonormal columns that span nearly all of y, or None if that takes too many."""
    values, support, weights, root_nu0 = denominator
    sample = centred(values, order[spaced(len(order), AXES_SAMPLE)], support, centre_of(values, order, support))
    sample *= np.sqrt(weights)
    unit = max(float(np.abs(sample).max()), root_nu0) or 1.0
    sample /= unit
    probes = sample[spaced(len(sample), 4 * MOST_AXES)]
    basis = np.linalg.qr(probes.T)[0] if len(support) > len(probes) else np.eye(len(support))
    reduced = sample @ basis
    variances, axes = np.linalg.eigh(reduced.T @ reduced)
    total = np.vdot(sample, sample)
    allowed = max(LOST_VARIANCE * total, LOST_PER_NU0 * len(sample) * (root_nu0 / unit) ** 2)
    count = 1 + np.count_nonzero(total - variances[::-1].cumsum() > allowed)
    return basis @ axes[:, ::-1][:, :count] if count <= MOST_AXES else None


def project(denominator: Denominator, order: Indices, axes: Floats) -> Cloud:
    values, support, weights, root_nu0 = denominator
    centre = centre_of(values, order, support)
    roots = np.sqrt(weights)
    coordinates = np.empty((axes.shape[1], len(order)))
    largest = max(root_nu0, 1e-300)
    for block in blocks(len(order), len(support)):
        rows = centred(values, order[block], support, centre) * roots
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

    If the work exceeds the ``budget``, the search was abandoned, and its pairs prove nothing.
    """
    axes, size = cloud.coordinates.shape
    space = _workspace(cloud)
    found: list[Shortlist] = []
    work = 0.0
    for column, floor in zip(np.array(columns.T, float, order="C"), floors.tolist()):
        shortlist, count = Shortlist.with_room(room), 0
        low = float(column.min())
        span = float(column.max()) - low
        if span > 0 and floor < np.inf and work <= budget:
            space.rows[axes] = ((column - low) / span)[space.rows[-1].astype(np.intp)]
            space.rows[axes, size:] *= -1
            units = min(cloud.unit / span, HIGHEST)
            nu0 = min(denominator.root_nu0 / cloud.unit, HIGHEST**0.5) ** 2
            count, spent = _search(denominator, column, space, shortlist, floor, units * units, nu0, budget - work)
            work += spent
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


@long_subroutine
def _highest(rows: Floats, start: int, stop: int, slope: Floats, residuals: Floats) -> int:
    """Fill in the residuals of a range of rows, and return the place of the highest."""
    top = np.int64(-(2**63))
    for first in range(start, stop, RUN):
        begin, end = np.uintp(first), np.uintp(first + RUN if first + RUN < stop else stop)
        for i in range(begin, end):
            residuals[i] = 0
        for k in range(len(slope)):
            factor = slope[k]
            for i in range(begin, end):
                residuals[i] += factor * rows[k, i]
        for i in range(begin, end):
            # An integer that is ordered as the float is, with the place in its low half. Its maximum vectorises.
            bits = np.int64(np.float32(residuals[i]).view(np.int32))
            key = ((bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32) + np.int64(i)
            top = key if key > top else top
    return top & 0xFFFFFFFF


@long_subroutine
def _count_above(residuals: Floats, start: int, stop: int, level: float) -> int:
    count = 0
    for i in range(np.uintp(start), np.uintp(stop)):
        count += residuals[i] > level
    return count


@long_subroutine
def _partition(rows: Floats, start: int, stop: int, residuals: Floats, level: float, misplaced: Indices) -> int:
    """Move the rows whose residuals are above a level to the front of their range, and return where they end."""
    middle = start + _count_above(residuals, start, stop, level)
    early = late = np.uintp(0)
    for i in range(np.uintp(start), np.uintp(middle)):
        misplaced[0, early] = i
        early += np.uintp(residuals[i] <= level)
    for i in range(np.uintp(middle), np.uintp(stop)):
        misplaced[1, late] = i
        late += np.uintp(residuals[i] > level)
    for k in range(len(rows)):
        for n in range(early):
            first, second = misplaced[0, n], misplaced[1, n]
            rows[k, first], rows[k, second] = rows[k, second], rows[k, first]
    return middle


@stage
def _draw(rows: Floats, start: int, stop: int, sample: Floats, first: int) -> None:
    """Copy evenly spaced rows of a range into the sample, from its column ``first`` on."""
    for k in range(len(sample)):
        for n in range(SAMPLE):
            sample[k, np.uintp(first + n)] = rows[k, np.uintp(start + n * (stop - start) // SAMPLE)]


@subroutine
def _allowance(slope: Floats, t: float) -> float:
    return (len(slope) + 7) * EPSILON * (1 + math.sqrt(t))


@long_subroutine
def _aim(mixture: Floats, nu0: float, t: float, slope: Floats) -> float:
    """Set the slope at which Cauchy-Schwarz is tight for a mixture of differences, and return its margin."""
    axes = len(slope) - 1
    length = nu0 + 1e-60
    for k in range(axes):
        length += mixture[k] * mixture[k]
    factor = math.sqrt(t / length) * (1 - EPSILON)
    used = 0.0
    for k in range(axes):
        slope[k] = -factor * mixture[k]
        used += np.float64(slope[k]) * slope[k]
    slope[axes] = 1
    spare = t * (1 - 1e-14) - used  # it may cancel, and must not be rounded up
    return math.sqrt(nu0 * spare if spare > 0 else 0.0) - _allowance(slope, t)


@stage
def _step(mixture: Floats, sample: Floats, i: int, j: int, nu0: float, t: float, is_first: bool) -> bool:
    """Move a mixture towards a pair, so as to maximise ``z - sqrt(t (nu0 + |y|**2))``. Say if that is positive."""
    axes = len(mixture) - 1
    length, along, stride = nu0, 0.0, 0.0
    for k in range(axes):
        move = sample[k, i] + sample[k, j] - mixture[k]
        length += mixture[k] * mixture[k]
        along += mixture[k] * move
        stride += move * move
    rise = (sample[axes, i] + sample[axes, j] - mixture[axes]) / math.sqrt(t + 1e-60)
    share = 1.0 if rise > 0 or is_first else 0.0
    if rise * rise < stride and not is_first:
        share = (rise * math.sqrt(abs(length * stride - along * along) / (stride - rise * rise)) - along) / stride
        share = (share if share < 1 else 1.0) if share > 0 else 0.0
    for k in range(axes + 1):
        mixture[k] += share * (sample[k, i] + sample[k, j] - mixture[k])
    return mixture[axes] > math.sqrt(t * abs(length + share * (2 * along + share * stride)))


@long_subroutine
def _chord(sample: Floats, first: int, mixture: Floats, slope: Floats) -> float:
    """Point the slope along a long chord of one set's sample, and return the chord's squared length.

    Lengths along the mixture count for less, since hard pairs lie that way and would straddle a cut across it.
    """
    axes = len(slope) - 1
    size = 1e-60
    for k in range(axes):
        size += mixture[k] * mixture[k]
    near = far = first
    longest = overlap = 0.0
    for _ in range(2):
        near = far
        longest = -1.0
        for i in range(first, first + SAMPLE):
            length = along = 0.0
            for k in range(axes):
                gap = sample[k, i] - sample[k, near]
                length += gap * gap
                along += gap * mixture[k]
            length -= DISCOUNT * along * along / size
            if length > longest:
                longest, far, overlap = length, i, along
    for k in range(axes):
        slope[k] = sample[k, far] - sample[k, near] - DISCOUNT * overlap / size * mixture[k]
    slope[axes] = 0
    return longest


@stage
def _choose_slope(
    sample: Floats, residuals: Floats, mixture: Floats, best: Floats, slope: Floats, nu0: float, t: float, is_new: bool
) -> tuple[float, int]:
    """Set the slope that comes nearest to clearing the sample. Return its margin, and the steps taken."""
    least = np.inf
    steps, limit = 0, STEPS
    while steps < limit:
        steps += 1
        margin = _aim(mixture, nu0, t, slope)
        i = _highest(sample, np.intp(0), np.intp(SAMPLE), slope, residuals)
        j = _highest(sample, np.intp(SAMPLE), np.intp(2 * SAMPLE), slope, residuals)
        excess = residuals[i] + residuals[j] - margin
        if excess < least:
            least = excess
            for k in range(len(best)):
                best[k] = mixture[k]
        if _step(mixture, sample, i, j, nu0, t, is_new and steps == 1):
            limit = STEPS_IF_INSEPARABLE
        if excess < -CLEARANCE * margin:
            break
    return _aim(best, nu0, t, slope), steps


@stage
def _cut(
    rows: Floats, sets: Indices, margin: float, slope: Floats, residuals: Floats, misplaced: Indices, extremes: Floats
) -> None:
    """Drop from two sets the rows that a slope rules out, and copy the highest of each to ``extremes``."""
    upper = _highest(rows, sets[0], sets[1], slope, residuals)
    lower = _highest(rows, sets[2], sets[3], slope, residuals)
    for k in range(len(slope)):
        extremes[k, 0] = rows[k, upper]
        extremes[k, 1] = rows[k, lower]
    upper_level, lower_level = margin - residuals[lower], margin - residuals[upper]
    sets[1] = _partition(rows, sets[0], sets[1], residuals, upper_level, misplaced)
    sets[3] = _partition(rows, sets[2], sets[3], residuals, lower_level, misplaced)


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
            _draw(rows, sets[2 * side], sets[2 * side + 1], sample, side * SAMPLE)
            # The rows that limited the earlier cuts are rare, and matter most.
            for n in range(cuts if cuts < REMEMBERED else REMEMBERED):
                for k in range(len(slope)):
                    sample[k, side * SAMPLE + n * (SAMPLE // REMEMBERED)] = extremes[n, k, side]
        if failures == FAILURES:
            break
        margin, steps = _choose_slope(sample, residuals, mixture, best, slope, nu0, t, cuts == 0)
        work += steps * STEP_WORK
        upper = _highest(sample, np.intp(0), np.intp(SAMPLE), slope, residuals)
        lower = _highest(sample, np.intp(SAMPLE), np.intp(2 * SAMPLE), slope, residuals)
        left = _count_above(residuals, np.intp(0), np.intp(SAMPLE), margin - residuals[lower]) * (sets[1] - sets[0])
        left += _count_above(residuals, np.intp(SAMPLE), np.intp(2 * SAMPLE), margin - residuals[upper]) * (
            sets[3] - sets[2]
        )
        if left > POOR_CUT * SAMPLE * size:
            break
        _cut(rows, sets, margin, slope, residuals, misplaced, extremes[cuts % REMEMBERED])
        cuts += 1
        work += size * ROW_WORK
        failures += sets[1] - sets[0] + sets[3] - sets[2] > POOR_CUT * size
    return work


@stage
def _halve(space: _Workspace, depth: int) -> float:
    """Replace the two sets on top of the stack with two such pairs, by halving the wider. Return the work done."""
    rows, sample, residuals, misplaced, slope, pending, mixtures, _, _ = space
    mixture = mixtures[depth]
    upper_width = _chord(sample, np.intp(0), mixture, slope)
    side = np.intp(_chord(sample, np.intp(SAMPLE), mixture, slope) > upper_width)
    if side == 0:
        _chord(sample, side, mixture, slope)
    start, stop = pending[depth, 2 * side], pending[depth, 2 * side + 1]
    _highest(rows, start, stop, slope, residuals)
    total = 0.0
    for i in range(np.uintp(start), np.uintp(stop)):
        total += residuals[i]
    middle = _partition(rows, start, stop, residuals, total / (stop - start), misplaced)
    if not start < middle < stop:
        middle = (start + stop) // 2
    for k in range(len(mixture)):
        mixtures[depth + 1, k] = mixture[k]
    for k in range(4):
        pending[depth + 1, k] = pending[depth, k]
    pending[depth, 2 * side] = pending[depth + 1, 2 * side + 1] = middle
    return (stop - start) * ROW_WORK


@stage
def _excesses(rows: Floats, i: int, start: int, stop: int, nu0: float, t: float, allowance: float, out: Floats) -> int:
    """Fill in a number for each row of a range, positive if its V with row i may exceed t. Return how many are."""
    axes = len(rows) - 2
    begin, end = np.uintp(start), np.uintp(stop)
    for j in range(begin, end):
        out[j] = nu0
    for k in range(axes):
        own = rows[k, i]
        for j in range(begin, end):
            out[j] += (own + rows[k, j]) * (own + rows[k, j])
    top, level = np.float32(rows[axes, i] + allowance), np.float32(t * MARGIN)
    count = np.int32(0)
    for j in range(begin, end):
        rise = top + rows[axes, j]
        out[j] = excess = rise * abs(rise) - level * out[j]
        count = np.int32(count + (excess > 0))
    return count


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
) -> tuple[int, float]:
    """Fill a shortlist with the pairs above the floor at one target. Return how many it has, and the work done.

    A V times ``units`` is a t, and ``nu0`` is in the cloud's unit.
    """
    values, support, weights, root_nu0 = denominator
    rows, residuals, pending = space.rows, space.residuals, space.pending
    scores, pairs = shortlist
    pending[0, 0] = 0
    pending[0, 1] = pending[0, 2] = rows.shape[1] // 2
    pending[0, 3] = rows.shape[1]
    count = depth = np.intp(0)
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
        few = 0 if sets[1] - sets[0] < sets[3] - sets[2] else 2
        start, stop = sets[2 - few], sets[3 - few]
        for i in range(sets[few], sets[few + 1]):
            work += (stop - start) * PAIR_WORK
            if not _excesses(rows, i, start, stop, nu0, t, _allowance(space.slope, t), residuals):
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
