"""The design from the proof of Theorem 3.2."""

from dataclasses import dataclass

import numpy as np

from .. import checks
from ..arrays import Floats
from ..classes.differences import subtract
from ..classes.finite import FiniteClass
from ..errors import InputError
from ..problem import Problem
from ..results import Design
from ..solvers.heuristics.bound import scored

MOST_CELLS, MOST_WORK = 50_000_000, 20_000_000_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CoveringDesign(Design):
    """A design from ``centres`` differences that, with their negatives and 0, cover the rest within ``radius``."""

    centres: int
    radius: float


def covering_design(functions: FiniteClass, *, nu0: float, radius: float | None = None) -> CoveringDesign:
    """Cover the differences in the supremum norm, and weigh equally the point where each centre peaks (Theorem 3.2).

    With C centres, ``V <= C + 4 * radius**2 / nu0``. The centres are chosen farthest first, so C need not be the least.

    Parameters
    ----------
    radius
        By default, centres are added until ``4 * radius**2 <= C * nu0``, as the theorem asks; then ``V <= 2 C``.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> design = covering_design(fd.catalog.thresholds(4), nu0=0.01)
    >>> design.centres, design.value <= 2 * design.centres
    (10, True)
    """
    from scipy.spatial.distance import cdist

    nu0 = checks.number("nu0", nu0, strict=True)
    radius = None if radius is None else checks.number("radius", radius)
    differences = _differences(functions)
    gaps = np.abs(differences).max(axis=1)  # from each difference to its nearest centre
    counts = np.zeros(len(functions.points))
    work = 0
    while not counts.any() or gaps.max() > (np.sqrt(counts.sum() * nu0) / 2 if radius is None else radius):
        if (work := work + differences.size) > MOST_WORK:
            raise InputError(f"The cover needs over {counts.sum():,.0f} centres; raise radius, or use fewer functions.")
        centre = differences[gaps.argmax()]
        counts[np.abs(centre).argmax()] += 1
        np.minimum(gaps, cdist(differences, [centre, -centre], "chebyshev").min(axis=1), out=gaps)
    design = scored(Problem.checked(functions, nu0=nu0), counts / counts.sum(), "covering")
    return CoveringDesign(**vars(design), centres=int(counts.sum()), radius=float(gaps.max()))


def _differences(functions: FiniteClass) -> Floats:
    if not isinstance(functions, FiniteClass) or not functions.predicts_points:
        raise InputError("covering_design needs a FiniteClass whose targets are its points.")
    size, width = functions.values.shape
    if not functions.paired:
        return functions.values.astype(float)
    if size * (size - 1) // 2 * width > MOST_CELLS:
        raise InputError(
            f"The differences of this table fill over {MOST_CELLS:,} cells; use fewer functions or points."
        )
    return subtract(functions.values, np.column_stack(np.triu_indices(size, min(1, size - 1))))
