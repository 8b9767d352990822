"""What a design minimises. Every verb's ``criterion`` takes one of these, or its name."""

from typing import Any

from .. import checks
from .base import Criterion, MatrixCriterion, Reduction
from .determinant import Determinant
from .eigenvalue import LeastEigenvalue
from .largest_variance import LargestVariance
from .trace import MeanVariance, TotalVariance

__all__ = [
    "Criterion",
    "Determinant",
    "LargestVariance",
    "LeastEigenvalue",
    "MatrixCriterion",
    "MeanVariance",
    "Reduction",
    "TotalVariance",
]

BY_NAME: dict[str, Criterion] = {
    criterion.name: criterion
    for criterion in (LargestVariance(), Determinant(), TotalVariance(), LeastEigenvalue(), MeanVariance())
}


def checked_criterion(criterion: Any) -> Criterion:
    """Take a `Criterion`, or the name of one."""
    return criterion if isinstance(criterion, Criterion) else BY_NAME[checks.choice("criterion", criterion, BY_NAME)]
