"""Settings near each run, for the moves that neither a menu nor the gradient makes: by steps, and along any edge."""

import numpy as np

from ...arrays import Floats, Indices
from ...domain import Region
from .menu import Group, Menu
from .space import Space

MOST_CELLS = 8_000_000  # of the neighbours' rows
MOST_NEIGHBOURS = 80  # of one run
SLANTED = 24  # of those, in which two factors change


def neighbours(region: Region, settings: Floats, radius: float, movable: Indices, rng: np.random.Generator) -> Floats:
    """Return a stack of plans in which every run has moved, by ``radius`` times a range or else by one step.

    They can all be run. A run that would leave the region stops at its edge, or stays where it was.
    """
    steps = np.array([factor.step or 0.0 for factor in region.factors])
    lengths = np.maximum(radius * (region.high - region.low), steps)
    axes = np.eye(len(steps))[movable]
    first, second = axes[rng.integers(len(axes), size=(2, SLANTED * (len(axes) > 1), len(settings)))]
    signs = rng.choice([-1.0, 1.0], (2, *first.shape[:2], 1))
    slanted = (signs[0] * first + signs[1] * second) * lengths
    if region.blend is not None:  # what one component gains, the other loses
        is_share = np.isin(np.arange(len(steps)), region.blend.positions)
        is_exchange = (first + second) @ is_share == 2
        exchanges = (first - second) * np.minimum(first @ lengths, second @ lengths)[..., None]
        slanted = np.where(is_exchange[..., None], exchanges, slanted)
    straight = np.broadcast_to((np.vstack([axes, -axes]) * lengths)[:, None], (2 * len(axes), *settings.shape))
    shifts = np.vstack([straight, slanted])
    homes = np.broadcast_to(settings, shifts.shape).reshape(-1, len(steps))
    goals = homes + shifts.reshape(homes.shape)
    for position, factor in enumerate(region.factors):
        if factor.levels is not None and (radius == 1 or not factor.is_numeric):  # any level is next to any other
            changes = goals[:, position] != homes[:, position]
            goals[changes, position] = rng.integers(len(factor.levels), size=changes.sum())
    goals = region.nearest(goals)
    if region.condition is not None and not steps[movable].all():
        goals = region.nearest(region.towards(_inner(region, homes, movable[steps[movable] == 0], rng), goals))
    return np.where(region.contains(goals)[:, None], goals, homes).reshape(shifts.shape)


def _inner(region: Region, homes: Floats, ranges: Indices, rng: np.random.Generator) -> Floats:
    """Return where to walk from. From the run itself a move stops at an edge, and from elsewhere it slides along."""
    inner = homes.copy()
    inner[:, ranges] = rng.choice(region.sample(SLANTED, rng), len(homes))[:, ranges]
    return np.where((region.contains(inner) & (rng.random(len(homes)) < 0.5))[:, None], inner, homes)


def local_menu(
    space: Space, settings: Floats, radius: float, width: int, rng: np.random.Generator
) -> tuple[Menu, Indices]:
    """Return a menu with a section for each run, of its neighbours, and the plan itself as chosen from it."""
    runs, factors = settings.shape
    moved = neighbours(space.region, settings, radius, np.flatnonzero(~space.is_hard), rng)
    moved = rng.permutation(moved)[: min(MOST_NEIGHBOURS, max(1, MOST_CELLS // (runs * width)))]
    keeps_plot = (moved == settings)[:, :, space.is_hard].all(axis=2, keepdims=True)
    stack = np.vstack([settings[None], np.where(keeps_plot, moved, settings)])
    levels = stack.swapaxes(0, 1).reshape(-1, factors)
    group = Group(np.arange(factors), levels, space.features(levels), np.repeat(np.arange(runs), len(stack)))
    return Menu.of([group]), len(stack) * np.arange(runs)[:, None]


def local_seconds(space: Space, menu: Menu) -> float:
    """Return roughly what it cost to make a `local_menu`. Finding an edge asks the condition dozens of times."""
    condition = space.region.condition
    edges = 0.0 if condition is None else 0.03 if callable(condition.where) else 0.005
    return 1e-3 + edges + 2e-8 * menu.levels.values.size
