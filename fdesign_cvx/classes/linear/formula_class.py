"""A regression model, given by a formula over named factors."""

from typing import Any, Self

from ...description import Description
from ...domain import Domain
from ...labels import listing, show
from .formula import formula_features
from .linear_class import LinearClass

SHOWN = 12  # terms, factors or levels that a summary lists


class FormulaClass(LinearClass):
    """The features are the columns of a formula's model matrix."""

    def __init__(self, formula: str, candidates: Any, *, targets: Any = None) -> None:
        features, target_features = formula_features(formula, candidates, targets)
        super().__init__(
            features,
            targets=target_features,
            points=Domain.of(candidates),
            target_points=None if targets is None else Domain.of(targets),
        )
        self.formula = formula
        factors = [name for name in candidates if name in features.model_spec.variables]
        self._factors = "; ".join(f"{name}: {_levels(candidates[name])}" for name in factors[:SHOWN])

    def at(self, points: Any) -> Self:
        return type(self)(self.formula, points, targets=self.target_domain.inputs)

    def describe(self) -> Description:
        terms = f"{len(self.feature_names)} terms: {listing(self.feature_names, SHOWN)}"
        lines = f"The truth is linear in {terms}", f"On {self._places('candidate')}, with {self._factors}"
        return Description(lines, {"class": "formula", "terms": sorted(map(str, self.feature_names))})


def _levels(column: Any) -> str:
    levels = column.unique().tolist()
    if column.dtype.kind in "iuf":
        return f"{len(levels)} levels from {show(min(levels))} to {show(max(levels))}"
    return listing(levels, SHOWN)
