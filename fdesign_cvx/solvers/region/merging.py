"""On a list, a support point that lies between two candidates is shared by them. Here it becomes one."""

from collections.abc import Iterator

import numpy as np

from ...arrays import Floats, Indices
from ...domain import Region

#: Distances in coded units up to which neighbours are tried as one point, the boldest first.
DISTANCES = 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5
NEAR_LOW_END = 30  # within one over this of a range, a setting counts as near its low end


def mergers(region: Region, settings: Floats, weights: Floats) -> Iterator[Floats]:
    """Yield ever more cautious mergers of neighbours, each into their weighted mean."""
    if len(settings) < 2:
        return
    from scipy.cluster.hierarchy import fcluster, linkage

    has_levels = [factor.levels is not None for factor in region.factors]
    tree = linkage(np.where(has_levels, settings, region.coded(settings)), "complete", "chebyshev")
    sizes = {len(settings)}
    for distance in DISTANCES:
        clusters = fcluster(tree, distance, "distance") - 1
        if clusters.max() + 1 not in sizes:
            sizes.add(clusters.max() + 1)
            yield _means(region, settings, weights, clusters)


def _means(region: Region, settings: Floats, weights: Floats, clusters: Indices) -> Floats:
    # As offsets from one member, so that a setting which all share stays exactly as it is.
    means = settings[np.unique(clusters, return_index=True)[1]]
    shares = weights / np.bincount(clusters, weights)[clusters]
    np.add.at(means, clusters, shares[:, None] * (settings - means[clusters]))
    return np.unique(region.rounded(means), axis=0)


def tidied(region: Region, settings: Floats, digits: int) -> Floats:
    """Return settings without the digits that are only the search's noise, where that leaves them in the region."""
    widths = region.high - region.low
    # Near the low end a few digits of the distance from it are kept, since such settings act on a log scale.
    scales = np.minimum(widths, NEAR_LOW_END * (settings - region.low)).clip(np.finfo(float).eps * widths + 1e-300)
    decimals = digits - np.floor(np.log10(scales)).astype(int)
    short = np.vectorize(round)(settings.astype(object), decimals.astype(object)).astype(float) + 0.0
    short = region.nearest(np.where((settings == region.low) | (settings == region.high), settings, short))
    return np.unique(np.where(region.contains(short)[:, None], short, settings), axis=0)
