"""A polynomial that stands in for a costly model.

It is Newton's form on a sparse grid of Leja nodes, grown where the last terms were largest (Chkifa, Cohen and Schwab,
2014). Each term costs one call of the model, and leaves the earlier terms as they are.
"""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...arrays import Floats, Indices, blocks
from ...clock import Clock
from .descent import UNLIMITED

TERMS_PER_AXIS = 700  # at most
MOST_TERMS = 6000
FEWEST_PER_AXIS = 8  # even when time is up
MOST_CELLS = 20_000_000  # of the coefficients
MOST_DEGREE = 40
GOAL = 1e-6  # as a share of the spread; the hardest pairs are confirmed on the model, so more would buy little
TINY_ERROR = 1e-5
SOLVER_ERROR = 2e-3  # about what solvers of differential equations reach by default
EFFECT_SHARE = 0.05  # of a parameter's effect; a larger error may be a jump or a kink in that parameter
SURPRISE = 10  # times the error at the checks
SYMMETRY_DISCOUNT = 100  # on the size of a term two degrees lower
FIRST_NODE = 0.618  # off the centre, where a parameter with a range about 0 may switch the others off
# The error must halve within this many terms for each axis, and half as many as there are; else it is the model's own.
PATIENCE = 30
NEARLY_AS_GOOD = 1.5  # fewer terms are preferred at this much more error, since the last ones fit noise

Degrees = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Interpolant:
    """A polynomial on the unit cube for each column.

    Attributes
    ----------
    degrees, coefficients
        A row for each term.
    units
        What errors are measured in, one for each column.
    error
        The largest, at members that were not used to build it.
    """

    degrees: Indices
    coefficients: Floats
    units: Floats
    error: float

    @property
    def is_accurate(self) -> bool:
        """Whether the error is tiny, or at least small beside the effect of every parameter."""
        effects = (self.degrees > 0).T @ np.abs(self.coefficients / self.units)
        return bool(self.error <= np.clip(EFFECT_SHARE * effects.max(axis=1).min(), TINY_ERROR, SOLVER_ERROR))

    def is_refuted_by(self, places: Floats, values: Floats) -> bool:
        """Say whether the model's own rows at some places are much further off than the `error` suggests."""
        errors = np.abs(self.table(places) - values) / self.units
        return bool(errors.max(initial=0) > max(SURPRISE * self.error, SOLVER_ERROR))

    def table(self, places: Floats) -> Floats:
        """Return a whole row for each place."""
        return self(places, np.broadcast_to(np.arange(len(self.units)), (len(places), len(self.units))))

    def __call__(self, places: Floats, columns: Indices) -> Floats:
        """Return the values at each place's own row of ``columns``."""
        is_used = np.zeros(self.coefficients.shape[1], bool)
        is_used[columns] = True
        coefficients = self.coefficients[:, is_used]
        positions = (is_used.cumsum() - 1)[columns]
        factors = _factors(places[:, : self.degrees.shape[1]], self.degrees.max())
        values = np.empty(columns.shape)
        for block in blocks(len(places), max(coefficients.shape), 1 << 16):
            table = _terms(factors[..., block], self.degrees).T @ coefficients
            values[block] = np.take_along_axis(table, positions[block], axis=1)
        return values


