"""Coordinate exchange with annealing, compiled.

Replacing the row x of the model matrix by y changes the inverse information A by a matrix of rank two. A new level
of one factor changes few entries of x, so once ``A x`` is known, weighing it costs far less than a pass over A.

The loss is ``-log det M`` if there are no targets, and else the logarithm of a norm of their variances.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, Mask
from ...backends.jit import kernel

LEAST_RATIO = 1e-5  # a move that shrinks the determinant more than this would ruin the updated inverse
STRIDE = 1_000_003  # a prime, so that steps of this length visit every level of a section, in a scattered order
GAIN = 1e-10  # a smaller change of the loss is rounding


class Levels(NamedTuple):
    """The levels of all groups of factors, end to end. A run's features are the product of one row for each group.

    A *section* is a stretch of a group's levels among which a run can move by itself.
    """

    values: Floats  #: A row for each level; 1 for a feature that does not depend on the group.
    starts: Indices  #: Each group's first level, and then the number of levels.
    columns: Indices  #: A row for each group: the features that depend on it, padded with -1.
    owners: Indices  #: A row for each feature: the groups that it depends on, padded with -1.
    first: Indices  #: For each level, where its section starts.
    size: Indices  #: For each level, the length of its section.


class State(NamedTuple):
    """A plan, with all that is updated as it changes."""

    chosen: Indices  #: The level of each group in each run.
    room: Indices  #: How many more runs each level may take.
    rows: Floats  #: The model matrix: the features, and then the blocks' columns.
    inverse: Floats  #: ``[A, A K]``, where the columns of K are the targets.
    variances: Floats  #: The diagonal of ``K^T A K``.


@kernel
def anneal(
    levels: Levels,
    state: State,
    free: Mask,
    block_starts: Indices | None,
    temperatures: Floats,
    squarings: int,
    tries: int,
    rng: np.random.Generator,
    best: Indices,
    rises: Floats,
) -> None:
    """Sweep over the ``free`` runs once at each temperature, and leave the best plan that was met in ``best``.

    The norm's power is ``2 ** squarings``. At most ``tries`` levels of a section are weighed at a time. ``rises``
    gets what the best other level would have added to the loss, for each run and group, in the last sweep.
    """
    runs = len(state.chosen)
    change = 0.0
    least = 0.0
    _copy(state.chosen, best)
    for temperature in temperatures:
        for turn in range(runs + 1):
            if turn < runs and free[turn]:
                change += _move_run(levels, state, turn, temperature, squarings, tries, rng, rises)
            if block_starts is not None and turn == runs:  # without blocks, numba does not compile this
                change += _move_between_blocks(levels, state, free, block_starts, temperature, squarings, rng)
            if change < least - GAIN:
                least = change
                _copy(state.chosen, best)


@kernel
def _move_run(
    levels: Levels,
    state: State,
    run: int,
    temperature: float,
    squarings: int,
    tries: int,
    rng: np.random.Generator,
    rises: Floats,
) -> float:
    """Give each group of one run its best other level, if chance allows. Return the change of the loss."""
    values, _, columns, owners, first, size = levels
    chosen, room, rows, inverse, variances = state
    width, length = inverse.shape
    row = rows[run]
    old = np.empty(length)
    new = np.empty(length)
    rest = np.empty(width)
    steps = np.empty(width)
    places = np.empty(width, np.uintp)
    after = np.empty(len(variances))
    _multiply(row, inverse, old)
    old_old = _dot(row, old)
    norm = _log_norm(variances, squarings)
    total = 0.0
    for group in range(chosen.shape[1]):
        level = chosen[run, group]
        if size[level] == 1:
            continue
        touched = 0
        while touched < columns.shape[1] and columns[group, touched] >= 0:
            column = columns[group, touched]
            rest[touched] = 1.0
            for depth in range(owners.shape[1]):
                owner = owners[column, depth]
                if owner >= 0 and owner != group:
                    rest[touched] *= values[chosen[run, owner], column]
            touched += 1

        best = level
        least = np.inf
        offset = int(rng.random() * size[level]) if size[level] > 2 else 0
        for attempt in range(min(tries, size[level])):
            other = first[level] + (offset + attempt * STRIDE) % size[level]
            if other == level or room[other] <= 0:
                continue
            count = 0
            for entry in range(touched):
                column = columns[group, entry]
                places[count] = column
                steps[count] = rest[entry] * values[other, column] - row[column]
                count += steps[count] != 0
            step_old = 0.0
            step_step = 0.0
            for i in range(count):
                half = 0.5 * steps[i] * inverse[places[i], places[i]]
                for j in range(i):
                    half += steps[j] * inverse[places[i], places[j]]
                step_step += 2 * steps[i] * half
                step_old += steps[i] * old[places[i]]
            old_new = old_old + step_old
            new_new = old_new + step_old + step_step
            ratio = (1 + new_new) * (1 - old_old) + old_new**2
            if ratio < LEAST_RATIO:
                continue
            if len(variances):
                for target in range(len(after)):
                    after[target] = old[width + target]
                for i in range(count):
                    _add(steps[i], inverse[places[i], width:], after)
                _vary(variances, old[width:], after, old_old, old_new, new_new, after)
                rise = _log_norm(after, squarings) - norm
            else:
                rise = -np.log(ratio)
            if rise < least:
                best = other
                least = rise

        rises[run, group] = least
        if _accepts(least, temperature, rng):
            chosen[run, group] = best
            room[level] += 1
            room[best] -= 1
            for entry in range(length):
                new[entry] = old[entry]
            for entry in range(touched):
                column = columns[group, entry]
                value = rest[entry] * values[best, column]
                if value != row[column]:
                    _add(value - row[column], inverse[column], new)
                    row[column] = value
            old_new = _dot(row, old)
            new_new = _dot(row, new)
            ratio = _update(inverse, variances, old, new, old_old, old_new, new_new)
            for entry in range(length):  # the image of the new row under the new inverse
                old[entry] = (old_new * old[entry] + (1 - old_old) * new[entry]) / ratio
            old_old = _dot(row, old)
            norm += least
            total += least
    return total


@kernel
def _move_between_blocks(
    levels: Levels,
    state: State,
    free: Mask,
    block_starts: Indices,
    temperature: float,
    squarings: int,
    rng: np.random.Generator,
) -> float:
    """Try another section for each block and group, and swap runs between blocks. Return the change of the loss."""
    _, starts, _, _, first, size = levels
    chosen = state.chosen
    runs, groups = chosen.shape
    blocks = len(block_starts) - 1
    wanted = np.empty((runs, groups), np.intp)
    movers = np.empty(runs, np.intp)
    total = 0.0
    for move in range(blocks * (groups + 1)):
        block, group = divmod(move, groups + 1)
        start = block_starts[block]
        count = block_starts[block + 1] - start
        if group < groups:
            level = chosen[start, group]
            elsewhere = starts[group + 1] - starts[group] - size[level]
            if not elsewhere:
                continue
            goal = starts[group] + int(rng.random() * elsewhere)
            goal += size[level] * (goal >= first[level])
            for mover in range(count):
                movers[mover] = start + mover
                for each in range(groups):
                    wanted[mover, each] = chosen[start + mover, each]
                wanted[mover, group] = _like(levels, wanted[mover, group], goal)
        elif count < runs:
            movers[0] = start + int(rng.random() * count)
            movers[1] = (start + count + int(rng.random() * (runs - count))) % runs
            count = 2
            for mover in range(count):
                for each in range(groups):
                    wanted[mover, each] = _like(levels, chosen[movers[1 - mover], each], chosen[movers[mover], each])
        else:
            continue
        total += _move_together(levels, state, free, movers[:count], wanted, temperature, squarings, rng)
    return total


@kernel
def _move_together(
    levels: Levels,
    state: State,
    free: Mask,
    movers: Indices,
    wanted: Indices,
    temperature: float,
    squarings: int,
    rng: np.random.Generator,
) -> float:
    """Give some runs the ``wanted`` levels, all or none, if chance allows. Return the change of the loss."""
    values, _, _, owners, _, _ = levels
    chosen, room, rows, _, _ = state
    inverse = state.inverse.copy()
    variances = state.variances.copy()
    new_rows = np.empty((len(movers), rows.shape[1]))
    old = np.empty(inverse.shape[1])
    new = np.empty(inverse.shape[1])
    rise = 0.0
    for mover, run in enumerate(movers):
        row = new_rows[mover]
        for column in range(len(row)):
            row[column] = rows[run, column]
        for column in range(len(owners)):
            row[column] = 1.0
            for depth in range(owners.shape[1]):
                owner = owners[column, depth]
                if owner >= 0:
                    row[column] *= values[wanted[mover, owner], column]
        _multiply(rows[run], inverse, old)
        _multiply(row, inverse, new)
        ratio = _update(inverse, variances, old, new, _dot(rows[run], old), _dot(row, old), _dot(row, new))
        if not free[run] or ratio < LEAST_RATIO:
            return 0.0
        rise -= np.log(ratio)
    if len(variances):
        rise = _log_norm(variances, squarings) - _log_norm(state.variances, squarings)
    if not _accepts(rise, temperature, rng):
        return 0.0
    if not _take_room(room, chosen, movers, wanted, 1):
        _take_room(room, chosen, movers, wanted, -1)
        return 0.0
    for mover, run in enumerate(movers):
        _copy(wanted[mover], chosen[run])
        _copy(new_rows[mover], rows[run])
    _copy(inverse, state.inverse)
    _copy(variances, state.variances)
    return rise


@kernel
def _take_room(room: Indices, chosen: Indices, movers: Indices, wanted: Indices, sign: int) -> bool:
    """Book the moves, or with a negative ``sign`` undo that. Say whether there was room."""
    for mover, run in enumerate(movers):
        for group in range(chosen.shape[1]):
            room[chosen[run, group]] += sign
            room[wanted[mover, group]] -= sign
    fits = True
    for mover in range(len(movers)):
        for group in range(chosen.shape[1]):
            fits &= room[wanted[mover, group]] >= 0
    return fits


@kernel
def _like(levels: Levels, level: int, goal: int) -> int:
    """Return the level that has the same place in the section of ``goal`` as ``level`` has in its own."""
    return levels.first[goal] + (level - levels.first[level]) % levels.size[goal]


@kernel
def _accepts(rise: float, temperature: float, rng: np.random.Generator) -> bool:
    return rise < -GAIN or rng.random() < np.exp(-(rise + 2 * GAIN) / temperature)


@kernel
def _update(
    inverse: Floats, variances: Floats, old: Floats, new: Floats, old_old: float, old_new: float, new_new: float
) -> float:
    """Replace a row, given the images of both under ``inverse`` and their products. Return the determinants' ratio."""
    ratio = (1 + new_new) * (1 - old_old) + old_new**2
    width = len(inverse)
    for i in range(width):
        by_old = ((1 + new_new) * old[i] - old_new * new[i]) / ratio
        by_new = (old_new * old[i] + (1 - old_old) * new[i]) / ratio
        for j in range(len(old)):
            inverse[i, j] += by_old * old[j] - by_new * new[j]
    _vary(variances, old[width:], new[width:], old_old, old_new, new_new, variances)
    return ratio


