"""From a region and its features to a menu: which factors can be set apart from the others, and at which levels."""

import numpy as np

from ...arrays import Floats, Indices, spaced
from ...domain import Region
from .menu import Group, Menu
from .space import Features, Space

LINE = 41  # settings of a range, among which its levels are chosen
FEW_LEVELS = 5  # a factor with no more keeps them all
JOINT_LEVELS = 1500  # of factors that must be set together
WHOLE_PLOT_LEVELS = 15  # of the hard factors among those
PROBES = 24  # random runs on which a factoring is found, and then tested
CLEAR_OF_ZERO = 1e-4  # a feature is divided only by a value that is at least this share of its largest
SAME = 1e-9


def factored_menu(space: Space, rng: np.random.Generator) -> Menu:
    """Return a menu with as many groups as the region and the features allow. It offers the centre too.

    Most terms are products of functions of one factor each. Any other, such as ``log(x + y)``, ties its factors
    together, and so do a condition and a mixture.
    """
    region = space.region
    features = space.features
    label: Indices = np.arange(len(region.names))  # factors with the same label form a group
    for names in region.mixture, () if region.condition is None else region.condition.names:
        label = _joined(label, [region.names.index(name) for name in names])
    anchors, anchor_of = _anchors(region, features, rng)
    while True:
        parts: list[Indices] = [np.flatnonzero(label == each) for each in np.unique(label)]
        tables = [_levels(space, factors, rng) for factors in parts]
        values = _contributions(features, anchors, anchor_of, parts, tables)
        groups = [_group(space, *group) for group in zip(parts, tables, values)]
        menu = Menu.of(groups)
        probe = rng.integers(menu.levels.starts[:-1], menu.levels.starts[1:], (len(anchors) * PROBES, len(groups)))
        is_wrong = (np.abs(menu.rows(probe) - features(menu.settings(probe))) > SAME**0.75).any(axis=0)
        if len(groups) == 1 or not is_wrong.any():
            return menu
        for owners in menu.levels.owners[is_wrong]:
            label = _joined(label, [parts[owner][0] for owner in owners if owner >= 0])
        if len(np.unique(label)) == len(groups):  # the anchors hid a dependence
            label[:] = 0


def _joined(label: Indices, factors: list[int]) -> Indices:
    return np.where(np.isin(label, label[factors]), label[factors[0]], label) if factors else label


def _anchors(region: Region, features: Features, rng: np.random.Generator) -> tuple[Floats, Indices]:
    """Return a few settings, and for each feature one of them at which it is far from zero."""
    settings = region.sample(PROBES, rng)
    sizes = np.abs(features(settings))
    if not sizes.any(axis=0).all():
        settings = np.vstack([settings, region.representatives()])
        sizes = np.abs(features(settings))
    is_clear = sizes >= CLEAR_OF_ZERO * sizes.max(axis=0)
    anchor_of = np.full(sizes.shape[1], -1)
    while (anchor_of < 0).any():
        best = is_clear[:, anchor_of < 0].sum(axis=1).argmax()
        anchor_of[is_clear[best] & (anchor_of < 0)] = best
    used, anchor_of = np.unique(anchor_of, return_inverse=True)
    return settings[used], anchor_of


def _contributions(
    features: Features, anchors: Floats, anchor_of: Indices, parts: list[Indices], tables: list[Floats]
) -> list[Floats]:
    """Return a table for each group, such that features which are products are the products of their rows."""
    ends = np.cumsum([len(table) for table in tables])
    values = np.empty((ends[-1], len(anchor_of)))
    at_anchors = np.empty(len(anchor_of))
    for position, anchor in enumerate(anchors if len(parts) > 1 else anchors[:1]):
        settings = np.tile(anchor, (ends[-1] + 1, 1))
        for factors, table, end in zip(parts, tables, ends):
            settings[end - len(table) : end, factors] = table
        found = features(settings)
        if len(parts) == 1:
            return [found[:-1]]
        values[:, anchor_of == position] = found[:-1, anchor_of == position]
        at_anchors[anchor_of == position] = found[-1, anchor_of == position]
    ratios: list[Floats] = [*np.split(values / np.where(at_anchors == 0, 1, at_anchors), ends[:-1])]
    unscaled = np.ones(len(anchor_of), bool)
    for table in ratios:
        is_constant = (np.abs(table - 1) < SAME).all(axis=0)
        table[:, is_constant] = 1
        table[:, unscaled & ~is_constant] *= at_anchors[unscaled & ~is_constant]
        unscaled &= is_constant
    ratios[0][:, unscaled] = at_anchors[unscaled]
    return ratios


