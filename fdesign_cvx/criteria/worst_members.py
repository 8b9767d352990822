"""Searching a box for the largest values of a function that is dear, but remembers the places it has seen.

The search keeps to a lattice of binary fractions, so that a later search of a similar function retraces its steps.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from ..arrays import Floats

LEVELS = {1: 33, 2: 9, 3: 5, 4: 3, 5: 3}  # of the first grid on each axis, by the number of axes
RANDOM_PLACES = 256  # with more axes than that: corners, and the middles of faces
MOST_PEAKS = 12  # of the grid are climbed
FINEST_STEP = 2.0**-13  # its square is below the default tolerance
MOST_STEPS = 60  # enough to reach it, with several moves at each size
FLAT = 1e-7  # a smaller difference may be due to the numerical derivatives


def first_places(dimension: int) -> tuple[Floats, float]:
    """Return places that cover the unit cube, and the distance between neighbours."""
    if dimension in LEVELS:
        axis = np.linspace(0, 1, LEVELS[dimension])
        return np.array(list(product(axis, repeat=dimension))), float(axis[1])
    places = np.random.default_rng(0).choice([0, 0, 0.5, 1, 1], (RANDOM_PLACES, dimension))
    return np.unique(places, axis=0), 0.5


def highest_places(height: Callable[[Floats], Floats], dimension: int, floor: float) -> Floats:
    """Return local maxima of ``height`` in the unit cube, by a compass search from each peak of a grid.

    A climb ends early once it can neither pass the ``floor`` nor, by much, what it has reached.
    """
    places, spacing = first_places(dimension)
    heights = height(places)
    if heights.max() == np.inf:
        return places[[heights.argmax()]]
    order = np.argsort(-np.round(heights / FLAT), kind="stable")
    is_near = np.abs(places[order, None] - places[order]).max(axis=2) <= spacing
    peaks = order[~np.tril(is_near, -1).any(axis=1)][:MOST_PEAKS]
    places = places[peaks]
    heights = heights[peaks]

    compass = np.vstack([np.eye(dimension), -np.eye(dimension)])
    steps = np.full(len(places), spacing / 2)
    for _ in range(MOST_STEPS):
        if not len(active := np.flatnonzero(steps >= FINEST_STEP)):
            break
        tried = (places[active, None] + steps[active, None, None] * compass).clip(0, 1)
        gains = height(tried.reshape(-1, dimension)).reshape(len(active), -1) - heights[active, None]
        best = gains.argmax(axis=1)
        moves = gains.max(axis=1) > FLAT / 10
        places[active[moves]] = tried[moves, best[moves]]
        heights[active[moves]] += gains[moves, best[moves]]
        if heights.max() == np.inf:
            break
        # Within a step of a peak, no more is to be gained than the steps all round it lose.
        hope = np.abs(gains).sum(axis=1)
        is_done = (hope < FLAT) | (heights[active] + hope < floor)
        steps[active] *= np.where(moves, 1, np.where(is_done, 0, 0.5))
    return places
