"""Rules for the mean of a design's loss over independent parameters.

A Gauss rule on each axis is by far the best where it has enough nodes for the model. With too few, an optimal design
fits the nodes rather than the prior; then a scrambled Sobol sequence is used, which repeats no value on any axis.
"""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats, Indices

MOST_NODES = 2048
ENOUGH_NODES = 256  # a smaller rule is refined, since it costs little and a noise may ask more than the model does
MOST_ON_AXIS = 96
FEWEST_ON_AXIS = 3
NODES_PER_RADIAN = 5  # through which the span of the derivatives turns along an axis
NODES_PER_E_FOLD = 1.5  # by which their size changes
SECTION = np.linspace(0.01, 0.99, 13)  # the quantiles at which those are measured
ANCHORS = (0.3, 0.7)  # and those of the other parameters meanwhile
INDEPENDENT = 1e-5  # a smaller singular value of the scaled derivatives may be their error


def gauss_rule(places: Floats, masses: Floats, count: int) -> tuple[Floats, Floats]:
    """Return nodes and weights that match a discrete measure on polynomials of degree under ``2 * count``.

    The Lanczos process gives the Jacobi matrix, whose eigenvalues are the nodes (Golub and Welsch, 1969).
    """
    basis = np.sqrt(masses)[None]
    for _ in range(min(count, len(np.unique(places))) - 1):
        vector = places * basis[-1]
        for _ in range(2):  # once does not keep the basis orthogonal
            vector -= basis @ vector @ basis
        basis = np.vstack([basis, vector / np.linalg.norm(vector)])
    nodes, vectors = np.linalg.eigh(basis * places @ basis.T)
    return nodes, np.square(vectors[0])


def sobol_shares(dimension: int) -> Floats:
    from scipy.stats import qmc

    return qmc.Sobol(dimension, rng=0).random(MOST_NODES)


def node_counts(gradients: Callable[[Floats], Floats], dimension: int) -> Indices | None:
    """Return how many Gauss nodes each axis needs, or None if that makes too many.

    ``gradients`` takes rows of quantiles to the model's derivatives, of shape (rows, sites, parameters).
    """
    if FEWEST_ON_AXIS**dimension > MOST_NODES:
        return None
    needs = np.zeros(dimension)
    for axis in range(dimension):
        for anchor in ANCHORS:
            shares = np.full((len(SECTION), dimension), anchor)
            shares[:, axis] = SECTION
            needs[axis] = max(needs[axis], _need(gradients(shares)))
    counts = np.ceil(needs).astype(int)
    if counts.prod() > MOST_NODES or counts.max() > MOST_ON_AXIS:
        return None
    while counts.prod() < ENOUGH_NODES and counts.max() < MOST_ON_AXIS:
        counts[(counts / needs).argmin()] += 1
    return counts


def _need(gradients: Floats) -> float:
    """Return the number of nodes for a section along which the derivatives are as given."""
    sizes = np.linalg.norm(gradients, axis=1)
    sizes = np.maximum(sizes, INDEPENDENT * sizes.max(axis=0)) + np.finfo(float).tiny
    spans, strengths, _ = np.linalg.svd(gradients / sizes[:, None], full_matrices=False)
    rank = max(1, (strengths > INDEPENDENT).sum(axis=1).min())
    cosines = np.linalg.svd(spans[:-1, :, :rank].mT @ spans[1:, :, :rank], compute_uv=False)
    turn = np.arccos(cosines[:, -1].clip(max=1)).sum()
    growth = np.abs(np.diff(np.log(sizes), axis=0)).sum(axis=0).max()
    return float(FEWEST_ON_AXIS + NODES_PER_RADIAN * turn + NODES_PER_E_FOLD * growth)