def _levels(space: Space, factors: Indices, rng: np.random.Generator) -> Floats:
    """Return the settings of one group that are worth a look."""
    region = space.region
    hard = space.is_hard
    centres = space.centres
    if len(factors) == 1 and (region.condition is None or region.names[factors[0]] not in region.condition.names):
        return np.union1d(region.factors[factors[0]].spaced(LINE), centres[:, factors[0]])[:, None]
    settings = np.vstack([region.representatives(), region.corners(JOINT_LEVELS // 3, rng, middles=1 / 2)])
    if region.blend is not None:  # the centroids of up to four vertices, which hold the simplex lattices
        corners = region.corners(4 * JOINT_LEVELS, rng).reshape(4, JOINT_LEVELS, -1)
        blends = corners[:, :, region.blend.positions].cumsum(axis=0) / np.arange(1, 5)[:, None, None]
        corners[:, :, region.blend.positions] = blends
        centroids = region.nearest(corners.reshape(-1, len(region.names)))
        settings = np.vstack([settings, centroids[region.contains(centroids)]])
    if hard[factors].any() and not hard[factors].all():
        settings = _crossed(region, settings, factors[hard[factors]])
    settings = np.vstack([centres, settings])[:, factors]
    scaled = (settings - settings.min(axis=0)) / (np.ptp(settings, axis=0) + np.finfo(float).tiny)
    return settings[np.unique((scaled / SAME).round(), axis=0, return_index=True)[1]]


def _crossed(region: Region, settings: Floats, hard: Indices) -> Floats:
    """Give the commonest settings of the hard factors many settings of the others each."""
    plots, plot, counts = np.unique(settings[:, hard], axis=0, return_inverse=True, return_counts=True)
    is_listed = all(region.factors[factor].levels for factor in hard)
    common = np.argsort(-counts, kind="stable")[: len(plots) if is_listed else WHOLE_PLOT_LEVELS * len(hard)]
    others = settings[spaced(len(settings), max(PROBES, 2 * JOINT_LEVELS // len(common)))]
    crossed = np.tile(others, (len(common), 1))
    crossed[:, hard] = np.repeat(plots[common], len(others), axis=0)
    return np.vstack([settings[np.isin(plot, common)], crossed[region.contains(crossed)]])


def _group(space: Space, factors: Indices, settings: Floats, values: Floats) -> Group:
    """Thin out a single number's levels, and sort the levels into sections."""
    factor = space.region.factors[factors[0]]
    if len(factors) == 1 and factor.is_numeric and len(settings) > FEW_LEVELS:
        kept = np.union1d(_spanning(values), np.flatnonzero(np.isin(settings, space.centres[:, factors])))
        settings, values = settings[kept], values[kept]
    return sectioned(factors, settings, values, settings[:, space.is_hard[factors]])


def sectioned(factors: Indices, settings: np.ndarray, values: Floats, hard_settings: np.ndarray) -> Group:
    """Return a group with a section for each setting of its hard factors."""
    if not hard_settings.size:
        return Group(factors, settings, values, np.zeros(len(settings), np.intp))
    sections = np.unique(hard_settings, axis=0, return_inverse=True)[1]
    order = np.argsort(sections, kind="stable")
    return Group(factors, settings[order], values[order], sections[order])


def _spanning(values: Floats) -> Indices:
    """Return the ends of a line, and its levels whose rows span the largest volume: for a parabola, the middle."""
    axes, sizes, _ = np.linalg.svd(np.column_stack([np.ones(len(values)), values]), full_matrices=False)
    axes = axes[:, sizes > SAME * sizes[0]]
    rest = axes.copy()
    chosen = []
    for _ in range(axes.shape[1]):
        chosen.append(np.vecdot(rest, rest).argmax())
        direction = rest[chosen[-1]] / np.linalg.norm(rest[chosen[-1]])
        rest -= np.outer(rest @ direction, direction)
    while (gains := np.abs(axes @ np.linalg.inv(axes[chosen]))).max() > 1 + SAME**0.5:
        level, place = np.unravel_index(gains.argmax(), gains.shape)
        chosen[place] = level
    return np.union1d(chosen, [0, len(values) - 1])
