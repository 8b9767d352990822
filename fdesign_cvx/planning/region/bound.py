"""A lower bound on a region from a plan alone, by the equivalence theorem. It is tight for an orthogonal plan."""

import numpy as np

from ...arrays import Floats
from ...domain import Region
from ...domain.search import maxima
from ...problem import Problem
from ...results import Certificate
from .space import Features


def own_bound(
    problem: Problem, region: Region, features: Features, runs: Floats, rng: np.random.Generator
) -> tuple[float, Certificate | None]:
    """Return the bound that the gradient of the loss at some runs gives, as a search finds it, and its certificate.

    The runs must estimate every parameter without blocks. Of the losses that are not smooth, only G has such a bound.
    """
    whitened = problem.whitened
    criterion = problem.loss
    rows = features(runs) @ whitened.to_features
    factor = np.linalg.inv(np.linalg.qr(np.vstack([rows / np.sqrt(len(rows)), whitened.ridge]), mode="r"))
    if criterion.is_smooth:
        no_targets = np.empty(0, np.intp)
        root = proof = criterion.steepest_directions(whitened, factor, no_targets)
        multipliers = criterion.multipliers(whitened, proof, no_targets)
        worth = criterion.dual_value(whitened, proof, no_targets)
    elif criterion.smooth_equivalent(whitened) is not None:  # the runs are targets too
        root = factor
        proof = factor @ (rows @ factor).T
        multipliers = np.square(np.square(rows @ factor).sum(axis=1)) / len(rows)
        worth = multipliers.sum()
    else:
        return 0.0, None
    directions = whitened.to_features @ root
    found = maxima(region, lambda at: np.square(features(at) @ directions).sum(axis=1), rng, near=runs)
    most = found.values[0] + np.square(whitened.ridge @ root).sum()
    return float(worth / most), Certificate((whitened.to_features @ proof).T, multipliers)