@kernel
def _vary(
    variances: Floats, old: Floats, new: Floats, old_old: float, old_new: float, new_new: float, out: Floats
) -> None:
    """Write the targets' variances after a replacement, given their covariances with the old row and the new."""
    scale = 1 / ((1 + new_new) * (1 - old_old) + old_new**2)
    for t in range(len(variances)):
        change = (1 + new_new) * old[t] ** 2 - 2 * old_new * old[t] * new[t] - (1 - old_old) * new[t] ** 2
        out[t] = variances[t] + scale * change


@kernel
def _log_norm(variances: Floats, squarings: int) -> float:
    total = 0.0
    if squarings:
        for t in range(len(variances)):
            power = variances[t]
            for _ in range(squarings):
                power *= power
            total += power
    else:
        for t in range(len(variances)):
            total += variances[t]
    return np.log(total) / (1 << squarings)


@kernel
def _multiply(row: Floats, matrix: Floats, out: Floats) -> None:
    for j in range(len(out)):
        out[j] = 0.0
    for i in range(len(row)):
        entry = row[i]
        if entry != 0:
            for j in range(len(out)):
                out[j] += entry * matrix[i, j]


@kernel
def _add(amount: float, row: Floats, out: Floats) -> None:
    for j in range(len(out)):
        out[j] += amount * row[j]


@kernel
def _dot(row: Floats, image: Floats) -> float:
    total = 0.0
    for j in range(len(row)):
        total += row[j] * image[j]
    return total


@kernel
def _copy(source: np.ndarray, out: np.ndarray) -> None:
    """A slice assignment would take seconds to compile."""
    for j in range(source.size):
        out.flat[j] = source.flat[j]
