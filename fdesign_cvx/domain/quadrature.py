"""Means over a region. Steps limit where one can run, not where one must predict, so ranges have no gaps here."""

from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from itertools import combinations_with_replacement
from math import comb, factorial, prod

import numpy as np

from ..arrays import Floats
from .factor import Factor
from .mixture import Mixture
from .region import Region

MOST_NODES = 200_000
SAMPLED_NODES = 1 << 16
PANELS = 60  # a range is cut into so many where the integrand is no polynomial; 60 has many divisors, for knots
PANEL_NODES = 6


def independent_groups(region: Region, links: Iterable[Collection[str]]) -> list[list[str]]:
    """Split the factors so that each link, the condition and the mixture lie within one group."""
    groups = [{name} for name in region.names]
    for link in (*links, region.mixture, region.condition.names if region.condition else ()):
        if joined := [group for group in groups if not group.isdisjoint(link)]:
            groups = [group for group in groups if group not in joined] + [set().union(*joined)]
    return [[name for name in region.names if name in group] for group in groups]


def quadrature(region: Region, group: Sequence[str], degree: int | None) -> tuple[Floats, Floats]:
    """Return settings and weights for the uniform mean of a function of one of the `independent_groups`.

    It is exact for polynomials up to ``degree`` on boxes, levels and mixtures. Under a condition on ranges it is a
    quasi-Monte Carlo mean. Weights may be negative, and factors outside the group are at the centre.
    """
    positions = [region.names.index(name) for name in group if name not in region.mixture]
    rules = [([position], *_line(region.factors[position], degree)) for position in positions]
    is_exact = True
    if region.blend is not None and region.mixture[0] in group:
        blends = None if degree is None else _blends(region.blend, degree)
        is_exact = blends is not None
        rules += [] if blends is None else [(region.blend.positions.tolist(), *blends)]
    if is_cut := region.condition is not None and region.condition.names[0] in group:
        assert region.condition is not None
        is_exact &= all(factor.levels for factor in region.factors if factor.name in region.condition.names)
    if not is_exact or prod(len(weights) for _, _, weights in rules) > MOST_NODES:
        settings = even_sample(region, SAMPLED_NODES)
        return settings, np.full(len(settings), 1 / len(settings))
    choices = np.indices([len(weights) for _, _, weights in rules]).reshape(len(rules), -1)
    settings = np.tile(region.centre, (choices.shape[1], 1))
    for (columns, nodes, _), chosen in zip(rules, choices, strict=True):
        settings[:, columns] = nodes[chosen]
    weights = reduce(np.multiply.outer, (weights for _, _, weights in rules)).ravel()
    if is_cut:
        assert region.condition is not None
        weights = weights * region.condition.holds(region.columns(settings))
    return settings, weights / weights.sum()


def even_sample(region: Region, count: int) -> Floats:
    """Return about ``count`` settings whose plain mean is near the uniform one; always the same."""
    region = region.without_steps()
    if region.count <= count:
        return region.grid(count)
    if len(region.factors) == 1:
        shares = (np.arange(count)[:, None] + 0.5) / count
    else:
        from scipy.stats import qmc

        shares = qmc.Sobol(len(region.factors), seed=0).random_base2((count - 1).bit_length())
    settings = region.quantiles(shares)
    if region.blend is not None:
        blend = region.blend
        spacings = -np.log1p(-shares[:, blend.positions])
        settings[:, blend.positions] = blend.low + (1 - blend.low.sum()) * spacings / spacings.sum(axis=1)[:, None]
    settings = settings[region.contains(settings)]
    return settings if 16 * len(settings) >= count else region.sample(count, np.random.default_rng(0))


def _line(factor: Factor, degree: int | None) -> tuple[Floats, Floats]:
    """Return the levels, or Gauss's rule on the range."""
    if factor.levels is not None:
        return factor.spaced(0)[:, None], np.ones(len(factor.levels))
    panels = PANELS if degree is None else 1
    nodes, weights = np.polynomial.legendre.leggauss(PANEL_NODES if degree is None else degree // 2 + 1)
    shares = (np.arange(panels)[:, None] + (nodes + 1) / 2) / panels
    return factor.low + (factor.high - factor.low) * shares.reshape(-1, 1), np.tile(weights, panels)


def _blends(blend: Mixture, degree: int) -> tuple[Floats, Floats] | None:
    """Return an exact rule for a mixture, unless it is too large.

    By inclusion and exclusion, the blends are the simplex above the low ends, less those in which one component is
    over its high end, plus those in which two are, and so on.
    """
    size = len(blend.low)
    most = MOST_NODES // comb(size + degree // 2, size)
    corners = [(blend.low, 1.0)]
    for component in range(size):
        raised = [(np.where(np.arange(size) == component, blend.high, low), -sign) for low, sign in corners]
        corners += [(low, sign) for low, sign in raised if low.sum() < 1 - 1e-12]
        if len(corners) > most:
            return None
    shares, weights = _simplex(size, degree // 2)
    nodes = np.vstack([low + (1 - low.sum()) * shares for low, _ in corners])
    signed = np.concatenate([sign * (1 - low.sum()) ** (size - 1) * weights for low, sign in corners])
    return (nodes, signed) if np.abs(signed).sum() < 1e7 * signed.sum() else None  # else too much would cancel


def _simplex(size: int, order: int) -> tuple[Floats, Floats]:
    """Return Grundmann and Möller's (1978) rule of degree ``2 * order + 1``, in barycentric coordinates."""
    degree = 2 * order + 1
    nodes = []
    weights = []
    for layer in range(order + 1):
        total = degree + size - 1 - 2 * layer
        weight = (-1) ** layer * total**degree / (factorial(layer) * factorial(degree + size - 1 - layer))
        for chosen in combinations_with_replacement(range(size), order - layer):
            nodes.append((2 * np.bincount(np.array(chosen, dtype=np.intp), minlength=size) + 1) / total)
            weights.append(weight)
    return np.array(nodes), np.array(weights) / sum(weights)
