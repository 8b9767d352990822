"""What a design minimises. Every verb's ``criterion`` takes one of these, or its name."""

from typing import Any

from .. import checks
from ..classes.base import FunctionClass
from ..classes.linear.linearised import has_nuisances
from .base import Criterion, MatrixCriterion, Reduction
from .determinant import Determinant
from .discrimination import Discrimination
from .eigenvalue import LeastEigenvalue
from .largest_variance import LargestVariance
from .maximin import MaximinDeterminant
from .subset import SubsetDeterminant
from .trace import MeanVariance, TotalVariance

__all__ = [
    "Criterion",
    "Determinant",
    "Discrimination",
    "LargestVariance",
    "LeastEigenvalue",
    "MatrixCriterion",
    "MaximinDeterminant",
    "MeanVariance",
    "Reduction",
    "SubsetDeterminant",
    "TotalVariance",
]

BY_NAME: dict[str, Criterion] = {
    criterion.name: criterion
    for criterion in (
        LargestVariance(),
        Determinant(),
        TotalVariance(),
        LeastEigenvalue(),
        MeanVariance(),
        SubsetDeterminant(),
        MaximinDeterminant(),
        Discrimination(),
    )
}


def checked_criterion(criterion: Any, functions: FunctionClass | None = None) -> Criterion:
    """Take a `Criterion`, or the name of one. ``"D"`` means Ds if the targets leave some parameters as nuisances."""
    if isinstance(criterion, Criterion):
        return criterion
    name = checks.choice("criterion", criterion, BY_NAME)
    return BY_NAME["Ds" if name == "D" and has_nuisances(functions) else name]
