"""The classical plans, as starts. No local search finds a Hadamard design of 24 runs, but Paley wrote it down."""

from collections.abc import Iterator, Sequence
from math import isqrt

import numpy as np

from ...arrays import Floats, Indices, Mask
from .aliasing import LETTER_WEIGHT
from .matrices import conference, ehlich_wojtas, hadamard, orthogonal_array

MOST_RUNS = 1024  # a larger plan repeats a construction of at most this size
MOST_COLUMNS = 128  # of an irregular Hadamard matrix, among which the least aliased are sought
EXCHANGE_PASSES = 3  # over the chosen columns; more seldom change any
SMALLER_ORDERS = 3  # tried where no Hadamard matrix of about the right order is known
HIGHEST_RESOLUTION = 8
MOST_TREATMENTS = 200  # of a balanced design in blocks, whose finite geometry is listed whole


def classical_plans(levels: Sequence[int], runs: int) -> Iterator[Floats]:
    """Yield plans with about so many runs, for factors that need so many levels each, coded from -1 to 1.

    A plan may be a few runs short or over.
    """
    factors = len(levels)
    most = max(levels)
    copies = -(-runs // MOST_RUNS)
    for plan in _two_levels(factors, runs // copies) if most <= 2 else _more_levels(factors, most, runs // copies):
        yield np.tile(plan, (copies, 1))


def _two_levels(factors: int, runs: int) -> Iterator[Floats]:
    """Yield regular fractions, Plackett-Burman plans, foldovers of those, and Ehlich and Wojtas's plans."""
    below = runs // 4 * 4
    orders = [below + 4] * (runs > below) + [below - 4 * fewer for fewer in range(SMALLER_ORDERS)]
    plans = (plan for order in orders if (plan := fraction(factors, order)) is not None)
    for _, plan in zip(range(1 + (runs > below)), plans):
        yield plan
    if (half := hadamard(below // 2)) is not None and len(half) >= factors:
        columns = _least_aliased(np.vstack([half, -half]), list(range(factors)), regular=False)
        yield columns
    if factors < runs and (matrix := ehlich_wojtas(runs)) is not None:
        yield matrix[:, 1 : 1 + factors]
    size = runs & -runs  # the largest power of two that divides the runs
    if size < runs and (plan := fraction(factors, size)) is not None:
        yield np.tile(plan, (runs // size, 1))


def _more_levels(factors: int, levels: int, runs: int) -> Iterator[Floats]:
    """Yield an orthogonal array, a definitive screening plan and a face-centred central composite one."""
    size = levels ** int(np.log(runs + 0.5) / np.log(levels))
    if (array := orthogonal_array(levels, size)) is not None and array.shape[1] >= factors:
        yield np.tile(2 * array[:, :factors] / (levels - 1) - 1, (runs // size, 1))
    if levels > 3:
        return
    if (matrix := conference((runs - 1) // 4 * 2)) is not None and len(matrix) >= factors:
        yield np.vstack([matrix[:, :factors], -matrix[:, :factors], np.zeros(factors)])
    axial = np.vstack([np.eye(factors), -np.eye(factors)])
    if runs > len(axial) and (cube := fraction(factors, 1 << (runs - len(axial)).bit_length() - 1)) is not None:
        yield np.vstack([cube, axial])


def balanced_blocks(treatments: int, size: int, count: int) -> Indices | None:
    """Return ``count`` blocks in which any two treatments meet equally often, if a geometry or Hadamard gives them.

    Examples
    --------
    >>> balanced_blocks(11, 5, 11).shape
    (11, 5)
    """
    for incidence in _incidences(treatments):
        for members in incidence, ~incidence:
            if members[0].sum() == size and count % len(members) == 0:
                return np.tile(members.nonzero()[1].reshape(-1, size), (count // len(members), 1))
    return None


def _incidences(points: int) -> Iterator[Mask]:
    """Yield balanced designs, with a row for each block and a column for each point."""
    if points > MOST_TREATMENTS:
        return
    for order in range(2, isqrt(points) + 1):
        # Each column of Rao's array cuts an affine space into parallel hyperplanes.
        if (array := orthogonal_array(order, points)) is not None:
            yield (array.T[:, None] == np.arange(order)[:, None]).reshape(-1, points)
        # Its columns are the points of a projective space, in which the zeros of a row are a hyperplane.
        if (array := orthogonal_array(order, points * (order - 1) + 1)) is not None:
            yield np.unique(array[1:] == 0, axis=0)
    if points > 3 and (matrix := hadamard(points + 1)) is not None:
        yield (matrix * matrix[0])[1:, 1:] > 0
    if points > 2 and (matrix := hadamard(2 * points)) is not None:
        core = (matrix * matrix[0])[1:, 1:] > 0
        yield core[1:, ~core[0]]  # the residual: what is left without one block and its points


def fraction(factors: int, runs: int) -> Floats | None:
    """Return orthogonal columns of ±1 with little aliasing, if a Hadamard matrix of this order is at hand.

    For a power of two, that is a regular fraction.
    """
    if runs <= factors or (matrix := hadamard(runs)) is None:
        return None
    if runs.bit_count() > 1:
        return _least_aliased(matrix[:, 1 : 1 + max(factors, MOST_COLUMNS)], list(range(factors)), regular=False)
    choices = (_words(runs, resolution) for resolution in range(HIGHEST_RESOLUTION, 2, -1))
    words = next(words for words in choices if len(words) >= factors)
    return _least_aliased(matrix[:, 1:], [word - 1 for word in words[:factors]], regular=True)


def _words(runs: int, resolution: int) -> list[int]:
    """Choose columns of Sylvester's matrix in order, so that no product of fewer than ``resolution`` is constant.

    The product of two columns has the exclusive or of their numbers.
    """
    columns = np.arange(runs)
    letters = np.where(columns == 0, 0, resolution)  # how many chosen columns it takes to make each
    words = []
    while (open_columns := np.flatnonzero(letters >= resolution - 1)).size:
        words.append(int(open_columns[0]))
        letters = np.minimum(letters, letters[columns ^ words[-1]] + 1)
    return words


def _least_aliased(matrix: Floats, chosen: list[int], *, regular: bool) -> Floats:
    """Exchange the chosen columns for others while `aliasing` falls. All rows of a regular fraction look alike."""
    rows = matrix[:1] if regular else matrix

    def term(column: int) -> Floats:
        return 1 + LETTER_WEIGHT * np.outer(rows[:, column], matrix[:, column])

    products = np.ones((len(rows), len(matrix)))
    for column in chosen:
        products *= term(column)
    for _ in range(EXCHANGE_PASSES):
        before = chosen.copy()
        for place, column in enumerate(before):
            products /= term(column)
            added = np.vecdot(rows.T, (products @ matrix).T) / products.size
            added[chosen[:place] + chosen[place + 1 :]] = np.inf
            if added.min() < added[column] - LETTER_WEIGHT**7:
                chosen[place] = int(added.argmin())
            products *= term(chosen[place])
        if chosen == before:
            break
    return matrix[:, chosen]
