"""The eluder dimension, its design, and the star number."""

from collections.abc import Hashable

import numpy as np

from .. import checks
from ..arrays import Floats, Nu0, Seed, distinct_rows
from ..classes.finite import FiniteClass
from ..clock import Clock
from ..errors import InputError
from ..problem import Problem
from ..results import Design
from ..solvers.heuristics.bound import scored
from .measure import Measure, Witness
from .rows import Rows, centred_rows, difference_rows, require_table
from .sequences import TIE, Chain, Tree, dives

NODES_PER_DIVE = 30


def eluder_dimension(functions: FiniteClass, scale: float, *, time_limit: float = 10.0, seed: Seed = 0) -> Measure:
    """Return the length of the longest list of points in which each eludes the earlier ones (Definition 2.1).

    For one common ``e >= scale``, each point x needs a difference h with ``abs(h(x)) > e``, and with ``h**2`` summing
    to at most ``e**2`` over the earlier points. Separate targets play no part.

    Parameters
    ----------
    time_limit
        Seconds after which the search gives up closing the bounds.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> eluder_dimension(fd.catalog.cheating_code(3), 0.25).lower
    7
    """
    return _eluder(functions, scale, time_limit, seed)[0]


def eluder_design(
    functions: FiniteClass, scale: float, *, nu0: Nu0 = 0.0, time_limit: float = 10.0, seed: Seed = 0
) -> Design:
    """Weigh equally the points of the longest sequence that `eluder_dimension` finds, and score that with ``nu0``.

    If that sequence is a longest one, a difference whose squares sum to at most ``e**2`` over it is nowhere larger
    than ``e``. This holds for the witness's own ``e``, which may exceed ``scale``.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> eluder_design(fd.catalog.thresholds(4), 0.5).value
    4.0
    """
    problem = Problem.checked(functions, nu0=nu0)
    points = list(_eluder(functions, scale, time_limit, seed)[1].points)
    if not points:
        raise InputError(f"No two functions differ by more than {scale:g}, so the sequence is empty; lower the scale.")
    return scored(problem, np.bincount(points, minlength=len(functions.points)) / len(points), "eluder")


def star_number(
    functions: FiniteClass, center: Hashable, scale: float, *, time_limit: float = 10.0, seed: Seed = 0
) -> Measure:
    """Return the size of the largest set of points at each of which alone some function leaves ``center`` (D.4).

    For one common ``e >= scale``, each point x needs an ``h = f - center`` with ``abs(h(x)) > e``, and with ``h**2``
    summing to at most ``e**2`` over all the other points. It never exceeds the eluder dimension.

    Parameters
    ----------
    center
        The label of a row.
    time_limit
        Seconds after which the search gives up closing the bounds.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> star_number(fd.catalog.thresholds(10), 5, 0.5).upper
    2
    """
    scale, clock = _checked(functions, scale, time_limit)
    rows = centred_rows(functions, center)
    chain, upper = _longest(rows, scale, True, _matching(rows, scale), clock, np.random.default_rng(seed))
    return Measure("Star number", len(chain.points), upper, _witness(functions, rows, chain, scale, True))


def _checked(functions: FiniteClass, scale: float, time_limit: float) -> tuple[float, Clock]:
    require_table(functions)
    return checks.number("scale", scale, strict=True), Clock.start(time_limit)


def _eluder(functions: FiniteClass, scale: float, time_limit: float, seed: Seed) -> tuple[Measure, Chain]:
    scale, clock = _checked(functions, scale, time_limit)
    rows = difference_rows(functions, rng := np.random.default_rng(seed))
    upper = _matching(rows, scale) if rows.complete else len(functions.points)
    if functions.paired:
        upper = min(upper, _table_bound(functions.values, scale))
    chain, upper = _longest(rows, scale, False, upper, clock, rng)
    return Measure("Eluder dimension", len(chain.points), upper, _witness(functions, rows, chain, scale, False)), chain


def _matching(rows: Rows, scale: float) -> int:
    """No row or point serves twice, so a chain is a matching between rows and points where they are large."""
    from scipy.sparse import csgraph, csr_array

    large = csr_array(rows.squares > rows.level(scale) * TIE)
    return int(np.count_nonzero(csgraph.maximum_bipartite_matching(large) >= 0))


def _table_bound(table: Floats, scale: float) -> int:
    """Bound the eluder dimension without looking at pairs.

    Where points take two values only, a pair must agree at the earlier ones, so each point splits a group of functions.
    """
    low, high = table.min(axis=0), table.max(axis=0)
    usable = high.astype(float) - low > scale
    size = len(distinct_rows(table[:, usable]))
    two_valued = ((table == low) | (table == high))[:, usable].all()
    return min(len(distinct_rows(table.T[usable])), size - 1 if two_valued else size * (size - 1) // 2)


def _longest(
    rows: Rows, scale: float, star: bool, upper: int, clock: Clock, rng: np.random.Generator
) -> tuple[Chain, int]:
    """Alternate greedy dives, which find long chains, with the tree search, which proves that none is longer."""
    columns = distinct_rows(rows.squares.T)
    squares = rows.squares.take(columns, axis=1)
    floor = rows.level(scale)
    tree = Tree(squares, floor, star)
    chains = dives(squares, floor, star, rng)
    turn = 0
    while tree.stack and len(tree.best.points) < upper and (turn == 0 or not clock.expired):
        if turn % NODES_PER_DIVE == 0:
            tree.offer(next(chains))
        else:
            tree.step()
        turn += 1
    if rows.complete and not tree.stack:
        upper = len(tree.best.points)
    return tree.best._replace(points=tuple(columns[list(tree.best.points)].tolist())), upper


def _witness(functions: FiniteClass, rows: Rows, chain: Chain, scale: float, star: bool) -> Witness:
    """Name, for each point, the large row with the least sum."""
    members = []
    largest = 0.0
    earlier = np.zeros(len(rows.squares))
    for place, point in enumerate(chain.points):
        able = np.flatnonzero(rows.squares[:, point] > chain.level * TIE)
        later = list(chain.points[place + 1 :]) if star else []
        sums = earlier[able] + rows.squares[able[:, None], later].sum(axis=1)
        earlier += rows.squares[:, point]
        members.append(functions.members_of(rows.members[able[sums.argmin()]]))
        largest = max(largest, sums.min())
    own_scale = max(scale, float(rows.unit * np.sqrt(largest) * TIE**0.1))  # with room for a checker's rounding
    return Witness(tuple(functions.points[point] for point in chain.points), tuple(members), own_scale)
