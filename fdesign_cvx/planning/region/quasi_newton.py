"""Projected L-BFGS on the unit cube, from many starts in step, so that one call of the loss serves them all.

A small plan's loss costs little beside the call itself, which makes SciPy's L-BFGS-B several times as slow for a start.
"""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats, Indices
from ...clock import Clock

MEMORY = 12  # steps from which the curvature is estimated
FIRST_STEP = 0.2  # the most that any variable moves before there is such an estimate
SUFFICIENT = 1e-4  # Armijo's share of the gain that the slope promises
SHORTENING = 0.1, 0.5  # the least and the most that is kept of a step that fails
LENGTHENING = 3  # of the next step, where the loss is not convex
LEAST_GAIN = 1e-11  # losses are logarithms
LEAST_CURVATURE = 1e-8  # as the cosine between a step and the change in the gradient

#: From places, and the numbers of the starts that they belong to, to losses and gradients.
Loss = Callable[[Floats, Indices], tuple[Floats, Floats]]


def minimise(loss: Loss, places: Floats, calls: int, clock: Clock) -> Floats:
    """Return where each row of ``places`` has descended to, after at most so many calls of the loss."""
    places = places.copy()
    active = np.arange(len(places))
    values, gradients = loss(places, active)
    steps = np.zeros((len(places), MEMORY, places.shape[1]))
    changes = np.zeros_like(steps)
    lengths = np.ones(len(places))
    for _ in range(calls):
        here = places[active]
        gradient = gradients[active]
        direction = _direction(here, gradient, steps[active], changes[active]) * lengths[active, None]
        is_open = -np.vecdot(gradient, direction) > LEAST_GAIN
        active, here, gradient, direction = (each[is_open] for each in (active, here, gradient, direction))
        if not len(active) or clock.expired:
            break
        tried = (here + direction).clip(0, 1)
        new_values, new_gradients = loss(tried, active)
        step = tried - here
        promised = np.abs(np.vecdot(gradient, step))
        gain = values[active] - new_values
        is_better = gain > SUFFICIENT * promised
        is_convex = np.vecdot(step, new_gradients - gradient) > 0

        # A failed step is cut to the bottom of the parabola that has its slope and its gain.
        kept = (promised / np.maximum(2 * (promised - gain), LEAST_GAIN)).clip(*SHORTENING)
        lengths[active] = np.where(is_better & is_convex, 1, lengths[active] * np.where(is_better, LENGTHENING, kept))
        learns = is_better & is_convex
        for history, latest in (steps, step), (changes, new_gradients - gradient):
            history[active[learns]] = np.hstack([history[active[learns], 1:], latest[learns, None]])
        for state, latest in (places, tried), (values, new_values), (gradients, new_gradients):
            state[active[is_better]] = latest[is_better]
    return places


def _direction(places: Floats, gradients: Floats, steps: Floats, changes: Floats) -> Floats:
    """Return the quasi-Newton step in the variables that no bound holds, by the compact form of L-BFGS."""
    is_free = np.where(gradients > 0, places > 0, places < 1)
    gradients = gradients * is_free
    steps = steps * is_free[:, None]
    changes = changes * is_free[:, None]
    curvatures = np.vecdot(steps, changes)
    squares = np.vecdot(changes, changes)
    is_usable = curvatures > LEAST_CURVATURE * np.sqrt(squares * np.vecdot(steps, steps))
    steps *= is_usable[..., None]
    changes *= is_usable[..., None]
    curvatures = np.where(is_usable, curvatures, 1)

    newest = np.arange(len(places)), MEMORY - 1 - is_usable[:, ::-1].argmax(axis=1)
    first = np.maximum(np.abs(gradients).max(axis=1), LEAST_GAIN) / FIRST_STEP
    scales = curvatures[newest] / np.where(is_usable[newest], squares[newest], first)

    triangle = np.triu(steps @ changes.mT, 1) + curvatures[..., None] * np.eye(MEMORY)
    inner = np.linalg.solve(triangle, steps @ gradients[..., None])
    rest = scales[:, None, None] * (gradients[..., None] - changes.mT @ inner)
    outer = np.linalg.solve(triangle.mT, curvatures[..., None] * inner - changes @ rest)
    return -(rest + steps.mT @ outer)[..., 0]