def interpolate(
    function: Callable[[Floats], Floats],
    checks: Floats,
    units: Floats,
    clock: Clock = UNLIMITED,
    needed: float = np.inf,
) -> Interpolant:
    """Interpolate a function from places to rows, until its error at the places ``checks`` stops falling.

    Errors are measured in ``units``, one for each column. While they are above what is ``needed``, a pause in their
    fall is no reason to stop.
    """
    axes = checks.shape[1]
    residuals = function(checks)
    check_factors = _factors(checks, MOST_DEGREE)
    errors: list[float] = []
    least = np.inf
    halved = 0  # the term at which the error last halved
    degrees = np.zeros((min(TERMS_PER_AXIS * axes, MOST_TERMS, MOST_CELLS // len(units)), axes), np.intp)
    coefficients = np.zeros((len(degrees), len(units)))
    for term in _grow(function, degrees, coefficients, units):
        residuals -= np.outer(_terms(check_factors, degrees[term, None]), coefficients[term])
        errors.append(float(np.abs(residuals / units).max()))
        if errors[term] <= errors[halved] / 2:
            halved = term
        least = min(least, errors[term])
        has_stalled = term > halved + halved // 2 + PATIENCE * axes and least <= needed
        if errors[term] <= GOAL or has_stalled or (clock.expired and term >= FEWEST_PER_AXIS * axes):
            break
    last = next(term for term, error in enumerate(errors) if error <= NEARLY_AS_GOOD * least)
    return Interpolant(degrees[: last + 1].copy(), coefficients[: last + 1].copy(), units, errors[last])


def _grow(function: Callable[[Floats], Floats], degrees: Indices, coefficients: Floats, units: Floats) -> Iterator[int]:
    """Fill in the rows of ``degrees`` and ``coefficients``, and yield the number of each as it is done."""
    sizes: dict[Degrees, float] = {}
    queue: list[tuple[float, Degrees]] = [(0.0, (0,) * degrees.shape[1])]
    at_nodes = _factors(_leja()[0][:, None], MOST_DEGREE)[0]
    for term in range(len(degrees)):
        if not queue:
            return
        chosen = heapq.heappop(queue)[1]
        degrees[term] = chosen
        known = at_nodes[degrees[:term], degrees[term]].prod(axis=1) @ coefficients[:term]
        coefficients[term] = function(_leja()[0][degrees[term]][None])[0] - known
        sizes[chosen] = float(np.abs(coefficients[term] / units).max())
        for successor in _neighbours(chosen, 1):
            parents = list(_neighbours(successor, -1))
            if all(parent in sizes for parent in parents):
                # A term may vanish by symmetry, so those two degrees lower have a say too.
                elders = [sizes[elder] for parent in parents for elder in _neighbours(parent, -1)]
                promise = max(min(sizes[parent] for parent in parents), min(elders, default=np.inf) / SYMMETRY_DISCOUNT)
                heapq.heappush(queue, (-promise, successor))
        yield term


def _neighbours(degrees: Degrees, change: int) -> Iterator[Degrees]:
    for axis, degree in enumerate(degrees):
        if 0 <= degree + change <= MOST_DEGREE:
            yield (*degrees[:axis], degree + change, *degrees[axis + 1 :])


@cache
def _leja() -> tuple[Floats, Floats]:
    """Return nodes in [0, 1], each where Newton's polynomial of the earlier ones is largest, and its value there."""
    grid = (1 - np.cos(np.linspace(0, np.pi, 100 * MOST_DEGREE + 1))) / 2
    nodes = [FIRST_NODE]
    heights = [1.0]
    polynomial = np.ones(len(grid))
    for _ in range(MOST_DEGREE):
        polynomial *= grid - nodes[-1]
        peak = np.abs(polynomial).argmax()
        nodes.append(grid[peak])
        heights.append(polynomial[peak])
    return np.array(nodes), np.array(heights)


def _factors(places: Floats, degree: int) -> Floats:
    """Return Newton's polynomials, each 1 at its own node, with the shape (axes, degree + 1, places)."""
    nodes, heights = _leja()
    factors = np.ones((places.shape[1], degree + 1, len(places)))
    np.cumprod(places.T[:, None] - nodes[:degree, None], axis=1, out=factors[:, 1:])
    return factors / heights[: degree + 1, None]


def _terms(factors: Floats, degrees: Indices) -> Floats:
    """Return the products of the factors, with the shape (terms, places)."""
    terms = factors[0][degrees[:, 0]]
    for axis in range(1, degrees.shape[1]):
        terms *= factors[axis][degrees[:, axis]]
    return terms
