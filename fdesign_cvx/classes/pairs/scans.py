"""The two scans of all the pairs, each cut into pieces for `Workers`: by strips of rows, or by targets."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, Nu0, blocks, golden_sequence, support_of
from ...clock import Clock
from ..differences import peaks_of, subtract
from . import cuts
from .encoding import Codes, measure, principal_axes
from .exact import AGREEMENT, LARGEST_SCORE, Denominator, Shortlist
from .on_demand import measure_pairs
from .tiles import ScanThreshold, Strip, candidates_of_strip, hardest_of_strip
from .workers import Workers

SPREAD = 1.5  # where variety is wanted, no strip supplies more than this times its even share
LEAST_ROOM = 32  # but each may supply this many
SHORT_STRIPS = 5000  # up to so many rows, a strip takes little longer than handing it to a thread
LEAST_JOBS = 12  # so they go in about this many batches
SURPLUS = 1.25  # the pairs found are thinned when there are this many times too many

ROWS_PER_TARGET = 25  # with fewer, tiles are quicker than cuts
LEAST_ROWS = 2000  # and so they are below this
MOST_AXES = 24  # with more, sets of rows must be halved too often
LOST_VARIANCE = 1e-8  # the share that may lie beyond them: close pairs matter, so it is small
TILE_WORK = 10  # nanoseconds that tiles take for a pair of a class with few parameters
CURVE_WORK = 600  # allowed for each row and target on one axis, where pairs tie and tiles take far longer
HEAD_START = 0.1  # the share of its budget by which a scan by cuts may run ahead
LEAST_HEAD_START = 3  # and the budget of this many targets more, since some are far harder than others
TARGETS_PER_PIECE = 8  # they share a line of the cache
LEAST_PIECES = 32  # so that few targets still keep the workers busy


class Table(NamedTuple):
    """What the workers read."""

    values: Floats
    codes: Codes


class Found(NamedTuple):
    """Hard pairs, and a bound on the V of the rest."""

    pairs: Indices
    others: float


def denominator_of(values: Floats, weights: Floats, nu0: Nu0) -> Denominator:
    """A functional counts as 0, which only raises V."""
    support = support_of(weights) if weights.any() else np.zeros(1, np.intp)
    return Denominator(values, support, weights[support], 0.0 if callable(nu0) else float(nu0) ** 0.5)


def by_tiles(
    workers: Workers,
    cutoff: Clock,
    weights: Floats,
    nu0: Nu0,
    strips: Sequence[Strip],
    floor: float,
    count: int,
    *,
    varied: bool,
    roughly: bool = False,
) -> Found:
    """Return about ``count`` pairs of the strips, the hardest among them unless its V is below the ``floor``.

    ``roughly`` ranks them by their bounds alone, which proves nothing but is quick even where all of them tie.
    """
    room = min(count, max(LEAST_ROOM, int(SPREAD * count / len(strips)))) if varied else count
    others = floor = min(float(floor), LARGEST_SCORE / 2)
    best = np.inf if roughly else floor
    kept = Shortlist.with_room(0)
    batch = 1 + len(strips) // LEAST_JOBS if len(workers.data.codes.order) <= SHORT_STRIPS else 1
    scanner = partial(_strip_scanner, weights, nu0)
    with closing(workers.run(scanner, strips, lambda: ScanThreshold(floor, best, room), cutoff, batch)) as results:
        for new in results:
            if not len(new.scores):
                continue
            if len(new.scores) == room:
                others = max(others, new.scores.min())
            best = max(best, float(new.scores.max()) * AGREEMENT)
            kept = kept.joined(new)
            if len(kept.scores) >= int(SURPLUS * count):
                kept = kept.top(count)
                floor = max(floor, float(kept.scores[-1]) * AGREEMENT)
    return _found(kept, count, max(others, floor))


def _found(kept: Shortlist, count: int, others: float) -> Found:
    kept = kept.top(count)
    if len(kept.scores) == count:
        others = max(others, kept.scores[-1])
    return Found(kept.pairs, float(others) / AGREEMENT**2 if others < LARGEST_SCORE / 2 else np.inf)


def _strip_scanner(weights: Floats, nu0: Nu0, table: Table) -> Callable[[Strip, ScanThreshold], Shortlist]:
    denominator = denominator_of(table.values, weights, nu0)
    metric = measure(table.codes, denominator)

    def rescored(strip: Strip, threshold: ScanThreshold) -> Shortlist:
        """The screens cannot see a functional, so each pair that passes them must be scored."""
        kept = Shortlist.with_room(0)
        for batch in candidates_of_strip(table.codes, denominator, metric, strip, threshold.floor):
            scores, pairs = _scored(table, weights, nu0, batch.pairs)
            wanted = (scores > 0) & (scores >= threshold.floor)
            kept = kept.joined(Shortlist(scores[wanted], pairs[wanted])).top(threshold.room)
        return kept

    return rescored if callable(nu0) else partial(hardest_of_strip, table.codes, denominator, metric)


def _scored(table: Table, weights: Floats, nu0: Nu0, pairs: Indices) -> Shortlist:
    """Return the pairs with their V, with each target times its scale."""
    targets, scale = table.codes.targets, table.codes.scale
    found = measure_pairs(table.values, targets, pairs, nu0)
    peaks = found.peaks.copy()
    if (scale != 1).any():
        for block in blocks(len(found), len(scale)):
            peaks[block] = peaks_of(subtract(targets, found.witnesses[block]) * scale)[0]
    with np.errstate(all="ignore"):
        return Shortlist((peaks / found.peaks) ** 2 / found.payoffs(weights), found.witnesses)


def may_cut(table: Table, nu0: Nu0) -> bool:
    """Say whether a table is tall enough for a scan by cuts, which cannot take a functional."""
    rows = len(table.codes.order)
    targets = table.codes.targets.shape[1]
    return not callable(nu0) and rows >= max(LEAST_ROWS, ROWS_PER_TARGET * targets)


def axes_for_cuts(table: Table, weights: Floats, nu0: Nu0) -> Floats | None:
    """Return the axes of a scan by cuts, or None if the table is too short for one or has too many parameters."""
    if not may_cut(table, nu0):
        return None
    axes, suffice = principal_axes(denominator_of(table.values, weights, nu0), table.codes.order, LOST_VARIANCE)
    return axes if suffice and axes.shape[1] <= MOST_AXES else None


def by_cuts(
    workers: Workers, cutoff: Clock, weights: Floats, nu0: Nu0, axes: Floats, floors: Floats, room: int
) -> Found | None:
    """Return up to ``room`` pairs for each target: the hardest there, if their V is above its floor.

    Returns None as soon as tiles look quicker. The measure is a count of work, so timing changes nothing.
    """
    rows = len(workers.data.codes.order)
    targets = np.flatnonzero(floors < np.inf)
    pieces = [targets[block] for block in blocks(len(targets), 1, min(TARGETS_PER_PIECE, len(targets) // LEAST_PIECES))]
    pieces = [pieces[k] for k in np.argsort(golden_sequence(len(pieces)))]  # so early ones are a fair sample
    per_target = max(TILE_WORK * rows * rows / 2 / len(floors), CURVE_WORK * rows / axes.shape[1])
    allowed = per_target * (HEAD_START * len(floors) + LEAST_HEAD_START)
    others = float(floors[targets].max(initial=0))
    lists = []
    scanner = partial(_target_scanner, weights, nu0, axes, floors, room)
    with closing(workers.run(scanner, pieces, lambda: allowed, cutoff)) as results:
        for found, work in results:
            if work > allowed:  # it is infinite if the piece was abandoned
                return None
            allowed += per_target * len(found) - work
            lists += found
    others = max([others, *(found.scores.min() for found in lists if len(found.scores) == room)])
    kept = Shortlist.with_room(0).joined(*lists)
    return _found(kept, len(kept.scores) + 1, others)


def _target_scanner(
    weights: Floats, nu0: Nu0, axes: Floats, floors: Floats, room: int, table: Table
) -> Callable[[Indices, float], tuple[list[Shortlist], float]]:
    denominator = denominator_of(table.values, weights, nu0)
    cloud = cuts.project(denominator, table.codes.order, axes)

    def scan(piece: Indices, budget: float) -> tuple[list[Shortlist], float]:
        return cuts.hardest_of_targets(
            denominator, cloud, table.codes.targets.take(piece, axis=1), floors[piece], room, budget
        )

    return scan
